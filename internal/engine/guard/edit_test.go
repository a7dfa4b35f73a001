package guard_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/guard"
	"aicr.example/aicr/internal/format/gpuoperator"
)

func TestWhatAnEditWrites(t *testing.T) {
	const untouched = "untouched"
	for _, c := range []struct {
		name, node string
		mark       gpuoperator.Mark
		wakes      bool
		// A nil is a removal.
		wantSkip, wantStaysCordoned any
	}{
		{name: "a hold", node: "a", mark: gpuoperator.Mark{Step: gpuoperator.Held}, wantSkip: "true", wantStaysCordoned: untouched},
		{name: "a release", node: "a" + held, mark: gpuoperator.Mark{Step: gpuoperator.Canary}},
		{
			name: "a cordon from during the hold stays", node: "a cordoned" + held,
			mark: gpuoperator.Mark{Step: gpuoperator.Canary}, wantStaysCordoned: "true",
		},
		{name: "an earlier value comes back", node: "a" + held, mark: gpuoperator.Mark{Step: gpuoperator.Canary, Skip: "no"}, wantSkip: "no"},
		{name: "someone's hold stays", node: "a skipped" + canary + queued, wantSkip: untouched, wantStaysCordoned: untouched},
		{
			name: "a wake", node: "a" + canary, mark: gpuoperator.Mark{Step: gpuoperator.Canary},
			wakes: true, wantSkip: "false", wantStaysCordoned: untouched,
		},
		{
			name: "the next wake", node: "a " + gpuoperator.SkipLabel + "=false" + canary, mark: gpuoperator.Mark{Step: gpuoperator.Canary},
			wakes: true, wantStaysCordoned: untouched,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			patch := values.From(guard.Edit{Node: nodes(t, 1, c.node)[0].Node.Node, Mark: c.mark, Wakes: c.wakes}.Patch()).(values.Map)
			written := func(section, key string) any {
				if value, found := values.At[values.Map](patch, "metadata", section)[key]; found {
					return value
				}
				return untouched
			}
			assert.Equal(t, c.wantSkip, written("labels", gpuoperator.SkipLabel))
			assert.Equal(t, c.wantStaysCordoned, written("annotations", gpuoperator.StaysCordonedAnnotation))
		})
	}
}

func drivers(t *testing.T, descriptions ...string) (all []diagnosis.Driver) {
	for _, n := range nodes(t, 1, descriptions...) {
		all = append(all, n.Driver)
	}
	return all
}

func TestAHoldIsWrittenOnce(t *testing.T) {
	all := drivers(t, "a"+done, "b skipped"+done, "c"+done)
	edits := guard.Hold(all, []string{"a", "b"}, now)
	require.Len(t, edits, 1, "b is someone else's, and c is not named")
	assert.Equal(t, gpuoperator.Mark{Step: gpuoperator.Held, GPUs: 8, Replaces: "driver/1", Since: now}, edits[0].Mark)

	all[0].Mark = gpuoperator.ReadMark(map[string]string{gpuoperator.MarkAnnotation: edits[0].Mark.String()})
	all[0].Labels[gpuoperator.SkipLabel] = "true"
	assert.Empty(t, guard.Hold(all, []string{"a", "b"}, now))
}

func TestAPauseForgetsNoFailedCanaryAndFreesNoNode(t *testing.T) {
	steps := func(edits []guard.Edit) (all []gpuoperator.Step) {
		for _, e := range edits {
			all = append(all, e.Mark.Step)
		}
		return all
	}
	paused := guard.Pause(drivers(t, "a"+canary+done, "b"+proven, "c"+queued, "d skipped"))
	assert.Equal(t, []gpuoperator.Step{gpuoperator.Canary, gpuoperator.Held, gpuoperator.Held}, steps(paused))
	resumed := guard.Unpause(drivers(t, "a paused"+canary+done, "b paused"+released+queued, "c"+held))
	assert.Equal(t, []gpuoperator.Step{gpuoperator.Canary, gpuoperator.Held}, steps(resumed))
}

func TestACordonIsTheOperatorsOnlyWhileARetryWaits(t *testing.T) {
	for description, want := range map[string]bool{
		"a cordoned" + canary + queued: true, "a" + canary + restarting: false, "a cordoned" + done: false, "a cordoned" + held: false,
	} {
		assert.Equal(t, want, guard.Hold(drivers(t, description), []string{"a"}, now)[0].Mark.OperatorsCordon, description)
	}
}
