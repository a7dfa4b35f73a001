package gpuoperator

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/admission"
)

// NodePolicyName names the stack's admission policy for node labels.
func (o Owner) NodePolicyName() string { return "aicr-" + o.Namespace + "-nodes" }

// ClientPolicyName names the stack's admission policy for GPU clients.
func (o Owner) ClientPolicyName() string { return "aicr-" + o.Namespace + "-clients" }

// PolicyRefs names each policy and binding that the stack can have.
func (o Owner) PolicyRefs(apiVersion string) []object.Ref {
	return slices.Concat(admission.Refs(apiVersion, o.NodePolicyName()), admission.Refs(apiVersion, o.ClientPolicyName()))
}

// cel puts the constants of this package into an expression. A site's text never passes through it.
func (o Owner) cel(expression string) string {
	return strings.NewReplacer(
		"DEPLOY", admission.Quote(DeployPrefix), "BEFORE", admission.Quote(BeforePrefix), "PRESENT", admission.Quote(PresentLabel),
		"OWNER", admission.Quote(OwnerAnnotation), "STACK", admission.Quote(o.Namespace), "PRE_INSTALLED", admission.Quote(preInstalled),
		"PAUSED", admission.Quote(pausedMark), "UPGRADE_STATE", admission.Quote(UpgradeStateLabel), "IDLE", admission.List(IdleUpgradeStates),
		"SHARING", admission.Quote(sharingPrefix), "MIG_NAME", admission.Quote(migConfigName), "MIG_STATE", admission.Quote(MIGStateLabel),
		"PENDING", admission.Quote(MIGPending), "REBOOTING", admission.Quote(MIGRebooting),
		"CLIENT_LABEL", admission.Quote(ClientLabel), "CLIENT_MARK", admission.Quote(ClientAnnotation),
	).Replace(strings.TrimSpace(expression))
}

// NodePolicy sets labels as PlanNode does, with the same notes, so that PlanNode can undo them. It never undoes any itself:
// to let a driver back needs the user's consent. An end-to-end test holds it to PlanNode.
func (o Operator) NodePolicy(rules []NodeRule) admission.Policy {
	var all, exclusions []labels.Selector
	for _, rule := range rules {
		all = append(all, rule.Selector)
		if rule.Excludes() {
			exclusions = append(exclusions, rule.Selector)
		}
	}
	cel := o.Owner.cel
	// The operator strips an operand's label from a node that it has not labelled, and from one with operands=false.
	keepsLabels := `variables.labels[?PRESENT].orValue("") == "true"`
	if !o.UsesGPUCluster() {
		keepsLabels += ` && variables.labels[?(DEPLOY + "operands")].orValue("") != "false"`
	}
	policy := admission.Policy{
		Name:      o.Owner.NodePolicyName(),
		Resources: []admission.Resource{{Plural: "nodes"}},
		Condition: admission.MatchesAny(all),
		Variables: []admissionv1.Variable{
			{Name: "labels", Expression: "object.metadata.?labels.orValue({})"},
			{Name: "notes", Expression: "object.metadata.?annotations.orValue({})"},
			{Name: "excluded", Expression: admission.MatchesAny(exclusions)},
			{Name: "wanted", Expression: o.wantedInCEL(rules)},
			{Name: "operatorKeepsLabels", Expression: cel(keepsLabels)},
			{Name: "midUpgrade", Expression: cel(celMidUpgrade)},
			{Name: "otherStack", Expression: cel(celOtherStack)},
			{Name: "toSet", Expression: cel(celToSet)},
			{Name: "toNote", Expression: cel(celToNote)},
		},
		Patch: cel(celNodePatch),
	}
	if slices.ContainsFunc(rules, NodeRule.Shares) {
		policy.Variables = append(policy.Variables,
			admissionv1.Variable{Name: "sharing", Expression: sharingInCEL(rules)},
			admissionv1.Variable{Name: "toShare", Expression: cel(celToShare)})
		policy.Patch = "(" + policy.Patch + ") +\n(" + cel(celSharingPatch) + ")"
	}
	return policy
}

// sharingInCEL is SharingRulesFor: a list that has the label's name and value for each way of sharing that matches.
func sharingInCEL(rules []NodeRule) string {
	choices := map[string]string{}
	for _, rule := range rules {
		if rule.Shares() {
			name, value := rule.sharingLabel()
			matches := admission.MatchesAny([]labels.Selector{rule.Selector})
			choices[rule.Sharing.String()] += fmt.Sprintf("(%s) ? [%s] : ", matches, admission.List([]string{name, value}))
		}
	}
	var lists []string
	for _, way := range slices.Sorted(maps.Keys(choices)) {
		lists = append(lists, "("+choices[way]+"[])")
	}
	return strings.Join(lists, " +\n")
}

// wantedInCEL is wanted: a map from each operand to its label's value, which is "" where no rule matches.
func (o Operator) wantedInCEL(rules []NodeRule) string {
	off := map[string][]labels.Selector{}
	on := map[string][]labels.Selector{}
	entries := map[string]string{}
	for _, rule := range rules {
		switch {
		case rule.Operand == "":
			continue
		case rule.Deploy:
			on[rule.Operand] = append(on[rule.Operand], rule.Selector)
		default:
			off[rule.Operand] = append(off[rule.Operand], rule.Selector)
		}
		entries[rule.Operand] = fmt.Sprintf(`(%s) ? "false" : (%s) ? "true" : ""`,
			admission.MatchesAny(off[rule.Operand]), admission.MatchesAny(on[rule.Operand]))
	}
	excluded := map[string]string{}
	for _, name := range o.ExclusionLabels() {
		excluded[name] = `"false"`
	}
	return "variables.excluded ? " + celMap(excluded) + " :\n" + celMap(entries)
}

func celMap(expressions map[string]string) string {
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(expressions)) {
		entries = append(entries, admission.Quote(key)+": "+expressions[key])
	}
	return "{" + strings.Join(entries, ",\n") + "}"
}

const celMidUpgrade = `
variables.labels.exists(key, key.startsWith(DEPLOY) && variables.labels[key].contains(PAUSED)) ||
!(variables.labels[?UPGRADE_STATE].orValue("") in IDLE)`

const celOtherStack = `
!(variables.notes[?OWNER].orValue("") in ["", STACK]) && variables.notes.exists(key, key.startsWith(BEFORE))`

// During an upgrade nothing new is set. A label that was false stays so, as no pause ever switches an operand on.
const celToSet = `
variables.wanted.filter(name,
  variables.wanted[name] != "" && !variables.otherStack &&
  variables.labels[?(DEPLOY + name)].orValue("") != variables.wanted[name] &&
  !variables.labels[?(DEPLOY + name)].orValue("").contains(PAUSED) &&
  (name == "operands" || variables.operatorKeepsLabels &&
    variables.labels[?(DEPLOY + name)].orValue("") != PRE_INSTALLED && variables.notes[?(BEFORE + name)].orValue("") != PRE_INSTALLED) &&
  (!variables.midUpgrade ||
    variables.wanted[name] == "false" && oldObject != null && oldObject.metadata.?labels[?(DEPLOY + name)].orValue("") == "false"))`

// The operator strips the other deploy labels from an excluded node, so those that are not its default are noted too.
const celToNote = `
(variables.toSet + variables.labels.filter(key,
  "operands" in variables.wanted && !variables.otherStack && !variables.midUpgrade &&
  key.startsWith(DEPLOY) && key != DEPLOY + "operands" && !(variables.labels[key] in ["", "true"])
).map(key, key.substring(size(DEPLOY)))).filter(name, !((BEFORE + name) in variables.notes))`

const celNodePatch = `
size(variables.toSet) + size(variables.toNote) == 0 ? [] :
(has(object.metadata.labels) ? [] : [JSONPatch{op: "add", path: "/metadata/labels", value: {}}]) +
(has(object.metadata.annotations) ? [] : [JSONPatch{op: "add", path: "/metadata/annotations", value: {}}]) +
[JSONPatch{op: "add", path: "/metadata/annotations/" + jsonpatch.escapeKey(OWNER), value: STACK}] +
variables.toNote.map(name, JSONPatch{
  op: "add", path: "/metadata/annotations/" + jsonpatch.escapeKey(BEFORE + name), value: variables.labels[?(DEPLOY + name)].orValue("")}) +
variables.toSet.map(name, JSONPatch{
  op: "add", path: "/metadata/labels/" + jsonpatch.escapeKey(DEPLOY + name), value: variables.wanted[name]})`

const celToShare = `
variables.sharing.filter(label, size(variables.sharing) == 1 && !variables.excluded && !variables.otherStack &&
  !(variables.midUpgrade && label[0] == MIG_NAME) && variables.labels[?(SHARING + label[0])].orValue("") != label[1])`

// This one follows celNodePatch, which has made the maps and named the owner if it has changed anything.
const celSharingPatch = `
size(variables.toShare) == 0 ? [] :
(size(variables.toSet) + size(variables.toNote) > 0 ? [] :
  (has(object.metadata.labels) ? [] : [JSONPatch{op: "add", path: "/metadata/labels", value: {}}]) +
  (has(object.metadata.annotations) ? [] : [JSONPatch{op: "add", path: "/metadata/annotations", value: {}}]) +
  [JSONPatch{op: "add", path: "/metadata/annotations/" + jsonpatch.escapeKey(OWNER), value: STACK}]) +
variables.toShare.filter(label, !((BEFORE + label[0]) in variables.notes)).map(label, JSONPatch{
  op: "add", path: "/metadata/annotations/" + jsonpatch.escapeKey(BEFORE + label[0]),
  value: variables.labels[?(SHARING + label[0])].orValue("")}) +
variables.toShare.map(label, JSONPatch{op: "add", path: "/metadata/labels/" + jsonpatch.escapeKey(SHARING + label[0]), value: label[1]}) +
(variables.toShare[0][0] == MIG_NAME && !(variables.labels[?MIG_STATE].orValue("") in ["", PENDING, REBOOTING]) ?
  [JSONPatch{op: "add", path: "/metadata/labels/" + jsonpatch.escapeKey(MIG_STATE), value: PENDING}] : [])`

// ClientPolicy keeps the client label in the selectors of workloads, with the marks of ClientPatch. It gives the label to a workload
// that is created. One that runs without it is left to install, which first makes sure that its pods have somewhere to go.
func (o Owner) ClientPolicy(workloads []object.Ref) admission.Policy {
	var names []string
	var resources []admission.Resource
	for _, ref := range workloads {
		names = append(names, WorkloadName(ref))
		resources = append(resources, admission.Resource{Group: ref.Group(), Plural: strings.ToLower(ref.Kind) + "s", Names: []string{ref.Name}})
	}
	return admission.Policy{
		Name:      o.ClientPolicyName(),
		Resources: resources,
		Condition: `(request.kind.kind.lowerAscii() + "/" + request.namespace + "/" + object.metadata.name) in ` + admission.List(names),
		Variables: []admissionv1.Variable{
			{Name: "isCronJob", Expression: `request.kind.kind == "CronJob"`},
			{Name: "pod", Expression: "(variables.isCronJob ? object.spec.jobTemplate : object).spec.template.spec"},
			{Name: "oldPod", Expression: "(variables.isCronJob ? oldObject.spec.jobTemplate : oldObject).spec.template.spec"},
			{Name: "path", Expression: `(variables.isCronJob ? "/spec/jobTemplate" : "") + "/spec/template/spec/nodeSelector"`},
		},
		Patch: o.cel(celClientPatch),
	}
}

const celClientPatch = `
variables.pod.?nodeSelector[?CLIENT_LABEL].orValue("") == "true" ||
oldObject != null && variables.oldPod.?nodeSelector[?CLIENT_LABEL].orValue("") != "true" ? [] :
(has(variables.pod.nodeSelector) ? [] : [JSONPatch{op: "add", path: variables.path, value: {}}]) +
(has(object.metadata.annotations) ? [] : [JSONPatch{op: "add", path: "/metadata/annotations", value: {}}]) + [
  JSONPatch{op: "add", path: variables.path + "/" + jsonpatch.escapeKey(CLIENT_LABEL), value: "true"},
  JSONPatch{op: "add", path: "/metadata/annotations/" + jsonpatch.escapeKey(CLIENT_MARK), value: "added"},
  JSONPatch{op: "add", path: "/metadata/annotations/" + jsonpatch.escapeKey(OWNER), value: STACK}]`
