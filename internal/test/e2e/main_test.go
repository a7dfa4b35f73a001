// Package e2e tests aicr against a real API server, controller manager, scheduler, registry and Helm.
//
// The tests run in parallel. Each has its own servers, and runs aicr as a program in its own folder and environment:
// use testenv.Setenv, testenv.Chdir, testenv.Abs and clitest.Exec in place of t.Setenv, t.Chdir, relative paths and clitest.Try.
package e2e

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

// shared holds what is made once, and then only read: aicr, the packaged charts and Flux's CRDs.
var shared string

// These point at the real charts and the real operator, if the tests have them.
var (
	realCharts   = os.Getenv("AICR_CHART_DIR")
	realOperator = os.Getenv("AICR_GPU_OPERATOR")
)

func noKubeconfig() string { return filepath.Join(shared, "no-kubeconfig") }

func TestMain(m *testing.M) {
	var err error
	shared, err = os.MkdirTemp("", "aicr-e2e-")
	if err != nil {
		panic(err)
	}
	err = errors.Join(
		os.Setenv("PATH", filepath.Join(shared, "bin")+string(os.PathListSeparator)+os.Getenv("PATH")),
		os.Setenv("KUBECONFIG", noKubeconfig()),
		// A test waits for about as long as it computes. More at once would only slow each, towards its timeouts. -parallel overrides this.
		flag.Set("test.parallel", fmt.Sprint(2*runtime.GOMAXPROCS(0))),
	)
	if err != nil {
		panic(err)
	}
	status := m.Run()
	if err := os.RemoveAll(shared); err != nil {
		panic(err)
	}
	os.Exit(status)
}

// exits runs aicr, and checks its exit status and that its output has each of want.
func exits(t testing.TB, status int, args []string, want ...string) clitest.Result {
	t.Helper()
	r := clitest.Run(t, status, "", args...)
	for _, text := range want {
		require.Contains(t, r.Out+r.Stderr, text)
	}
	return r
}

// aicr runs a command line that must succeed. Its words are split at spaces; more are added as they are.
func aicr(t testing.TB, line string, more ...string) clitest.Result {
	t.Helper()
	return clitest.Run(t, 0, line, more...)
}

var words = strings.Fields

// field returns a text field of a command's JSON.
func field(t testing.TB, r clitest.Result, name string) string {
	t.Helper()
	return clitest.JSON[map[string]any](t, r)[name].(string)
}

// installAicr builds the program as the README says.
var installAicr = sync.OnceValue(func() error {
	install := exec.Command("go", "install", "./cmd/aicr")
	install.Dir = testenv.Path()
	install.Env = append(install.Environ(), "GOBIN="+filepath.Join(shared, "bin"))
	if out, err := install.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// packageCharts makes a chart repository of the fixture charts.
var packageCharts = sync.OnceValue(func() error {
	sources := filepath.Join(shared, "sources")
	if err := testenv.WriteCharts(sources); err != nil {
		return err
	}
	helm := exec.Command("sh", "-ec", "helm package --destination ../charts ./*; helm repo index ../charts")
	helm.Dir = sources
	if out, err := helm.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// workspace gives the test an empty folder with nothing of the user's in reach, and serves the fixture charts from
// a chart repository. registry.yaml there is the built-in registry and the fixture's, pointed at that repository.
func workspace(t testing.TB) (repository string) {
	t.Helper()
	testenv.Tool(t, "helm")
	require.NoError(t, installAicr())
	require.NoError(t, packageCharts())
	testenv.Chdir(t, t.TempDir())
	for _, name := range words("AICR_CACHE_DIR DOCKER_CONFIG HELM_CONFIG_HOME HELM_CACHE_HOME HELM_DATA_HOME KUBECACHEDIR") {
		testenv.Setenv(t, name, t.TempDir())
	}
	for _, name := range words("AICR_CHART_DIR AICR_OFFLINE SOURCE_DATE_EPOCH") {
		testenv.Setenv(t, name, "")
	}
	testenv.Setenv(t, "KUBECONFIG", noKubeconfig())
	for name, value := range testenv.LoopbackOnly(t) {
		testenv.Setenv(t, name, value)
	}
	if _, isBenchmark := t.(*testing.B); !isBenchmark {
		testenv.Setenv(t, "GOGC", "400") // a short run of aicr then takes a quarter less time
	}
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(shared, "charts"))))
	t.Cleanup(server.Close)
	useRepository(t, server.URL)
	for _, name := range []string{"recipe.yaml", "skyhook.yaml"} {
		testenv.Write(t, name, testenv.Read(t, testenv.Path("testdata", name)))
	}
	return server.URL
}

// useRealCharts makes aicr read the real charts from their folder, and fetch nothing.
func useRealCharts(t testing.TB) {
	t.Helper()
	testenv.Setenv(t, "AICR_CHART_DIR", testenv.RealCharts(t))
	testenv.Setenv(t, "AICR_OFFLINE", "true")
}

func useRepository(t testing.TB, url string) {
	t.Helper()
	_, own, _ := strings.Cut(testenv.Read(t, testenv.Path("testdata", "registry.yaml")), "components:\n")
	testenv.Write(t, "registry.yaml", strings.NewReplacer(
		"https://helm.ngc.nvidia.com/nvidia/skyhook", url, "https://helm.ngc.nvidia.com/nvidia", url, "https://charts.example.com", url,
	).Replace(testenv.Read(t, testenv.Path("recipes", "registry.yaml"))+own))
}

// build bundles the default recipe with the given entries of its components list, and every class open.
func build(t testing.TB, output, components string, flags ...string) {
	t.Helper()
	testenv.Write(t, "next.yaml", "apiVersion: aicr/v1\nkind: Recipe\nname: fleet\nextends: default\ncomponents: ["+components+"]\n")
	aicr(t, "bundle --registry registry.yaml --recipe next.yaml --output "+output+" "+allOpen, flags...)
}

const (
	allOpen    = "--dynamic-tolerations all --dynamic-selectors all"
	withAgent  = "{name: agent, dependsOn: [gpu-operator]}"
	withTuning = "{name: tuning, dependsOn: [skyhook-operator], manifests: [skyhook.yaml]}"
	gate       = "skyhook.nvidia.com=runtime-required:NoSchedule"
)
