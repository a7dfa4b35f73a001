package compat

import (
	"cmp"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/recipe"
)

// MissingObject is a RuntimeClass, a PriorityClass, a ConfigMap or a CRD that the stack's pods need, and that nothing will create.
const MissingObject finding.Kind = "missing-object"

// Presence is what a cluster has answered about an object. One that it was not asked about is Unasked.
type Presence int

// The answers.
const (
	Unasked Presence = iota
	Present
	Absent
	Forbidden
)

// CheckNeeds judges the objects that the stack does not create. incomplete says that a chart was not rendered, and may create one.
func CheckNeeds(stack *desired.Stack, needs []Need, cluster map[object.Ref]Presence, incomplete bool) (findings []finding.Finding) {
	for _, need := range needs {
		presence := cluster[need.Ref]
		f := finding.Errorf(MissingObject, "%s is needed by %s, and neither the stack nor the cluster has it", need, need.By)
		f.Fix = finding.Advise("create it, add it to the recipe's manifests, or change the value that asks for it")
		switch {
		case need.isOperatorsClass(stack) && usesNRI(stack.Operator):
			f.Message = finding.Messagef("%s is needed by %s, and with the NRI plugin the GPU Operator deletes it", need, need.By)
			f.Fix = SetValue(stack.Component(stack.Operator.Component), nriPath, "false")
		case presence == Present:
			continue
		case need.isOperatorsClass(stack):
			f.Message = finding.Messagef("%s is needed by %s, and with these values the GPU Operator does not create it", need, need.By)
			f.Fix = fixRuntimeClass(stack, need, f.Fix)
		case need.Kind == object.PriorityClass.Kind && strings.HasPrefix(need.Name, "system-"):
			f.Message = finding.Messagef("%s is needed by %s, and Kubernetes lets nobody create a class with that prefix", need, need.By)
			f.Fix = finding.Advise("name %s, or a class of your own", strings.Join(builtInPriorities, " or "))
		case presence == Unasked:
			f = notChecked("%s is needed by %s; the stack does not create it, and there is no cluster to ask", need, need.By)
		case presence == Forbidden:
			f = notChecked("%s is needed by %s; the stack does not create it, and you have no permission to get it", need, need.By)
		case need.isGuess || incomplete:
			f.Severity = finding.Warning
		}
		findings = append(findings, f.About(need.Component, need.String()))
	}
	return findings
}

var (
	nriPath          = values.Path{"cdi", "nriPluginEnabled"}
	runtimeClassPath = values.Path{"operator", "runtimeClass"}
)

// The RuntimeClasses in the operator's assets/pre-requisites. It makes the last two only with CDI.
const (
	defaultRuntimeClass = "nvidia"
	cdiRuntimeClass     = "nvidia-cdi"
	legacyRuntimeClass  = "nvidia-legacy"
)

func usesNRI(operator *gpuoperator.Operator) bool {
	return operator.AtLeast("v26.3.0") && !operator.UsesGPUCluster() && values.Flag(operator.Values, nriPath, false)
}

// runtimeClassesOf returns the RuntimeClasses that the operator creates, with its main one first.
func runtimeClassesOf(operator *gpuoperator.Operator) []string {
	if kind, made := operator.Policy(); !made || kind != gpuoperator.ClusterPolicy || usesNRI(operator) {
		return nil
	}
	if values.Flag(operator.Values, values.Path{"cdi", "enabled"}, operator.AtLeast("v25.10.0")) {
		return []string{mainRuntimeClass(operator), cdiRuntimeClass, legacyRuntimeClass}
	}
	return []string{mainRuntimeClass(operator)}
}

func mainRuntimeClass(operator *gpuoperator.Operator) string {
	return cmp.Or(values.At[string](operator.Values, runtimeClassPath...), defaultRuntimeClass)
}

// isOperatorsClass reports whether n is a RuntimeClass that the stack's operator would create with other values.
// With no policy from the chart, someone else's may create it.
func (n Need) isOperatorsClass(stack *desired.Stack) bool {
	if stack.Operator == nil || n.Kind != object.RuntimeClass.Kind {
		return false
	}
	_, hasPolicy := stack.Operator.Policy()
	main := mainRuntimeClass(stack.Operator)
	if usesNRI(stack.Operator) {
		return hasPolicy && slices.Contains([]string{main, cdiRuntimeClass, legacyRuntimeClass}, n.Name)
	}
	return hasPolicy && slices.Contains([]string{main, cdiRuntimeClass, legacyRuntimeClass, defaultRuntimeClass}, n.Name)
}

// fixRuntimeClass has the component name the operator's class. It goes by the built-in rules, which a stored bundle may lack.
func fixRuntimeClass(stack *desired.Stack, need Need, otherwise finding.Fix) finding.Fix {
	made := runtimeClassesOf(stack.Operator)
	if len(made) == 0 {
		return otherwise
	}
	for _, rule := range recipe.BuiltinPlatforms().For(stack.Bundle.Charts()).Follows {
		if rule.Component != need.Component || !rule.When.Path.Equal(runtimeClassPath) {
			continue
		}
		c := stack.Component(rule.Component)
		if named, _ := values.Get(c.Values, rule.Path); cmp.Or(named, rule.Otherwise) == need.Name {
			return SetValue(c, rule.Path, made[0])
		}
	}
	return finding.Advise("name the operator's class, %s, in the values of %s", made[0], need.Component)
}
