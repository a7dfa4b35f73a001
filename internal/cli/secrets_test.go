package cli_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

const (
	password     = "LEAK_<a>*b"
	setPassword  = " --set gpu-operator:db.password=" + password
	allowed      = " --allow-secret gpu-operator:db.password"
	openPassword = "bundle --dynamic-tolerations all --dynamic gpu-operator:db"
)

var allFormats = []string{"table", "json", "yaml", "markdown"}

// chartReadsDB gives the workspace's GPU Operator charts a use for the values under db. Without one, check reports them as unused.
func chartReadsDB(t *testing.T) {
	t.Helper()
	for _, version := range testenv.ChartVersions["gpu-operator"] {
		testenv.Write(t, filepath.Join(os.Getenv("AICR_CHART_DIR"), "gpu-operator-"+version, "templates", "db.yaml"),
			"{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {db: {{ toJson .Values.db | quote }} }}")
	}
}

func TestAFixLeavesOutAFlagWithASecret(t *testing.T) {
	fakeCluster(t, "a team=x:NoSchedule "+enginetest.GPU)
	chartReadsDB(t)
	clitest.Run(t, 0, openPassword)
	for _, flags := range []string{setPassword, " --set gpu-operator:db.password=LEAK", ` --set-json gpu-operator:db={"token":"LEAK"}`} {
		for _, format := range allFormats {
			r := clitest.Run(t, 1, "check --allow-secret gpu-operator:db --set gpu-operator:db.user=me --format "+format+flags)
			assert.NotRegexp(t, "LEAK|hidden|in clear", r.String())
			assert.Regexp(t, "(?s)add ?[aA]gain.*--set(-json)? gpu-operator:db", r.Out)
		}
	}
	checked := clitest.Run(t, 1, "check --format json --set gpu-operator:db.user=me"+setPassword+allowed)
	fix := clitest.Errors(t, checked)[0].Fix
	assert.Equal(t, "aicr install"+allowed+" --set gpu-operator:db.user=me --toleration team=x:NoSchedule", fix.Command)
	assert.Equal(t, []string{"--set gpu-operator:db.password"}, fix.AddAgain)
}

func TestAMistypedCommandShowsNoSecret(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	for _, line := range []string{
		"bundle gpu-operator:db.password=" + password,
		"bundle gpu-operator:db.password=LEAK",
		"bundle -set=gpu-operator:db.password=" + password,
		"bundle --set gpu-operator:db.password " + password,
		"bundle --set gpu-operator:db.password:" + password,
		"bundle --set gpu-operator:db.password=ab,LEAK",
		"bundle --dynamic gpu-operator:db.password=" + password,
		"bundle --values gpu-operator:db.password=" + password,
		"bundle --nodes gpu-operator:db.password=" + password,
		`bundle --set-json gpu-operator:db={"password":"` + password + `"`,
		"inspect oci://me:" + password + "@localhost:1/a:1",
	} {
		assert.NotContains(t, clitest.Run(t, 2, line).String(), "LEAK", line)
	}
}

func TestFluxsMessageShowsNoSecret(t *testing.T) {
	for name, lines := range map[string][]string{
		"from the bundle": {"bundle" + setPassword + allowed, "install"},
		"from the site":   {openPassword, "install" + setPassword + allowed},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := fakeCluster(t, "a "+enginetest.GPU)
			for _, line := range lines {
				assert.NotContains(t, clitest.Run(t, 0, line).String(), "LEAK")
			}
			cluster.Patch(operatorRelease, `status: {observedGeneration: 99, lastHandledReconcileAt: "`+
				cluster.Get(operatorRelease).Annotation(flux.RequestedAt)+`", conditions: [`+
				`{type: Ready, status: "False", reason: UpgradeFailed, message: 'cannot log in with `+password+`'}]}`)
			for _, format := range allFormats {
				r := clitest.Run(t, 1, "status --format "+format)
				assert.Contains(t, r.Out, "cannot log in with (hidden)")
				assert.NotRegexp(t, "LEAK|in clear", r.String())
			}
		})
	}
}

func TestTheAPIServersMessageShowsNoSecret(t *testing.T) {
	cluster := fakeCluster(t)
	clitest.Run(t, 0, openPassword)
	testenv.Write(t, "site.yaml", fixture.SiteFile("values: {gpu-operator: {db: {password: '"+password+"'}}}"))
	cluster.Fail(func(r *http.Request) error {
		if r.Method != http.MethodGet && strings.Contains(r.URL.Path, "configmaps") {
			return errors.New("a webhook refuses " + password)
		}
		return nil
	})
	assert.Contains(t, clitest.Run(t, 2, "install --site site.yaml"+allowed).Stderr, "a webhook refuses (hidden)")
}

func TestRecipeShowHidesSecrets(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	testenv.Write(t, "r.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: r, components: [{name: gpu-operator, values: {token: LEAK}}]}")
	for _, format := range allFormats {
		assert.NotContains(t, clitest.Run(t, 0, "recipe show r.yaml --format "+format).Out, "LEAK")
	}
}

// push does not look for secrets, so nothing would hide one.
func TestPushPrintsNoValue(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	clitest.Run(t, 0, openPassword+setPassword+allowed)
	push := "push bundle " + clitest.Registry(t) + "/stack:1 --format "
	for _, format := range allFormats {
		printed := clitest.Run(t, 0, push+format).String()
		assert.Contains(t, printed, "/stack", format)
		assert.NotContains(t, printed, "LEAK", format)
	}
}

func TestAPasswordThatIsOneOfOurWordsChangesNoReport(t *testing.T) {
	cluster := fakeCluster(t, "gpu-worker-1 team=x:NoSchedule "+enginetest.GPU)
	clitest.Run(t, 0, openPassword, clitest.Fixture()...)
	reports := func(password string) (texts []string) {
		clitest.Run(t, 0, "install --yes"+allowed+" --set", "gpu-operator:db.password="+password)
		becomeReady(cluster)
		for _, line := range []string{"check", "check --format json", "status", "status --format json"} {
			texts = append(texts, clitest.Run(t, 1, line).Out)
		}
		return texts
	}
	want := reports(password)
	require.Contains(t, want[1], `"severity": "error"`)
	for name, word := range map[string]string{
		"a severity":       "error",
		"another severity": "warning",
		"a kind":           "blocked",
		"a state":          "not-selected",
		"a node's part":    "worker",
		"a message's part": "off GPU nodes",
		"a heading":        "Findings",
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, reports(word)) })
	}
}

func TestACopyOfASecretShowsInNoReport(t *testing.T) {
	fakeCluster(t, "a "+enginetest.GPU)
	clitest.Run(t, 0, openPassword)
	clitest.Run(t, 0, "install")
	writeFleet(t, []fleetfile.Cluster{{Name: "only", Kubeconfig: os.Getenv("KUBECONFIG"), Sites: []string{"site.yaml"}}})
	const copied = "{db: {password: '" + password + "', login: 'me " + password + "'}}"
	testenv.Write(t, "site.yaml", fixture.SiteFile("allowSecrets: [gpu-operator:db]\nvalues: {gpu-operator: "+copied+"}"))
	testenv.Write(t, "r.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: r, components: [{name: gpu-operator, values: "+copied+"}]}")
	clitest.Run(t, 0, "install --export out")
	for _, line := range []string{
		"recipe show r.yaml", "diff bundle --site site.yaml", "fleet diff bundle", "fleet install bundle --dry-run",
		"install --dry-run=server --site site.yaml", "install --export out --site site.yaml",
	} {
		t.Run(line, func(t *testing.T) {
			for _, format := range allFormats {
				r := clitest.Try(t.Context(), strings.Fields(line+" --format "+format)...)
				require.Less(t, r.Status, 2, r)
				assert.NotContains(t, r.String(), "LEAK", format)
			}
		})
	}
}

func TestAControllersMessageShowsNoSecretInAFleet(t *testing.T) {
	cluster := fakeCluster(t, "a "+enginetest.GPU)
	clitest.Run(t, 0, "bundle"+setPassword+allowed, clitest.Fixture()...)
	clitest.Run(t, 0, "install")
	becomeReady(cluster)
	writeFleet(t, []fleetfile.Cluster{{Name: "only", Kubeconfig: os.Getenv("KUBECONFIG")}})
	const says = `message: 'cannot log in with ` + password + `'`
	cluster.Patch(operatorRelease, `status: {conditions: [{type: Ready, status: "False", reason: UpgradeFailed, `+says+`}]}`)
	cluster.Patch(gpuoperator.ClusterPolicy.In("", "cluster-policy"),
		`status: {state: notReady, conditions: [{type: Error, status: "True", reason: Failed, `+says+`}]}`)
	for _, line := range []string{"status", "fleet status", "fleet install bundle --yes --timeout 1s"} {
		t.Run(line, func(t *testing.T) {
			for _, format := range allFormats {
				r := clitest.Run(t, 1, line+" --format "+format)
				assert.Contains(t, r.String(), "cannot log in with (hidden)", format)
				assert.NotContains(t, r.String(), "LEAK", format)
			}
		})
	}
}
