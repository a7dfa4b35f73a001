package upgrade_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/enginetest"
)

const (
	runningPod = `{metadata: {namespace: ml, labels: {app: train}, ownerReferences: [{kind: Job, name: train, controller: true}]},
spec: {nodeName: a, restartPolicy: Never, containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]},
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`

	emptyDir  = "spec: {volumes: [{emptyDir: {}}]}"
	noGPU     = "spec: {containers: [{name: main}]}"
	bare      = "metadata: {ownerReferences: []}"
	daemon    = "metadata: {ownerReferences: [{kind: DaemonSet, name: agent, controller: true}]}"
	unready   = "status: {conditions: []}"
	forever   = "spec: {restartPolicy: Always}"
	onlyOnB   = "spec: {nodeName: b}"
	allowNone = "status: {disruptionsAllowed: 0, expectedPods: 2, currentHealthy: 2, desiredHealthy: 2}"
)

// workloads makes a running GPU pod of a Job from each list of changes, which "+" joins, and a budget for those pods from each status.
func workloads(t *testing.T, pods []string, budgets ...string) *upgrade.Workloads {
	var read []upgrade.Workload
	for i, changes := range pods {
		tree := values.Map(enginetest.Object(t, runningPod))
		for change := range strings.SplitSeq(changes, "+") {
			tree = values.Merge(tree, enginetest.Object(t, "{"+change+"}"))
		}
		pod := enginetest.As[corev1.Pod](t, tree)
		pod.Name = fmt.Sprint("p", i)
		read = append(read, upgrade.WorkloadFrom(&pod))
	}
	var typed []policyv1.PodDisruptionBudget
	for i, text := range budgets {
		base := enginetest.Object(t, fmt.Sprintf("{metadata: {namespace: ml, name: b%d}, spec: {selector: {matchLabels: {app: train}}}}", i))
		typed = append(typed, enginetest.As[policyv1.PodDisruptionBudget](t, values.Merge(base, enginetest.Object(t, "{"+text+"}"))))
	}
	return upgrade.NewWorkloads(read, typed)
}

// policy reads the chart's driver.upgradePolicy.
func policy(t *testing.T, text string) gpuoperator.UpgradePolicy {
	operator := gpuoperator.Operator{Values: enginetest.Object(t, "{driver: {upgradePolicy: {"+text+"}}}")}
	return operator.UpgradePolicy(gpuoperator.Driver{})
}

func TestWhatKeepsANodeFromBeingEmptied(t *testing.T) {
	const (
		drain  = "drain: {enable: true}"
		awaits = "waitForCompletion: {podSelector: app=train}"
	)
	for _, c := range []struct {
		name, policy  string
		pods, budgets []string
		want          []string
	}{
		{name: "a Job's pod", pods: []string{""}},
		{name: "an emptyDir", pods: []string{"", emptyDir}, want: []string{"empty-dir [ml/p1]"}},
		{name: "an emptyDir that may go", policy: "gpuPodDeletion: {deleteEmptyDir: true}", pods: []string{emptyDir}},
		{name: "an emptyDir without a GPU", pods: []string{"", emptyDir + "+" + noGPU}},
		{name: "a network device is no GPU", pods: []string{emptyDir + "+spec: {containers: [{resources: {limits: {nvidia.com/hostdev: 1}}}]}"}},
		{
			name: "a MIG device", want: []string{"empty-dir [ml/p0]"},
			pods: []string{emptyDir + "+spec: {containers: [{resources: {limits: {nvidia.com/mig-1g.10gb: 1}}}]}"},
		},
		{
			name: "a claim", want: []string{"empty-dir [ml/p0]"},
			pods: []string{emptyDir + "+" + noGPU + "+spec: {resourceClaims: [{resourceClaimName: c}]}"},
		},
		{name: "both faults", pods: []string{emptyDir + "+" + bare}, want: []string{"empty-dir [ml/p0]", "no-controller [ml/p0]"}},
		{name: "force", policy: "gpuPodDeletion: {force: true}", pods: []string{bare}},
		{name: "a DaemonSet, with force", policy: "gpuPodDeletion: {force: true}", pods: []string{daemon}, want: []string{"daemonset [ml/p0]"}},
		{name: "a static pod", pods: []string{"metadata: {annotations: {kubernetes.io/config.mirror: x}}"}, want: []string{"daemonset [ml/p0]"}},

		{name: "a drain passes over a DaemonSet", policy: drain, pods: []string{daemon}},
		{name: "no drain after an eviction that works", policy: drain, pods: []string{"", bare + "+" + noGPU}},
		{name: "a drain is for every pod", policy: drain, pods: []string{daemon, bare + "+" + noGPU}, want: []string{"no-controller [ml/p1]"}},
		{name: "but for those that it does not select", policy: "drain: {enable: true, podSelector: app=other}", pods: []string{bare}},
		{
			name: "or that opt out", policy: drain,
			pods: []string{bare + `+metadata: {labels: {nvidia.com/gpu-driver-upgrade-drain.skip: "true"}}`},
		},

		{name: "a budget", pods: []string{""}, budgets: []string{allowNone}, want: []string{"budget [ml/p0]"}},
		{name: "a budget with room", pods: []string{""}, budgets: []string{"status: {disruptionsAllowed: 1}"}},
		{
			name: "too little room", pods: []string{"", ""}, budgets: []string{"status: {disruptionsAllowed: 1}"},
			want: []string{"budget [ml/p0 ml/p1]"},
		},
		{name: "another namespace's budget", pods: []string{"metadata: {namespace: other}"}, budgets: []string{allowNone}},
		{name: "a Pending pod", pods: []string{"status: {phase: Pending}"}, budgets: []string{allowNone, allowNone}},
		{name: "an unready pod beside enough others", pods: []string{unready}, budgets: []string{allowNone}},
		{
			name: "an unready pod beside too few", pods: []string{unready}, budgets: []string{"status: {desiredHealthy: 1}"},
			want: []string{"budget [ml/p0]"},
		},
		{name: "AlwaysAllow", pods: []string{unready}, budgets: []string{"spec: {unhealthyPodEvictionPolicy: AlwaysAllow}"}},
		{
			name: "two budgets", pods: []string{""}, budgets: []string{"status: {disruptionsAllowed: 5}", ""},
			want: []string{"two-budgets [ml/p0]"},
		},

		{name: "a pod that is let end", policy: awaits, pods: []string{emptyDir}},
		{name: "a pod that never ends", policy: awaits, pods: []string{forever + "+" + noGPU}, want: []string{"never-completes [ml/p0]"}},
		{name: "a wait with an end", policy: "waitForCompletion: {podSelector: app=train, timeoutSeconds: 60}", pods: []string{forever}},
	} {
		t.Run(c.name, func(t *testing.T) {
			n := upgrade.Node{Node: enginetest.Nodes(t, "a")[0], Need: upgrade.Eviction, Policy: policy(t, c.policy)}
			read := workloads(t, c.pods, c.budgets...)
			var got []string
			for _, stall := range read.Blockers(n, nil) {
				got = append(got, fmt.Sprint(stall.Cause, " ", stall.Pods))
			}
			assert.Equal(t, c.want, got)

			n.Need = upgrade.Restart
			assert.Empty(t, read.Blockers(n, nil), "a restart evicts nothing")
		})
	}
}

func TestTwoNodesShareABudget(t *testing.T) {
	read := workloads(t, []string{"", onlyOnB}, "status: {disruptionsAllowed: 1}")
	nodes := enginetest.Nodes(t, "a", "b")
	spent := upgrade.Spent{}
	read.Spend(upgrade.Node{Node: nodes[0], Need: upgrade.Eviction}, spent)
	stalls := read.Blockers(upgrade.Node{Node: nodes[1], Need: upgrade.Eviction}, spent)
	require.Len(t, stalls, 1)
	assert.True(t, stalls[0].MayPass)
}

func TestPodsThatSeemToHoldAGPU(t *testing.T) {
	const (
		agent   = daemon + "+" + noGPU
		runtime = "+spec: {runtimeClassName: nvidia}"
		flag    = "daemonset/ml/agent"
	)
	visible := func(value string) string {
		return "+spec: {containers: [{env: [{name: NVIDIA_VISIBLE_DEVICES, value: " + value + "}]}]}"
	}
	for _, c := range []struct {
		name, pod, version string
		clients            []string
		wantWarning        bool
		wantClient         string
	}{
		{name: "no sign", pod: agent},
		{name: "the runtime class", pod: agent + runtime, wantWarning: true, wantClient: flag},
		{name: "the variable", pod: agent + visible("all"), wantWarning: true, wantClient: flag},
		{name: "a variable that gives it none", pod: agent + runtime + visible("void")},
		{
			name: "the driver's folder", pod: agent + "+spec: {volumes: [{hostPath: {path: /run/nvidia/driver}}]}",
			wantWarning: true, wantClient: flag,
		},
		{name: "one that requests its GPU", pod: daemon + runtime},
		{name: "one that steps aside", pod: agent + runtime + `+spec: {nodeSelector: {nvidia.com/gpu.deploy.client: "true"}}`},
		{name: "one that is about to", pod: agent + runtime, clients: []string{flag}},
		{name: "a pod by itself", pod: bare + "+" + noGPU + runtime, wantWarning: true},
		{name: "an operator without the label", pod: agent + runtime, version: "v26.3.3", wantWarning: true},
		{
			name: "a Deployment's", wantWarning: true, wantClient: "deployment/ml/web",
			pod: noGPU + runtime + "+metadata: {labels: {pod-template-hash: x1}}" +
				"+metadata: {ownerReferences: [{kind: ReplicaSet, name: web-x1, controller: true}]}",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			nodes := []upgrade.Node{{Node: enginetest.Nodes(t, "a")[0], Need: upgrade.Eviction}}
			operator := gpuoperator.Operator{Namespace: "gpu-operator", Version: cmp.Or(c.version, "v26.7.0")}
			findings := workloads(t, []string{c.pod}).HiddenUsers(nodes, operator, c.clients)
			require.Equal(t, c.wantWarning, len(findings) == 1)
			if c.wantClient != "" {
				assert.Equal(t, []finding.Flag{{Name: "--gpu-client", Value: c.wantClient}}, findings[0].Fix.InstallFlags)
			} else if c.wantWarning {
				assert.False(t, findings[0].Fix.HasCommand())
			}
		})
	}
}
