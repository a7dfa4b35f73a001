package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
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
