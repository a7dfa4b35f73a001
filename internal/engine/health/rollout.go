// Package health says how far a stack is from running, and why, from the live objects that it is given. It does no I/O.
package health

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/gpuoperator"
)

const (
	// NotReady is a release, a workload or the operator's operands, that Flux or the operator has not brought up.
	NotReady finding.Kind = "not-ready"
	// AwaitsDeletion is a DaemonSet whose pods keep an earlier spec until someone deletes them.
	AwaitsDeletion finding.Kind = "awaits-deletion"
)

// Counts are a DaemonSet's pods.
type Counts struct {
	Desired int32 `json:"desired"`
	Updated int32 `json:"updated"`
	Ready   int32 `json:"ready"`
}

// Operand is one of the operator's live DaemonSets.
type Operand struct {
	// Name is the one in its deploy label.
	Name      string `json:"name"`
	DaemonSet string `json:"daemonSet"`
	Counts
	// Manual says that nothing replaces a pod that is out of date, until someone deletes it.
	Manual bool `json:"manual"`

	// pool is the NVIDIADriver that it belongs to, or "".
	pool string
	// behind says that it has yet to follow its spec, or its spec the operator's resource.
	behind bool
}

func (o Operand) isDriver() bool { return o.Name == "driver" }

func (o Operand) awaitsDeletion() bool { return o.Manual && o.Updated < o.Desired }

// settled reports whether it is as far as it gets by itself.
func (o Operand) settled() bool {
	return !o.behind && o.Ready == o.Desired && (o.Manual || o.Updated == o.Desired)
}

// Driver is an NVIDIADriver or the ClusterPolicy's driver, with the pods of all its DaemonSets.
type Driver struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Version string `json:"version"`
	// State and Message are the operator's.
	State   string `json:"state"`
	Message string `json:"message,omitempty"`
	Counts

	// failing is set for an NVIDIADriver that keeps the rollout from being done.
	failing bool
	// waitsForPods says that this is only for its pods.
	waitsForPods bool
}

// Rollout is how far the GPU Operator's operands are.
type Rollout struct {
	// Kind is ClusterPolicy or GPUCluster, and State and Message are its own. Without one, Missing is set.
	Kind, State, Message string
	Missing              bool
	Operands             []Operand
	Drivers              []Driver
	// Faults say why a GPU node has no driver, or two.
	Faults []finding.Finding
	Done   bool

	// waitsForPods says that the operator's message only repeats that some operand is not ready.
	waitsForPods bool
}

// RolloutOf judges the policies in the cluster, the live workloads, and the faults that DriverFaults found. A policy's state has no
// generation, so it may be a "ready" from before a change: the driver's DaemonSet must also show that the operator has acted.
func RolloutOf(operator gpuoperator.Operator, policies []Policy, live []object.Object, faults []finding.Finding) Rollout {
	kind, chartMakesOne := operator.Policy()
	if len(policies) == 0 {
		return Rollout{Kind: kind.Kind, Missing: true, Done: !chartMakesOne}
	}
	policy := policies[0]
	pools := ofKind[pool](live, gpuoperator.NVIDIADriver.Kind)
	r := Rollout{Kind: kind.Kind, State: policy.Status.State, Message: policy.Status.fault().Message, Faults: faults}
	r.waitsForPods = policy.Status.waitsForPods()
	for _, ds := range ofKind[appsv1.DaemonSet](live, object.DaemonSet.Kind) {
		if ds.Namespace == operator.Namespace && gpuoperator.OperandOf(ds.Name) != nil {
			r.Operands = append(r.Operands, operandOf(ds, operator, policy, pools))
		}
	}
	if own := r.driverSets(""); len(own) > 0 {
		r.Drivers = append(r.Drivers, Driver{
			Kind: r.Kind, Name: policy.Name, Version: policy.Spec.Driver.Version, State: r.State, Message: r.Message, Counts: sum(own),
		})
	}
	for _, p := range pools {
		sets := r.driverSets(p.Name)
		fault := p.Status.fault()
		ready := p.Status.State == "ready" && fault.Reason == "" || onlyAwaitsDeletion(p.Status, sets)
		unused := p.Status.State == "disabled" || p.Status.State == "" && !operator.UsesDriverPools()
		r.Drivers = append(r.Drivers, Driver{
			Kind: gpuoperator.NVIDIADriver.Kind, Name: p.Name, Version: p.Spec.Version, State: p.Status.State, Message: fault.Message,
			Counts: sum(sets), failing: !ready && !unused, waitsForPods: p.Status.waitsForPods(),
		})
	}
	r.Done = (r.State == "ready" || onlyAwaitsDeletion(policy.Status, r.Operands)) && len(r.Faults) == 0 &&
		allSettled(r.allDriverSets()) && !slices.ContainsFunc(r.Drivers, func(d Driver) bool { return d.failing })
	return r
}

func ofKind[T any](live []object.Object, kind string) (typed []T) {
	for _, o := range live {
		if o.Kind() == kind {
			var one T
			_ = values.To(o, &one) // the API server has validated it
			typed = append(typed, one)
		}
	}
	return typed
}

func operandOf(ds appsv1.DaemonSet, operator gpuoperator.Operator, policy Policy, pools []pool) Operand {
	o := Operand{
		Name: gpuoperator.OperandOf(ds.Name).Label, DaemonSet: ds.Name,
		Counts: Counts{Desired: ds.Status.DesiredNumberScheduled, Updated: ds.Status.UpdatedNumberScheduled, Ready: ds.Status.NumberReady},
		Manual: ds.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType,
		behind: ds.Status.ObservedGeneration < ds.Generation,
	}
	if !o.isDriver() {
		return o
	}
	if owner := metav1.GetControllerOf(&ds); owner != nil && owner.Kind == gpuoperator.NVIDIADriver.Kind {
		o.pool = owner.Name
	}
	current := true
	upgrades := policy.upgradesDrivers()
	switch i := slices.IndexFunc(pools, func(p pool) bool { return p.Name == o.pool }); {
	case o.pool == "":
		current = policy.showsIn(ds)
	case i < 0: // its NVIDIADriver could not be read
		upgrades = operator.Upgrades(gpuoperator.Driver{Name: o.pool, FromChart: true})
	case operator.PoolsUpgradeThemselves():
		current = pools[i].showsIn(ds)
		upgrades = pools[i].upgradesDrivers()
	default:
		current = pools[i].showsIn(ds)
	}
	o.behind = o.behind || !current
	o.Manual = o.Manual && !upgrades
	return o
}

// onlyAwaitsDeletion reports whether the operator says notReady for pods that run well, and that it will never replace.
func onlyAwaitsDeletion(status operatorStatus, operands []Operand) bool {
	return status.waitsForPods() && allSettled(operands) && slices.ContainsFunc(operands, Operand.awaitsDeletion)
}

func allSettled(operands []Operand) bool {
	return !slices.ContainsFunc(operands, func(o Operand) bool { return !o.settled() })
}

func sum(operands []Operand) (total Counts) {
	for _, o := range operands {
		total.Desired += o.Desired
		total.Updated += o.Updated
		total.Ready += o.Ready
	}
	return total
}

func (r Rollout) allDriverSets() []Operand {
	return slices.DeleteFunc(slices.Clone(r.Operands), func(o Operand) bool { return !o.isDriver() })
}

// driverSets returns the DaemonSets of one NVIDIADriver, or for "" those of the policy's own driver.
func (r Rollout) driverSets(pool string) []Operand {
	return slices.DeleteFunc(r.allDriverSets(), func(o Operand) bool { return o.pool != pool })
}

// IsBehind reports whether a driver's DaemonSet is seen to lack a change of its resource.
func (r Rollout) IsBehind() bool {
	return slices.ContainsFunc(r.allDriverSets(), func(o Operand) bool { return o.behind })
}

// Summary is the rollout in one sentence.
func (r Rollout) Summary() finding.Message {
	drivers := r.allDriverSets()
	switch {
	case r.Missing:
		return finding.Messagef("the cluster has no %s", r.Kind)
	case r.IsBehind():
		return finding.Messagef("the operator has not updated the driver's DaemonSet yet")
	case len(r.Faults) > 0:
		return finding.Messagef("the driver is not ready on %s: %s", r.faultyNodes(), r.Faults[0].Message)
	}
	for _, d := range r.Drivers {
		if d.failing {
			return finding.Messagef("%s/%s is %s; %s%s", d.Kind, d.Name, stateText(d.State, d.Message), podsText(drivers), r.byPool())
		}
	}
	if unready := r.unready(); r.waitsForPods && len(unready) > 0 {
		var names []string
		for _, o := range unready {
			names = append(names, o.Name)
		}
		return finding.Messagef("not ready: %s; %s%s", slices.Compact(names), podsText(drivers), r.byPool())
	}
	return finding.Messagef("%s is %s; %s%s", r.Kind, stateText(r.State, r.Message), podsText(drivers), r.byPool())
}

func (r Rollout) unready() []Operand {
	return slices.DeleteFunc(slices.Clone(r.Operands), Operand.settled)
}

func (r Rollout) faultyNodes() (names []string) {
	for _, f := range r.Faults {
		names = append(names, f.Nodes...)
	}
	slices.Sort(names)
	if len(names) == 0 {
		return []string{"any GPU node"}
	}
	return slices.Compact(names)
}

func stateText(state, message string) string {
	if message != "" {
		return state + " (" + message + ")"
	}
	return cmp.Or(state, "not reconciled yet")
}

func podsText(drivers []Operand) finding.Message {
	pods := sum(drivers)
	if pods.Desired == 0 {
		return finding.Messagef("no node has a driver pod")
	}
	text := finding.Messagef("driver pods: %d of %d updated, %d ready", pods.Updated, pods.Desired, pods.Ready)
	if slices.ContainsFunc(drivers, Operand.awaitsDeletion) {
		return finding.Messagef("%s; as autoUpgrade is off, a pod is updated only once you delete it", text)
	}
	return text
}

// causes names what keeps the rollout from being done, each thing once. behind are those that only say that pods or labels are to come.
func (r Rollout) causes(component string) (faults, behind []finding.Finding) {
	behind, faults = finding.Split(r.Faults, finding.OfKind(NotReady, AwaitsPool))
	add := func(isBehind bool, subject, format string, args ...any) {
		f := finding.Errorf(NotReady, format, args...).About(component, subject)
		if isBehind {
			behind = append(behind, f)
		} else {
			faults = append(faults, f)
		}
	}
	if r.Missing {
		add(false, r.Kind, "the cluster has no %s", r.Kind)
		return faults, behind
	}
	for _, d := range r.Drivers {
		if name := d.Kind + "/" + d.Name; d.failing {
			add(d.waitsForPods || d.State == "", name, "%s is %s", name, stateText(d.State, d.Message))
		}
	}
	for _, o := range r.unready() {
		name := "DaemonSet/" + o.DaemonSet
		if o.behind {
			add(true, name, "the operator has not updated %s yet", name)
		} else {
			add(true, name, "%s has %d of %d pods updated, and %d ready", name, o.Updated, o.Desired, o.Ready)
		}
	}
	if len(faults)+len(behind) == 0 || r.State != "ready" && !r.waitsForPods {
		add(r.waitsForPods || r.State == "", r.Kind, "%s is %s", r.Kind, stateText(r.State, r.Message))
	}
	return faults, behind
}

// Findings says what is wrong and what waits for a person, and apart from that what is behind. The latter has its cause on some node,
// or none at all. component is the operator's.
func (r Rollout) Findings(component string) (findings, behind []finding.Finding) {
	if !r.Done {
		findings, behind = r.causes(component)
	}
	for _, d := range r.Drivers {
		if name := d.Kind + "/" + d.Name; d.State == "disabled" && d.Kind == gpuoperator.NVIDIADriver.Kind {
			findings = append(findings, finding.Warningf(NotReady, "%s is %s", name, stateText(d.State, d.Message)).About(component, name))
		}
	}
	for _, o := range r.Operands {
		if name := "DaemonSet/" + o.DaemonSet; o.awaitsDeletion() {
			f := finding.Warningf(AwaitsDeletion, "%s has %s with an earlier spec", name, report.Count(int(o.Desired-o.Updated), "pod"))
			findings = append(findings, f.About(component, name).WithFix(finding.Advise("delete each when its node can spare its GPUs")))
		}
	}
	return findings, behind
}
