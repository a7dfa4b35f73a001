package cli_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/testenv"
)

// clusterWithEvictees has a stack, and on each node a pod that is in the way of an upgrade in another manner.
func clusterWithEvictees(t *testing.T) *fakeapi.Server {
	cluster := fakeCluster(t, "cpu")
	clitest.Run(t, 0, "bundle --dynamic all", clitest.Fixture()...)
	clitest.Run(t, 0, "install --set gpu-operator:driver.version=580.82.07",
		"--set", "gpu-operator:driver.upgradePolicy.maxParallelUpgrades=0,driver.upgradePolicy.maxUnavailable=100%")
	const gpu = "containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]"
	for name, spec := range map[string]string{
		"scratch": gpu + ", volumes: [{name: shm, emptyDir: {}}]",
		"guarded": gpu,
		"hidden":  "containers: [{name: main, env: [{name: NVIDIA_VISIBLE_DEVICES, value: planted-uuid}, {name: A, value: planted-variable}]}]",
		"server":  "restartPolicy: Always",
	} {
		addNodes(t, cluster, name+" nvidia.com/gpu-driver-upgrade-state=upgrade-done "+enginetest.GPU)
		cluster.Add(fmt.Sprintf(`{apiVersion: v1, kind: Pod, spec: {nodeName: %s}, status: {phase: Running},
			metadata: {name: driver-%[1]s, namespace: gpu-operator, labels: {app.kubernetes.io/component: nvidia-driver},
			ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: nvidia-driver-daemonset, uid: set, controller: true}]}}`, name))
		cluster.Add(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %[1]s, namespace: ml, labels: {token-service: %[1]s},
			ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: %[1]s, uid: u, controller: true}]},
			spec: {nodeName: %[1]s, %[2]s}, status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`, name, spec))
	}
	cluster.Add(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: one, namespace: ml},
		spec: {selector: {matchLabels: {token-service: guarded}}},
		status: {disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}}`)
	return cluster
}

const newDriver = "diff bundle --set gpu-operator:driver.version=595.91.07"

func TestASnapshotForecastsAsItsCluster(t *testing.T) {
	clusterWithEvictees(t)
	answers := sameFromSnapshot(t, "snapshot", "check", newDriver,
		newDriver+" --set gpu-operator:driver.upgradePolicy.waitForCompletion.podSelector=token-service=server")
	for _, want := range []string{"ml/scratch", "ml/one", "statefulset/ml/hidden", "ml/server"} {
		assert.Contains(t, answers, want)
	}
	assertNothingPlanted(t)
}

func TestASnapshotWithoutEveryPodForecastsNothing(t *testing.T) {
	cluster := clusterWithEvictees(t)
	addOperator(t, cluster)
	cluster.Remove(object.Pod.In("ml", "trainer"))
	cluster.Patch(object.Pod.In("ml", "guarded"), "{spec: {nodeName: b}, status: {conditions: null}}") // such a file has no conditions
	whole := clitest.Run(t, 0, "snapshot").Out
	claims := regexp.MustCompile(`(?m)^ +- apiVersion: \S+\n +kind: ResourceClaim\n`)
	require.Regexp(t, claims, whole)
	testenv.Write(t, "cluster.yaml", claims.ReplaceAllString(whole, ""))
	for _, line := range []string{"check --strict", newDriver} {
		answer := clitest.Run(t, 1, line+" --snapshot cluster.yaml").String()
		assert.Regexp(t, `evicted\s+was\s+not\s+checked`, answer)
		assert.NotContains(t, answer, "emptyDir")
	}
	assert.Contains(t, clitest.Run(t, 1, "status --snapshot cluster.yaml --format json").Out, "eviction-budget")
}

func TestASnapshotHasTheProvenRecordUnlessItHoldsASecret(t *testing.T) {
	for name, c := range map[string]struct {
		first, then string
		isSaved     bool
	}{
		"no secret":         {"--set agent:tenant=a", "--set agent:tenant=b", true},
		"an allowed one":    {"--set agent:password=planted1 --allow-secret agent:password", "--unset agent:password", false},
		"moved to a Secret": {"--set agent:tenant=planted1", "--set-secret agent:tenant=private/a", false},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := fakeCluster(t)
			cluster.Add("{apiVersion: v1, kind: Secret, metadata: {name: private, namespace: flux-system}, data: {a: " + inBase64("b") + "}}")
			clitest.Run(t, 0, "bundle --dynamic agent:password --dynamic agent:tenant", clitest.Fixture()...)
			clitest.Run(t, 0, "install "+c.first)
			recorded, err := record.Decode(cluster.Get(record.Ref("flux-system")))
			require.NoError(t, err)
			proven, err := recorded.AsProven(record.Record{})
			require.NoError(t, err)
			cluster.Add(string(yamlfile.Marshal(proven)))
			clitest.Run(t, 0, "install "+c.then)
			if c.isSaved {
				assert.Contains(t, sameFromSnapshot(t, "snapshot", "status"), `"canUndo": true`)
				return
			}
			assert.Contains(t, clitest.Run(t, 0, "snapshot -o cluster.yaml").Stderr, "aicr-record-proven is left out")
			assertNothingPlanted(t)
		})
	}
}
