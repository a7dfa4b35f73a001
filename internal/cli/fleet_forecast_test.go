package cli_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/render/scan"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

const withDriver = " nvidia.com/gpu-driver-upgrade-state=upgrade-done nvidia.com/gpu.family=hopper " + enginetest.GPU

// addDriverPod gives a node the pod of its driver.
func addDriverPod(cluster *fakeapi.Server, node string) {
	cluster.Add(fmt.Sprintf(`{apiVersion: v1, kind: Pod, spec: {nodeName: %s}, status: {phase: Running},
		metadata: {name: driver-%[1]s, namespace: gpu-operator, labels: {app.kubernetes.io/component: nvidia-driver},
		ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: nvidia-driver-daemonset, uid: set, controller: true}]}}`, node))
}

// addTrainingPod gives a node a workload, with more in its spec.
func addTrainingPod(cluster *fakeapi.Server, node, more string) {
	cluster.Add(fmt.Sprintf(`{apiVersion: v1, kind: Pod, status: {phase: Running}, metadata: {name: on-%s, namespace: ml,
		ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: train, uid: u, controller: true}]},
		spec: {nodeName: %[1]s, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}], %s}}`, node, more))
}

// pullRequest is a repository with one cluster of 16 GPU nodes that runs ./bundle with an empty site. base/ is a checkout of that.
func pullRequest(t *testing.T) (kubeconfig string) {
	cluster := fakeCluster(t)
	for i := range 16 {
		name := fmt.Sprint("gpu-", i)
		addNodes(t, cluster, fmt.Sprint(name, " pool=p", i%4, withDriver))
		addDriverPod(cluster, name)
	}
	addTrainingPod(cluster, "gpu-0", "")
	clitest.Run(t, 0, "bundle --dynamic all")
	testenv.Write(t, "site.yaml", fixture.SiteFile(""))
	clitest.Run(t, 0, "install --site site.yaml")
	clitest.Run(t, 0, "install --site site.yaml --export git")
	becomeReady(cluster)
	kubeconfig = os.Getenv("KUBECONFIG")
	for _, entry := range []fleetfile.Cluster{{Snapshot: "east.json"}, {Nodes: "nodes.json"}} {
		entry.Name, entry.Kubeconfig, entry.Sites = "east", kubeconfig, []string{"site.yaml"}
		writeFleet(t, []fleetfile.Cluster{entry})
		clitest.Run(t, 0, "fleet snapshot")
	}
	for _, file := range []string{"fleet.yaml", "site.yaml"} {
		testenv.Write(t, "base/"+file, testenv.Read(t, file))
	}
	return kubeconfig
}

func TestAPullRequestThatChangesOnlyASiteGetsTheTrueCounts(t *testing.T) {
	kubeconfig := pullRequest(t)
	for fields, want := range map[string][2]int{ // the restarts, and the drivers that are lost
		"platform: host-driver":                            {0, 16},
		"accelerated: {tolerations: [team:NoSchedule]}":    {16, 0},
		"drivers: [{nodes: pool=p0, version: 580.173.02}]": {16, 0},
	} {
		testenv.Write(t, "site.yaml", fixture.SiteFile(fields))
		for _, c := range []struct {
			from  fleet.SiteSource
			entry fleetfile.Cluster
			args  string
		}{
			{fleet.FromBase, fleetfile.Cluster{Nodes: "nodes.json"}, "bundle bundle --base base/fleet.yaml"},
			{fleet.FromBase, fleetfile.Cluster{Snapshot: "east.json"}, "bundle --base base/fleet.yaml"},
			{fleet.FromCluster, fleetfile.Cluster{Nodes: "nodes.json", Kubeconfig: kubeconfig}, "bundle bundle"},
			{fleet.FromExport, fleetfile.Cluster{Nodes: "nodes.json", Export: "git"}, "bundle"},
			{fleet.FromSnapshot, fleetfile.Cluster{Snapshot: "east.json", Context: "not-here"}, "bundle bundle"},
			{fleet.FromSnapshot, fleetfile.Cluster{Snapshot: "east.json", Context: "not-here"}, "bundle"},
		} {
			c.entry.Name, c.entry.Sites = "east", []string{"site.yaml"}
			writeFleet(t, []fleetfile.Cluster{c.entry})
			got := clitest.JSON[fleet.Forecast](t, clitest.Run(t, 1, "fleet diff --format json "+c.args))
			assert.Equal(t, want, [2]int{got.Totals.Restarts.Total, got.Totals.Lost.Total}, "%s, from %s", fields, c.from)
			assert.Equal(t, c.from, got.Clusters[0].Old.SiteFrom)
			assert.True(t, got.Clusters[0].Old.SiteDiffers)
			assert.Zero(t, got.Totals.Unknown)
		}
	}
}

func TestWithNoOldSideTheEffectIsUnknown(t *testing.T) {
	pullRequest(t)
	for _, c := range []struct{ context, args, says string }{
		{"", "bundle bundle", "which site it has now"},
		{"not-here", "bundle bundle", "it could not be asked"},
		{"", "bundle --base base/fleet.yaml", "which bundle it has now"},
	} {
		writeFleet(t, []fleetfile.Cluster{{Name: "east", Context: c.context, Nodes: "nodes.json", Sites: []string{"site.yaml"}}})
		out := clitest.Run(t, 1, "fleet diff "+c.args).Out
		assert.Regexp(t, `^Unknown: (?s:.*)Left without a driver +unknown`, out)
		assert.Contains(t, out, c.says)
		assert.Len(t, clitest.JSON[fleet.Forecast](t, clitest.Run(t, 1, "fleet diff --format json "+c.args)).Clusters[0].Drivers.Unknown, 16)
	}
}

func TestAnOldSideThatMayMisleadIsNamed(t *testing.T) {
	pullRequest(t)
	kinds := func(line string) (kinds []finding.Kind) {
		for _, f := range findingsOf(t, line) {
			kinds = append(kinds, f.Kind)
		}
		return kinds
	}
	writeFleet(t, []fleetfile.Cluster{{Name: "east", Snapshot: "east.json", Sites: []string{"site.yaml"}}})
	assert.NotContains(t, kinds("fleet diff bundle --base base/fleet.yaml"), fleet.RunsOther)
	testenv.Write(t, "base/site.yaml", fixture.SiteFile("platform: host-driver"))
	testenv.Write(t, "site.yaml", fixture.SiteFile("platform: host-driver"))
	for _, entry := range []fleetfile.Cluster{{Nodes: "nodes.json", Export: "git"}, {Snapshot: "east.json"}} {
		entry.Name, entry.Sites = "east", []string{"site.yaml"}
		writeFleet(t, []fleetfile.Cluster{entry})
		testenv.Write(t, "base/fleet.yaml", testenv.Read(t, "fleet.yaml"))
		assert.Contains(t, kinds("fleet diff bundle --base base/fleet.yaml"), fleet.RunsOther)
		assert.Regexp(t, `^Unknown(?s:.*)Left without a driver +unknown`, clitest.Run(t, 1, "fleet diff bundle --base base/fleet.yaml").Out,
			"the files are those of the base, and a rollout would still take every driver")
		page := clitest.Run(t, 1, "fleet diff bundle --base base/fleet.yaml --format html").Out
		assert.False(t, strings.Contains(page, " no change<"), "nor does a cell of the page give the all-clear")
	}
	testenv.Write(t, "site.yaml", fixture.SiteFile(""))

	testenv.Write(t, "copy.yaml", testenv.Read(t, "fleet.yaml"))
	assert.Contains(t, clitest.Run(t, 0, "fleet diff bundle --base copy.yaml").Out, "the very same site files")
	assert.Contains(t, clitest.Run(t, 2, "fleet diff bundle --base gone.yaml").Stderr, "--base: cannot read gone.yaml")

	writeFleet(t, []fleetfile.Cluster{{Name: "renamed", Snapshot: "east.json"}})
	assert.Contains(t, kinds("fleet diff bundle --base base/fleet.yaml"), fleet.LeavesFleet)
}

func TestAnEntryThatLeadsElsewhereIsNoAllClear(t *testing.T) {
	pullRequest(t)
	was := fleetfile.Cluster{Name: "east", Context: "a", Snapshot: "east.json", Export: "git", Sites: []string{"site.yaml"}}
	writeFleet(t, []fleetfile.Cluster{was})
	testenv.Write(t, "base/fleet.yaml", testenv.Read(t, "fleet.yaml"))
	assert.Regexp(t, "^No changes", clitest.Run(t, 0, "fleet diff bundle --base base/fleet.yaml").Out)
	for says, edit := range map[string]func(*fleetfile.Cluster){
		"would now be for argocd":            func(c *fleetfile.Cluster) { c.Deployer = "argocd" },
		`export changes from "git" to "new"`: func(c *fleetfile.Cluster) { c.Export = "new" },
		`export changes from "git" to ""`:    func(c *fleetfile.Cluster) { c.Export = "" },
		`context changes from "a" to "b"`:    func(c *fleetfile.Cluster) { c.Context = "b" },
	} {
		now := was
		edit(&now)
		writeFleet(t, []fleetfile.Cluster{now})
		assert.Regexp(t, "^Unknown(?s:.*)"+says, clitest.Run(t, 1, "fleet diff bundle --base base/fleet.yaml").Out)
	}
	was.Namespace = "other"
	was.Snapshot = ""
	was.Nodes = "nodes.json"
	was.Context = ""
	writeFleet(t, []fleetfile.Cluster{was})
	assert.Regexp(t, "^Unknown(?s:.*)would now be for flux other", clitest.Run(t, 1, "fleet diff bundle").Out)
}

func TestTheOfflineForecastOfAPullRequestIsTheLiveOne(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(9) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 26))
			pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
			randomSite := func() string {
				return fixture.SiteFile(pick("", "accelerated: {tolerations: [team:NoSchedule]}\n", "accelerated: {tolerations: [team:NoSchedule]}\n") +
					pick("", "", "excludeNodes: [pool=b]\n") + pick("", "", "", "", "platform: host-driver\n") +
					pick("", "", "values: {gpu-operator: {driver: {upgradePolicy: {autoUpgrade: false}}}}\n",
						"values: {gpu-operator: {driver: {version: 580.167.08}}}\n"))
			}
			clitest.Workspace(t, testenv.Charts(t))
			clitest.Run(t, 0, "bundle --dynamic all --set gpu-operator:driver.version=580.173.02 -o old")
			var entries []fleetfile.Cluster
			for _, name := range []string{"east", "west", "lab"} {
				cluster := fakeapi.Start(t)
				addNodes(t, cluster, "system")
				own := randomSite()
				for i := range 2 + random.IntN(4) {
					node, traits := fmt.Sprint("gpu-", i), pick(" pool=a", " pool=b", " pool=a team:NoSchedule")
					addNodes(t, cluster, node+traits+withDriver+pick("", "", "", " nvidia.com/gpu.family=volta"))
					isKeptOff := traits == " pool=b" && strings.Contains(own, "pool=b") ||
						strings.Contains(traits, "team") && !strings.Contains(own, "team")
					if !isKeptOff && !strings.Contains(own, "host-driver") {
						addDriverPod(cluster, node)
						addTrainingPod(cluster, node, pick("", "", "", "volumes: [{name: shm, emptyDir: {}}]"))
					}
				}
				testenv.Write(t, "base/"+name+".yaml", own)
				clitest.Run(t, 0, "install old --yes --site "+testenv.Write(t, name+".yaml", own))
				entries = append(entries, fleetfile.Cluster{
					Name: name, Kubeconfig: os.Getenv("KUBECONFIG"), Sites: []string{name + ".yaml"}, Snapshot: name + pick(".json", ".snapshot.yaml"),
				})
			}
			writeFleet(t, entries)
			testenv.Write(t, "base/fleet.yaml", testenv.Read(t, "fleet.yaml"))
			clitest.Run(t, 0, "fleet snapshot")

			version := "580.173.02"
			if changesBundle := seed%3 != 0; changesBundle {
				version = pick("580.178.04", "595.91.07")
			}
			clitest.Run(t, 0, "bundle --dynamic all -o new --set gpu-operator:driver.version="+version)
			for _, entry := range entries {
				if changesSites := seed%3 != 1; changesSites {
					testenv.Write(t, entry.Sites[0], randomSite())
				}
			}
			forecast := func(args string) (drivers []*change.Drivers, totals fleet.DriverTotals) {
				r := clitest.Try(t.Context(), strings.Fields("fleet diff --format json "+args)...)
				require.Less(t, r.Status, 2, r)
				got := clitest.JSON[fleet.Forecast](t, r)
				for _, c := range got.Clusters {
					drivers = append(drivers, c.Drivers)
				}
				return drivers, got.Totals.DriverTotals
			}
			live, totals := forecast("new --live")
			for _, entry := range entries {
				require.NoError(t, os.Remove(entry.Kubeconfig))
			}
			for _, args := range []string{"new", "old new", "old new --base base/fleet.yaml"} {
				offline, offlineTotals := forecast(args)
				assert.Equal(t, live, offline, args)
				assert.Equal(t, totals, offlineTotals, args)
			}
			for effect, count := range map[string]fleet.Count{
				"pending": totals.Pending, "restarts": totals.Restarts, "evictions": totals.Evictions, "lost": totals.Lost,
				"stalled": totals.Stalled, "stopped pods": totals.StoppedPods,
			} {
				seen[effect] += count.Total
			}
		})
	}
	for effect, count := range seen {
		assert.Positive(t, count, "no seed has any %s", effect)
	}
}

func TestEachReportGivesTheAgeOfWhatWasSaved(t *testing.T) {
	pullRequest(t)
	taken := regexp.MustCompile(`"taken":"[^"]*"`)
	for days, isStale := range map[int]bool{6: false, 8: true} {
		at := time.Now().Add(-time.Duration(days)*24*time.Hour - time.Hour).UTC().Format(time.RFC3339)
		testenv.Write(t, "east.json", taken.ReplaceAllString(testenv.Read(t, "east.json"), `"taken":"`+at+`"`))
		node := enginetest.NodeObject(t, "a"+withDriver)
		node.Set([]any{values.Map{"type": "Ready", "lastHeartbeatTime": at}}, "status", "conditions")
		testenv.Write(t, "nodes.json", string(values.JSON(node)))
		writeFleet(t, []fleetfile.Cluster{{Name: "east", Snapshot: "east.json"}, {Name: "west", Nodes: "nodes.json"}})
		for _, line := range []string{
			"fleet check bundle -l name=east", "fleet check bundle -l name=west", "fleet diff bundle -l name=east",
			"check --snapshot east.json", "diff bundle --snapshot east.json", "check --nodes nodes.json", "diff bundle bundle --nodes nodes.json",
		} {
			assert.Contains(t, clitest.Run(t, 0, line).Out, fmt.Sprintf(" %dd ", days), line)
			warns := slices.ContainsFunc(findingsOf(t, line), func(f wording.Printed) bool { return f.Kind == command.Stale })
			assert.Equal(t, isStale, warns, line)
		}
	}
}

func TestEveryCommandRendersForTheNodesVersionAndSaysSoOnce(t *testing.T) {
	clusters := randomFleet(t, 2, 8)
	kubelet := regexp.MustCompile(`v1\.\d+\.\d`)
	for _, c := range clusters {
		testenv.Write(t, c.Nodes, kubelet.ReplaceAllString(testenv.Read(t, c.Nodes), "v1.33."+strings.TrimPrefix(c.Name, "cluster-")))
	}
	for _, line := range []string{
		"check new --nodes cluster-5.nodes", "diff old new --nodes cluster-5.nodes",
		"fleet check new -l name=cluster-5", "fleet diff old new -l name=cluster-5",
	} {
		found := findingsOf(t, line)
		i := slices.IndexFunc(found, func(f wording.Printed) bool { return f.Kind == scan.AssumedVersion })
		require.GreaterOrEqual(t, i, 0, line)
		assert.Contains(t, found[i].Message, "for Kubernetes v1.33.5", line)
	}
	for _, line := range []string{"fleet check new", "fleet diff old new"} {
		assert.Equal(t, 1, strings.Count(clitest.Run(t, 1, line).Out, "charts were rendered"), line)
	}
}

func TestAReviewerCanDecideFromTheTopOfTheComment(t *testing.T) {
	pullRequest(t)
	writeFleet(t, []fleetfile.Cluster{
		{Name: "east", Snapshot: "east.json", Sites: []string{"site.yaml"}}, {Name: "west", Snapshot: "east.json", Sites: []string{"west.yaml"}},
	})
	testenv.Write(t, "west.yaml", fixture.SiteFile("platform: host-driver"))
	clitest.Run(t, 0, "bundle --dynamic all --set gpu-operator:driver.version=580.167.08 -o new")

	open, folded, isFolded := strings.Cut(clitest.Run(t, 1, "fleet diff new --format markdown").Out, "<details>")
	require.True(t, isFolded)
	assert.Regexp(t, `^Unsafe: it takes the driver off 16 nodes in 1 cluster.*\n\n\|`, open)
	for _, row := range []string{
		`Bundle \| default: sha256:\w+ → sha256:\w+`, `Sites changed \| west`, `Evictions \| 16 nodes in 1 cluster`,
		`GPU pods stopped \| 2 pods in 2 clusters`,
	} {
		assert.Regexp(t, `\| `+row+` \|`, open)
	}
	assert.Regexp(t, `(?s)the site gains --platform host-driver.*</details>\n$`, folded)

	page := clitest.Run(t, 1, "fleet diff new --format html").Out
	assert.Regexp(t, `<button[^>]*>Δ driver.version [^<]*580.167.08`, page)
	assert.NotRegexp(t, `\d changes?<`, page)
}

func TestFleetSnapshotKeepsTheFileOfAClusterThatFails(t *testing.T) {
	kubeconfig := pullRequest(t)
	testenv.Write(t, "west.json", "earlier")
	entries := []fleetfile.Cluster{
		{Name: "west", Context: "not-here", Snapshot: "west.json"}, {Name: "east", Kubeconfig: kubeconfig, Snapshot: "new/east.yaml"},
		{Name: "far", Snapshot: "east.json"},
	}
	writeFleet(t, entries)
	var states []fleet.Phase
	for _, c := range clitest.JSON[fleet.Outcomes](t, clitest.Run(t, 1, "fleet snapshot --format json")).Clusters {
		states = append(states, c.State)
	}
	assert.Equal(t, []fleet.Phase{fleet.Failed, fleet.Saved, fleet.Unchanged}, states)
	assert.Equal(t, "earlier", testenv.Read(t, "west.json"))
	clitest.Run(t, 0, "diff bundle --snapshot new/east.yaml")

	assert.Contains(t, clitest.Run(t, 0, "fleet snapshot -l name=far").Stderr, "east.json stays as it is")
	entries[0].Snapshot = "new/east.yaml"
	writeFleet(t, entries)
	assert.Contains(t, clitest.Run(t, 2, "fleet snapshot").Stderr, "give each its own file")
	writeFleet(t, []fleetfile.Cluster{{Name: "east", Kubeconfig: kubeconfig}})
	assert.Contains(t, clitest.Run(t, 2, "fleet snapshot").Stderr, "none of the clusters")
}

func TestSavedNodesHaveNoMoreThanASnapshotWould(t *testing.T) {
	fakeCluster(t).Add(`{apiVersion: v1, kind: Node, metadata: {name: a, labels: {pool: x}, annotations: {example.com/join: opensesame}},
		status: {conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-01-02T03:04:05Z"}]}}`)
	writeFleet(t, []fleetfile.Cluster{{Name: "east", Kubeconfig: os.Getenv("KUBECONFIG"), Nodes: "nodes.json"}})
	assert.Equal(t, "nodes.json", clitest.JSON[fleet.Outcomes](t, clitest.Run(t, 0, "fleet snapshot --format json")).Clusters[0].File)
	assert.NotContains(t, testenv.Read(t, "nodes.json"), "opensesame")
	assert.Regexp(t, `(?s)"pool": "x".*2026-01-02T03:04:05Z`, testenv.Read(t, "nodes.json"))
}

func TestTheFrozenFleetOpens(t *testing.T) {
	frozen := testenv.Path("testdata", "formats", "v1-fleet")
	clitest.Workspace(t, testenv.Charts(t))
	require.NoError(t, os.CopyFS(".", os.DirFS(frozen)))
	clitest.Run(t, 0, "bundle --recipe recipe.yaml")
	r := clitest.Try(t.Context(), "fleet", "diff", "bundle", "--format", "json")
	got := clitest.JSON[fleet.Forecast](t, r).Clusters[0]
	assert.Equal(t, fleet.FromSnapshot, got.Old.SiteFrom, r)
	assert.Equal(t, 2, got.Nodes)
	assert.False(t, got.Old.SiteDiffers)
}
