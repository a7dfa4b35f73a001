package cli_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/testenv"
)

// These tests run the commands that need a cluster against one in memory. Those in e2e run them against a real one.

var operatorRelease = flux.HelmRelease.In("flux-system", "gpu-operator")

// fakeCluster has a system node and the given ones, and ./bundle is the fixture recipe with everything open.
func fakeCluster(t *testing.T, nodes ...string) *fakeapi.Server {
	clitest.Workspace(t, testenv.Charts(t))
	cluster := fakeapi.Start(t)
	addNodes(t, cluster, append(nodes, "system")...)
	clitest.Run(t, 0, "bundle --dynamic-tolerations all --dynamic-selectors all", clitest.Fixture()...)
	return cluster
}

// becomeReady does Flux's and the operator's part.
func becomeReady(cluster *fakeapi.Server) {
	for _, name := range []string{"skyhook-operator", "gpu-operator", "agent"} {
		ref := flux.HelmRelease.In("flux-system", name)
		if cluster.Get(ref) == nil {
			continue
		}
		cluster.Patch(ref, `status: {observedGeneration: 99, conditions: [{type: Ready, status: "True"}], lastHandledReconcileAt: "`+
			cluster.Get(ref).Annotation(flux.RequestedAt)+`"}`)
	}
	cluster.Add("{apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: cluster-policy}, status: {state: ready}}")
}

func TestCheckStatusAndInstallGiveOneVerdict(t *testing.T) {
	cluster := fakeCluster(t, "a team=x:NoSchedule "+enginetest.GPU)
	const message, fix = "the taint team=x:NoSchedule keeps pods off GPU nodes", "fix: aicr install --toleration team=x:NoSchedule"
	installed := clitest.Run(t, 0, "install")
	becomeReady(cluster)
	waited := clitest.Run(t, 2, "install --system-toleration other:NoSchedule --wait --timeout 100ms")
	becomeReady(cluster)
	for _, text := range []string{installed.Stderr, clitest.Run(t, 1, "check").Out, clitest.Run(t, 1, "status").Out} {
		assert.Contains(t, text, message)
		assert.Contains(t, text, fix)
	}
	assert.Regexp(t, "(?s)gave up waiting.*"+message, waited.Stderr)

	clitest.Run(t, 0, strings.TrimPrefix(fix, "fix: aicr "))
	becomeReady(cluster)
	clitest.Run(t, 0, "check")
	assert.Regexp(t, `gpu-operator +v26.7.0 +Ready(?s:.*)--toleration team=x:NoSchedule`, clitest.Run(t, 0, "status").Out)
	assert.Contains(t, clitest.Run(t, 0, "install --wait").Out, "No object needed a change.")
}

func TestADryRunWritesNothing(t *testing.T) {
	cluster := fakeCluster(t, "a pool=old "+enginetest.GPU)
	assert.Regexp(t, `(?s)1 node: a +\+ \S+operands=false.*dry run`,
		clitest.Run(t, 0, "install --exclude-nodes pool=old --dry-run=server").Out)
	assert.Contains(t, clitest.Run(t, 0, "install --exclude-nodes pool=old --dry-run=client").Stderr, "also patches nodes")
	assert.Empty(t, cluster.TakeWrites())

	clitest.Run(t, 0, "install")
	cluster.TakeWrites()
	assert.Contains(t, clitest.Run(t, 0, "uninstall --dry-run").Out, "HelmRelease/flux-system/agent")
	assert.Contains(t, clitest.Run(t, 2, "uninstall").Stderr, "add --yes")
	assert.Empty(t, cluster.TakeWrites())
}

func TestClustersThatCannotTakeTheStack(t *testing.T) {
	refuseWrites := func(resource string, err error) func(*fakeapi.Server) {
		return func(cluster *fakeapi.Server) {
			cluster.Fail(func(r *http.Request) error {
				if r.Method != http.MethodGet && strings.Contains(r.URL.Path, resource) {
					return err
				}
				return nil
			})
		}
	}
	for want, prepare := range map[string]func(*fakeapi.Server){
		"has no Flux":                          func(cluster *fakeapi.Server) { cluster.RemoveKind("HelmRelease") },
		"Flux is too old":                      func(cluster *fakeapi.Server) { cluster.RemoveKind("OCIRepository") },
		"need Flux 2.7":                        refuseWrites("helmreleases", errors.New(".spec.install.strategy: field not declared in schema")),
		"namespace flux-system does not exist": func(cluster *fakeapi.Server) { cluster.Remove(object.Namespace.In("", "flux-system")) },
		"the cluster refuses Node/a":           refuseWrites("nodes", apierrors.NewBadRequest("no")),
		"the cluster refuses HelmRepository":   refuseWrites("helmrepositories", apierrors.NewBadRequest("no")),
	} {
		t.Run(want, func(t *testing.T) {
			cluster := fakeCluster(t, "a pool=old "+enginetest.GPU)
			prepare(cluster)
			assert.Contains(t, clitest.Run(t, 2, "install --exclude-nodes pool=old").Stderr, want)
			assert.Empty(t, cluster.TakeWrites())
		})
	}
}

func TestInstallAsksBeforeItStopsGPUPods(t *testing.T) {
	cluster := fakeCluster(t, "a pool=old "+enginetest.GPU)
	cluster.Add(`{apiVersion: v1, kind: Pod, metadata: {name: training, namespace: default}, status: {phase: Running},
		spec: {nodeName: a, containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]}}`)
	assert.Contains(t, clitest.Run(t, 2, "install --exclude-nodes pool=old").Stderr, "pods: default/training")
	cluster.Forbid("pods", "secrets")
	stderr := clitest.Run(t, 2, "install --exclude-nodes pool=old").Stderr
	assert.Contains(t, stderr, "stops any GPU workload there")
	assert.Contains(t, stderr, "without permission to list Secrets")
}

func TestInstallsAtTheSameTimeKeepEachOthersEntries(t *testing.T) {
	fakeCluster(t)
	var runs sync.WaitGroup
	for _, key := range []string{"a", "b", "c"} {
		runs.Go(func() { assert.Zero(t, clitest.Try(t.Context(), "install", "--toleration", key+":NoSchedule").Status) })
	}
	runs.Wait()
	assert.Regexp(t, `(?s)a:NoSchedule.*b:NoSchedule.*c:NoSchedule`, clitest.Run(t, 0, "status --print-site").Out)
	assert.Contains(t, clitest.Run(t, 0, "install").Out, "No object needed a change.")
}

func TestStatusAndDiffSeeAnEditByHand(t *testing.T) {
	cluster := fakeCluster(t)
	assert.Contains(t, clitest.Run(t, 2, "status").Stderr, "has left no record")
	assert.Contains(t, clitest.Run(t, 2, "diff bundle").Stderr, "nothing is installed")
	clitest.Run(t, 0, "install")
	cluster.Patch(operatorRelease, "spec: {interval: 1s}")

	assert.Regexp(t, `gpu-operator was edited by hand\s+fix: aicr install -n flux-system`, clitest.Run(t, 1, "status -n flux-system").Out)
	drift := clitest.Findings(t, clitest.Run(t, 0, "diff bundle --format json"), finding.Warning)
	require.Len(t, drift, 1)
	assert.Equal(t, []string{operatorRelease.String()}, drift[0].Subjects)
}

func TestStatusSaysWhyPodsAreMissing(t *testing.T) {
	cluster := fakeCluster(t)
	clitest.Run(t, 0, "install")
	cluster.Add(`{apiVersion: v1, kind: Event, metadata: {name: e, namespace: agent}, reason: FailedCreate, message: insufficient quota,
		involvedObject: {apiVersion: apps/v1, kind: ReplicaSet, namespace: agent, name: controller}}`)
	cluster.Add("{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: controller, namespace: agent}, spec: {replicas: 1}}")
	cluster.Forbid("deployments")

	out := clitest.Run(t, 1, "status").Out
	assert.Contains(t, out, "ReplicaSet/agent/controller: FailedCreate: insufficient quota")
	assert.Contains(t, out, "without permission to list Deployments")
}

func helmSecret(t *testing.T, release string) string {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, err := writer.Write(values.JSON(enginetest.Object(t, release)))
	require.NoError(t, errors.Join(err, writer.Close()))
	encode := base64.StdEncoding.EncodeToString
	return `{apiVersion: v1, kind: Secret, metadata: {name: release, namespace: agent, labels: {owner: helm, status: deployed}},
		data: {release: ` + encode([]byte(encode(zipped.Bytes()))) + "}}"
}

func TestAReleaseOfPlainHelmsIsAdoptedOnlyOnRequest(t *testing.T) {
	cluster := fakeCluster(t)
	cluster.Add(helmSecret(t, "{name: agent, namespace: agent, chart: {metadata: {name: agent}}, config: {selector: mine}}"))
	assert.Contains(t, clitest.Run(t, 2, "install").Stderr, `selector  - "mine"`)
	assert.Contains(t, clitest.Run(t, 0, "install --adopt").Stderr, "Flux takes over the Helm release agent")
}

func TestAnUninstallThatHangsNamesTheFinalizers(t *testing.T) {
	cluster := fakeCluster(t)
	clitest.Run(t, 0, "install")
	cluster.Add(helmSecret(t, "{name: agent, namespace: agent, manifest: '{apiVersion: v1, kind: ConfigMap, metadata: {name: held}}'}"))
	cluster.Add(`{apiVersion: v1, kind: ConfigMap,
		metadata: {name: held, namespace: agent, finalizers: [example.com/held], deletionTimestamp: "2026-01-01T00:00:00Z"}}`)
	cluster.Patch(flux.HelmRelease.In("flux-system", "agent"),
		"{metadata: {finalizers: [fluxcd.io]}, status: {conditions: [{type: Ready, message: uninstall timed out}]}}")

	stderr := clitest.Run(t, 2, "uninstall --yes --timeout 100ms").Stderr
	assert.Contains(t, stderr, "Flux says: uninstall timed out")
	assert.Contains(t, stderr, "ConfigMap/agent/held waits for the finalizers [example.com/held]")
}
