package guard

import (
	"slices"
	"time"

	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
)

const (
	// LostGPUs is a node that offers fewer GPUs with its new driver.
	LostGPUs finding.Kind = "lost-gpus"
	// TestFailed is the site's test, on a canary.
	TestFailed finding.Kind = "test-failed"
)

// kubeletDelay is two of the periods in which a kubelet reports what a device plugin has registered.
const kubeletDelay = 20 * time.Second

// works reports whether every link that its GPUs depend on is ready. One that has as many GPUs as before is not held to other nodes'.
func (n Node) works() bool {
	isAsBefore := n.Verdict.Link == diagnosis.GPUsLink && n.MarkedGPUs() > 0 && n.OfferedGPUs() >= n.MarkedGPUs()
	return isAsBefore || n.Verdict.Link == diagnosis.UpgradeLink ||
		slices.Contains([]diagnosis.State{diagnosis.Working, diagnosis.Degraded, diagnosis.Unchecked}, n.Verdict.State)
}

// IsFailing reports whether a node is one that a run may try again, if it is so when the run begins.
func (n Node) IsFailing() bool { return n.HasFailed() || n.Verdict.State == diagnosis.Broken }

// Progress says how far a node that has been released is, or is "". The same words mean that it has not moved.
func (n Node) Progress() string {
	name := n.Name
	if n.Mark.Step == gpuoperator.Canary {
		name += " (canary)"
	}
	switch {
	case n.Mark.Step == "", n.Mark.Step == gpuoperator.Held:
		return ""
	case n.Mark.Step == gpuoperator.Proven:
		return name + ": its GPUs work with the new driver"
	case n.Need != upgrade.Nothing && n.State() == gpuoperator.WaitForJobsRequired:
		return name + ": cordoned"
	case n.Need != upgrade.Nothing && (n.State() == gpuoperator.PodDeletionRequired || n.State() == gpuoperator.DrainRequired):
		return name + ": its pods are being evicted"
	case n.Need != upgrade.Nothing && (!n.HasBegun() || n.AwaitsEviction()):
		return name + ": released"
	case n.Need != upgrade.Nothing, !n.PodReady:
		return name + ": its driver is being replaced"
	}
	return name + ": the new driver is ready, and is being validated"
}

// isThrough reports whether the operator is done with a node, and its GPUs are back.
func (n Node) isThrough() bool {
	return n.isCurrent() && !n.HasBegun() && n.State() != gpuoperator.UpgradeRequired && n.Validated && n.works() &&
		n.OfferedGPUs() >= n.MarkedGPUs()
}

// follow takes a node that has been released one step towards its proof. isStalled says that the operator takes no step on any node.
func (r *round) follow(n Node, isStalled bool) {
	isTainted := isStalled && n.Verdict.Link == "driver" && n.PodReady
	switch {
	case n.Need != upgrade.Nothing:
		if n.State() != gpuoperator.WaitForJobsRequired || len(r.Workloads.Awaited(n.Node)) == 0 {
			r.wake(n)
		}
	case n.Verdict.State == diagnosis.Broken && !n.works() && !isTainted:
		r.fail(n)
	case !n.Validated || !n.works():
	case n.OfferedGPUs() < n.MarkedGPUs():
		if r.Now.Sub(n.ValidatedAt) >= kubeletDelay {
			f := finding.Errorf(LostGPUs, "%s offers %d GPUs with the new driver, and had %d", n.Name, n.OfferedGPUs(), n.MarkedGPUs())
			r.stopAt(n, f)
		}
	case n.Mark.Step == gpuoperator.Canary && r.HasTest && !r.Tests[n.Name].Passed:
		r.test(n)
	case !n.isThrough():
		r.wake(n)
	case n.Mark.Step == gpuoperator.Canary, n.Mark.Step == gpuoperator.Released && r.proven.Has(n.Kind()):
		proof := marked(n.Node.Node, gpuoperator.Proven)
		proof.Pod = n.Pod
		r.Edits = append(r.Edits, Edit{Node: n.Node.Node, Mark: proof})
	}
}

func (r *round) wake(n Node) {
	r.Edits = append(r.Edits, Edit{Node: n.Node.Node, Mark: n.Mark, Wakes: true})
}

// fail starts the pod of an earlier failure afresh, as its cause may be gone and the kubelet waits minutes between tries.
// A new device plugin would only forget that a GPU is unhealthy.
func (r *round) fail(n Node) {
	if r.MayRetry.Has(n.Name) && n.Verdict.Container != "" && n.Verdict.Link != diagnosis.GPUsLink && n.Verdict.Link != diagnosis.MIGLink {
		r.Deletes[n.Name] = n.Verdict.Pod
		return
	}
	r.Failures = append(r.Failures, n.Name)
}

func (r *round) stopAt(n Node, why finding.Finding) {
	r.Failures = append(r.Failures, n.Name)
	r.Findings = append(r.Findings, why.OnNodes([]string{n.Name}))
}

// test runs before the operator is woken to uncordon the node, so that no workload takes the GPUs first.
func (r *round) test(n Node) {
	r.ToTest = append(r.ToTest, n)
	switch test, isKnown := r.Tests[n.Name]; {
	case test.Failed:
		f := finding.Errorf(TestFailed, "the site's test has failed on %s: %s", []string{n.Name}, test.Says)
		f.Evidence = test.Evidence
		r.stopAt(n, f)
	case isKnown:
		r.WaitsFor = "the site's test on " + n.Name + ": " + test.Says
	}
}
