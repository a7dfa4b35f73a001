apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/managed: "true"
  name: aicr-flux-system-nodes
spec:
  failurePolicy: Ignore
  matchConditions:
    - expression: object.metadata.?labels[?"legacy-gpu"].optMap(v, v in ["true"]).orValue(false)
      name: named-by-the-site
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - nodes
        scope: '*'
  mutations:
    - jsonPatch:
        expression: |-
          size(variables.toSet) + size(variables.toNote) == 0 ? [] :
          (has(object.metadata.labels) ? [] : [JSONPatch{op: "add", path: "/metadata/labels", value: {}}]) +
          (has(object.metadata.annotations) ? [] : [JSONPatch{op: "add", path: "/metadata/annotations", value: {}}]) +
          [JSONPatch{op: "add", path: "/metadata/annotations/" + jsonpatch.escapeKey("aicr/owner"), value: "flux-system"}] +
          variables.toNote.map(name, JSONPatch{
            op: "add", path: "/metadata/annotations/" + jsonpatch.escapeKey("aicr/before." + name), value: variables.labels[?("nvidia.com/gpu.deploy." + name)].orValue("")}) +
          variables.toSet.map(name, JSONPatch{
            op: "add", path: "/metadata/labels/" + jsonpatch.escapeKey("nvidia.com/gpu.deploy." + name), value: variables.wanted[name]})
      patchType: JSONPatch
  reinvocationPolicy: IfNeeded
  variables:
    - expression: object.metadata.?labels.orValue({})
      name: labels
    - expression: object.metadata.?annotations.orValue({})
      name: notes
    - expression: object.metadata.?labels[?"legacy-gpu"].optMap(v, v in ["true"]).orValue(false)
      name: excluded
    - expression: |-
        variables.excluded ? {"operands": "false"} :
        {}
      name: wanted
    - expression: variables.labels[?"nvidia.com/gpu.present"].orValue("") == "true" && variables.labels[?("nvidia.com/gpu.deploy." + "operands")].orValue("") != "false"
      name: operatorKeepsLabels
    - expression: |-
        variables.labels.exists(key, key.startsWith("nvidia.com/gpu.deploy.") && variables.labels[key].contains("paused-for-")) ||
        !(variables.labels[?"nvidia.com/gpu-driver-upgrade-state"].orValue("") in ["", "upgrade-done", "upgrade-required", "upgrade-failed"])
      name: midUpgrade
    - expression: '!(variables.notes[?"aicr/owner"].orValue("") in ["", "flux-system"]) && variables.notes.exists(key, key.startsWith("aicr/before."))'
      name: otherStack
    - expression: |-
        variables.wanted.filter(name,
          variables.wanted[name] != "" && !variables.otherStack &&
          variables.labels[?("nvidia.com/gpu.deploy." + name)].orValue("") != variables.wanted[name] &&
          !variables.labels[?("nvidia.com/gpu.deploy." + name)].orValue("").contains("paused-for-") &&
          (name == "operands" || variables.operatorKeepsLabels &&
            variables.labels[?("nvidia.com/gpu.deploy." + name)].orValue("") != "pre-installed" && variables.notes[?("aicr/before." + name)].orValue("") != "pre-installed") &&
          (!variables.midUpgrade ||
            variables.wanted[name] == "false" && oldObject != null && oldObject.metadata.?labels[?("nvidia.com/gpu.deploy." + name)].orValue("") == "false"))
      name: toSet
    - expression: |-
        (variables.toSet + variables.labels.filter(key,
          "operands" in variables.wanted && !variables.otherStack && !variables.midUpgrade &&
          key.startsWith("nvidia.com/gpu.deploy.") && key != "nvidia.com/gpu.deploy." + "operands" && !(variables.labels[key] in ["", "true"])
        ).map(key, key.substring(size("nvidia.com/gpu.deploy.")))).filter(name, !(("aicr/before." + name) in variables.notes))
      name: toNote
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/managed: "true"
  name: aicr-flux-system-nodes
spec:
  policyName: aicr-flux-system-nodes
