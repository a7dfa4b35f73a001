package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/tgz"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/health"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

func tinyChart(text string) []byte {
	return tgz.Pack(map[string][]byte{
		"tiny/Chart.yaml": []byte("{apiVersion: v2, name: tiny, version: 1.0.0}"), "tiny/templates/NOTES.txt": []byte(text),
	})
}

// tinyRepository serves one chart. Its index keeps the digest of the first archive, whatever is served later.
type tinyRepository struct {
	*httptest.Server
	changed   atomic.Bool
	downloads atomic.Int32
}

// lockedBundle makes ./bundle from that chart. Locking it has left the chart in the cache, and the mirror ./carry has it too.
func lockedBundle(t *testing.T) *tinyRepository {
	clitest.Workspace(t, "")
	t.Setenv("AICR_OFFLINE", "false") // the bundle names nothing but this repository
	r := &tinyRepository{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/index.yaml" {
			const index = "entries: {tiny: [{name: tiny, version: 1.0.0, urls: [tiny.tgz], digest: '%s'}]}"
			fmt.Fprintf(w, index, componentspec.LockOf(tinyChart("false")).Digest)
			return
		}
		r.downloads.Add(1)
		_, _ = w.Write(tinyChart(fmt.Sprint(r.changed.Load())))
	}))
	t.Cleanup(r.Close)
	testenv.Write(t, "registry.yaml", "{apiVersion: aicr/v1, kind: ComponentRegistry, components: [{name: tiny, helm: {defaultRepository: '"+
		r.URL+"', defaultChart: tiny, defaultVersion: 1.0.0, defaultNamespace: tiny}}]}")
	testenv.Write(t, "recipe.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: tiny, components: [{name: tiny}]}")
	clitest.Run(t, 0, "recipe lock --registry registry.yaml --recipe recipe.yaml")
	clitest.Run(t, 0, "bundle --registry registry.yaml --recipe recipe.yaml")
	clitest.Run(t, 0, "mirror bundle carry")
	r.downloads.Store(0)
	return r
}

func lockFindings(t *testing.T, r clitest.Result) (kinds []finding.Kind) {
	for _, f := range clitest.Findings(t, r) {
		if strings.Contains(string(f.Kind), "chart") {
			kinds = append(kinds, f.Kind)
		}
	}
	return kinds
}

func TestEveryRouteRefusesAChartThatChangedAfterItWasLocked(t *testing.T) {
	for _, line := range []string{
		"install", "install --dry-run=client", "install --export out", "install --export out --deployer argocd",
		"install --export out --deployer helm", "fleet install bundle",
	} {
		t.Run(line, func(t *testing.T) {
			repository := lockedBundle(t)
			cluster := fakeapi.Start(t)
			writeFleet(t, []fleetfile.Cluster{{Name: "a", Kubeconfig: os.Getenv("KUBECONFIG")}})
			repository.changed.Store(true)
			t.Setenv("AICR_CHART_DIR", "carry") // the cluster would not get the good copy there
			if !strings.Contains(line, "dry-run") {
				line += " --yes"
			}
			assert.Contains(t, clitest.Run(t, 2, line).Stderr, componentspec.LockOf(tinyChart("true")).Digest)
			assert.Empty(t, cluster.TakeWrites())
			assert.NoFileExists(t, "out/site.yaml")
		})
	}
}

func TestAChangedChartInAMirrorsFolderIsRefusedEvenOffline(t *testing.T) {
	lockedBundle(t).Close()
	testenv.Write(t, "site.yaml", fixture.SiteFile("flux: {chartMirror: carry}"))
	const export = "install --offline --yes --site site.yaml --deployer helm --export out"
	clitest.Run(t, 0, export)
	require.NoError(t, os.WriteFile("carry/tiny-1.0.0.tgz", tinyChart("true"), 0o644))
	assert.Contains(t, clitest.Run(t, 2, export).Stderr, componentspec.LockOf(tinyChart("true")).Digest)
}

func TestAFleetVerifiesEachChartOnce(t *testing.T) {
	repository := lockedBundle(t)
	var clusters []fleetfile.Cluster
	for i, export := range []string{"", "", "git"} {
		kubeconfig := testenv.Kubeconfig(t, fakeapi.Start(t).URL, "none")
		clusters = append(clusters, fleetfile.Cluster{Name: fmt.Sprint("c", i), Kubeconfig: kubeconfig, Export: export})
	}
	writeFleet(t, clusters)
	assert.Empty(t, lockFindings(t, clitest.Run(t, 0, "fleet install bundle --dry-run --format json")))
	assert.EqualValues(t, 1, repository.downloads.Load())
}

func TestARepositoryOutOfReachStopsOnlyAChartThatNothingElseVouchesFor(t *testing.T) {
	unverified := []finding.Kind{command.UnverifiedCharts}
	for _, line := range []string{"install --format json", "install --format json --export out"} {
		t.Run(line, func(t *testing.T) {
			lockedBundle(t).Close()
			cluster := fakeapi.Start(t)
			assert.Contains(t, clitest.Run(t, 2, line+" --yes").Stderr, "--offline")
			assert.Empty(t, cluster.TakeWrites())
			assert.Equal(t, unverified, lockFindings(t, clitest.Run(t, 0, line+" --offline")))
			assert.Equal(t, unverified, lockFindings(t, clitest.Run(t, 0, line)), "the chart is deployed already")
		})
	}
	t.Run("the script verifies", func(t *testing.T) {
		lockedBundle(t).Close()
		assert.Empty(t, lockFindings(t, clitest.Run(t, 0, "install --format json --export out --deployer helm")))
	})
}

func TestOnlyANewChartUnderArgoCDGetsANoteOnPinning(t *testing.T) {
	lockedBundle(t)
	fakeapi.Start(t)
	assert.Empty(t, lockFindings(t, clitest.Run(t, 0, "install --format json")))
	const export = "install --format json --export out --deployer argocd"
	assert.Equal(t, []finding.Kind{command.UnpinnedCharts}, lockFindings(t, clitest.Run(t, 0, export)))
	assert.Empty(t, lockFindings(t, clitest.Run(t, 0, export)))
}

func TestStatusAndWaitCompareWhatFluxFetched(t *testing.T) {
	lockedBundle(t)
	cluster := fakeapi.Start(t)
	clitest.Run(t, 0, "install")
	release := flux.HelmRelease.In("flux-system", "tiny")
	cluster.Patch(release, `status: {observedGeneration: 99, conditions: [{type: Ready, status: "True"}], helmChart: flux-system/fetched,
    lastHandledReconcileAt: "`+cluster.Get(release).Annotation(flux.RequestedAt)+`"}`)
	fetch := func(text string) {
		cluster.Add(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: fetched, namespace: flux-system},
			status: {observedGeneration: 99, artifact: {revision: 1.0.0, digest: "` + componentspec.LockOf(tinyChart(text)).Digest + `"}}}`)
	}
	fetch("false")
	assert.Empty(t, lockFindings(t, clitest.Run(t, 0, "status --format json")))
	clitest.Run(t, 0, "install --wait")

	fetch("true")
	assert.Equal(t, []finding.Kind{health.ChartChanged}, lockFindings(t, clitest.Run(t, 1, "status --format json")))
	waited := clitest.Try(t.Context(), "install", "--wait", "--timeout", "10s")
	assert.NotZero(t, waited.Status)
	assert.Contains(t, waited.Out+waited.Stderr, componentspec.LockOf(tinyChart("true")).Digest)
}
