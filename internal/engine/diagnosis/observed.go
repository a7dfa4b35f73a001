package diagnosis

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/format/helm"
)

// Observed is what a cluster or a snapshot shows of the GPU Operator's work.
type Observed struct {
	Now time.Time
	// Namespace is the operator's. Policy is the ClusterPolicy or the GPUCluster, or nil.
	Namespace string
	Policy    object.Object
	// Drivers are the NVIDIADrivers, and DaemonSets those for which IsPartOfStack holds.
	Drivers    []object.Object
	DaemonSets []appsv1.DaemonSet
	// Revisions are those of the drivers' DaemonSets. Without them, only a pod's image and its digest show that it is outdated.
	Revisions []appsv1.ControllerRevision
	Nodes     []node.Node
	Pods      []Pod
	// NodesWithSlices has the nodes for which NVIDIA's DRA driver has published GPUs. It is nil where ResourceSlices could not be read.
	NodesWithSlices map[string]bool
	// Unread names what the user may not read, like "pods".
	Unread []string
	// OnlyOwnNamespace says that DaemonSets could be read only in the operator's.
	OnlyOwnNamespace bool

	// Stack is the one on record, or nil. Found are other checks' findings, which the diagnosis does not repeat.
	Stack *desired.Stack
	Found []finding.Finding

	Answers
}

// The entries of Observed.Unread that the diagnosis has to know of.
const (
	UnreadPolicy     = "the operator's policy"
	UnreadNodes      = "nodes"
	UnreadPods       = "pods"
	UnreadDaemonSets = "DaemonSets"
	UnreadDrivers    = "NVIDIADrivers"
)

// CheckShowsDrivers returns an error unless it tells which driver each node has, and should have.
func (o Observed) CheckShowsDrivers() error {
	needed := []string{UnreadPolicy, UnreadNodes, UnreadPods, UnreadDaemonSets, UnreadDrivers}
	if unread := slices.DeleteFunc(needed, func(what string) bool { return !slices.Contains(o.Unread, what) }); len(unread) > 0 {
		return hint.Errorf("aicr may not read what shows the driver upgrade: %s", strings.Join(unread, ", ")).
			WithHint("ask for the permissions in docs/reference/permissions.md")
	}
	return nil
}

// HasAllScheduled reports whether every pod of a namespace is seen to have a node.
func (o Observed) HasAllScheduled(namespace string) bool {
	return namespace == o.Namespace && !slices.Contains(o.Unread, UnreadPods) &&
		!slices.ContainsFunc(o.Pods, func(p Pod) bool { return p.Unscheduled })
}

// NeedsSlices reports whether some GPU node may offer its GPUs through DRA, as no device plugin does.
func (o Observed) NeedsSlices() bool {
	mayUseDRA := o.Policy.Kind() == gpuoperator.GPUCluster.Kind || o.Policy.Map("spec", "devicePlugin")["enabled"] == false ||
		slices.ContainsFunc(o.DaemonSets, func(ds appsv1.DaemonSet) bool { return roleOf(ds.Name, true) == draDriver })
	return slices.ContainsFunc(o.Nodes, func(n node.Node) bool {
		return n.HasGPU && len(n.Allocatable) == 0 && (mayUseDRA || n.Labels[gpuoperator.DeployPrefix+"device-plugin"] == "false")
	})
}

// Questions are what a diagnosis wants read, for being too costly to read in any case.
type Questions struct {
	Logs []LogRef
	// Events asks for the warnings about the stack's pods, and WorkloadsOn for the pods of nodes and the warnings about those nodes.
	Events      bool
	WorkloadsOn []string
	// ReleasesIn, unless "", asks for Helm's releases in a namespace.
	ReleasesIn string
}

// Any reports whether there is a question.
func (q Questions) Any() bool {
	return len(q.Logs)+len(q.WorkloadsOn) > 0 || q.Events || q.ReleasesIn != ""
}

// Answers are to Questions.
type Answers struct {
	Logs      map[LogRef]Log
	Events    []corev1.Event
	Workloads *upgrade.Workloads
	Releases  []helm.Release
}

// LogRef names one run of a container.
type LogRef struct {
	Namespace, Pod, Container string
	Previous                  bool
	// Run is the restart count.
	Run int32
}

// Log is the end of a run's log, which has passed through redact.Log, or why that could not be read.
type Log struct {
	Text string
	Err  error
}
