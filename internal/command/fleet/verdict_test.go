package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheVerdictIsTheGravestThing(t *testing.T) {
	t.Parallel()
	some := Count{Total: 3, Clusters: 1}
	changed := func(d DriverTotals) Totals { return Totals{Clusters: 2, Changed: 1, DriverTotals: d} }
	for name, c := range map[string]struct {
		totals      Totals
		diff, check string
	}{
		"nothing":                {Totals{Clusters: 2}, "No changes.", "The check passes: 2 clusters checked."},
		"no driver":              {changed(DriverTotals{}), "No driver restarts: it changes 1 cluster.", "The check passes:"},
		"pending":                {changed(DriverTotals{Pending: some}), "No driver restarts: .*pending", "The check passes:"},
		"restarts":               {changed(DriverTotals{Restarts: some}), "Restarts drivers: 3 nodes in 1 cluster", "The check passes:"},
		"evictions":              {changed(DriverTotals{Restarts: some, Evictions: some}), "Disruptive: GPU workloads", "The check passes:"},
		"an uninstall":           {Totals{Changed: 1, Asks: 1}, "Disruptive: it uninstalls", "The check passes:"},
		"unknown over evictions": {changed(DriverTotals{Evictions: some, Unknown: 1}), "Unknown: the effect on 1", "The check passes:"},
		"a loss over unknown":    {changed(DriverTotals{Lost: some, Unknown: 1}), "Unsafe: it takes", "The check passes, with a loss"},
		"a stall":                {changed(DriverTotals{Stalled: some}), "Unsafe: the upgrade stalls", "The check passes:"},
		"an error":               {Totals{Changed: 1, Errors: some}, "Unsafe: 3 findings", "The check fails: 3 findings"},
		"an error as before":     {Totals{Errors: some}, "No changes: 3 findings", "The check fails"},
		"not checked": {
			Totals{NotChecked: 1, DriverTotals: DriverTotals{Unknown: 1}}, "Unknown: 1 cluster could not be checked.", "The check is incomplete",
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Regexp(t, "^"+c.diff, diffVerdict(c.totals))
			assert.Regexp(t, "^"+c.check, checkVerdict(c.totals))
		})
	}
}
