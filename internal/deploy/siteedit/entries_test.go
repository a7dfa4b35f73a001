package siteedit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/test/fixture"
)

func TestEntriesShowNoValue(t *testing.T) {
	t.Parallel()
	s := fixture.Site(t, "values: {agent: {password: hunter2}}\nflux: {secretRef: pull}")
	assert.Equal(t, []string{"--set agent:password", "flux.secretRef"}, siteedit.Strings(siteedit.Entries(s)))
}

func TestRemovalsAreStoredAsTyped(t *testing.T) {
	t.Parallel()
	type state struct {
		Removed siteedit.Removals `json:"removed"`
	}
	const stored = "removed:\n  - --exclude-nodes pool in (a, b)-\n  - --unset agent:a\n"
	var read state
	require.NoError(t, yamlfile.Reader{}.Decode([]byte(stored), &read))
	assert.Equal(t, siteedit.Removals{{Flag: "--exclude-nodes", Value: "pool in (a, b)-"}, {Flag: "--unset", Value: "agent:a"}}, read.Removed)

	asStrings := map[string][]string{"removed": siteedit.Strings(read.Removed)}
	assert.Equal(t, string(yamlfile.Marshal(asStrings)), string(yamlfile.Marshal(read)))
}
