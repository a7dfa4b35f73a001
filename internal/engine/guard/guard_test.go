package guard_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/guard"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/enginetest"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// The traits of a node at each point of its way.
const (
	held       = " step=held state=upgrade-required"
	canary     = " step=canary"
	released   = " step=released"
	queued     = " state=upgrade-required"
	restarting = " current cordoned state=pod-restart-required"
	validating = " current cordoned state=validation-required"
	done       = " current state=upgrade-done"
	proven     = " step=proven" + done
	failed     = " cordoned state=upgrade-failed"
)

// nodes also takes the traits starting, broken, unvalidated and short, which is one GPU short.
func nodes(t *testing.T, parallel int, descriptions ...string) (all []guard.Node) {
	policy := gpuoperator.UpgradePolicy{Automatic: true, MaxParallelUpgrades: parallel, MaxUnavailable: intstr.FromString("100%")}
	for _, one := range enginetest.UpgradeNodes(t, policy, descriptions...) {
		has := func(trait string) bool { _, found := one.Labels[trait]; return found }
		n := guard.Node{Driver: diagnosis.Driver{Node: one, Settled: true, DaemonSet: "driver/1"}}
		n.Verdict.State = diagnosis.Working
		switch {
		case has("broken"):
			n.Verdict = diagnosis.Node{State: diagnosis.Broken, Link: "driver", Pod: "gpu/" + n.Pod, Container: "main"}
		case has("starting"):
			n.Verdict.State = diagnosis.Starting
		case !has("unvalidated"):
			n.Validated = true
		}
		if has("short") {
			n.Allocatable["nvidia.com/gpu"]--
		}
		all = append(all, n)
	}
	return all
}

// summary gives each write as NODE:WHAT, and then the phase with the failures and the nodes that have begun.
func summary(d guard.Decision) string {
	var words []string
	for _, e := range d.Edits {
		what := cmp.Or(string(e.Mark.Step), "unmark")
		if e.Wakes {
			what = "wake"
		}
		words = append(words, strings.TrimSuffix(e.Node.Name+":"+what+":"+e.State, ":"))
	}
	for _, name := range slices.Sorted(maps.Keys(d.Deletes)) {
		words = append(words, name+":new-pod")
	}
	for _, n := range d.ToTest {
		words = append(words, n.Name+":test")
	}
	slices.Sort(words)
	if d.Phase != guard.Busy {
		phase := map[guard.Phase]string{guard.Idle: "idle", guard.Blocked: "blocked", guard.Failed: "failed"}[d.Phase]
		words = slices.Concat(words, []string{phase}, d.Failures)
	}
	for _, name := range d.Begun {
		words = append(words, name+":begun")
	}
	return strings.Join(words, " ")
}

func TestTheNextStep(t *testing.T) {
	busy := func(in *guard.Input) { in.Workloads = enginetest.Busy("a", "ml", "train") }
	blocked := func(in *guard.Input) {
		in.Workloads = upgrade.NewWorkloads([]upgrade.Workload{{Node: "a", HoldsGPU: true, Controller: "Job", HasEmptyDir: true}}, nil)
	}
	failedBefore := func(in *guard.Input) { in.MayRetry = sets.New("a") }
	test := func(result guard.Test) func(*guard.Input) {
		return func(in *guard.Input) {
			in.HasTest = true
			in.Tests = map[string]guard.Test{"a": result}
		}
	}
	awaits := func(age time.Duration) func(*guard.Input) {
		return func(in *guard.Input) {
			in.Nodes[0].Mark.Replaces = "driver/1"
			in.Nodes[0].Mark.Since = now.Add(-age)
		}
	}

	for _, c := range []struct {
		name     string
		nodes    []string
		parallel int
		with     func(*guard.Input)
		want     string
	}{
		{name: "nothing to do", nodes: []string{"a" + done}, want: "idle"},
		{name: "holds come first", nodes: []string{"a" + queued, "b" + held}, want: "a:held"},
		{name: "the change has yet to arrive", nodes: []string{"a step=held" + done}, with: awaits(time.Second)},
		{name: "it never does", nodes: []string{"a step=held" + done}, with: awaits(time.Minute), want: "a:unmark"},
		{name: "the DaemonSet is behind", nodes: []string{"a" + held}, with: func(in *guard.Input) { in.Behind = true }},

		{name: "one canary", nodes: []string{"a" + held, "b" + held}, parallel: 2, want: "a:canary"},
		{name: "the least busy", nodes: []string{"a" + held, "b" + held}, with: busy, want: "b:canary"},
		{name: "that nothing blocks", nodes: []string{"a" + held, "b" + held}, with: blocked, want: "b:canary"},
		{name: "and that worked before", nodes: []string{"a broken" + held, "b" + held}, want: "b:canary"},
		{name: "unless an earlier driver has failed there", nodes: []string{"a tried" + held, "b" + held}, with: busy, want: "a:canary"},
		{
			name: "a canary keeps its kind without GFD's label", parallel: 2,
			nodes: []string{"a product=x starting" + canary + restarting, "b product=x nvidia.com/gpu.product=x" + held},
		},
		{name: "one of each pool", nodes: []string{"a pool=x" + held, "b pool=y" + held, "c pool=y" + held}, want: "a:canary b:canary"},
		{name: "and of each GPU", nodes: []string{"a product=x" + held, "b" + held}, parallel: 2, want: "a:canary b:canary"},
		{name: "as the slots allow", nodes: []string{"a product=x" + held, "b" + held}, want: "a:canary"},
		{name: "two runs have each picked one", nodes: []string{"a" + canary + queued, "b" + canary + queued}, want: "a:wake b:held"},
		{name: "a pod has come in its way", nodes: []string{"a" + canary + queued}, with: blocked, want: "a:held"},

		{name: "its driver starts", nodes: []string{"a starting" + canary + restarting, "b" + held}, parallel: 2},
		{name: "the validator is from before", nodes: []string{"a unvalidated" + canary + done, "b" + held}},
		{name: "the operator is woken", nodes: []string{"a" + canary + validating, "b" + held}, want: "a:wake"},
		{name: "the proof", nodes: []string{"a" + canary + done, "b" + held}, want: "a:proven"},
		{name: "the test comes before the uncordon", nodes: []string{"a" + canary + validating}, with: test(guard.Test{}), want: "a:test"},
		{name: "it passes", nodes: []string{"a" + canary + done}, with: test(guard.Test{Passed: true}), want: "a:proven"},
		{name: "it fails", nodes: []string{"a" + canary + done, "b" + held}, with: test(guard.Test{Failed: true}), want: "a:test failed a"},
		{name: "a GPU is missing", nodes: []string{"a short" + canary + done, "b" + held}, want: "failed a"},
		{name: "the canary fails", nodes: []string{"a broken" + canary + validating, "b" + held}, want: "failed a"},
		{
			name: "and another has begun", parallel: 2, want: "failed a c:begun",
			nodes: []string{"a broken" + canary + validating, "b" + held, "c product=x cordoned state=pod-deletion-required" + canary},
		},

		{name: "the rest", nodes: []string{"a" + proven, "b" + held, "c" + held, "d" + held}, parallel: 2, want: "b:released c:released"},
		{name: "wait for every canary", nodes: []string{"a" + proven, "b" + held, "c pool=y starting" + canary + restarting}},
		{name: "an unproven node keeps its slot", nodes: []string{"a" + proven, "b starting" + released + done, "c" + held}},
		{
			name: "a cordoned node needs none", nodes: []string{"a" + proven, "b starting" + released + done, "c cordoned" + held},
			want: "c:released",
		},
		{name: "a failure holds the others", nodes: []string{"a broken" + proven, "b" + released + queued}, want: "b:held"},
		{name: "so does a newer change", nodes: []string{"a step=proven" + queued, "b" + released + queued}, want: "a:held b:held"},
		{name: "the end", nodes: []string{"a" + proven, "b" + proven}, want: "a:unmark b:unmark"},
		{name: "a blocked node stays held", nodes: []string{"a" + held, "b" + proven}, with: blocked, want: "blocked"},
		{name: "a taint that stays", nodes: []string{"a team:NoSchedule" + held, "b" + held}, want: "blocked"},
		{name: "a taint that goes", nodes: []string{"a ToBeDeletedByClusterAutoscaler:NoSchedule" + held, "b" + held}},

		{name: "someone's hold", nodes: []string{"a skipped" + queued}, want: "blocked"},
		{name: "that comes too late", nodes: []string{"a skipped cordoned state=wait-for-jobs-required"}},
		{name: "on a driver that keeps its slot", nodes: []string{"a skipped crashes broken" + restarting, "b" + held}, want: "blocked"},
		{name: "a pause", nodes: []string{"a paused" + held}, want: "blocked"},
		{name: "a pause with nothing to hold back", nodes: []string{"a paused step=held" + done}, want: "idle"},
		{name: "someone sets a failed canary aside", nodes: []string{"a broken skipped" + canary + done, "b" + held}, want: "a:unmark"},
		{
			name: "a selector", nodes: []string{"a" + queued, "b team=x" + held}, want: "b:canary",
			with: func(in *guard.Input) { in.Selector = labels.SelectorFromSet(labels.Set{"team": "x"}) },
		},

		{name: "an unguarded upgrade", nodes: []string{"a starting" + restarting, "b" + queued}, want: "a:canary b:held"},
		{name: "that has let a bad driver pass", nodes: []string{"a broken" + done, "b" + held}, want: "a:canary"},
		{name: "an eviction fails", nodes: []string{"a" + canary + failed, "b" + held}, want: "failed a"},
		{
			name: "it had failed before", nodes: []string{"a step=held" + failed, "b" + held},
			with: failedBefore, want: "a:canary:upgrade-required",
		},
		{
			name: "and its cause is still there", nodes: []string{"a step=held" + failed, "b" + held}, want: "blocked",
			with: func(in *guard.Input) { failedBefore(in); blocked(in) },
		},
		{name: "a driver had failed before", nodes: []string{"a broken" + canary + restarting}, with: failedBefore, want: "a:new-pod"},
		{name: "going back leaves the queue", nodes: []string{"a current" + held}, want: "a:unmark:upgrade-done"},
		{
			name: "going back during validation", nodes: []string{"a broken step=held cordoned state=validation-required"},
			want: "a:canary:upgrade-required",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			in := guard.Input{Now: now, Nodes: nodes(t, cmp.Or(c.parallel, 1), c.nodes...)}
			if c.with != nil {
				c.with(&in)
			}
			decision := guard.Decide(in)
			assert.Equal(t, c.want, summary(decision))
			if decision.Phase == guard.Blocked {
				assert.True(t, slices.ContainsFunc(decision.Findings, finding.IsError), "it would pass")
			}
		})
	}
}

func TestANodeBetweenTwoDriverPodsIsFollowed(t *testing.T) {
	t.Parallel()
	all := nodes(t, 1, "a starting"+restarting)
	all[0].Pod = ""
	assert.False(t, guard.IsNeeded([]diagnosis.Driver{all[0].Driver}), "no pod is on its way")

	all[0].AwaitsPod = true
	assert.True(t, guard.IsNeeded([]diagnosis.Driver{all[0].Driver}))
	decision := guard.Decide(guard.Input{Nodes: all, Now: now})
	assert.Equal(t, guard.Busy, decision.Phase)
	assert.Contains(t, summary(decision), "a:canary")
}
