package siteedit_test

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/site"
)

func TestSplitSharesWhatAllHave(t *testing.T) {
	t.Parallel()
	shared, rests, err := siteedit.Split([]site.Site{
		fixture.Site(t, "accelerated: {tolerations: [a:NoSchedule, b:NoSchedule]}\nvalues: {x: {same: 1, list: [1, 2]}}\nreleaseNames: {x: old}"),
		fixture.Site(t, "accelerated: {tolerations: [a:NoSchedule]}\nvalues: {x: {same: 1, list: [1]}}\nreleaseNames: {x: old}"),
	})
	require.NoError(t, err)
	assert.Equal(t, fixture.Site(t, "accelerated: {tolerations: [a:NoSchedule]}\nvalues: {x: {same: 1}}"), shared)
	assert.Equal(t, fixture.Site(t, "values: {x: {list: [1]}}\nreleaseNames: {x: old}"), rests[1])
}

func TestTheFilesOfASplitMakeEachSiteAgain(t *testing.T) {
	t.Parallel()
	b := fixture.Bundle(t, "", bundler.Options{})
	choices := [][]string{
		{"", "platform: k3s", "platform: rke2"},
		{"", "accelerated: {tolerations: [a:NoSchedule]}", "accelerated: {tolerations: [a:NoSchedule, b:NoSchedule], nodeSelector: {k: v}}"},
		{"values: {x: {a: {b: 1, c: false}}}", "values: {x: {a: {b: 1, c: null}}}", "values: {x: {a: {}, d: ''}}", "values: {x: {a: [1]}}"},
		{"", "tolerationLists: {x: {t: []}}", "tolerationLists: {x: {t: [{key: a}, {key: b}]}}", "tolerationLists: {x: {t: [{key: b}]}}"},
		{"drivers: [{nodes: a=1, version: 1.2.3}]", "drivers: [{nodes: a=1, version: 1.2.4}, {nodes: a=2, version: 1.2.3}]"},
		{"deployLabels: [{nodes: a=1, labels: {driver: false}}]", "deployLabels: [{nodes: a=1, labels: {driver: false, dcgm: true}}]"},
		{"", "enforce: true"}, {"", "disabled: [x]", "disabled: [x, z]"}, {"flux: {runAs: a}", "flux: {runAs: a, insecure: true}"},
		{"verify: {identity: a, issuer: b}", "verify: {identity: c, issuer: b}"},
	}
	dir := t.TempDir()
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		var sites []site.Site
		for range 1 + random.IntN(3) {
			var fields []string
			for _, choice := range choices {
				fields = append(fields, choice[random.IntN(len(choice))])
			}
			sites = append(sites, fixture.Site(t, strings.Join(fields, "\n")))
		}
		shared, rests, err := siteedit.Split(sites)
		require.NoError(t, err)
		for i, want := range sites {
			flags := siteedit.Flags{Files: []string{
				testenv.Write(t, filepath.Join(dir, "shared"), string(shared.Marshal())),
				testenv.Write(t, filepath.Join(dir, "own"), string(rests[i].Marshal())),
			}}
			got, err := flags.Apply(siteedit.Recorded{}, b)
			require.NoError(t, err)
			require.Equal(t, string(want.Marshal()), string(got.Site.Marshal()), "seed %d", seed)
		}
	}
}
