package trim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/trim"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/enginetest"
)

// In these objects, "unread" marks what must not be kept.

func assertTrimmed(t *testing.T, kept any) {
	t.Helper()
	assert.NotContains(t, string(values.JSON(kept)), "unread")
}

func TestATrimmedNodeReadsTheSame(t *testing.T) {
	t.Parallel()
	whole := enginetest.As[corev1.Node](t, enginetest.Object(t, `
metadata:
  name: a
  resourceVersion: unread
  creationTimestamp: "2026-01-01T00:00:00Z"
  labels: {nvidia.com/gpu.present: "true"}
  annotations: {aicr/owner: flux-system, other: unread, aicr/rollout: '{"step":"held"}',
    nvidia.com/gpu-driver-upgrade.node-initial-state.unschedulable: "true"}
  managedFields:
  - {manager: unread, time: "2026-01-09T00:00:00Z", fieldsV1: {"f:status": {}}}
  - {manager: nfd, time: "2026-01-04T00:00:00Z",
     fieldsV1: {"f:metadata": {"f:labels": {"f:feature.node.kubernetes.io/pci-10de.present": {}}}}}
  - {manager: gpu, time: "2026-01-03T00:00:00Z",
     fieldsV1: {"f:metadata": {"f:labels": {"f:nvidia.com/gpu-driver-upgrade-state": {}, "f:unread": {}}}}}
  - {manager: kubectl, time: "2026-01-02T00:00:00Z",
     fieldsV1: {"f:metadata": {"f:labels": {"f:nvidia.com/gpu-driver-upgrade.skip": {}}}}}
spec:
  providerID: aws:///a
  unschedulable: true
  taints: [{key: team, value: x, effect: NoSchedule}, {key: unread, effect: PreferNoSchedule}]
status:
  capacity: {nvidia.com/gpu: "8", example.com/unread: "1"}
  allocatable: {nvidia.com/gpu: "7", nvidia.com/mig-1g.10gb: "2"}
  conditions: [{type: Ready, status: "False", message: unread, lastTransitionTime: "2026-01-05T00:00:00Z"}, {type: unread}]
  nodeInfo: {kubeletVersion: v1.34.0, osImage: Ubuntu, kernelVersion: "6.8", containerRuntimeVersion: containerd://2,
    architecture: arm64, bootID: unread}
  images: [{names: [unread]}]`))
	trimmed := trim.Node(&whole)
	want := node.From(&whole)
	want.ResourceVersion = ""
	assert.Equal(t, want, node.From(&trimmed))
	assert.NotZero(t, want.SkipSet)
	assert.True(t, want.SkipIsOthers && want.StaysCordoned)
	assertTrimmed(t, trimmed)
}

func TestATrimmedPodReadsTheSame(t *testing.T) {
	t.Parallel()
	const pod = `
metadata:
  {name: p, namespace: gpu, labels: {app: driver}, annotations: {a: unread}, creationTimestamp: "2026-01-01T00:00:00Z", DELETED
   ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: driver, uid: u, controller: true}]}
spec:
  nodeName: NODE
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, values: [b]}]}]}
  volumes: [{name: scratch, emptyDir: {}}, {name: unread, secret: {secretName: unread}}]
  initContainers: [{name: unread, args: [unread]}]
  containers:
  - {name: nvidia-driver-ctr, image: "driver:1", command: [unread],
     env: [{name: DRIVER_CONFIG_DIGEST, value: "7"}, {name: A, value: unread}],
     resources: {limits: {memory: 1Gi, nvidia.com/gpu: 1}}}
status:
  phase: Running
  startTime: "2026-01-02T00:00:00Z"
  conditions: [{type: Ready, status: "READY", message: unread, lastTransitionTime: "2026-01-03T00:00:00Z"}]
  initContainerStatuses:
  - {name: manager, image: m, state: {terminated: {exitCode: 0, containerID: unread, finishedAt: "2026-01-04T00:00:00Z"}}}
  containerStatuses:
  - {name: nvidia-driver-ctr, image: "driver:1", imageID: unread, restartCount: 3, state: {running: {}},
     lastState: {terminated: {exitCode: 137, reason: OOMKilled, message: no memory, finishedAt: "2026-01-05T00:00:00Z"}}}
  - {name: sidecar, state: {waiting: {reason: ErrImagePull, message: not found}}}`
	for name, replacer := range map[string]*strings.Replacer{
		"ready":         strings.NewReplacer("READY", "True", "NODE", "a", "DELETED", ""),
		"failing":       strings.NewReplacer("READY", "False", "NODE", "a", "DELETED", ""),
		"not scheduled": strings.NewReplacer("READY", "False", "NODE", `""`, "DELETED", ""),
		"deleted":       strings.NewReplacer("READY", "True", "NODE", "a", "DELETED", `deletionTimestamp: "2026-01-06T00:00:00Z",`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			whole := enginetest.As[corev1.Pod](t, enginetest.Object(t, replacer.Replace(pod)))
			assert.Equal(t, diagnosis.PodFrom(&whole), diagnosis.PodFrom(new(trim.Pod(&whole))))
			assert.Equal(t, upgrade.WorkloadFrom(&whole), upgrade.WorkloadFrom(new(trim.Evictee(&whole))))
			assertTrimmed(t, trim.Pod(&whole))
		})
	}
}

func TestATrimmedEvicteeReadsTheSame(t *testing.T) {
	t.Parallel()
	const (
		variable = "containers: [{name: a, env: [{name: unread}, {name: NVIDIA_VISIBLE_DEVICES, value: %s}]}]"
		mounts   = "volumes: [{name: unread, hostPath: {path: /unread}}, {name: b, emptyDir: {}}, {name: c, hostPath: {path: /dev/nvidia0}}]"
	)
	for _, c := range []struct {
		name, pod string
		hasSign   bool
	}{
		{"a variable", "spec: {" + fmt.Sprintf(variable, "unread") + "}", true},
		{"a host path", "spec: {" + fmt.Sprintf(variable, "none") + ", " + mounts + "}", true},
		{"a runtime class", "spec: {runtimeClassName: nvidia}", true},
		{"which has no device", "spec: {runtimeClassName: nvidia, " + fmt.Sprintf(variable, "void") + "}", false},
		{"a client", `spec: {runtimeClassName: nvidia, nodeSelector: {nvidia.com/gpu.deploy.client: "true"}}`, false},
		{"static", "metadata: {annotations: {kubernetes.io/config.mirror: unread}}, spec: {restartPolicy: Always}", false},
		{"pending", "spec: {runtimeClassName: unread}, status: {phase: Pending}", false},
		{"replicated", "metadata: {labels: {pod-template-hash: h}, ownerReferences: [{kind: ReplicaSet, name: a-h, controller: true}]}", false},
		{"claims", "spec: {resourceClaims: [{name: a, resourceClaimName: x}, {name: b, resourceClaimTemplateName: unread}]}, " +
			"status: {resourceClaimStatuses: [{name: b, resourceClaimName: z}]}", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			whole := enginetest.As[corev1.Pod](t, enginetest.Object(t, "{"+c.pod+"}"))
			want := upgrade.WorkloadFrom(&whole)
			assert.Equal(t, c.hasSign, want.Sign != "")
			for _, trimmed := range []corev1.Pod{trim.Evictee(&whole), trim.Pod(&whole)} {
				assert.Equal(t, want, upgrade.WorkloadFrom(&trimmed))
				assertTrimmed(t, trimmed)
			}
		})
	}
}

func TestWhatAnEvictionDependsOnIsKept(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}, spec: {selector: {}, unhealthyPodEvictionPolicy: AlwaysAllow},
			status: {disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 2, expectedPods: 3 MORE}}`,
		`{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: a},
			status: {allocation: {devices: {results: [{driver: gpu.nvidia.com, adminAccess: true MORE}]}}}}`,
	} {
		whole := enginetest.Object(t, strings.Replace(text, "MORE", ", other: unread", 1))
		assert.Equal(t, enginetest.Object(t, strings.Replace(text, "MORE", "", 1)), trim.New(nil).Object(whole, trim.Foreign))
	}
}

func TestATrimmedApplicationStandsTheSame(t *testing.T) {
	t.Parallel()
	const (
		now     = "source: {repoURL: unread, helm: {values: unread}}, destination: {namespace: a}"
		earlier = "source: {repoURL: unread, helm: {values: unread too}}, destination: {namespace: a}"
		several = "sources: [{repoURL: unread}], destination: {namespace: a}"
		synced  = "health: {status: Healthy}, sync: {status: Synced, comparedTo: {" + now + "}}"
	)
	for _, c := range []struct {
		name, rest string
		want       flux.State
	}{
		{"synced", "spec: {" + now + "}, status: {" + synced + "}", flux.Ready},
		{"not compared yet", "spec: {" + earlier + "}, status: {" + synced + "}", flux.Progressing},
		{"several sources", "spec: {" + several + "}, " +
			"status: {health: {status: Healthy}, sync: {status: Synced, comparedTo: {" + several + "}}}", flux.Ready},
		{"a source was added", "spec: {" + several + "}, status: {" + synced + "}", flux.Progressing},
		{"syncing", "operation: {sync: unread}, spec: {" + now + "}, status: {" + synced + "}", flux.Progressing},
		{"failed", "spec: {" + now + "}, status: {" + synced +
			", operationState: {phase: Failed, message: refused, syncResult: {" + now + "}}}", flux.Failed},
		{"failed earlier", "spec: {" + now + "}, status: {" + synced +
			", operationState: {phase: Failed, syncResult: {" + earlier + "}}}", flux.Ready},
		{"not looked at", "spec: {" + now + "}, status: {" + synced +
			`, reconciledAt: "2026-01-01T00:00:00Z", operationState: {finishedAt: "2026-01-02T00:00:00Z"}}`, flux.Progressing},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			whole := enginetest.Object(t, "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, "+c.rest+"}")
			trimmed := trim.New(nil).Object(whole, trim.Foreign)
			_, wantMessage := argo.StateOf(whole)
			state, message := argo.StateOf(trimmed)
			assert.Equal(t, c.want, state)
			assert.Equal(t, wantMessage, message)
			assertTrimmed(t, trimmed)
		})
	}
}

func TestWhoAppliedAnExportedObjectIsKeptInPlace(t *testing.T) {
	t.Parallel()
	whole := enginetest.Object(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, managedFields: [
		{manager: kustomize-controller, operation: Apply, fieldsV1: {"f:data": {"f:a": {}}}},
		{manager: kubectl-aicr, operation: Apply, fieldsV1: {"f:data": {"f:a": {}, "f:b": {}}}},
		{manager: unread, operation: Update}, {manager: aicr, operation: Update}]}}`)
	trimmed := trim.New(nil).Object(whole, trim.Exported)
	assert.Equal(t, 1, trimmed.AppliedBy(object.ApplyManager))
	assert.Equal(t, []values.Path{{"data", "b"}}, trimmed.AppliedOnlyBy(object.ApplyManager, object.GitManager))
	assert.True(t, trimmed.HasPatchedFields())
	assertTrimmed(t, trimmed)
}

func TestACRDLosesItsProseAndNoField(t *testing.T) {
	t.Parallel()
	trimmed := trim.New(nil).Object(enginetest.Object(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: a}, spec: {versions: [{schema: {openAPIV3Schema: {description: unread,
		properties: {description: {type: array, description: unread, items: {type: string, description: unread}}}}}}]}}`), trim.Foreign)
	schema := object.Object(trimmed.Items("spec", "versions")[0].Map("schema", "openAPIV3Schema"))
	assert.Equal(t, "string", schema.Text("properties", "description", "items", "type"))
	assertTrimmed(t, trimmed)
}
