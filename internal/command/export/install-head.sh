#!/bin/sh
# Written by aicr install --export. It installs or upgrades each release, in dependency order, and is safe to run again.
# It takes kubectl's --context and --kubeconfig, and aicr label's --yes. WAIT=false does not wait for a release's pods.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
yes=false
for arg; do
  shift
  if [ "$arg" = --yes ]; then yes=true; else set -- "$@" "$arg"; fi
done
if [ $# -gt 0 ]; then
  kubectl config view --minify --flatten "$@" >"$work/kubeconfig"
  export KUBECONFIG="$work/kubeconfig"
fi
cd "$(dirname "$0")"
# Without a home, helm and kubectl would put their caches in this folder.
export HOME="${HOME:-$work}"

# Charts look at these to decide what to render.
kube_version=$(kubectl get --raw /version | sed -n 's/.*"gitVersion": *"\([^"]*\)".*/\1/p')
apis() { kubectl api-resources --no-headers | awk '{ printf "%s%s,%s/%s", comma, $(NF-2), $(NF-2), $NF; comma = "," }'; }

apply() { kubectl apply --server-side --force-conflicts --field-manager aicr --filename "$1"; }

# shellcheck disable=SC2317 # unused where the site has no node rule and no GPU client
need_aicr() { command -v aicr >/dev/null || { echo "error: put aicr on the PATH; it sets this site's node labels" >&2; exit 1; }; }

# label ARGS... sets the node labels and GPU clients. The status 1 says that some wait for the operator, which stops nothing.
# shellcheck disable=SC2317 # as above
label() { aicr label "$@" --yes="$yes" || [ $? = 1 ]; }

# established FILE waits for its CRDs. kubectl wait fails at once on one so new that it has no conditions.
established() {
  for _ in 1 2 3 4; do
    if kubectl wait --for condition=Established --filename "$1" >/dev/null 2>&1; then return; fi
    sleep 1
  done
  kubectl wait --for condition=Established --filename "$1" >/dev/null
}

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

# pull NAME ARGS... fetches a release's chart.
mkdir "$work/charts"
# shellcheck disable=SC2317 # unused where the charts are in a folder
pull() {
  name=$1
  shift
  pulled=$(mktemp -d "$work/pulled.XXXXXX")
  helm pull "$@" --destination "$pulled"
  mv "$pulled"/*.tgz "$work/charts/$name.tgz"
}

# copy NAME FILE takes a release's chart from a mirror's folder. What is verified is then what is installed.
# shellcheck disable=SC2317 # unused where the charts are pulled
copy() { cp "$2" "$work/charts/$1.tgz"; }

# verify NAME DIGEST stops unless a release's chart is the locked one.
# shellcheck disable=SC2317 # unused where no chart is locked
verify() {
  if command -v sha256sum >/dev/null; then sum=$(sha256sum <"$work/charts/$1.tgz"); else sum=$(shasum -a 256 <"$work/charts/$1.tgz"); fi
  [ "sha256:${sum%% *}" != "$2" ] || return 0
  echo "error: the chart of $1 has changed since it was locked: its digest is sha256:${sum%% *}, and the lock has $2" >&2
  exit 1
}

# secret NAMESPACE NAME KEY PATH gives the next release the value at PATH, from a Secret.
from_secrets=
# shellcheck disable=SC2317 # unused where no value comes from a Secret
secret() {
  file=$(mktemp "$work/secret.XXXXXX")
  kubectl get secret "$2" --namespace "$1" --output "go-template={{with .data}}{{with index . \"$3\"}}{{base64decode .}}{{end}}{{end}}" >"$file"
  [ -s "$file" ] || { echo "error: the Secret $1/$2 has no value under the key $3" >&2; exit 1; }
  from_secrets=${from_secrets:+$from_secrets,}$4=$file
}

# called NAME gives the next release another name than its component's.
own_name=
# shellcheck disable=SC2317 # unused where each is called after its component
called() { own_name=$1; }

# release COMPONENT NAMESPACE WAIT FLAGS...
release() {
  name=${own_name:-$1} namespace=$2 wait=$3 chart=$work/charts/$1.tgz values=$1/values.yaml
  own_name=
  shift 3
  # Helm never upgrades a chart's crds folder. Rendering picks those of the subcharts that are in use.
  rm -rf "$work/out"
  helm template "$name" "$chart" --namespace "$namespace" --values "$values" --include-crds \
    --kube-version "$kube_version" --api-versions "$(apis)" --output-dir "$work/out" >/dev/null
  mkdir -p "$work/out"
  (cd "$work/out" && find . -name templates -prune -o -type f -path '*/crds/*' -print) >"$work/crds"
  while IFS= read -r file; do
    apply "$work/out/$file"
    established "$work/out/$file"
  done <"$work/crds"
  if [ -n "$from_secrets" ]; then set -- "$@" --set-file "$from_secrets"; fi
  from_secrets=
  if [ "$wait" = true ] && [ "${WAIT:-true}" = true ]; then set -- "$@" --wait; fi
  # Helm 4 applies server-side, and stops at a field that someone has changed by hand. It refuses this flag for a release
  # that is applied client-side, as those of Helm 3 are.
  if helm get metadata "$name" --namespace "$namespace" --output json 2>/dev/null | grep -q '"applyMethod": *"ssa"'; then
    set -- "$@" --force-conflicts
  fi
  helm upgrade --install "$name" "$chart" --namespace "$namespace" --create-namespace --skip-crds \
    --reset-values --values "$values" "$@"
}

