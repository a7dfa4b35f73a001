#!/bin/sh
# Written by aicr install --export. It does what cannot be done from Git: it sets the nodes' deploy labels, and adds
# the client label to other people's workloads. It takes kubectl's --context and --kubeconfig.
# It is safe to run again, and undoes what the site has dropped.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if [ $# -gt 0 ]; then
  kubectl config view --minify --flatten "$@" >"$work/kubeconfig"
  export KUBECONFIG="$work/kubeconfig"
fi

# want SELECTOR VALUE OPERAND... notes the labels that the matching nodes should have.
# shellcheck disable=SC2317 # unused once the site has no rule left
want() {
  selector=$1 value=$2
  shift 2
  kubectl get nodes --selector "$selector" --output name >"$work/matched"
  [ -s "$work/matched" ] || echo "warning: $selector matches no node" >&2
  for operand; do
    sed "s|^node/\(.*\)|want \1 $operand $value|" "$work/matched" >>"$work/facts"
  done
}

# read_nodes notes what the site wants of the nodes, and what they have.
read_nodes() {
  : >"$work/facts"
  want legacy-gpu=true false operands
  # shellcheck disable=SC2016 # these are kubectl's variables
  kubectl get nodes --output go-template='
{{- range .items}}node {{.metadata.name}} {{.metadata.resourceVersion}}{{"\n"}}
{{- range $k, $v := .metadata.labels}}label {{$k}} {{$v}}{{"\n"}}{{end}}
{{- range $k, $v := .metadata.annotations}}{{if eq (printf "%.12s" $k) "aicr/before."}}before {{slice $k 12}} {{$v}}{{"\n"}}{{end}}
{{- if eq $k "aicr/owner"}}owner {{$v}}{{"\n"}}{{end}}{{end -}}
end{{"\n"}}{{end}}' >>"$work/facts"
}

# plan_patches prints one merge patch for each node that changes, and the node's name. An annotation keeps each label's earlier value.
plan_patches() {
  rm -f "$work/unprotected"
  awk -v gpu_cluster=false -v work="$work" -v stack=flux-system -v idle=' upgrade-done upgrade-required upgrade-failed ' '
function put(list, key, json) { return list (list == "" ? "" : ",") "\"" key "\":" json }
function set(name, value) {
  labels = put(labels, "nvidia.com/gpu.deploy." name, value == "" ? "null" : "\"" value "\"")
  now[name] = value
}
function remember(name) { if (!(name in before)) { notes = put(notes, "aicr/before." name, "\"" now[name] "\""); kept++ } }
function warn(text) { print "warning: " node ": " text | "cat >&2" }
$1 == "want" {
  if (wanted[$2, $3] != "false") wanted[$2, $3] = $4
  operands[$3]
  matched[$2]
}
$1 == "node" { node = $2; version = $3; labels = notes = present = busy = owner = ""; kept = 0; split("", now); split("", before) }
# The "" makes a value text. awk would otherwise take 0, 00 and a missing label for equal.
$1 == "before" { before[$2] = $3 ""; kept++ }
$1 == "owner" { owner = $2 "" }
$1 == "label" && $2 == "nvidia.com/gpu.present" { present = $3 }
$1 == "label" && $2 == "nvidia.com/gpu-driver-upgrade-state" && $3 != "" && !index(idle, " " $3 " ") { busy = 1 }
$1 == "label" && sub(/^nvidia\.com\/gpu\.deploy\./, "", $2) { now[$2] = $3 ""; if ($3 ~ /paused-for-/) busy = 1 }
$1 == "end" && kept && owner != "" && owner != stack "" {
  if (node in matched) warn("the stack in the namespace " owner " has set its deploy labels, so it is left alone")
  if (wanted[node, "operands"] != "" && now["operands"] != "false") print node >(work "/unprotected")
  next
}
$1 == "end" {
  if (wanted[node, "operands"] != "") {
    # The operator strips every other deploy label from such a node.
    for (name in now) if (name != "operands" && now[name] != "true" && now[name] != "") remember(name)
    if (now["operands"] != "false") { remember("operands"); set("operands", "false") }
  } else {
    for (name in before) if (wanted[node, name] == "" || before[name] == "pre-installed") {
      notes = put(notes, "aicr/before." name, "null")
      kept--
      if (now[name] != before[name] && now[name] != "pre-installed") set(name, before[name])
    }
    for (name in operands) if (wanted[node, name] != "" && now[name] != wanted[node, name]) {
      if (now[name] == "pre-installed" || now["operands"] == "false" && gpu_cluster != "true") warn(name " is left alone")
      else if (present != "true") warn("the operator has not labelled it yet; run this again later")
      else { remember(name); set(name, wanted[node, name]) }
    }
  }
  if (busy && labels notes == "") next
  if (kept && owner != stack "") notes = put(notes, "aicr/owner", "\"" stack "\"")
  if (!kept && owner == stack "") notes = put(notes, "aicr/owner", "null")
  if (labels notes == "") next
  if (busy) warn("it is in the middle of a driver upgrade; run this again later")
  else print "{\"metadata\":{\"resourceVersion\":\"" version "\",\"labels\":{" labels "},\"annotations\":{" notes "}}}", node
}' "$work/facts"
}

# The API server refuses the patch of a node that has changed since it was read. The next round reads such a node again.
for round in 1 2 3 4 5; do
  read_nodes
  plan_patches >"$work/patches"
  [ -s "$work/patches" ] || break
  if tr ' \n' '\000\000' <"$work/patches" | xargs -0 -n 2 -P 16 kubectl patch node --type merge --patch; then break; fi
  if [ "$round" = 5 ]; then
    echo "error: some nodes were not patched; fix what kubectl reports above, and run this again" >&2
    exit 1
  fi
  echo "warning: some nodes were not patched; trying those again" >&2
done

read_nodes
if [ -n "$(plan_patches 2>/dev/null)" ]; then
  echo "error: an earlier admission policy has put labels back; run this again once the export is applied, with pruning" >&2
  exit 1
fi

if [ -s "$work/unprotected" ]; then
  echo "error: an excluded node has another stack's labels; if that stack is gone, remove the node's annotation aicr/owner" >&2
  exit 1
fi
