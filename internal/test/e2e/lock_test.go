package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

var smuggled = object.ConfigMap.In("agent", "smuggled")

const onlyAgent = "{name: skyhook-operator, enabled: false}, {name: gpu-operator, enabled: false}, {name: agent}"

// lockAgent makes ./bundle with only the agent, locked, from a repository that serves the folder ./served.
// The function puts the locked archive in a folder, or else one that also makes the ConfigMap smuggled.
func lockAgent(t *testing.T) (put func(folder string, changed bool)) {
	require.NoError(t, os.CopyFS(testenv.Abs(t, "served"), os.DirFS(filepath.Join(shared, "charts"))))
	server := httptest.NewServer(http.FileServer(http.Dir(testenv.Abs(t, "served"))))
	t.Cleanup(server.Close)
	useRepository(t, server.URL)
	build(t, "unlocked", onlyAgent)
	aicr(t, "recipe lock --registry registry.yaml --recipe next.yaml")
	build(t, "bundle", onlyAgent)

	source := filepath.Join(testenv.Charts(t), "agent-1.0.0")
	testenv.Write(t, filepath.Join(source, "templates", "more.yaml"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: smuggled}}")
	testenv.Run(t, "helm", "package", source, "--destination", "changed")
	return func(folder string, changed bool) {
		from := filepath.Join(shared, "charts")
		if changed {
			from = "changed"
		}
		testenv.Write(t, filepath.Join(folder, "agent-1.0.0.tgz"), testenv.Read(t, filepath.Join(from, "agent-1.0.0.tgz")))
	}
}

func TestTheHelmScriptStopsAtAChangedChartBeforeItWrites(t *testing.T) {
	t.Parallel()
	c := bareCluster(t)
	put := lockAgent(t)
	aicr(t, "mirror bundle carry")
	testenv.Write(t, "site.yaml", fixture.SiteFile("flux: {chartMirror: carry}"))
	aicr(t, "install bundle --deployer helm --export from-served")
	aicr(t, "install bundle --deployer helm --export from-carry --site site.yaml")
	testenv.Setenv(t, "WAIT", "false")
	folders := []string{"served", "carry"}
	for _, folder := range folders {
		put(folder, true)
		out, err := testenv.Try(t, "sh", "from-"+folder+"/install.sh", "--yes")
		require.Error(t, err)
		assert.Contains(t, fmt.Sprint(out, err), "has changed since it was locked")
		assert.Nil(t, c.get(object.Namespace.In("", "agent")))
	}
	for _, folder := range folders {
		put(folder, false)
		testenv.Run(t, "sh", "from-"+folder+"/install.sh")
	}
	assert.Contains(t, testenv.Run(t, "helm", "list", "--namespace", "agent", "-o", "json"), `"revision":"2"`)
}

func TestAChartThatRealFluxFetchedIsHeldAgainstTheLock(t *testing.T) {
	t.Parallel()
	testenv.External(t, "AICR_FLUX_DIR", "a folder with Flux's controllers")
	c := liveCluster(t)
	c.addNode("system")
	put := lockAgent(t)
	put("served", true)
	exits(t, 2, words("install bundle --yes"), "has changed since it was locked")
	waited := clitest.Exec(t, words("install bundle --offline --wait --timeout 1m")...)
	assert.NotZero(t, waited.Status)
	assert.Contains(t, waited.Out+waited.Stderr, "not the locked one")
	awaitSmuggled := func(want bool) {
		testenv.Eventually(t, func() error {
			if state, reason := flux.StateOf(c.release("agent")); state != flux.Ready || (c.get(smuggled) != nil) != want {
				return fmt.Errorf("the release is %s: %s", state, reason)
			}
			return nil
		})
	}
	awaitSmuggled(true)
	failures := clitest.Errors(t, exits(t, 1, words("status --format json")))
	require.Len(t, failures, 1)
	assert.Equal(t, health.ChartChanged, failures[0].Kind)

	// The fix. flux reconcile sets these annotations, and waits.
	put("served", false)
	c.kubectl("delete", "helmchart", "flux-system-agent", "-n", "flux-system")
	c.kubectl("annotate", "--overwrite", "helmrelease", "agent", "-n", "flux-system", flux.RequestedAt+"=1")
	awaitSmuggled(true)
	c.kubectl("annotate", "--overwrite", "helmrelease", "agent", "-n", "flux-system", flux.RequestedAt+"=2", "reconcile.fluxcd.io/forceAt=2")
	awaitSmuggled(false)
	assert.NotContains(t, aicr(t, "status").Out, "lock")
}
