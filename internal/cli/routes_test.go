package cli_test

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cli"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

// verdict is what a route says of a change.
type verdict struct {
	// Effects are each as LIST NODE..., and Question the findings that need consent, each as KIND SUBJECT...
	Effects, Question []string
}

func verdictOf(t *testing.T, r clitest.Result) (v verdict) {
	t.Helper()
	type withDrivers struct{ Drivers map[string][]string }
	report := clitest.JSON[struct {
		withDrivers
		Clusters []withDrivers
		Findings []wording.Printed
	}](t, r)
	if len(report.Clusters) > 0 {
		report.withDrivers = report.Clusters[0]
	}
	require.NotNil(t, report.Drivers, r)
	for list, nodes := range report.Drivers {
		if len(nodes) > 0 {
			v.Effects = append(v.Effects, list+" "+strings.Join(nodes, " "))
		}
	}
	for _, f := range report.Findings {
		if f.NeedsConsent && f.Kind != fleet.RollsOut {
			v.Question = append(v.Question, strings.Join(slices.Concat([]string{string(f.Kind)}, f.Subjects, f.Nodes), " "))
		}
	}
	slices.Sort(v.Effects)
	slices.Sort(v.Question)
	return v
}

func addGPUPod(cluster *fakeapi.Server, node, phase string) {
	cluster.Add(fmt.Sprintf(`{apiVersion: v1, kind: Pod,
		metadata: {name: on-%s, namespace: ml, ownerReferences: [{kind: Job, name: train, controller: true}]}, status: {phase: %s},
		spec: {nodeName: %[1]s, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}}`, node, phase))
}

// busyCluster has three GPU nodes with a workload on each, which nodes.json has too.
func busyCluster(t *testing.T) *fakeapi.Server {
	cluster := fakeapi.Start(t)
	var nodes []object.Object
	for _, description := range []string{"a pool=a", "tainted team:NoSchedule", "v100 pool=old nvidia.com/gpu.family=volta"} {
		n := enginetest.NodeObject(t, description+" "+enginetest.GPU)
		nodes = append(nodes, n)
		cluster.Add(string(values.JSON(n)))
		addGPUPod(cluster, n.Name(), "Running")
	}
	testenv.Write(t, "nodes.json", string(values.JSON(values.Map{"items": nodes})))
	return cluster
}

func TestEveryRouteGivesTheSameEffectsAndAsksTheSameQuestion(t *testing.T) {
	const (
		older    = " --set gpu-operator:driver.version=580.173.02"
		tolerant = "accelerated: {tolerations: [team:NoSchedule]}\n"
		all      = " a tainted v100"
		pools    = tolerant + "drivers: [{nodes: pool=a, version: %s}]"
	)
	for _, c := range []struct {
		name string
		// The bundles' flags, and the sites' fields. The site is tolerant where its fields are "".
		oldBundle, newBundle, oldSite, newSite string
		want                                   verdict
	}{
		{name: "another operand", oldBundle: older, newBundle: older + " --set gpu-operator:dcgmExporter.enabled=false"},
		{
			name: "a driver bump", oldBundle: " --set gpu-operator:driver.version=535.309.01", newBundle: older,
			want: verdict{Effects: []string{"evictions" + all, "restarts" + all}, Question: []string{"evicts-workloads" + all}},
		},
		{
			name: "a driver that a V100 cannot run", oldBundle: older,
			want: verdict{
				Effects:  []string{"evictions a tainted", "lost v100", "restarts a tainted"},
				Question: []string{"breaks-driver v100", "evicts-workloads a tainted"},
			},
		},
		{
			name: "the same without upgrades", oldBundle: older, newBundle: " --set gpu-operator:driver.upgradePolicy.autoUpgrade=false",
			want: verdict{Effects: []string{"pending" + all}, Question: []string{"breaks-driver v100"}},
		},
		{
			name: "the driver is turned off", oldBundle: older, newBundle: " --set gpu-operator:driver.enabled=false",
			want: verdict{Effects: []string{"lost" + all}, Question: []string{"removes-driver" + all}},
		},
		{
			name: "a change outside the digest", oldBundle: older, newBundle: older + " --set gpu-operator:driver.hostNetwork=true",
			want: verdict{Effects: []string{"restarts" + all}},
		},
		{
			name: "a toleration is dropped", oldBundle: older, newBundle: older, newSite: "excludeNodes: []",
			want: verdict{
				Effects: []string{"lost tainted", "restarts a v100"},
				Question: []string{
					"drops-entries --toleration team:NoSchedule", "drops-needed-entries --toleration team:NoSchedule tainted", "removes-driver tainted",
				},
			},
		},
		{
			name: "an exclusion", oldBundle: older, newBundle: older, newSite: tolerant + "excludeNodes: [pool=old]",
			want: verdict{Effects: []string{"lost v100"}, Question: []string{"removes-driver v100"}},
		},
		{
			name: "a first pool", oldBundle: older, newBundle: older, newSite: fmt.Sprintf(pools, "595.91.07"),
			want: verdict{Effects: []string{"evictions" + all, "restarts" + all}, Question: []string{"evicts-workloads" + all}},
		},
		{
			name: "a pool inherits a value", oldBundle: older, newBundle: older + " --set gpu-operator:driver.secretEnv=proxy",
			oldSite: fmt.Sprintf(pools, "595.91.07, spec: {secretEnv: own}"), newSite: fmt.Sprintf(pools, "595.91.07, spec: {secretEnv: own}"),
			want: verdict{
				Effects: []string{"evictions tainted v100", "restarts tainted v100"}, Question: []string{"evicts-workloads tainted v100"},
			},
		},
		{
			name: "a newly opened value", oldBundle: older, newBundle: older + " --dynamic gpu-operator:devicePlugin.config",
			newSite: tolerant + "values: {gpu-operator: {devicePlugin: {config: {default: sharing}}}}",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			clitest.Workspace(t, testenv.Charts(t))
			cluster := busyCluster(t)
			clitest.Run(t, 0, "bundle --dynamic all -o old"+c.oldBundle)
			clitest.Run(t, 0, "bundle --dynamic all -o new"+c.newBundle)
			for name, fields := range map[string]string{"old.yaml": c.oldSite, "new.yaml": c.newSite} {
				t.Run(name, func(t *testing.T) {
					if fields == "" {
						fields = tolerant
					}
					testenv.Write(t, name, fixture.SiteFile(fields))
				})
			}
			clitest.Run(t, 0, "install old --site old.yaml")
			entry := fleetfile.Cluster{Name: "east", Kubeconfig: testenv.Kubeconfig(t, cluster.URL, "none"), Sites: []string{"new.yaml"}}
			writeFleet(t, []fleetfile.Cluster{entry})
			check := func(line string) {
				r := clitest.Try(t.Context(), strings.Fields(line+" --format json")...)
				require.Less(t, r.Status, 2, "%s\n%s", line, r)
				assert.Equal(t, c.want, verdictOf(t, r), line)
			}
			// Without a terminal, a command that has to ask refuses.
			withoutConsent := 2 * min(len(c.want.Question), 1)

			check("diff new --site new.yaml")
			check("fleet diff new")
			check("fleet install new --dry-run")
			check("install new --site new.yaml --dry-run=server")
			for _, tool := range deployer.Names() {
				clitest.Run(t, 0, "install old --site old.yaml --export "+tool+" --deployer "+tool)
				line := "install new --site new.yaml --nodes nodes.json --export " + tool
				if withoutConsent != 0 {
					clitest.Run(t, withoutConsent, line)
				}
				check(line + " --yes")

				entry.Export = "fleet-" + tool
				entry.Deployer = tool
				writeFleet(t, []fleetfile.Cluster{entry})
				check("fleet install new --dry-run")
			}
			clitest.Run(t, withoutConsent, "install new --site new.yaml")
		})
	}
}

func TestAnExportWithoutNodesAsksAndSaysWhatItDidNotCheck(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	clitest.Run(t, 0, "bundle -o old --set gpu-operator:driver.version=580.173.02")
	clitest.Run(t, 0, "bundle -o new")
	first := clitest.Run(t, 0, "install old --export git --format json")
	assert.Contains(t, kindsAndNodes(clitest.Findings(t, first, finding.Note)), "unknown-effect")

	clitest.Run(t, 2, "install new --export git")
	bumped := clitest.Run(t, 0, "install new --export git --yes --format json")
	assert.Equal(t, []string{"evicts-workloads"}, kindsAndNodes(clitest.Findings(t, bumped, finding.Warning)))
	assert.Equal(t, []string{"compatibility-unknown"}, kindsAndNodes(clitest.Findings(t, bumped, finding.Note)))

	checked := clitest.Run(t, 1, "install new --export other --format json --nodes "+testenv.Write(t, "nodes.yaml", voltaNodes))
	assert.Contains(t, kindsAndNodes(clitest.Errors(t, checked)), "driver-too-new v100")
	assert.Contains(t, clitest.Run(t, 2, "install new --nodes nodes.yaml").Stderr, "--nodes has no effect")
}

func TestANewlyOpenedValueRestartsNoDriverBetweenTwoBundles(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	busyCluster(t)
	clitest.Run(t, 0, "bundle --dynamic-tolerations all -o old")
	clitest.Run(t, 0, "bundle --dynamic-tolerations all --dynamic gpu-operator:devicePlugin.config -o new")
	r := clitest.Run(t, 1, "diff old new --nodes nodes.json --format json --toleration team:NoSchedule",
		"--set", "gpu-operator:devicePlugin.config.name=a")
	assert.Zero(t, verdictOf(t, r))
}

func TestAGPUPodThatIsStillPendingCounts(t *testing.T) {
	cluster := fakeCluster(t, "a pool=a "+enginetest.GPU)
	clitest.Run(t, 0, "install")
	const exclude = "install --exclude-nodes pool=a --dry-run=server --format json"
	addGPUPod(cluster, "a", "Succeeded")
	assert.Empty(t, verdictOf(t, clitest.Run(t, 0, exclude)).Question)
	addGPUPod(cluster, "a", "Pending")
	assert.Equal(t, []string{"removes-driver a"}, verdictOf(t, clitest.Run(t, 0, exclude)).Question)
}

func TestAFleetsNewExportFolderIsComparedWithTheClustersRecord(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	cluster := busyCluster(t)
	clitest.Run(t, 0, "bundle --dynamic all --set gpu-operator:driver.version=580.173.02")
	clitest.Run(t, 0, "install --yes --exclude-nodes pool=none --driver pool=a:595.91.07 --driver pool=old:580.173.02")
	testenv.Write(t, "site.yaml", fixture.SiteFile("drivers: [{nodes: pool=old, version: 580.173.02}]"))
	entry := fleetfile.Cluster{Name: "east", Kubeconfig: testenv.Kubeconfig(t, cluster.URL, "none"), Export: "renamed"}
	const plan = "fleet install bundle --dry-run --format json"

	writeFleet(t, []fleetfile.Cluster{entry})
	assert.Zero(t, verdictOf(t, clitest.Run(t, 0, plan)), "without site files, the site on record stays")

	want := []string{
		"drops-entries --exclude-nodes pool=none --driver pool=a:595.91.07", "drops-needed-entries --driver pool=a:595.91.07 a",
		"removes-driver a",
	}
	entry.Sites = []string{"site.yaml"}
	writeFleet(t, []fleetfile.Cluster{entry})
	assert.Equal(t, want, verdictOf(t, clitest.Run(t, 0, plan)).Question)

	clitest.Run(t, 0, "install bundle --site site.yaml --export renamed")
	assert.Equal(t, want, verdictOf(t, clitest.Run(t, 0, plan)).Question, "the folder has that site already, and the cluster does not")
}

// answerAfter is a user who says yes, while someone else changes the cluster.
type answerAfter func()

func (meanwhile answerAfter) Read(p []byte) (int, error) {
	meanwhile()
	return copy(p, "y\n"), io.EOF
}

func TestAClusterWhosePlanOutgrowsTheConsentStopsUnchanged(t *testing.T) {
	for _, c := range []struct {
		name      string
		meanwhile func(*testing.T, *fakeapi.Server)
		want      finding.Kind
	}{
		{
			name: "someone adds an exclusion", want: change.DropsEntries,
			meanwhile: func(t *testing.T, _ *fakeapi.Server) { clitest.Run(t, 0, "install --exclude-nodes pool=spare") },
		},
		{
			name: "a second node comes to match one", want: change.RemovesDriver,
			meanwhile: func(_ *testing.T, cluster *fakeapi.Server) {
				cluster.Patch(object.Node.In("", "b"), "metadata: {labels: {pool: old}}")
			},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			cluster := fakeCluster(t, "a pool=old "+enginetest.GPU, "b "+enginetest.GPU)
			clitest.Run(t, 0, "install --toleration team:NoSchedule")
			site := testenv.Write(t, "site.yaml", fixture.SiteFile("excludeNodes: [pool=old]"))
			writeFleet(t, []fleetfile.Cluster{{Name: "east", Kubeconfig: testenv.Kubeconfig(t, cluster.URL, "none"), Sites: []string{site}}})

			var out, stderr strings.Builder
			user := answerAfter(func() {
				c.meanwhile(t, cluster)
				cluster.TakeWrites()
			})
			ui := &terminal.UI{In: user, Out: &out, Err: &stderr, Interactive: true}
			status := cli.Run(t.Context(), "test", strings.Fields("fleet install bundle --timeout 2s --format json"), ui)

			r := clitest.Result{Status: status, Out: out.String(), Stderr: stderr.String()}
			require.Equal(t, 1, status, r)
			assert.Empty(t, cluster.TakeWrites())
			assert.Equal(t, fleet.Failed, clitest.JSON[fleet.Rollout](t, r).State)
			unseen := clitest.Errors(t, r)
			require.Len(t, unseen, 1)
			assert.Equal(t, c.want, unseen[0].Kind)
			assert.False(t, unseen[0].NeedsConsent, "the text leaves out what was asked about")
		})
	}
}

func TestAnExportHidesTheEarlierBundlesSecrets(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	for _, password := range []string{"hunter2-old", "hunter2-new"} {
		clitest.Run(t, 0, "bundle --allow-secret agent:password --set agent:password="+password+",settings.login=admin/"+password,
			clitest.Fixture()...)
		r := clitest.Run(t, 0, "install bundle --export git")
		assert.NotContains(t, r.Out+r.Stderr, "hunter2")
	}
}

func TestAnExportAsksWhereItsFolderDoesNotTellWhatRuns(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	clitest.Run(t, 0, "bundle -o old")
	clitest.Run(t, 0, "bundle -o new --set gpu-operator:driver.enabled=false")
	clitest.Run(t, 0, "install old --export git")
	require.NoError(t, os.Remove("git/aicr-record.yaml"))
	clitest.Run(t, 2, "install new --export git")
	agreed := clitest.Run(t, 0, "install new --export git --yes --format json")
	assert.Equal(t, []string{"unknown-effect"}, kindsAndNodes(clitest.Findings(t, agreed, finding.Warning)))
}
