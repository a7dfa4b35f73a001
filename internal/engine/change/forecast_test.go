package change_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/enginetest"
)

const inState = gpu + " " + gpuoperator.UpgradeStateLabel + "="

func withEmptyDirOn(node string) *upgrade.Workloads {
	pod := upgrade.Workload{Node: node, Namespace: "ml", Name: "train", Controller: "Job", HoldsGPU: true, HasEmptyDir: true}
	return upgrade.NewWorkloads([]upgrade.Workload{pod}, nil)
}

func TestAStallIsAnEffect(t *testing.T) {
	t.Parallel()
	const version = "version: 580.173.02"
	for _, c := range []struct {
		name    string
		after   side
		guarded bool
		want    []change.Effect
	}{
		{name: "unguarded", after: with("driver: {" + version + "}"), want: []change.Effect{change.Evict, change.Stall, change.Stall}},
		{
			name: "guarded", after: with("driver: {" + version + "}"), guarded: true,
			want: []change.Effect{change.Evict, change.Stall, change.Evict},
		},
		{name: "a restart", after: side{site: tolerant}, want: []change.Effect{change.Restart, change.Restart, change.Restart}},
		{
			name: "the new policy counts", want: []change.Effect{change.Evict, change.Evict, change.Evict},
			after: with("driver: {" + version + ", upgradePolicy: {gpuPodDeletion: {deleteEmptyDir: true}}}"),
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			in := input(t, side{}, c.after, "a"+gpu, "b"+gpu, "c"+gpu)
			in.Workloads = withEmptyDirOn("b")
			in.Guarded = c.guarded
			judged := change.Judge(in)
			byNode := effects(t, judged)
			assert.Equal(t, c.want, []change.Effect{byNode["a"], byNode["b"], byNode["c"]})
			assert.Equal(t, []string{"a", "b", "c"}, judged.Drivers.ToHold)
			assert.Equal(t, c.want[1] == change.Stall, slices.Contains(questions(judged), "stalls-upgrade empty-dir b"))
		})
	}
}

func TestAForecastWithoutPodsSaysSo(t *testing.T) {
	t.Parallel()
	judged := change.Judge(input(t, side{}, with("driver: {version: 580.173.02}"), "a"+gpu))
	assert.Equal(t, []string{"a"}, judged.Questions.WorkloadsOn)
	assert.True(t, slices.ContainsFunc(judged.Findings, func(f finding.Finding) bool {
		return f.Kind == compat.NotChecked && strings.Contains(f.Message.String(), "evicted")
	}))
}

func TestAGuardedRerunAsksForTheNodesThatItReleases(t *testing.T) {
	t.Parallel()
	in := input(t, side{}, side{}, "a"+inState+"upgrade-required "+gpuoperator.SkipLabel+"=true")
	in.Nodes[0].Mark.Step = gpuoperator.Held
	in.DriverPods = &change.DriverPods{ByNode: map[string]change.DriverPod{"a": {Outdated: change.Evict}}, SawRevisions: true}
	assert.Empty(t, questions(change.Judge(in)))

	in.Guarded = true
	judged := change.Judge(in)
	assert.Equal(t, []string{"evicts-workloads a"}, questions(judged))
	assert.Empty(t, judged.Drivers.ToHold, "no change is on its way to the DaemonSet")
}

func TestReadinessForAnUpgrade(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, a, b string
		workloads  *upgrade.Workloads
		want       []string
	}{
		{name: "nothing in the way", a: "upgrade-done", b: "upgrade-done", workloads: &upgrade.Workloads{}},
		{
			name: "the next", a: "upgrade-done", b: "upgrade-done", workloads: withEmptyDirOn("a"),
			want: []string{"warning empty-dir a", "warning no-slot b"},
		},
		{
			name: "this one", a: "upgrade-failed", b: "upgrade-required", workloads: &upgrade.Workloads{},
			want: []string{"error failed a", "error no-slot b"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			for _, f := range change.Readiness(side{}.stack(t), enginetest.Nodes(t, "a"+inState+c.a, "b"+inState+c.b), nil, c.workloads) {
				got = append(got, strings.Join(slices.Concat([]string{string(f.Severity)}, f.Subjects, f.Nodes), " "))
			}
			assert.Equal(t, c.want, got)
		})
	}
}
