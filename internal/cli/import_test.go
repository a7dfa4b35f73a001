package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

func TestImportPrintsASiteAndWhatItLacks(t *testing.T) {
	cluster := fakeCluster(t)
	assert.Contains(t, clitest.Run(t, 2, "import").Stderr, "no Helm release here")

	cluster.Add(helmSecret(t, `{name: agent, namespace: agent, chart: {metadata: {name: agent, version: 1.0.0}},
		config: {replicas: 3, password: hunter2hunter2}}`))
	r := clitest.Run(t, 1, "import")
	assert.Equal(t, "apiVersion: aicr/v1\nkind: Site\nvalues:\n  agent:\n    replicas: 3\n", r.Out)
	assert.Contains(t, r.Stderr, "look like secrets: agent:password")
	assert.Contains(t, r.Stderr, "bundle --dynamic agent:password --dynamic agent:replicas --output bundle-open")
	assert.NotContains(t, r.Stderr, "hunter2")

	diffed := clitest.Run(t, 1, "diff bundle")
	assert.Contains(t, diffed.Out, "replicas")
	assert.NotContains(t, diffed.String(), "hunter2")

	testenv.Write(t, "site.yaml", r.Out)
	testenv.Write(t, "private.yaml", "password: hunter2hunter2")
	clitest.Run(t, 0, "bundle --dynamic agent:password --dynamic agent:replicas", clitest.Fixture()...)
	assert.Contains(t, clitest.Run(t, 0, "install --site site.yaml --values agent:private.yaml --allow-secret agent:password --adopt").Stderr, "loses none of its values")
}

func TestLostValuesShowByPathOnceTheHelmReleaseIsGone(t *testing.T) {
	cluster := fakeCluster(t)
	cluster.Add(helmSecret(t, `{name: agent, namespace: agent, chart: {metadata: {name: agent, version: 1.0.0}},
		manifest: "helm.toolkit.fluxcd.io/name: old", config: {tenant: blue-heron, replicas: 4711}}`))
	for _, c := range []struct {
		command string
		exit    int
	}{{"diff bundle", 1}, {"install", 2}, {"install --adopt --dry-run=server", 0}, {"install --adopt", 0}} {
		text := clitest.Run(t, c.exit, c.command).String()
		assert.Regexp(t, `(?s)replicas +\(hidden\).*tenant +\(hidden\)`, text, c.command)
		assert.NotRegexp(t, "blue-heron|4711", text, c.command)
	}
}
