package cli_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/testenv"
)

// sameFromSnapshot takes a snapshot, and holds each command's answer from it against the cluster's. It returns all those answers.
func sameFromSnapshot(t *testing.T, take string, lines ...string) string {
	t.Helper()
	clitest.Run(t, 0, take+" -o cluster.yaml")
	var all string
	for _, line := range lines {
		args := strings.Fields(line)
		if args[0] != "import" && !slices.Contains(args, "--print-site") {
			args = append(args, "--format", "json")
		}
		live := clitest.Try(t.Context(), args...)
		kubeconfig := os.Getenv("KUBECONFIG")
		t.Setenv("KUBECONFIG", "none")
		saved := clitest.Try(t.Context(), append(args, "--snapshot", "cluster.yaml")...)
		t.Setenv("KUBECONFIG", kubeconfig)
		assert.Equal(t, clitest.Timeless(t, live).String(), clitest.Timeless(t, saved).String(), line)
		all += saved.String()
	}
	return all
}

const (
	longAgo   = `"2020-01-01T00:00:00Z"`
	driverPod = "nvidia-driver-daemonset-a"
	// proxy is the driver's variable in the policy, the DaemonSet and its revisions.
	proxy = `{name: HTTPS_PROXY, value: "http://me:planted-proxy@proxy.example.com:3128"}`
)

// addOperator adds what an operator makes. The driver on the node a keeps crashing, and the upgrade of the node b has failed.
func addOperator(t *testing.T, cluster *fakeapi.Server) {
	addNodes(t, cluster, "a "+enginetest.GPU, "b nvidia.com/gpu-driver-upgrade-state=upgrade-failed "+enginetest.GPU)
	const meta = `namespace: gpu-operator, creationTimestamp: ` + longAgo + `,
		ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: nvidia-driver-daemonset, uid: set, controller: true}],
		annotations: {kubectl.kubernetes.io/last-applied-configuration: planted-annotation},
		labels: {app: nvidia-driver-daemonset, app.kubernetes.io/component: nvidia-driver, controller-revision-hash: `
	spec := func(version, more string) string {
		return `nodeSelector: {nvidia.com/gpu.deploy.driver: "true"}, containers: [{name: nvidia-driver-ctr, args: [planted-argument],
			image: "nvcr.io/nvidia/driver:` + version + `-ubuntu24.04", env: [` + proxy + `, {name: OTHER, value: planted-variable}` + more + `]}]`
	}
	cluster.Add(`{apiVersion: nvidia.com/v1, kind: ClusterPolicy, metadata: {name: cluster-policy, creationTimestamp: ` + longAgo + `,
		annotations: {meta.helm.sh/release-name: gpu-operator, meta.helm.sh/release-namespace: gpu-operator, note: planted-annotation}},
		spec: {driver: {repository: nvcr.io/nvidia, image: driver, version: 580.82.07, env: [` + proxy + `], upgradePolicy: {autoUpgrade: true}}},
		status: {state: notReady, namespace: gpu-operator}}`)
	cluster.Add(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: nvidia-driver-daemonset, namespace: gpu-operator, uid: set},
		spec: {updateStrategy: {type: OnDelete}, template: {metadata: {annotations: {a: planted-annotation}},
		spec: {` + spec("580.82.07", "") + `}}},
		status: {observedGeneration: 9, desiredNumberScheduled: 2, currentNumberScheduled: 2, updatedNumberScheduled: 1, numberReady: 1}}`)
	for i, template := range []string{spec("570.1.1", ", {name: OLD, value: planted-old}"), spec("580.82.07", "")} {
		cluster.Add(fmt.Sprintf(`{apiVersion: apps/v1, kind: ControllerRevision, metadata: {name: r%d, %s h%[1]d}}, revision: %[1]d,
			data: {spec: {template: {spec: {%[3]s}}}}}`, i, meta, template))
	}
	cluster.Add(`{apiVersion: v1, kind: Pod, metadata: {name: ` + driverPod + `, ` + meta + `h1}},
		spec: {nodeName: a, ` + spec("580.82.07", "") + `},
		status: {phase: Running, containerStatuses: [{name: nvidia-driver-ctr, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}},
		lastState: {terminated: {exitCode: 1, reason: Error, message: "no route to http://me:planted-proxy@proxy.example.com"}}}]}}`)
	cluster.SetLog("gpu-operator", driverPod, "nvidia-driver-ctr", true,
		"+ export API_TOKEN=planted-in-log\n\x1b[31mthe proxy refuses planted-proxy\nCould not resolve Linux kernel version\n")
	cluster.Add(`{apiVersion: v1, kind: Pod, metadata: {name: nvidia-driver-daemonset-b, ` + meta + `h0}},
		spec: {nodeName: b, ` + spec("570.1.1", "") + `},
		status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`)
	cluster.Add(`{apiVersion: v1, kind: Pod, metadata: {name: trainer, namespace: ml, labels: {app: trainer},
		ownerReferences: [{apiVersion: batch/v1, kind: Job, name: trainer, uid: job, controller: true}]},
		spec: {nodeName: b, volumes: [{name: scratch, emptyDir: {}}],
		containers: [{name: main, command: [planted-argument], resources: {limits: {nvidia.com/gpu: 1}}}]}, status: {phase: Running}}`)
	cluster.Add(`{apiVersion: v1, kind: Pod, metadata: {name: planted-bystander, namespace: web},
		spec: {nodeName: without-a-gpu}, status: {phase: Running}}`)
}

// addRelease adds a release of plain Helm's.
func addRelease(t *testing.T, cluster *fakeapi.Server, name, version, rest string) {
	const format = "{name: %s, namespace: %[1]s, version: 1, info: {status: deployed}, chart: {metadata: {name: %[1]s, version: %s}}, %s}"
	secret := helmSecret(t, fmt.Sprintf(format, name, version, rest))
	cluster.Add(strings.Replace(secret, "namespace: agent", "namespace: "+name, 1))
}

// forbid refuses each request whose path matches.
func forbid(cluster *fakeapi.Server, pattern string) {
	matches := regexp.MustCompile(pattern).MatchString
	cluster.Fail(func(r *http.Request) error {
		if matches(r.URL.Path) {
			return apierrors.NewForbidden(schema.GroupResource{Resource: "things"}, "", errors.New("no RBAC rule allows it"))
		}
		return nil
	})
}

func TestASnapshotAnswersAsItsCluster(t *testing.T) {
	commands := []string{
		"status", "status --print-site", "check", "check --toleration team=x:NoSchedule", "diff bundle", "import",
		"diff bundle --toleration team=x:NoSchedule --exclude-nodes nvidia.com/gpu-driver-upgrade-state=upgrade-failed",
	}
	installed := func(t *testing.T) *fakeapi.Server {
		cluster := fakeCluster(t, "tainted team=x:NoSchedule "+enginetest.GPU)
		cluster.Add("{apiVersion: apps/v1, kind: Deployment, metadata: {name: client, namespace: flux-system}}")
		clitest.Run(t, 0, "install --gpu-client deploy/flux-system/client")
		becomeReady(cluster)
		addOperator(t, cluster)
		return cluster
	}
	forbidden := func(pattern string) func(*testing.T) {
		return func(t *testing.T) { forbid(installed(t), pattern) }
	}
	for _, c := range []struct {
		name    string
		prepare func(*testing.T)
		// want is in the answers, so that they are not the same for saying nothing.
		want []string
	}{
		{"nothing installed", func(t *testing.T) { fakeCluster(t) }, []string{"no GPU Operator was found"}},
		{"a record", func(t *testing.T) { installed(t) }, []string{"Could not resolve Linux kernel version", "has an emptyDir", "ml/trainer"}},
		{"drift", func(t *testing.T) {
			cluster := installed(t)
			cluster.Patch(operatorRelease, "spec: {interval: 1s, values: {driver: {version: 570.1.1}}}")
			cluster.Patch(object.ConfigMap.In("flux-system", "agent-defaults"), "data: null")
			cluster.Remove(object.ConfigMap.In("flux-system", "skyhook-operator-site"))
			cluster.Patch(object.Namespace.In("", "gpu-operator"), "metadata: {annotations: {openshift.io/node-selector: a=b}}")
			cluster.Add(`{apiVersion: v1, kind: Event, metadata: {name: e, namespace: agent}, type: Warning, reason: FailedCreate, message: no quota,
				involvedObject: {apiVersion: apps/v1, kind: ReplicaSet, namespace: agent, name: controller}}`)
			cluster.Add("{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: controller, namespace: agent}, spec: {replicas: 1}}")
			cluster.Add(`{apiVersion: v1, kind: Pod, metadata: {name: waits, namespace: agent},
				status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", message: no room}]}}`)
		}, []string{"was edited by hand", "is missing", "admission-selector", "no quota", "no room"}},
		{"events", func(t *testing.T) {
			cluster := fakeCluster(t)
			addOperator(t, cluster)
			cluster.Remove(object.Pod.In("ml", "trainer"))
			cluster.Patch(object.Pod.In("gpu-operator", driverPod),
				"status: {containerStatuses: [{name: nvidia-driver-ctr, state: {waiting: {reason: ContainerCreating}}}]}")
			cluster.Add(`{apiVersion: v1, kind: Event, metadata: {name: e, namespace: gpu-operator}, type: Warning, message: no such volume,
				lastTimestamp: "2021-01-01T00:00:00Z", involvedObject: {kind: Pod, namespace: gpu-operator, name: ` + driverPod + `}}`)
			cluster.Add(`{apiVersion: v1, kind: Event, metadata: {name: e, namespace: default}, type: Warning, message: the drain timed out,
				reason: GPUDriverUpgrade, lastTimestamp: "2021-01-01T00:00:00Z", involvedObject: {kind: Node, name: b}}`)
		}, []string{"no such volume", "the drain timed out"}},
		{"a lost record", func(t *testing.T) { installed(t).Remove(record.Ref("flux-system")) }, []string{"goes by its copy"}},
		{"plain Helm", func(t *testing.T) {
			cluster := fakeCluster(t)
			addOperator(t, cluster)
			addRelease(t, cluster, "gpu-operator", "v26.7.0", "config: {driver: {version: 580.82.07}}")
			addRelease(t, cluster, "agent", "1.0.0", "config: {replicas: 3, tokenTTL: 300, password: planted-password}")
		}, []string{"tokenTTL: 300", "look like secrets: agent:password", "the Helm release gpu-operator/gpu-operator"}},
		{"an export for Helm", func(t *testing.T) {
			cluster := clusterWithExport(t, "helm")
			addRelease(t, cluster, "agent", "1.0.0", "config: {replicas: 3}")
		}, []string{"has other values than the record"}},
		{"an export for Argo CD", func(t *testing.T) { clusterWithExport(t, "argocd") }, []string{"has no Application"}},
		{"an export for Flux", func(t *testing.T) { clusterWithExport(t, "flux") }, []string{"is missing"}},
		{"no Secrets or events", forbidden("/(secrets|events)$"), []string{"no RBAC rule allows it"}},
		{"no pods or revisions", forbidden("/(pods|controllerrevisions)$"), []string{"not-checked"}},
		{"no Deployments or classes", forbidden("/(deployments|runtimeclasses|priorityclasses|configmaps|namespaces)$"), []string{"Deployments"}},
		{"no nodes", forbidden("/nodes$"), []string{"no RBAC rule allows it"}},
		{"only namespaces", forbidden("^/(api|apis/apps)/v1/(pods|events|daemonsets)$"), []string{"Could not resolve Linux kernel version"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.prepare(t)
			answers := sameFromSnapshot(t, "snapshot bundle --logs", commands...)
			for _, want := range c.want {
				assert.True(t, strings.Contains(answers, want), want)
			}
		})
	}
}

func TestASnapshotSaysWhatItWasNotAllowedToRead(t *testing.T) {
	cluster := fakeCluster(t)
	addOperator(t, cluster)
	forbid(cluster, "/(secrets|pods|log)$")
	taken := clitest.Run(t, 0, "snapshot")
	assert.Contains(t, taken.Stderr, "without permission to read Helm's releases, Pod objects")
	assert.Regexp(t, `(?s)lacks:.*kind: Pod\s+reason: .*no RBAC rule allows it`, taken.Out)
	assert.Empty(t, cluster.TakeWrites())
}

func TestWhatASnapshotDoesNotHoldIsNotTakenForAbsent(t *testing.T) {
	cluster := fakeCluster(t, "a "+enginetest.GPU)
	addRelease(t, cluster, "agent", "1.0.0", "config: {replicas: 3}")
	cluster.Add("{apiVersion: v1, kind: ConfigMap, metadata: {name: aicr-record, namespace: monitoring}}")
	clitest.Run(t, 0, "bundle --dynamic agent:password", clitest.Fixture()...)
	clitest.Run(t, 0, "snapshot -o cluster.yaml")
	for _, line := range []string{"import", "diff bundle"} {
		assert.Regexp(t, `lacks the values of the release agent in agent\s+take it again with this bundle`,
			clitest.Run(t, 2, line+" --snapshot cluster.yaml").Stderr)
	}
	assert.Contains(t, clitest.Run(t, 2, "check --snapshot cluster.yaml -n other").Stderr, "cluster.yaml does not hold that")
	assert.Contains(t, clitest.Run(t, 2, "check --snapshot cluster.yaml -n monitoring").Stderr, "take it again with -n monitoring")
	checked := clitest.Run(t, 0, "check --snapshot cluster.yaml --set-secret agent:password=agent/password").Out
	assert.Contains(t, checked, "could not check the value for agent:password")
}

func TestSnapshotsOfAQuietClusterDifferOnlyInTheTime(t *testing.T) {
	cluster := fakeCluster(t)
	clitest.Run(t, 0, "install")
	becomeReady(cluster)
	addOperator(t, cluster)
	addRelease(t, cluster, "agent", "1.0.0", "config: {a: {token: planted-1}, b: {token: planted-2}, c: {token: planted-3}}")
	take := func(time string) string {
		cluster.Patch(object.Node.In("", "a"), `status: {conditions: [{type: Ready, status: "True", lastHeartbeatTime: "`+time+`"}]}`)
		cluster.Patch(operatorRelease, `metadata: {managedFields: [{manager: helm-controller, operation: Update, time: "`+time+`"}]}`)
		cluster.Add(`{apiVersion: v1, kind: Event, metadata: {name: e, namespace: gpu-operator}, type: Normal, lastTimestamp: "` + time + `"}`)
		return regexp.MustCompile(`taken: .*`).ReplaceAllString(clitest.Run(t, 0, "snapshot --logs").Out, "")
	}
	first := take("2026-01-01T00:00:00Z")
	for range 3 {
		assert.Equal(t, first, take("2026-01-02T00:00:00Z"))
	}
	assert.NotContains(t, first, "resourceVersion")
}

func TestTheFlagsAroundASnapshot(t *testing.T) {
	fakeCluster(t, "a team=x:NoSchedule "+enginetest.GPU)
	assert.Equal(t, "Saved 2 nodes, 0 pods and 0 logs to cluster.json.\n", clitest.Run(t, 0, "snapshot -o cluster.json").Stderr)
	require.True(t, strings.HasPrefix(testenv.Read(t, "cluster.json"), "{"))
	testenv.Write(t, "nodes.yaml", "{kind: List, items: [{kind: Node, metadata: {name: a}}]}")
	t.Setenv("KUBECONFIG", "none")
	assert.Contains(t, clitest.Run(t, 1, "check --snapshot cluster.json").Out, "fix: aicr install --toleration team=x:NoSchedule\n")
	clitest.Run(t, 0, "diff bundle bundle --snapshot cluster.json")
	for line, want := range map[string]string{
		"status --snapshot cluster.json --context east":          "--context has no effect with --snapshot",
		"import --snapshot cluster.json --as me":                 "--as has no effect with --snapshot",
		"check --snapshot cluster.json --nodes nodes.yaml":       "--nodes has no effect with --snapshot",
		"diff bundle --snapshot cluster.json --nodes nodes.yaml": "--nodes has no effect with --snapshot",
		"check --snapshot cluster.json --kube-version 1.33":      "--kube-version has no effect",
		"check --snapshot nodes.yaml":                            "give it to --nodes",
		"status --snapshot nodes.yaml":                           "take a snapshot with: aicr snapshot",
		"check --nodes cluster.json":                             "give it to --snapshot",
		"check --snapshot bundle":                                "is enough only for aicr status",
		"status --snapshot bundle":                               "must-gather",
		"status --snapshot missing.yaml":                         "cannot read missing.yaml",
		"snapshot -o bundle":                                     "-o bundle is a folder",
		"snapshot -o cluster.json":                               "kubeconfig",
		"install --snapshot cluster.json":                        "unknown flag",
	} {
		assert.Contains(t, clitest.Run(t, 2, line).Stderr, want, line)
	}
	clitest.Run(t, 1, "check --snapshot cluster.json") // a run that failed has left it whole
}
