// Package rollout sees a driver upgrade through: it holds nodes, and carries out what package guard decides, round by round.
// It is the work of install --wait and fleet install, and of aicr rollout pause and resume.
package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cluster/apply"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/guard"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Options are those of one guarded upgrade.
type Options struct {
	// Selector, unless nil, picks the nodes.
	Selector labels.Selector
	// Timeout is how long the upgrade may go without progress.
	Timeout time.Duration
	// KeepsPause leaves the nodes alone that aicr rollout pause holds.
	KeepsPause bool
	// ReplacesPods also replaces a failing pod of an outdated driver where the operator does not upgrade by itself.
	ReplacesPods bool
	// IsProven says that the upgrade goes back to what was proven. The site's test is left out, as it must not keep a bad driver in place.
	IsProven bool
}

// wakeInterval is how long the operator is left to act on a node before it is woken again.
const wakeInterval = 3 * time.Second

// Guard is one run's watch over an upgrade. All that it remembers can be lost: the nodes' marks have the state.
type Guard struct {
	cluster command.Cluster
	watch   *status.Watch
	options Options

	// mayRetry are the nodes that had failed at the first look, and nil before that.
	mayRetry sets.Set[string]
	// stale has what this run has overwritten or deleted, until the watches no longer show it: NODE/VERSION, and NAMESPACE/POD.
	stale sets.Set[string]
	// woken is when the operator was last woken for a node at some step.
	woken map[string]time.Time
	// said are the steps that were reported, and upgraded the nodes that have been proven.
	said, upgraded sets.Set[string]
	// held are the nodes that aicr held at the last look.
	held []string
	// hasJobs says that the site's test may have left one, and hasTested that this run has started one.
	hasJobs, hasTested bool
}

// NewGuard returns one that reads through watch.
func NewGuard(cluster command.Cluster, watch *status.Watch, options Options) *Guard {
	return &Guard{
		cluster: cluster, watch: watch, options: options, hasJobs: true,
		stale: sets.New[string](), woken: map[string]time.Time{}, said: sets.New[string](), upgraded: sets.New[string](),
	}
}

// Round is how an upgrade stands after one step.
type Round struct {
	Phase guard.Phase
	apply.Readiness
	// Findings say why it has failed or is blocked.
	Findings []finding.Finding
}

// Step looks at the cluster once, and makes the writes that are due. stack is the one on record, or nil.
func (g *Guard) Step(ctx context.Context, stack *desired.Stack) (Round, error) {
	round := Round{Phase: guard.Busy, Readiness: apply.Readiness{Component: "driver upgrade"}}
	look, err := g.watch.Drivers(ctx, stack, g.options.ReplacesPods)
	if err != nil {
		return round, err
	}
	if look == nil {
		if stack != nil && stack.Operator != nil && stack.Site.Test != nil {
			err = g.removeTests(ctx, g.runner(stack.Operator.Namespace, stack))
		}
		return Round{Phase: guard.Idle}, err
	}
	in, err := g.inputFrom(ctx, look, stack)
	if err != nil {
		return round, err
	}
	round.Text, round.Moved = g.report(in.Nodes)
	if g.isStale(look) {
		return round, nil
	}

	decision := guard.Decide(in)
	if len(decision.ToTest) > 0 {
		if in.Tests, err = g.runTests(ctx, g.runner(look.Seen.Namespace, stack), decision.ToTest); err != nil {
			return round, err
		}
		decision = guard.Decide(in)
	}
	if decision.Phase != guard.Busy || !slices.ContainsFunc(in.Nodes, func(n guard.Node) bool { return n.Mark.Step == gpuoperator.Canary }) {
		if err := g.removeTests(ctx, g.runner(look.Seen.Namespace, stack)); err != nil {
			return round, err
		}
	}
	if err := g.carryOut(ctx, decision, in.Nodes); err != nil {
		return round, err
	}

	round.Phase = decision.Phase
	round.Text = strings.TrimSuffix(round.Text+"; "+decision.WaitsFor, "; ")
	round.Findings = change.WithTolerations(stack, decision.Findings)
	if decision.Phase == guard.Failed {
		round.Findings = g.explainFailure(ctx, look, decision)
	}
	if i := slices.IndexFunc(look.Faults, isOperatorDown); i >= 0 && decision.Phase == guard.Busy && len(decision.Edits) == 0 {
		round.Phase = guard.Blocked
		round.Findings = append([]finding.Finding{look.Faults[i].Finding}, finding.Select(look.Findings, diagnosis.IsProgress)...)
	}
	if in.Workloads != nil && in.Workloads.Unread != "" {
		g.cluster.Progress.Step("%s could not be read, so a node that cannot be evicted is not held back", in.Workloads.Unread)
	}
	return round, nil
}

// isOperatorDown picks the fault of the operator's own pod, if no waiting cures it.
func isOperatorDown(f diagnosis.Fault) bool { return f.Certain && len(f.Nodes) == 0 }

func (g *Guard) inputFrom(ctx context.Context, look *status.DriverLook, stack *desired.Stack) (in guard.Input, err error) {
	in = guard.Input{
		Now: look.Seen.Now, Behind: look.Behind, OperatorTold: look.OperatorTold,
		Selector: g.options.Selector, ReplacesPods: g.options.ReplacesPods,
		HasTest: stack != nil && stack.Site.Test != nil && !g.options.IsProven,
	}
	for i, driver := range look.Drivers {
		in.Nodes = append(in.Nodes, guard.Node{Driver: driver, Verdict: look.Nodes[i]})
	}
	if g.mayRetry == nil {
		g.mayRetry = sets.New[string]()
		for _, n := range in.Nodes {
			if n.IsFailing() {
				g.mayRetry.Insert(n.Name)
			}
		}
	}
	in.MayRetry = g.mayRetry
	if slices.ContainsFunc(look.Drivers, func(d diagnosis.Driver) bool { return d.Need == upgrade.Eviction }) {
		in.Workloads, err = observe.Evictees(ctx, g.watch.Client(), nil)
	}
	return in, err
}

// isStale reports whether a look is from before this run's last writes. To go by it could release a second node in place of the first.
func (g *Guard) isStale(look *status.DriverLook) bool {
	if slices.ContainsFunc(look.Drivers, func(d diagnosis.Driver) bool { return g.stale.Has(d.Name + "/" + d.ResourceVersion) }) {
		return true
	}
	return slices.ContainsFunc(look.Seen.Pods, func(p diagnosis.Pod) bool { return p.Deleted.IsZero() && g.stale.Has(p.Namespace+"/"+p.Name) })
}

func (g *Guard) carryOut(ctx context.Context, decision guard.Decision, nodes []guard.Node) error {
	edits := slices.DeleteFunc(slices.Clone(decision.Edits), func(e guard.Edit) bool {
		if !e.Wakes {
			return false
		}
		n := nodes[slices.IndexFunc(nodes, func(n guard.Node) bool { return n.Name == e.Node.Name })]
		key := fmt.Sprint(n.Name, n.Pod, n.Validated)
		if time.Since(g.woken[key]) < wakeInterval {
			return true
		}
		g.woken[key] = time.Now()
		return false
	})
	written, err := write(ctx, g.cluster.Client, edits)
	for _, e := range written {
		g.stale.Insert(e.Node.Name + "/" + e.Node.ResourceVersion)
		if e.State == gpuoperator.UpgradeRequired {
			g.mayRetry.Delete(e.Node.Name)
		}
	}
	if err != nil {
		return err
	}

	for name, pod := range decision.Deletes {
		g.cluster.Progress.Step("%s: trying again with a new pod in place of %s", name, pod)
		namespace, podName, _ := strings.Cut(pod, "/")
		if err := g.cluster.Client.Delete(ctx, object.Pod.In(namespace, podName)); err != nil {
			return err
		}
		g.stale.Insert(pod)
		g.mayRetry.Delete(name)
	}
	return nil
}

// report prints each step that a node has come to, and returns the upgrade in one clause. moved says that there was such a step.
func (g *Guard) report(nodes []guard.Node) (summary string, moved bool) {
	isFirst := len(g.said) == 0
	g.held = nil
	left := 0
	for _, n := range nodes {
		if n.IsHeldByAicr() {
			g.held = append(g.held, n.Name)
		}
		if n.Mark.Step == gpuoperator.Proven && n.Need == upgrade.Nothing {
			g.upgraded.Insert(n.Name)
		} else if n.Need != upgrade.Nothing && n.Policy.Automatic || n.Mark.Step.IsUnproven() {
			g.upgraded.Delete(n.Name)
			left++
		}
		if line := n.Progress(); line != "" && !g.said.Has(line) {
			g.said.Insert(line)
			moved = true
			if !isFirst || n.Mark.Step != gpuoperator.Proven { // an earlier run has said that
				g.cluster.Progress.Step("%s", line)
			}
		}
	}
	if left+len(g.upgraded) == 0 {
		return "no node is outdated", moved
	}
	return fmt.Sprintf("%d of %d done", len(g.upgraded), len(g.upgraded)+left), moved
}

// Stopped is a guarded upgrade that has ended at a node that failed.
const Stopped finding.Kind = "upgrade-stopped"

// explainFailure returns each failed node's cause, and then the way back.
func (g *Guard) explainFailure(ctx context.Context, look *status.DriverLook, decision guard.Decision) []finding.Finding {
	failed := sets.New(decision.Failures...)
	causes := finding.Select(look.Findings, func(f finding.Finding) bool { return !diagnosis.IsProgress(f) && failed.HasAny(f.Nodes...) })

	f := finding.Errorf(Stopped, "the driver upgrade has stopped at %s", decision.Failures).OnNodes(decision.Failures)
	if len(g.held) > 0 {
		f.Message = finding.Messagef("%s; aicr holds %s", f.Message, g.held)
	}
	if len(decision.Begun) > 0 {
		f.Message = finding.Messagef("%s; the operator has already begun on %s", f.Message, decision.Begun)
	}
	f.Fix = finding.Run("aicr", "rollout", "resume")
	f.Fix.Advice = finding.Messagef("no bundle has been proven here to go back to; install the earlier driver, or fix the cause and go on")
	if g.options.IsProven {
		f.Fix.Advice = finding.Messagef("this driver has worked here before, so look for the cause on the node, and go on")
	} else if proven, err := Proven(ctx, g.cluster); err != nil || proven.Exists() { // undo explains one that cannot be read
		f.Fix = finding.Run("aicr", "rollout", "undo")
		f.Fix.Advice = finding.Messagef("fix the cause and run aicr rollout resume, or go back")
	}
	return slices.Concat(decision.Findings, causes, []finding.Finding{f})
}
