#!/bin/sh
# Written by aicr install --export. It installs or upgrades each release, in dependency order, on the cluster of
# the current kubeconfig context. It is safe to run again. WAIT=false does not wait for a release's pods.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Charts look at these to decide what to render.
kube_version=$(kubectl get --raw /version | sed -n 's/.*"gitVersion": *"\([^"]*\)".*/\1/p')
apis() { kubectl api-resources --no-headers | awk '{ printf "%s%s,%s/%s", comma, $(NF-2), $(NF-2), $NF; comma = "," }'; }

apply() { kubectl apply --server-side --force-conflicts --field-manager aicr --filename "$1"; }

# namespace NAME LEVEL makes the namespace, and gives it the Pod Security level unless it has one.
namespace() {
  [ -n "$(kubectl get namespace "$1" --ignore-not-found --output name)" ] || kubectl create namespace "$1"
  [ -n "$2" ] || return 0
  level=$(kubectl get namespace "$1" --output 'jsonpath={.metadata.labels.pod-security\.kubernetes\.io/enforce}')
  if [ -z "$level" ]; then
    kubectl label namespace "$1" "pod-security.kubernetes.io/enforce=$2"
  elif [ "$level" != "$2" ]; then
    echo "warning: the namespace $1 enforces the Pod Security level $level, which refuses pods that need host access" >&2
  fi
}

# pull ARGS... fetches the chart for the next release.
# shellcheck disable=SC2317 # unused where the charts are in a folder
pull() {
  rm -rf "$work/chart"
  mkdir "$work/chart"
  helm pull "$@" --destination "$work/chart"
  set -- "$work"/chart/*.tgz
  chart=$1
}

# release NAME NAMESPACE WAIT FLAGS...
release() {
  name=$1 namespace=$2 wait=$3
  shift 3
  # Helm never upgrades a chart's crds folder. Rendering picks those of the subcharts that are in use.
  rm -rf "$work/out"
  helm template "$name" "$chart" --namespace "$namespace" --values "$name/values.yaml" --include-crds \
    --kube-version "$kube_version" --api-versions "$(apis)" --output-dir "$work/out" >/dev/null
  mkdir -p "$work/out"
  (cd "$work/out" && find . -name templates -prune -o -type f -path '*/crds/*' -print) >"$work/crds"
  while IFS= read -r file; do
    apply "$work/out/$file"
    kubectl wait --for condition=Established --filename "$work/out/$file" >/dev/null
  done <"$work/crds"
  if [ "$wait" = true ] && [ "${WAIT:-true}" = true ]; then set -- "$@" --wait; fi
  helm upgrade --install "$name" "$chart" --namespace "$namespace" --create-namespace --skip-crds \
    --reset-values --values "$name/values.yaml" "$@"
}

namespace gpu-operator privileged
namespace skyhook privileged
apply quotas.yaml
sh label-cluster.sh

pull oci://registry.example.com/mirror/skyhook-operator --version v0.15.1
release skyhook-operator skyhook true --timeout 10m0s

pull oci://registry.example.com/mirror/gpu-operator --version v26.7.0
release gpu-operator gpu-operator false --timeout 20m0s --disable-openapi-validation

pull oci://registry.example.com/mirror/agent --version 1.0.0
release agent agent true --timeout 10m0s
apply tuning/manifests.yaml

sh label-cluster.sh
