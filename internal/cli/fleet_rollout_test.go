package cli_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cli"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

// canaryAndProd is fleetOfTwo with a GPU node in each.
func canaryAndProd(t *testing.T) (canary, prod *fakeapi.Server) {
	return fleetOfTwo(t, "a "+enginetest.GPU)
}

// fleetOfTwo are two healthy clusters that run ./bundle, each a wave. Their site file adds a toleration, and ./next is another bundle.
func fleetOfTwo(t *testing.T, nodes ...string) (canary, prod *fakeapi.Server) {
	prod = fakeCluster(t, nodes...)
	clitest.Run(t, 0, "install")
	canary = fakeapi.Start(t)
	for _, description := range append(nodes, "system") {
		canary.Add(string(values.JSON(enginetest.NodeObject(t, description))))
	}
	clitest.Run(t, 0, "install")
	clitest.Run(t, 0, "bundle --dynamic all --set gpu-operator:dcgmExporter.enabled=false -o next", clitest.Fixture()...)
	sites := []string{testenv.Write(t, "site.yaml", fixture.SiteFile("accelerated: {tolerations: [team:NoSchedule]}"))}
	writeFleet(t, []fleetfile.Cluster{
		{Name: "canary", Kubeconfig: testenv.Kubeconfig(t, canary.URL, "none"), Sites: sites},
		{Name: "prod", Kubeconfig: testenv.Kubeconfig(t, prod.URL, "none"), Sites: sites},
	})
	becomeReady(prod)
	prod.TakeWrites()
	return canary, prod
}

// keepReady has Flux handle each change as soon as someone looks at a release.
func keepReady(cluster *fakeapi.Server) {
	cluster.Fail(func(r *http.Request) error {
		if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/helmreleases") {
			becomeReady(cluster)
		}
		return nil
	})
}

// cue is standard error, and acts on each line that has its text.
type cue struct {
	strings.Builder
	text string
	act  func()
}

func (c *cue) Write(line []byte) (int, error) {
	if strings.Contains(string(line), c.text) {
		c.act()
	}
	return c.Builder.Write(line)
}

func rollOut(ctx context.Context, t *testing.T, line string, stderr *cue) (status int, rollout fleet.Rollout, states []fleet.Phase) {
	var out strings.Builder
	status = cli.Run(ctx, "test", strings.Fields("fleet install --yes --format json "+line), &terminal.UI{Out: &out, Err: stderr})
	require.NotEmpty(t, out.String(), stderr.String())
	rollout = clitest.JSON[fleet.Rollout](t, clitest.Result{Out: out.String()})
	for _, c := range rollout.Clusters {
		states = append(states, c.State)
	}
	return status, rollout, states
}

func TestAnInterruptedRolloutReportsTheWayBack(t *testing.T) {
	for _, c := range []struct {
		name string
		want fleet.Phase
	}{
		{"in the soak", fleet.Soaking},
		{"in the install", fleet.Interrupted},
	} {
		t.Run(c.name, func(t *testing.T) {
			canary, prod := canaryAndProd(t)
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			keepReady(canary)
			if c.want == fleet.Interrupted {
				canary.Fail(func(r *http.Request) error {
					if r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/helmreleases") && !r.URL.Query().Has("dryRun") {
						interrupt()
					}
					return nil
				})
			}
			status, rollout, states := rollOut(ctx, t, "next --soak 1h --timeout 10s", &cue{text: "soaking", act: interrupt})
			assert.Equal(t, 2, status)
			assert.Equal(t, fleet.Interrupted, rollout.State)
			assert.Equal(t, []fleet.Phase{c.want, fleet.NotStarted}, states)
			assert.Equal(t, rollout.Bundle.Identity, rollout.Clusters[0].Bundle.Identity)
			assert.Empty(t, prod.TakeWrites())

			require.Len(t, rollout.GoBack, 1)
			keepReady(canary)
			back := strings.Replace(strings.TrimPrefix(rollout.GoBack[0], "aicr "), "'name in (canary)'", "name=canary", 1)
			clitest.Run(t, 0, back+" --yes")
			rows := clitest.JSON[fleet.Status](t, clitest.Try(t.Context(), "fleet", "status", "--format", "json")).Clusters
			assert.Equal(t, rows[1].Status.Bundle.Identity, rows[0].Status.Bundle.Identity)
		})
	}
}

func TestACanaryThatIsRevertedInItsSoakFails(t *testing.T) {
	for _, revert := range []string{"install next --toleration team:NoSchedule-", "install bundle"} {
		t.Run(revert, func(t *testing.T) {
			canary, prod := canaryAndProd(t)
			keepReady(canary)
			status, _, states := rollOut(t.Context(), t, "next --soak 2s --timeout 5s", &cue{text: "wave canary: soaking", act: func() {
				clitest.Run(t, 0, revert+" --yes")
			}})
			assert.Equal(t, 1, status)
			assert.Equal(t, []fleet.Phase{fleet.Failed, fleet.NotStarted}, states)
			assert.Empty(t, prod.TakeWrites())
		})
	}
}

func errorKinds(t *testing.T, line string) (kinds []finding.Kind) {
	t.Helper()
	for _, f := range clitest.Errors(t, clitest.Run(t, 1, line+" --format json")) {
		kinds = append(kinds, f.Kind)
	}
	return kinds
}

func TestAFleetPassesNothingThatItsInstallWouldStopAt(t *testing.T) {
	canary, prod := canaryAndProd(t)
	becomeReady(canary)
	clitest.Run(t, 0, "fleet status")
	clitest.Run(t, 0, "fleet install next --dry-run")

	prod.Forbid("version")
	assert.Equal(t, []finding.Kind{fleet.NotPlanned}, errorKinds(t, "fleet install next --dry-run"))

	clitest.Run(t, 0, "bundle --dynamic all --set gpu-operator:driver.nvidiaDriverCRD.enabled=true -o pools", clitest.Fixture()...)
	canary.Add(string(values.JSON(enginetest.NodeObject(t, "both a=1 b=1 "+enginetest.GPU))))
	testenv.Write(t, "site.yaml", fixture.SiteFile("drivers: [{nodes: a=1, version: 580.173.02}, {nodes: b=1, version: 580.173.02}]"))
	assert.Contains(t, errorKinds(t, "fleet check pools -l name=canary"), command.Refused)

	testenv.Write(t, "site.yaml", fixture.SiteFile("acelerated: {}"))
	assert.Equal(t, []finding.Kind{fleet.SiteRefused}, errorKinds(t, "fleet status -l name=canary"))
}

func TestFleetStatusReachesEveryClusterBehindASlowPlugin(t *testing.T) {
	sh, sleep := testenv.Tool(t, "sh"), testenv.Tool(t, "sleep")
	clitest.Workspace(t, testenv.Charts(t))
	cluster := fakeapi.Start(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.StripPrefix("/"+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), cluster).ServeHTTP(w, r)
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)

	const size, hanging = 201, 3
	const script = `"$0" $1; echo '{"apiVersion": "client.authentication.k8s.io/v1beta1", "status": {"token": "'$2'"}}'`
	var entries []fleetfile.Cluster
	var clusters, users, contexts []values.Map
	for i := range size {
		name, seconds := fmt.Sprint("c", i), "1"
		if i == hanging {
			seconds = "3600"
		}
		args := []string{"-c", script, sleep, seconds, name}
		plugin := values.Map{"apiVersion": "client.authentication.k8s.io/v1beta1", "command": sh, "args": args}
		address := values.Map{"server": server.URL + "/" + name, "insecure-skip-tls-verify": true}
		entries = append(entries, fleetfile.Cluster{Name: name, Context: name})
		clusters = append(clusters, values.Map{"name": name, "cluster": address})
		users = append(users, values.Map{"name": name, "user": values.Map{"exec": plugin}})
		contexts = append(contexts, values.Map{"name": name, "context": values.Map{"cluster": name, "user": name}})
	}
	writeFleet(t, entries)
	kubeconfig := values.Map{"clusters": clusters, "users": users, "contexts": contexts}
	t.Setenv("KUBECONFIG", testenv.Write(t, "kubeconfig", string(values.JSON(kubeconfig))))

	r := clitest.Run(t, 1, "fleet status --timeout 8s --format json")
	rows := clitest.JSON[fleet.Status](t, r).Clusters
	require.Len(t, rows, size)
	for i, row := range rows {
		want := fleet.NotInstalled
		if i == hanging {
			want = fleet.Unreachable
		}
		require.Equal(t, want, row.Health, clitest.Errors(t, r)[i])
	}
}
