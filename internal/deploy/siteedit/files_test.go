package siteedit_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

func TestSeveralSiteFiles(t *testing.T) {
	t.Parallel()
	b := agentBundle(t)
	const job = "test: {apiVersion: batch/v1, kind: Job, spec: {%s template: {spec: {containers: [{name: %s, image: i}]}}}}"
	first, second := fmt.Sprintf(job, "backoffLimit: 3,", "a"), fmt.Sprintf(job, "", "b")
	for _, c := range []struct {
		name                string
		first, second, want string
	}{
		{
			"lists add",
			"accelerated: {tolerations: [b:NoSchedule]}\nexcludeNodes: [old]", "accelerated: {tolerations: [a:NoSchedule, b:NoSchedule]}",
			"accelerated: {tolerations: [a:NoSchedule, b:NoSchedule]}\nexcludeNodes: [old]",
		},
		{
			"maps merge",
			"system: {nodeSelector: {a: 007, b: x}}", "system: {nodeSelector: {b: true}}", "system: {nodeSelector: {a: 007, b: true}}",
		},
		{"Helm's lists do not", "values: {agent: {l: [1], a: 1}}", "values: {agent: {l: [2]}}", "values: {agent: {l: [2], a: 1}}"},
		{"an alias loses too", "values: {ag: {a: true, b: 1}}", "values: {agent: {a: false, b: null}}", "values: {agent: {a: false, b: null}}"},
		{"a test is replaced whole", first, second, second},
		{"or stays", first, "enforce: true", first + "\nenforce: true"},
		{"false wins", "enforce: true\nflux: {insecure: true}", "enforce: false", "flux: {insecure: true}"},
		{
			"the same nodes merge",
			"deployLabels: [{nodes: a=b, labels: {driver: false, dcgm: false}}]", "deployLabels: [{nodes: a=b, labels: {driver: true}}]",
			"deployLabels: [{nodes: a=b, labels: {driver: true, dcgm: false}}]",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			flags := &siteedit.Flags{}
			for i, fields := range []string{c.first, c.second} {
				flags.Files = append(flags.Files, testenv.Write(t, filepath.Join(t.TempDir(), fmt.Sprint(i)), fixture.SiteFile(fields)))
			}
			result, err := flags.Apply(siteedit.Recorded{}, b)
			require.NoError(t, err)
			assert.Equal(t, string(fixture.Site(t, c.want).Marshal()), string(result.Site.Marshal()))
		})
	}
}

func TestTooManySiteFilesAreRefused(t *testing.T) {
	t.Parallel()
	files := slices.Repeat([]string{siteFile(t, "")}, 101)
	_, err := (&siteedit.Flags{Files: files[:100]}).Apply(siteedit.Recorded{}, agentBundle(t))
	require.NoError(t, err)
	_, err = (&siteedit.Flags{Files: files}).Apply(siteedit.Recorded{}, agentBundle(t))
	assert.ErrorContains(t, err, "the limit is 100")
}
