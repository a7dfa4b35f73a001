package gpuoperator_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/format/gpuoperator"
)

func TestSharingLabels(t *testing.T) {
	t.Parallel()
	const upgrading = ",gpu-driver-upgrade-state=drain-required"
	for _, test := range []struct {
		name string
		// start and want are labels without nvidia.com/. steps are the modes that the pool is given in turn; "" is none.
		start   string
		steps   []string
		want    string
		waiting bool
	}{
		{name: "time-slicing", steps: []string{"time-slicing=4"}, want: "device-plugin.config=aicr-pool-a-a1719b56"},
		{name: "undone", steps: []string{"time-slicing=4", "time-slicing=8", ""}},
		{
			name: "the user's comes back", start: "device-plugin.config=mine", steps: []string{"time-slicing=4", ""},
			want: "device-plugin.config=mine",
		},
		{name: "the user's stays", start: "mig.config=mine", steps: []string{"time-slicing=2", ""}, want: "mig.config=mine"},
		{name: "MIG on a new node", steps: []string{"mig=all-1g.5gb"}, want: "mig.config=all-1g.5gb"},
		{name: "its GPUs become whole again", steps: []string{"mig=all-1g.5gb", ""}, want: "mig.config=all-disabled"},
		{
			name: "the earlier answer goes", start: "mig.config=x,mig.config.state=failed", steps: []string{"mig=y"},
			want: "mig.config=y,mig.config.state=pending",
		},
		{
			name: "an answer to this profile stays", start: "mig.config=y,mig.config.state=failed", steps: []string{"mig=y"},
			want: "mig.config=y,mig.config.state=failed",
		},
		{
			name: "a reboot is not hidden", start: "mig.config=x,mig.config.state=rebooting", steps: []string{"mig=y"},
			want: "mig.config=y,mig.config.state=rebooting",
		},
		{name: "from one way to the other", steps: []string{"time-slicing=4", "mig=y"}, want: "mig.config=y"},
		{name: "MIG waits for a driver upgrade", start: upgrading, steps: []string{"mig=y"}, want: upgrading, waiting: true},
		{
			name: "time-slicing does not", start: upgrading, steps: []string{"time-slicing=4"},
			want: "device-plugin.config=aicr-pool-a-a1719b56" + upgrading,
		},
		{name: "two ways at once", steps: []string{"time-slicing=4", "time-slicing=8 mig=y"}, want: "device-plugin.config=aicr-pool-a-a1719b56"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			read := func(text string) map[string]string {
				set := map[string]string{"pool": "a"}
				for _, pair := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' }) {
					key, value, _ := strings.Cut(pair, "=")
					set["nvidia.com/"+key] = value
				}
				return set
			}
			operator := gpuoperator.Operator{Version: "v26.7.0", Owner: gpuoperator.Owner{Namespace: "flux-system"}}
			nodeLabels, notes := read(test.start), map[string]string{}
			var change gpuoperator.NodeChange
			for _, modes := range test.steps {
				var rules []gpuoperator.NodeRule
				for mode := range strings.FieldsSeq(modes) {
					sharing, err := gpuoperator.ParseSharing(mode)
					require.NoError(t, err)
					rules = append(rules, gpuoperator.NodeRule{Selector: labels.Set{"pool": "a"}.AsSelector(), Sharing: sharing})
				}
				change = operator.PlanNode(nodeLabels, notes, rules)
				change.ApplyTo(nodeLabels)
				gpuoperator.NodeChange{Labels: change.Annotations}.ApplyTo(notes)
				require.True(t, operator.PlanNode(nodeLabels, notes, rules).Empty(), "a second run writes nothing")
				require.Equal(t, gpuoperator.HasNotes(notes), notes[gpuoperator.OwnerAnnotation] != "")
				require.True(t, modes != "" || len(notes) == 0, "no note is left: %v", notes)
			}
			assert.Equal(t, read(test.want), nodeLabels)
			assert.Equal(t, test.waiting, change.Waiting != "")
		})
	}
}
