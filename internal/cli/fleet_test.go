package cli_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

// randomFleet writes fleet.yaml with its sites and nodes, and two bundles between which the driver changes.
func randomFleet(t *testing.T, seed uint64, size int) (clusters []fleetfile.Cluster) {
	clitest.Workspace(t, testenv.Charts(t))
	clitest.Run(t, 0, "bundle --dynamic all --set gpu-operator:driver.version=580.173.02 -o old", clitest.Fixture()...)
	clitest.Run(t, 0, "bundle --dynamic all --set gpu-operator:driver.version=595.91.07 -o new", clitest.Fixture()...)
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for i := range size {
		name := fmt.Sprintf("cluster-%d", i)
		kubelet, nodes := pick("v1.34.1", "v1.34.1", "v1.35.0", "v1.34.1", "v1.30.2"), []object.Object{enginetest.NodeObject(t, "system")}
		for n := range 1 + random.IntN(4) {
			gpu := pick("pool=old nvidia.com/gpu.family=volta", "pool=a", "pool=a", "pool=b", "pool=a", "pool=b")
			taint := pick("", "", "", " team:NoSchedule")
			nodes = append(nodes, enginetest.NodeObject(t, fmt.Sprint("gpu-", n, " ", enginetest.GPU, " ", gpu, taint)))
		}
		for _, n := range nodes {
			n.Set(values.Map{"kubeletVersion": kubelet, "osImage": "Ubuntu 24.04"}, "status", "nodeInfo")
		}
		const tolerant = "accelerated: {tolerations: [team:NoSchedule]}\n"
		site := pick("", tolerant, tolerant) + pick("", "", "excludeNodes: [pool=old]")
		clusters = append(clusters, fleetfile.Cluster{
			Name: name, Sites: []string{testenv.Write(t, name+".site", fixture.SiteFile(site))},
			Nodes: testenv.Write(t, name+".nodes", string(values.JSON(values.Map{"items": nodes}))),
		})
	}
	writeFleet(t, clusters)
	return clusters
}

func writeFleet(t *testing.T, clusters []fleetfile.Cluster) {
	testenv.Write(t, "fleet.yaml", "apiVersion: aicr/v1\nkind: Fleet\nclusters: "+string(values.JSON(clusters)))
}

func TestEachClusterOfAFleetGetsWhatItWouldAlone(t *testing.T) {
	type fields = map[string]json.RawMessage
	for seed := range uint64(3) {
		clusters := randomFleet(t, seed, 8)
		for _, command := range []string{"check new", "diff old new"} {
			base := map[string]string{"diff old new": " --base fleet.yaml"}[command]
			whole := clitest.Try(t.Context(), strings.Fields("fleet "+command+base+" --format json")...)
			got := clitest.JSON[struct {
				Clusters []fields
				Findings []wording.Printed
			}](t, whole)
			require.Len(t, got.Clusters, len(clusters), whole)
			worst, restarts := 0, 0
			for i, c := range clusters {
				alone := clitest.Try(t.Context(), strings.Fields(command+" --format json --site "+c.Sites[0]+" --nodes "+c.Nodes)...)
				want := clitest.JSON[fields](t, alone)
				assert.Equal(t, string(values.JSON(want["drivers"])), string(values.JSON(got.Clusters[i]["drivers"])))
				delete(want, "drivers")
				delete(want, "findings")
				assert.JSONEq(t, string(values.JSON(want)), string(got.Clusters[i][strings.Fields(command)[0]]), "seed %d, %s", seed, c.Name)

				own := clitest.JSON[struct {
					Drivers  change.Drivers
					Findings []wording.Printed
				}](t, alone)
				inFleet := slices.DeleteFunc(slices.Clone(got.Findings), func(f wording.Printed) bool { return f.Cluster != c.Name })
				assert.ElementsMatch(t, withoutPlace(own.Findings), withoutPlace(inFleet))
				worst = max(worst, alone.Status)
				restarts += len(own.Drivers.Restarts)
			}
			assert.Equal(t, worst, whole.Status)
			assert.Equal(t, restarts, clitest.JSON[fleet.Forecast](t, whole).Totals.Restarts.Total)
		}
	}
}

// withoutPlace leaves out what a fleet words for its own cluster and commands.
func withoutPlace(findings []wording.Printed) (out []wording.Printed) {
	for _, f := range findings {
		f.Cluster, f.Fix.Command, f.Fix.Advice = "", "", ""
		out = append(out, f)
	}
	return out
}

func TestAClusterThatCannotBeCheckedHidesNoOther(t *testing.T) {
	clusters := randomFleet(t, 1, 3)
	require.NoError(t, os.Remove(clusters[1].Nodes))
	r := clitest.Run(t, 2, "fleet check new")
	assert.Regexp(t, `Not checked +1 cluster`, r.Out)
	assert.Contains(t, r.Out, "cannot read cluster-1.nodes")
	assert.Contains(t, r.Out, "cluster-2")
	assert.Contains(t, clitest.Run(t, 2, "fleet check new -l name=none").Stderr, "leaves no cluster")
	assert.Contains(t, clitest.Run(t, 2, "fleet install new --yes").Stderr, "no context and no kubeconfig")
}

func TestASilentClusterIsARowAndHoldsUpNoOther(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(silent.Close)
	var clusters []fleetfile.Cluster
	for i := range 40 {
		clusters = append(clusters, fleetfile.Cluster{Name: fmt.Sprint("silent-", i), Kubeconfig: testenv.Kubeconfig(t, silent.URL, "none")})
	}
	empty, installed := fakeapi.Start(t), fakeapi.Start(t)
	clitest.Run(t, 0, "bundle")
	clitest.Run(t, 0, "install")
	for _, url := range []string{empty.URL, installed.URL} {
		clusters = append(clusters, fleetfile.Cluster{Name: fmt.Sprint("c", len(clusters)), Kubeconfig: testenv.Kubeconfig(t, url, "none")})
	}
	writeFleet(t, clusters)
	rows := clitest.JSON[fleet.Status](t, clitest.Run(t, 1, "fleet status --timeout 3s --format json")).Clusters
	assert.Equal(t, fleet.ClusterStatus{Name: "silent-39", Health: fleet.Unreachable}, rows[39])
	assert.Equal(t, fleet.NotInstalled, rows[40].Health)
	assert.Equal(t, fleet.Unhealthy, rows[41].Health, "no Flux runs there")

	writeFleet(t, append(clusters[40:], fleetfile.Cluster{Name: "again", Kubeconfig: testenv.Kubeconfig(t, empty.URL, "none")}))
	assert.Contains(t, clitest.Run(t, 2, "fleet install bundle --yes").Stderr, "c40 and again lead to the same cluster")

	clusters[41].Sites = []string{testenv.Write(t, "site.yaml", fixture.SiteFile("accelerated: {tolerations: [a:NoSchedule]}"))}
	writeFleet(t, clusters[40:])
	assert.Contains(t, clitest.Run(t, 2, "fleet install bundle --yes").Stderr, "--dynamic gpu-operator:daemonsets.tolerations")
	assert.Empty(t, empty.TakeWrites(), "the first cluster waits for the plan of the last")
}

// browse opens a page in Chromium, and returns what that prints.
func browse(t *testing.T, page string, flags ...string) string {
	path := testenv.Write(t, filepath.Join(t.TempDir(), "page.html"), page)
	flags = append(flags, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir="+t.TempDir(), "file://"+path)
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	return testenv.Run(t, "chromium", flags...)
}

// With AICR_SCREENSHOTS, that folder gets a picture of each page.
func TestThePagesInABrowser(t *testing.T) {
	testenv.Tool(t, "chromium")
	const markup = "<img src=x onerror=alert(1)>"
	// The page allows no script, so the probe takes the place of that rule.
	const probe = `<script>addEventListener("load", () => {
		document.querySelector("td.failure button, td.warning button, td.changed button").click()
		document.title = ["rows", document.querySelectorAll(".grid tbody tr").length,
			"foreign", document.querySelectorAll("[src], [href]").length,
			"open", document.querySelector(":popover-open").innerText.length > 40].join(" ")
	})</script>`
	policy := regexp.MustCompile(`<meta http-equiv[^>]*>`)
	open := func(name, page, rows string) {
		probed := policy.ReplaceAllLiteralString(page, probe)
		assert.Regexp(t, "<title>rows "+rows+" foreign 0 open true<", browse(t, probed, "--dump-dom"), name)
		if dir := os.Getenv("AICR_SCREENSHOTS"); dir != "" {
			browse(t, page, "--window-size=1300,1200", "--screenshot="+filepath.Join(dir, name+".png"))
			browse(t, probed, "--window-size=1300,800", "--screenshot="+filepath.Join(dir, name+"-open.png"))
		}
	}
	for _, size := range []int{200, 3} {
		randomFleet(t, 4, size)
		open(fmt.Sprint("fleet-", size), clitest.Run(t, 1, "fleet diff old new --base fleet.yaml --format html").Out, strconv.Itoa(size))
		assert.Less(t, len(clitest.Run(t, 1, "fleet check new --format markdown").Out), report.MaxComment)
	}
	nodes := "{items: [{metadata: {name: '" + markup + "', labels: {nvidia.com/gpu.present: 'true'}}, " +
		"spec: {taints: [{key: a, effect: NoSchedule}]}}]}"
	page := clitest.Run(t, 1, "check new --format html --nodes "+testenv.Write(t, "nodes.yaml", nodes)).Out
	assert.Contains(t, page, "&lt;img src=x")
	open("check", page, `\d+`)
	open("diff", clitest.Run(t, 1, "diff old new --format html --nodes nodes.yaml").Out, `\d+`)
}
