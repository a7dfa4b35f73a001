package e2e

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/testenv"
)

func TestOutdatedAsksRepositoriesAndRegistries(t *testing.T) {
	t.Parallel()
	repository := workspace(t)
	origin := "oci://" + testenv.StartRegistry(t, true).Host + "/charts"
	moved := filepath.Join(testenv.Charts(t), "agent-1.1.0")
	template := filepath.Join(moved, "templates", "_pod.tpl")
	testenv.Write(t, template, strings.Replace(testenv.Read(t, template), ".values.tolerations", ".values.podTolerations", 1))
	testenv.Run(t, "helm", "package", moved)
	for _, archive := range []string{filepath.Join(shared, "charts", "agent-1.0.0.tgz"), "agent-1.1.0.tgz"} {
		testenv.Run(t, "helm", "push", archive, origin, "--plain-http")
	}
	registry := strings.Replace(testenv.Read(t, "registry.yaml"), repository+", defaultChart: agent", origin+", defaultChart: agent", 1)
	testenv.Write(t, "registry.yaml", registry)
	build(t, "bundle", withAgent+", {name: skyhook-operator, version: v0.15.2}")
	const outdated = "recipe outdated --registry registry.yaml --recipe next.yaml"
	out := exits(t, 1, words(outdated), "prints the lines for node.tolerations").Out
	assert.Regexp(t, `skyhook-operator +v0.15.2 +none +-\ngpu-operator +v26.7.0 +v26.7.1 +hold\nagent +1.0.0 +1.1.0 +do not hold`, out)
	exits(t, 1, words(outdated+" --offline"), "no version of agent was found")
	assert.Regexp(t, `gpu-operator +v26.7.0 +default`, aicr(t, "recipe list").Out)
}

// Renovate's expressions are RE2, as Go's are.
func TestTheRenovateRuleFindsTheRecipesVersions(t *testing.T) {
	t.Parallel()
	page := testenv.Read(t, testenv.Path("docs", "guides", "recipes.md"))
	var config struct {
		CustomManagers []struct{ MatchStrings []string }
	}
	require.NoError(t, json.Unmarshal([]byte(regexp.MustCompile("(?s)```json\n(.*?)```").FindStringSubmatch(page)[1]), &config))
	var found [][]string
	for _, match := range regexp.MustCompile(config.CustomManagers[0].MatchStrings[0]).FindAllStringSubmatch(page, -1) {
		found = append(found, match[1:])
	}
	assert.Equal(t, [][]string{
		{"helm", "gpu-operator", "https://helm.ngc.nvidia.com/nvidia", "v26.7.0"},
		{"docker", "ghcr.io/kai-scheduler/kai-scheduler/kai-scheduler", "", "v0.17.0"},
	}, found)
}
