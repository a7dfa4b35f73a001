package scaffold

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachContextGetsANameOfItsOwn(t *testing.T) {
	t.Parallel()
	cases := [][2]string{
		{"arn:aws:eks:us-east-1:1:cluster/prod", "prod"}, {"arn:aws:eks:eu-west-1:1:cluster/Prod", "prod-2"},
		{"gke_team_us-central1_train", "gke-team-us-central1-train"}, {"admin@lab", "admin-lab"}, {"shared", "shared-2"},
		{"../..", "cluster"}, {"東京", "cluster-2"}, {strings.Repeat("a", 90) + "-z", strings.Repeat("a", 54) + "-z"},
	}
	var contexts []string
	for _, c := range cases {
		contexts = append(contexts, c[0])
	}
	entries, err := entriesFor(contexts, "")
	require.NoError(t, err)
	for i, entry := range entries {
		assert.Equal(t, cases[i][1], entry.Name)
		assert.NoError(t, entry.Validate())
	}
}

func TestClustersThatDifferGetTheNewestChartAndTheCommonestNamespace(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "v25.10.1", newest([]string{"v25.3.4", "v25.10.1", "v25.3.4"}))
	assert.Equal(t, "b", commonest([]string{"a", "b", "b", "c"}))
	assert.Equal(t, "a", commonest([]string{"a", "b"}))
}
