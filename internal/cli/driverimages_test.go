package cli_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

// driverMirror is the registry with the drivers of two clusters, whose nodes are also in nodes.json.
type driverMirror struct {
	host     string
	clusters []*fakeapi.Server

	mu sync.Mutex
	// asked are the tags that were looked up, and answer, unless nil, answers in place of the registry.
	asked  []string
	answer http.HandlerFunc
}

// startDriverMirror makes ./bundle, site.yaml and fleet.yaml. The site's drivers are on loopback, so aicr has no other host to ask.
func startDriverMirror(t *testing.T, siteFields string) *driverMirror {
	clitest.Workspace(t, testenv.Charts(t))
	t.Setenv("AICR_OFFLINE", "false")
	m := &driverMirror{}
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		answer := m.answer
		if _, tag, isManifest := strings.Cut(r.URL.Path, "/manifests/"); isManifest && r.UserAgent() == "aicr" && !strings.Contains(tag, ":") {
			m.asked = append(m.asked, tag)
		}
		m.mu.Unlock()
		if answer == nil {
			answer = images.ServeHTTP
		}
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	m.host = strings.Replace(server.URL, "http://127.0.0.1", "localhost", 1)

	repository := "values: {gpu-operator: {driver: {repository: '" + m.host + "/m/nvcr.io/nvidia'}}}\n"
	testenv.Write(t, "site.yaml", fixture.SiteFile(repository+siteFields))
	var nodes []object.Object
	for _, description := range []string{"a pool=a", "b pool=b", "c pool=b"} {
		n := enginetest.NodeObject(t, description+" "+enginetest.GPU)
		n.Set(values.Map{"osImage": "Ubuntu 24.04.3 LTS", "architecture": "amd64"}, "status", "nodeInfo")
		nodes = append(nodes, n)
	}
	testenv.Write(t, "nodes.json", string(values.JSON(values.Map{"items": nodes})))
	var entries []fleetfile.Cluster
	for _, name := range []string{"east", "west"} {
		cluster := fakeapi.Start(t)
		for _, n := range nodes {
			cluster.Add(string(values.JSON(n)))
		}
		m.clusters = append(m.clusters, cluster)
		entries = append(entries, fleetfile.Cluster{Name: name, Kubeconfig: os.Getenv("KUBECONFIG"), Sites: []string{"site.yaml"}})
	}
	writeFleet(t, entries)
	clitest.Run(t, 0, "bundle --dynamic all --set gpu-operator:driver.version=595.91.07", clitest.Fixture()...)
	return m
}

func (m *driverMirror) push(t *testing.T, version string, architectures ...string) {
	testenv.PushImage(t, m.host+"/m/nvcr.io/nvidia/driver:"+version+"-ubuntu24.04", architectures...)
}

func (m *driverMirror) takeAsked() (tags []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	tags, m.asked = m.asked, nil
	return tags
}

var routesToTheRegistry = []struct {
	line string
	// missing and present are the exit statuses.
	missing, present int
}{
	{"check --site site.yaml", 1, 0},
	{"check --site site.yaml --nodes nodes.json", 1, 0},
	{"diff old bundle --site site.yaml --nodes nodes.json", 1, 1},
	{"install --site site.yaml --yes", 2, 0},
	{"install --site site.yaml --yes --nodes nodes.json --export out", 2, 0},
	{"fleet check bundle", 1, 0},
	{"fleet diff old bundle", 1, 1},
	{"fleet install bundle --dry-run", 2, 0},
}

func TestEveryRouteAsksForEachDriverImageOnce(t *testing.T) {
	for _, route := range routesToTheRegistry {
		t.Run(route.line, func(t *testing.T) {
			m := startDriverMirror(t, "drivers: [{nodes: pool=a, version: 580.173.02}]")
			m.push(t, "580.173.02", "amd64")
			clitest.Run(t, 0, "bundle --from bundle --set gpu-operator:driver.version=580.126.20 --output old")
			const image = "driver:595.91.07-ubuntu24.04"
			for _, architectures := range [][]string{nil, {"arm64"}} {
				if architectures != nil {
					m.push(t, "595.91.07", architectures...)
				}
				r := clitest.Run(t, route.missing, route.line)
				assert.Contains(t, r.Out+r.Stderr, image)
				assert.ElementsMatch(t, []string{"595.91.07-ubuntu24.04", "580.173.02-ubuntu24.04"}, m.takeAsked())
				assert.Empty(t, append(m.clusters[0].TakeWrites(), m.clusters[1].TakeWrites()...))
				assert.NoFileExists(t, "out/site.yaml")
			}
			m.push(t, "595.91.07", "arm64", "amd64")
			r := clitest.Run(t, route.present, route.line)
			assert.NotContains(t, r.Out+r.Stderr, "cannot pull")
			assert.NotContains(t, r.Out+r.Stderr, "confirmed")
		})
	}
}

func TestAWordForAVersionIsRefusedUnlessItsImageExists(t *testing.T) {
	m := startDriverMirror(t, "")
	m.push(t, "595.91.07", "amd64")
	install := "install --image-mirror " + m.host + "/m --yes --driver "
	for _, rest := range []string{"pool=a:banana", "pool=a:banana --offline", "pool=a:banana --export out", "pool=none:banana"} {
		assert.Contains(t, clitest.Run(t, 2, install+rest).Stderr, "banana")
	}
	m.push(t, "banana", "amd64")
	r := clitest.Run(t, 0, install+"pool=a:banana --format json")
	assert.Empty(t, imageFindings(t, r))
}

func imageFindings(t *testing.T, r clitest.Result) (found []wording.Printed) {
	for _, f := range clitest.Findings(t, r) {
		if f.Kind == compat.NoDriverImage || f.Kind == compat.NotChecked && strings.Contains(f.Message, "driver image") {
			found = append(found, f)
		}
	}
	return found
}

func TestARegistryThatGivesNoAnswerMakesOneNote(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	for _, c := range []struct {
		name, flags string
		answer      http.HandlerFunc
	}{
		{name: "offline", flags: " --offline"},
		{name: "unauthorized", answer: status(http.StatusUnauthorized)},
		{name: "forbidden", answer: status(http.StatusForbidden)},
		{name: "silent", answer: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := startDriverMirror(t, "drivers: [{nodes: pool=a, version: 580.173.02}]")
			m.answer = c.answer
			found := imageFindings(t, clitest.Run(t, 0, "install --site site.yaml --format json"+c.flags))
			require.Len(t, found, 1)
			assert.Equal(t, finding.Note, found[0].Severity)
			assert.Equal(t, c.answer == nil, len(m.takeAsked()) == 0)
		})
	}
}

func TestAnImageThatTheNodesRunIsNotAskedForAgain(t *testing.T) {
	m := startDriverMirror(t, "")
	m.push(t, "595.91.07", "amd64")
	clitest.Run(t, 0, "install --site site.yaml")
	for _, name := range []string{"a", "b", "c"} {
		m.clusters[1].Patch(object.Node.In("", name), "metadata: {labels: {nvidia.com/gpu.family: hopper, nvidia.com/gpu.product: NVIDIA-H100}}")
	}
	m.takeAsked()
	for _, line := range []string{"check", "install --system-toleration other:NoSchedule"} {
		clitest.Run(t, 0, line)
		assert.Empty(t, m.takeAsked(), line)
	}
}
