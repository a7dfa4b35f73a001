#!/bin/sh
# Written by aicr install --export. It does what cannot be done from Git, on the cluster of the current kubeconfig
# context: it sets the nodes' deploy labels, and adds the client label to other people's workloads.
# It is safe to run again, and undoes what the site has dropped.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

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

want legacy-gpu=true false operands
want image=preinstalled false driver

# shellcheck disable=SC2016 # these are kubectl's variables
kubectl get nodes --output go-template='
{{- range .items}}node {{.metadata.name}} {{.metadata.resourceVersion}}{{"\n"}}
{{- range $k, $v := .metadata.labels}}label {{$k}} {{$v}}{{"\n"}}{{end}}
{{- range $k, $v := .metadata.annotations}}{{if eq (printf "%.12s" $k) "aicr/before."}}before {{slice $k 12}} {{$v}}{{"\n"}}{{end}}{{end -}}
end{{"\n"}}{{end}}' >>"$work/facts"

# One merge patch for each node that changes. An annotation keeps each label's earlier value.
awk -v per_operand=false -v idle=' upgrade-done upgrade-required upgrade-failed ' '
function put(list, key, json) { return list (list == "" ? "" : ",") "\"" key "\":" json }
function set(name, value) {
  labels = put(labels, "nvidia.com/gpu.deploy." name, value == "" ? "null" : "\"" value "\"")
  now[name] = value
}
function remember(name) { if (!(name in before)) notes = put(notes, "aicr/before." name, "\"" now[name] "\"") }
function warn(text) { print "warning: " node ": " text | "cat >&2" }
$1 == "want" {
  if (wanted[$2, $3] != "false") wanted[$2, $3] = $4
  operands[$3]
}
$1 == "node" { node = $2; version = $3; labels = notes = present = busy = ""; split("", now); split("", before) }
$1 == "before" { before[$2] = $3 }
$1 == "label" && $2 == "nvidia.com/gpu.present" { present = $3 }
$1 == "label" && $2 == "nvidia.com/gpu-driver-upgrade-state" && $3 != "" && !index(idle, " " $3 " ") { busy = 1 }
$1 == "label" && sub(/^nvidia\.com\/gpu\.deploy\./, "", $2) { now[$2] = $3; if ($3 ~ /paused-for-/) busy = 1 }
$1 == "end" {
  if (wanted[node, "operands"] != "") {
    # The operator strips every other deploy label from such a node.
    for (name in now) if (name != "operands" && now[name] != "true" && now[name] != "") remember(name)
    if (now["operands"] != "false") { remember("operands"); set("operands", "false") }
  } else {
    for (name in before) if (wanted[node, name] == "" || before[name] == "pre-installed") {
      notes = put(notes, "aicr/before." name, "null")
      if (now[name] != before[name] && now[name] != "pre-installed") set(name, before[name])
    }
    for (name in operands) if (wanted[node, name] != "" && now[name] != wanted[node, name]) {
      if (now[name] == "pre-installed" || now["operands"] == "false" && per_operand != "true") warn(name " is left alone")
      else if (present != "true") warn("the operator has not labelled it yet; run this again later")
      else { remember(name); set(name, wanted[node, name]) }
    }
  }
  if (labels notes == "") next
  if (busy) warn("it is in the middle of a driver upgrade; run this again later")
  else print node, "{\"metadata\":{\"resourceVersion\":\"" version "\",\"labels\":{" labels "},\"annotations\":{" notes "}}}"
}' "$work/facts" >"$work/patches"

while read -r node patch; do
  kubectl patch node "$node" --type merge --patch "$patch"
done <"$work/patches"
