package cli_test

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/command/mirror"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

// bundleRunning builds ./bundle, with a workload of that kind for each image.
func bundleRunning(t *testing.T, kind string, images ...string) {
	var workloads []string
	for i, image := range images {
		workloads = append(workloads, fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: w%d}, spec: {
  selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: '%s'}]}}}}`, kind, i, image))
	}
	testenv.Write(t, "workloads.yaml", strings.Join(workloads, "\n---\n"))
	testenv.Write(t, "recipe.yaml",
		"{apiVersion: aicr/v1, kind: Recipe, name: own, components: [{name: tuning, manifests: [workloads.yaml]}]}")
	clitest.Run(t, 0, "bundle --recipe recipe.yaml --registry", testenv.Path("testdata", "registry.yaml"))
}

func memoryRegistry() http.Handler { return registry.New(registry.Logger(log.New(io.Discard, "", 0))) }

func TestMirrorFailsForAnArchitectureThatANodeNeeds(t *testing.T) {
	nodeOf := func(architecture string, hasGPU bool) string {
		return fmt.Sprintf("{kind: Node, metadata: {name: %s, labels: {kubernetes.io/os: linux, kubernetes.io/arch: %[1]s, "+
			"feature.node.kubernetes.io/pci-10de.present: '%t'}}},", architecture, hasGPU)
	}
	for _, tc := range []struct {
		name, kind, nodes, flags string
		want                     finding.Severity
	}{
		{"a GPU node", "DaemonSet", nodeOf("amd64", true) + nodeOf("arm64", true), "", finding.Error},
		{"all nodes", "Deployment", nodeOf("arm64", true), " --all-architectures", finding.Error},
		{"a node without a GPU", "DaemonSet", nodeOf("amd64", true) + nodeOf("arm64", false), "", finding.Warning},
		{"a pod that can run elsewhere", "Deployment", nodeOf("amd64", false) + nodeOf("arm64", true), "", finding.Warning},
	} {
		t.Run(tc.name, func(t *testing.T) {
			clitest.Workspace(t, t.TempDir())
			repository := strings.TrimPrefix(clitest.Registry(t), "oci://") + "/a"
			testenv.PushImage(t, repository+":1", "amd64")
			testenv.PushImage(t, repository+":2", "amd64", "arm64")
			testenv.Write(t, "nodes.yaml", "{kind: List, items: ["+tc.nodes+"]}")
			const command = "mirror bundle carry --images --nodes nodes.yaml --force --format json"
			status := 0
			if tc.want == finding.Error {
				status = 1
			}
			bundleRunning(t, tc.kind, repository+":1")
			found := clitest.Findings(t, clitest.Run(t, status, command+tc.flags))
			require.Len(t, found, 1)
			assert.Equal(t, mirror.NotCopied, found[0].Kind)
			assert.Equal(t, tc.want, found[0].Severity)
			assert.Equal(t, []string{repository + ":1", "arm64"}, found[0].Subjects)

			bundleRunning(t, tc.kind, repository+":2")
			assert.Empty(t, clitest.Findings(t, clitest.Run(t, 0, command+tc.flags)))
		})
	}
}

func TestMirrorListsEveryRepositoryToCreate(t *testing.T) {
	clitest.Workspace(t, testenv.Charts(t))
	var created sync.Map
	behind := memoryRegistry()
	inPath := regexp.MustCompile(`^/v2/(.+)/(blobs|manifests)/`)
	ecr := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if match := inPath.FindStringSubmatch(r.URL.Path); match != nil {
			if _, exists := created.Load(match[1]); !exists {
				http.Error(w, `{"errors": [{"code": "NAME_UNKNOWN", "message": "no such repository"}]}`, http.StatusNotFound)
				return
			}
		}
		behind.ServeHTTP(w, r)
	}))
	defer ecr.Close()
	to := strings.Replace(ecr.URL, "http://127.0.0.1", "oci://localhost", 1)
	// createListed does as the error says, and returns what that was.
	createListed := func(command string) (names []string) {
		for _, match := range regexp.MustCompile(`(?m)^ +(m/\S+)$`).FindAllStringSubmatch(clitest.Run(t, 2, command).Stderr, -1) {
			created.Store(match[1], true)
			names = append(names, match[1])
		}
		clitest.Run(t, 0, command)
		return names
	}

	clitest.Run(t, 0, "bundle", clitest.Fixture()...)
	created.Store("m/gpu-operator", true)
	listed := createListed("mirror bundle " + to + "/m")
	assert.Subset(t, listed, []string{"m/agent", "m/skyhook-operator"})
	assert.NotContains(t, listed, "m/gpu-operator")

	from := strings.TrimPrefix(clitest.Registry(t), "oci://")
	images := []string{from + "/a:1", from + "/a:2", from + "/b:1"}
	for _, image := range images {
		testenv.PushImage(t, image, "amd64")
	}
	bundleRunning(t, "DaemonSet", images...)
	prefix := "m/" + strings.Replace(from, ":", "-", 1)
	assert.Equal(t, []string{"m/bundles/own", prefix + "/a", prefix + "/b"}, createListed("mirror bundle "+to+"/m --images"))
	assert.Contains(t, clitest.Run(t, 2, "push bundle "+to+"/other:1").Stderr, "create it")
}

func TestPlainHTTPIsForTheReferencesOnTheCommandLine(t *testing.T) {
	clitest.Workspace(t, t.TempDir())
	content := memoryRegistry()
	secure := httptest.NewTLSServer(content)
	defer secure.Close()
	open := httptest.NewServer(content)
	defer open.Close()
	target := httptest.NewServer(memoryRegistry())
	defer target.Close()
	testenv.Write(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	withTLS := secure.Listener.Addr().String()
	withoutTLS := open.Listener.Addr().String()
	to := target.Listener.Addr().String()
	want := testenv.PushImage(t, withoutTLS+"/a:1", "amd64")
	const flags = " --images --plain-http --ca-file ca.pem"

	bundleRunning(t, "DaemonSet", withTLS+"/a:1")
	clitest.Run(t, 0, "push bundle oci://"+withTLS+"/stack:1 --ca-file ca.pem")
	for _, from := range []string{"bundle", "oci://" + withTLS + "/stack:1"} {
		clitest.Run(t, 0, "mirror "+from+" oci://"+to+"/m"+flags)
	}
	got, err := crane.Digest(to + "/m/" + strings.Replace(withTLS, ":", "-", 1) + "/a:1")
	require.NoError(t, err)
	assert.Equal(t, want, got)

	bundleRunning(t, "DaemonSet", withoutTLS+"/a:1")
	assert.Contains(t, clitest.Run(t, 2, "mirror bundle oci://"+to+"/m"+flags).Stderr, "use a folder")
	clitest.Run(t, 0, "mirror bundle carry"+flags)
	clitest.Run(t, 0, "mirror carry oci://"+to+"/m"+flags)
}
