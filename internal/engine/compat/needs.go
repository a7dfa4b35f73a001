package compat

import (
	"bytes"
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
)

var (
	serviceMonitor = object.Ref{APIVersion: "monitoring.coreos.com/v1", Kind: "ServiceMonitor"}

	builtInPriorities = []string{"system-node-critical", "system-cluster-critical"}
)

// rootCertificates is the ConfigMap that Kubernetes puts in every namespace.
const rootCertificates = "kube-root-ca.crt"

// Need is an object without which pods of one component do not run. A Ref with no name stands for the CRD of its kind.
type Need struct {
	object.Ref
	Component string
	// By are the workloads or the values that name it.
	By []string
	// isGuess says that the pods may run although the cluster lacks it now.
	isGuess bool
}

func (n Need) String() string {
	if n.Name == "" {
		return "the CRD for " + n.Kind
	}
	return n.Ref.String()
}

// Rendered is what the charts and the manifests make.
type Rendered struct {
	// Objects are by component, and leave out the CRDs. Kinds are those that the CRDs define.
	Objects map[string][]object.Object
	Kinds   []schema.GroupKind
}

// referenceRule is a value that names an object. recipes/nodes/values.yaml describes the fields.
type referenceRule struct {
	condition
	Kind    string `json:"kind"`
	Operand string `json:"operand"`
	Warning bool   `json:"warning"`
}

// Needs returns what the stack's pods name, the operands' too, and neither the stack nor Kubernetes creates.
func Needs(stack *desired.Stack, rendered Rendered) (needs []Need) {
	var all []Need
	made := sets.New[string]()
	for _, name := range builtInPriorities {
		made.Insert(object.PriorityClass.In("", name).String())
	}
	for _, c := range stack.Components {
		for _, o := range slices.Concat(rendered.Objects[c.Name], c.Filled.Manifests) {
			ref := o.Ref()
			namespace := cmp.Or(ref.Namespace, c.Namespace)
			ref.Namespace = ""
			if ref.Kind == object.ConfigMap.Kind {
				ref.Namespace = namespace
			}
			made.Insert(ref.String())
			for _, named := range namedBy(o, namespace) {
				all = append(all, Need{Ref: named, Component: c.Name, By: []string{o.Key()}})
			}
		}
	}
	if stack.Operator != nil {
		all = append(all, operandsNeeds(stack)...)
		for _, name := range runtimeClassesOf(stack.Operator) {
			made.Insert(object.RuntimeClass.In("", name).String())
		}
	}
	for _, need := range all {
		isDefined := need.Name == "" && slices.Contains(rendered.Kinds, schema.GroupKind{Group: need.Group(), Kind: need.Kind})
		if isDefined || made.Has(need.Ref.String()) || need.Name == rootCertificates || flux.IsSecretMarker(need.Name) {
			continue
		}
		i := slices.IndexFunc(needs, func(other Need) bool { return other.Ref == need.Ref && other.Component == need.Component })
		if i < 0 {
			needs = append(needs, need)
		} else if !slices.Contains(needs[i].By, need.By[0]) {
			needs[i].By = append(needs[i].By, need.By[0])
		}
	}
	return needs
}

// namedBy returns what o's pods cannot start without.
func namedBy(o object.Object, namespace string) (refs []object.Ref) {
	var pod corev1.PodSpec
	if path := object.PodSpecPath(o.Ref()); path != nil && o.Map("spec")["replicas"] != int64(0) {
		_ = values.To(o.Map(path...), &pod) // what does not decode is for validate to report
	} else if o.Ref().Group() == serviceMonitor.Group() { // a Prometheus or an Alertmanager hands it to its pods
		pod.PriorityClassName = o.Text("spec", "priorityClassName")
	}
	refs = append(refs, object.PriorityClass.In("", pod.PriorityClassName))
	if pod.RuntimeClassName != nil {
		refs = append(refs, object.RuntimeClass.In("", *pod.RuntimeClassName))
	}
	addMap := func(name string, optional *bool) {
		if optional == nil || !*optional {
			refs = append(refs, object.ConfigMap.In(namespace, name))
		}
	}
	for _, volume := range pod.Volumes {
		if volume.ConfigMap != nil {
			addMap(volume.ConfigMap.Name, volume.ConfigMap.Optional)
		}
		for _, source := range cmp.Or(volume.Projected, &corev1.ProjectedVolumeSource{}).Sources {
			if source.ConfigMap != nil {
				addMap(source.ConfigMap.Name, source.ConfigMap.Optional)
			}
		}
	}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, source := range container.EnvFrom {
			if source.ConfigMapRef != nil {
				addMap(source.ConfigMapRef.Name, source.ConfigMapRef.Optional)
			}
		}
		for _, env := range container.Env {
			if env.ValueFrom != nil && env.ValueFrom.ConfigMapKeyRef != nil {
				addMap(env.ValueFrom.ConfigMapKeyRef.Name, env.ValueFrom.ConfigMapKeyRef.Optional)
			}
		}
	}
	return slices.DeleteFunc(refs, func(ref object.Ref) bool { return ref.Name == "" })
}

func operandsNeeds(stack *desired.Stack) (needs []Need) {
	operator := stack.Operator
	all := settingsOf(stack)
	operands := operator.Operands(nil)
	for _, rule := range valueTable().References {
		if rule.Operand != "" && !slices.ContainsFunc(operands, func(o gpuoperator.Operand) bool { return o.Label == rule.Operand }) {
			continue
		}
		for _, m := range rule.matches(operator, all) {
			if m.text(beside(m.path, "create")) == "true" && m.text(beside(m.path, "data")) != "" {
				continue
			}
			need := Need{Ref: serviceMonitor, Component: operator.Component, By: []string{m.name(operator)}, isGuess: rule.Warning}
			switch rule.Kind {
			case object.PriorityClass.Kind:
				need.Ref = object.PriorityClass.In("", m.text(m.path))
			case object.ConfigMap.Kind:
				need.Ref = object.ConfigMap.In(operator.Namespace, m.text(m.path))
			}
			needs = append(needs, need)
		}
	}
	return needs
}

// NeedsOfValues is Needs for a command that renders no chart. It has the objects that the operator's values and the manifests name.
func NeedsOfValues(stack *desired.Stack) (needs []Need) {
	for _, need := range Needs(stack, Rendered{}) {
		if need.Name == "" { // a CRD most often comes from a chart
			continue
		}
		tree := stack.Component(need.Component).Values
		extra, _ := values.Get(tree, gpuoperator.ExtraObjectsPath)
		isOperands := stack.Operator != nil && need.Component == stack.Operator.Component && need.Kind == object.ConfigMap.Kind
		need.isGuess = !isOperands || bytes.Contains(values.JSON(extra), []byte(object.ConfigMap.Kind)) // a chart may create it
		needs = append(needs, need)
	}
	return needs
}
