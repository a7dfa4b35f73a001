package change_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

func TestAChangeOfSharing(t *testing.T) {
	t.Parallel()
	const (
		small    = "--share pool=a:mig=all-1g.10gb"
		balanced = "--share pool=a:mig=all-balanced"
		sliced   = "--share pool=a:time-slicing=4"
		divided  = "nvidia.com/mig.config=all-1g.10gb"
	)
	own := func(count int) string {
		profiles := fmt.Sprintf(`{"version":"v1","mig-configs":{"ours":[{"mig-enabled":true,"mig-devices":{"1g.10gb":%d}}]}}`, count)
		const format = `--share pool=a:mig=ours --set-json gpu-operator:migManager.config={"create":true,"name":"a","data":{"config.yaml":%q}}`
		return fmt.Sprintf(format, profiles)
	}
	source := enginetest.Bundle(t, fixture.Open("sharing"))
	for _, test := range []struct {
		name, before, after string
		// a and b are the labels of those nodes. With noNodes, they are not known.
		a, b                  string
		live, noNodes, isBusy bool
		want                  []string
	}{
		{name: "time-slicing", after: sliced, isBusy: true, want: []string{"changes-time-slicing [a] []"}},
		{name: "its end", before: sliced, want: []string{"changes-time-slicing [a] []"}},
		{name: "another number", before: sliced, after: "--share pool=a:time-slicing=8", want: []string{"changes-time-slicing [a] []"}},
		{name: "another pool's", before: sliced, after: sliced + " --share pool=c:time-slicing=8"},
		{name: "no change", before: sliced, after: sliced},
		{name: "MIG on idle GPUs", after: small, want: []string{"changes-mig [a] [] asks"}},
		{name: "MIG on busy ones", after: small, isBusy: true, want: []string{"changes-mig [a] [ml/trainer] asks"}},
		{name: "its end too", before: small, want: []string{"changes-mig [a] [] asks"}},
		{name: "a node that has the profile", after: small, a: divided, live: true},
		{name: "a node that has joined since", before: small, after: small, live: true, want: []string{"changes-mig [a] [] asks"}},
		{
			name: "a MIG manager that starts to act", before: small + " --deploy-label pool=a:mig-manager=false", after: small,
			want: []string{"changes-mig [a] [] asks"},
		},
		{name: "a profile that means something else", before: own(7), after: own(3), want: []string{"changes-mig [a] [] asks"}},
		{name: "the same without nodes", before: own(7), after: own(3), noNodes: true, want: []string{"changes-mig [] [] asks"}},
		{
			name: "a strategy that renames devices, without nodes", before: small, after: small + " --share pool=b:mig=all-balanced", noNodes: true,
			want: []string{"changes-mig [] []", "renames-mig-devices [] [] asks"},
		},
		{name: "an excluded node", before: "--exclude-nodes pool=a", after: small + " --exclude-nodes pool=a"},
		{
			name: "a strategy that renames another pool's devices", after: balanced, b: divided,
			want: []string{"changes-mig [a] [] asks", "renames-mig-devices [b] [] asks"},
		},
		{name: "a rule that a policy starts to apply", before: small, after: small + " --enforce", want: []string{"changes-mig [a] [] asks"}},
		{name: "without nodes, aicr label asks", after: small, noNodes: true, want: []string{"changes-mig [] []"}},
		{name: "but a policy does not", after: small + " --enforce", noNodes: true, want: []string{"changes-mig [] [] asks"}},
		{name: "without nodes and without a change", before: small + " --enforce", after: small + " --enforce", noNodes: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			in := change.Input{After: enginetest.Stack(t, source, test.after), NodesUnknown: test.noNodes, Workloads: &upgrade.Workloads{}}
			in.Before = change.Baseline{Stack: enginetest.Stack(t, source, test.before), Live: test.live}
			if !test.noNodes {
				in.Nodes = enginetest.Nodes(t, "a pool=a "+enginetest.GPU+" "+test.a, "b "+enginetest.GPU+" "+test.b)
			}
			if test.isBusy {
				in.Workloads = enginetest.Busy("a", "ml", "trainer")
			}
			judgement := change.Judge(in)
			require.NoError(t, judgement.Refusal)
			var found []string
			isChange := finding.OfKind(change.ChangesMIG, change.RenamesMIGDevices, change.ChangesTimeSlicing)
			for _, f := range finding.Select(judgement.Findings, isChange) {
				line := fmt.Sprint(f.Kind, " ", f.Nodes, " ", f.Workloads)
				if f.NeedsConsent {
					line += " asks"
				}
				found = append(found, line)
			}
			assert.Equal(t, test.want, found)
			assert.Empty(t, finding.Select(judgement.Findings, change.IsEffect), "no driver is touched")
		})
	}
}

func TestSharingThatCannotWorkIsRefusedUnlessItRunsAlready(t *testing.T) {
	t.Parallel()
	source := enginetest.Bundle(t, fixture.Open("sharing"))
	const flags = "--share pool=a:mig=all-1g.10gb"
	in := change.Input{After: enginetest.Stack(t, source, flags)}
	in.Nodes = enginetest.Nodes(t, "a pool=a nvidia.com/mig.capable=false "+enginetest.GPU)
	in.Before.Stack = enginetest.Stack(t, source, "")
	require.ErrorIs(t, change.Judge(in).Refusal, change.ErrCannotWork)
	in.Before.Stack = in.After
	require.NoError(t, change.Judge(in).Refusal)

	in.Nodes = append(in.Nodes, enginetest.Nodes(t, "b pool=b nvidia.com/mig.capable=false "+enginetest.GPU)...)
	in.After = enginetest.Stack(t, source, flags+" --share pool=b:mig=all-1g.10gb")
	assert.ErrorIs(t, change.Judge(in).Refusal, change.ErrCannotWork, "one node's fault does not excuse another's")
}
