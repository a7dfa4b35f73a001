package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

// Each cluster has 100 nodes, saved as kubectl get nodes -o json does, and one of 20 sites.
func BenchmarkFleetCheck(b *testing.B) {
	workspace(b)
	useRealCharts(b)
	aicr(b, "bundle --dynamic all")
	var entries []string
	loop := ""
	for i := range 200 {
		var nodes []object.Object
		for n := range 100 {
			nodes = append(nodes, realisticNode(b, i*100+n))
		}
		data, err := json.MarshalIndent(values.Map{"apiVersion": "v1", "kind": "List", "items": nodes}, "", "    ")
		require.NoError(b, err)
		saved := testenv.Write(b, fmt.Sprint("nodes-", i, ".json"), string(data))
		own := fmt.Sprintf("accelerated: {tolerations: [team=t%d:NoSchedule]}", i%20)
		site := testenv.Write(b, fmt.Sprint("site-", i, ".yaml"), fixture.SiteFile(own))
		entries = append(entries, fmt.Sprintf("{name: c%d, sites: [%s], nodes: %s}", i, site, saved))
		loop += fmt.Sprintf("aicr check bundle --site %s --nodes %s || [ $? = 1 ]\n", site, saved)
	}
	for file, size := range map[string]int{"fleet.yaml": 200, "tenth.yaml": 20} {
		testenv.Write(b, file, "{apiVersion: aicr/v1, kind: Fleet, clusters: ["+strings.Join(entries[:size], ",")+"]}")
	}
	compareRuns(b, 1, "200 clusters beside a loop", "", "aicr fleet check bundle", loop, 1)
	compare(b, "200 clusters beside 20", "", "aicr fleet check bundle", "aicr fleet check bundle --fleet tenth.yaml", 1)
}

// Each cluster has 100 GPU nodes with 7 operands and 8 GPU pods each, and one of 20 sites. The change is a new driver.
func BenchmarkFleetDiff(b *testing.B) {
	const clusters, sites = 200, 20
	st := newStage(quietCluster(b), append(teams, gpuoperator.UsualNamespace)...)
	st.show(largeScene(b, 100))
	st.addNode("system")
	useRealCharts(b)
	aicr(b, "bundle --dynamic all --output old --set gpu-operator:driver.version="+sceneDriver)
	aicr(b, "bundle --dynamic all --output new --set gpu-operator:driver.version=580.178.04")
	var entries []string
	loop := ""
	for i := range sites {
		own := fmt.Sprintf("accelerated: {tolerations: [team=t%d:NoSchedule]}", i)
		site := testenv.Write(b, fmt.Sprint("site-", i, ".yaml"), fixture.SiteFile(own))
		aicr(b, "install old --yes --site "+site)
		aicr(b, "snapshot -o taken.json")
		for n := i; n < clusters; n += sites {
			saved := testenv.Write(b, fmt.Sprint("snapshot-", n, ".json"), testenv.Read(b, "taken.json"))
			entries = append(entries, fmt.Sprintf("{name: c%d, sites: [%s], snapshot: %s}", n, site, saved))
			loop += fmt.Sprintf("aicr diff new --site %s --snapshot %s || [ $? = 1 ]\n", site, saved)
		}
	}
	testenv.Write(b, "fleet.yaml", "{apiVersion: aicr/v1, kind: Fleet, clusters: ["+strings.Join(entries, ",")+"]}")
	totals := clitest.JSON[fleet.Forecast](b, clitest.Run(b, 1, "fleet diff new --format json")).Totals
	require.Equal(b, fleet.Count{Total: clusters * 100, Clusters: clusters}, totals.Evictions)
	require.Equal(b, clusters*800, totals.StoppedPods.Total)
	compareRuns(b, 1, "200 snapshots beside a loop", "", "aicr fleet diff new", loop, 1)
}
