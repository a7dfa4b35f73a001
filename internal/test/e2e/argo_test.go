package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

const exportForArgo = "install bundle --deployer argocd --export git/argo/east"

// amd64 is a label that Skyhook's real chart asks of a node.
const amd64 = "kubernetes.io/arch=amd64"

func isGone(o object.Object) bool { return o == nil }

func TestATaintAndAnUpgradeUnderRealArgoCD(t *testing.T) {
	t.Parallel()
	c := startArgoCluster(t)
	if c == nil {
		return
	}
	c.startSimulatedOperator()
	c.addScenarioOneNodes()
	c.kubectl("label", "nodes", "--all", amd64)
	bundleAt := func(version string) {
		build(t, "bundle", "{name: gpu-operator, version: "+version+"},"+withTuning, "--accelerated-node-toleration", "dedicated=gpu:NoSchedule")
	}
	bundleAt("v26.3.3")
	aicr(t, exportForArgo)
	c.commit()
	c.settle()
	c.runsOn(operands, "plain")
	assert.NotNil(t, c.get(object.Ref{APIVersion: "skyhook.nvidia.com/v1alpha1", Kind: "Skyhook", Name: "tuning"}))
	c.statusSays(1, "--toleration reserved-by=team-a:NoSchedule", "--export argo/east")

	aicr(t, exportForArgo+" --toleration reserved-by:NoSchedule --yes")
	c.commit()
	c.settle()
	assert.Equal(t, scenarioOne, c.operandTolerations())
	c.runsOn(operands, "plain", "reserved")

	// The new ClusterPolicy has fields that the old CRD lacks.
	bundleAt("v26.7.0")
	aicr(t, exportForArgo+" --yes")
	c.commit()
	c.staysSettled()
	assert.Equal(t, "v26.7.0", c.get(gpuoperator.ClusterPolicy.In("", "cluster-policy")).Label("app.kubernetes.io/version"))
	assert.Equal(t, scenarioOne, c.operandTolerations())
	c.runsOn(operands, "plain", "reserved")
	assert.Regexp(t, `gpu-operator +v26.7.0 +Ready`, clitest.Exec(t, "status").Out)

	// A post-delete finalizer is how Argo CD notes a hook like NFD's.
	assert.NotContains(t, strings.Join(c.application("gpu-operator").Meta().Finalizers, " "), "post-delete")
	c.kubectl("delete", "--namespace", "argocd", "application", rootApplication)
	c.kubectl("delete", "--namespace", "argocd", "application", "gpu-operator", "--wait=false")
	c.await("gpu-operator", "gone", isGone)
	assert.NotContains(t, c.kubectl("get", "events", "--namespace", "gpu-operator"), "prune")
	c.runsOn(operands, "plain", "reserved")
}

// This version's chart cannot be told to leave NFD's prune hook out.
func TestRealArgoCDRemovesNoApplication(t *testing.T) {
	t.Parallel()
	c := startArgoCluster(t)
	if c == nil {
		return
	}
	c.addNode("system", amd64)
	build(t, "bundle", "{name: gpu-operator, version: v24.9.0}")
	assert.Contains(t, aicr(t, exportForArgo).Stderr, "runs a hook that removes NFD's labels")
	c.commit()
	c.staysSettled()
	require.Contains(t, c.application("gpu-operator").Meta().Finalizers, "post-delete-finalizer.argocd.argoproj.io")

	testenv.Write(t, "less.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: fleet, components: [{name: skyhook-operator}]}")
	aicr(t, "bundle --registry registry.yaml --recipe less.yaml "+allOpen)
	aicr(t, exportForArgo)
	c.commit()
	assert.Contains(t, c.settle(), "gpu-operator", "it has left the folder, and is not pruned")

	c.kubectl("patch", "--namespace", "argocd", "application", rootApplication, "--type=merge",
		"--patch", `{"metadata": {"finalizers": ["resources-finalizer.argocd.argoproj.io"]}}`)
	c.kubectl("delete", "--namespace", "argocd", "application", rootApplication, "--wait=false")
	c.await(rootApplication, "gone", isGone)
	for _, name := range []string{"gpu-operator", "skyhook-operator"} {
		assert.True(t, applicationIsReady(c.application(name)), "%s outlives a cascading delete", name)
	}

	// This is the way out that the warning gives.
	c.kubectl("annotate", "--namespace", "argocd", "application", "gpu-operator", "argocd.argoproj.io/skip-reconcile=true")
	c.kubectl("patch", "--namespace", "argocd", "application", "gpu-operator", "--type=merge", "--patch", `{"metadata": {"finalizers": null}}`)
	c.kubectl("delete", "--namespace", "argocd", "application", "gpu-operator")
	assert.NotContains(t, c.kubectl("get", "events", "--namespace", "gpu-operator"), "prune")
	assert.NotNil(t, c.get(gpuoperator.ClusterPolicy.In("", "cluster-policy")))
}

func TestRealArgoCDWaitsForALateCRD(t *testing.T) {
	t.Parallel()
	c := startArgoCluster(t)
	if c == nil {
		return
	}
	c.addNode("system", amd64)
	build(t, "bundle", "{name: gpu-operator, values: {extraObjects: [{apiVersion: example.com/v1, kind: Late, metadata: {name: late}}]}}")
	aicr(t, exportForArgo)
	// Only the pauses are shortened.
	const file = "git/argo/east/gpu-operator/application.yaml"
	testenv.Write(t, file, strings.Replace(testenv.Read(t, file), "maxDuration: 30s", "maxDuration: 1s", 1))
	c.commit()
	c.await("gpu-operator", "past Argo CD's five tries", func(o object.Object) bool {
		return o.Int("status", "operationState", "retryCount") > 5
	})
	c.statusSays(1, "Argo CD is retrying")
	c.apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: lates.example.com},
spec: {group: example.com, scope: Namespaced, names: {kind: Late, plural: lates},
versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
	c.settle()
	assert.Contains(t, c.kubectl("get", "lates", "--namespace", "gpu-operator"), "late")
}

// This one runs alone: on two cores, Argo CD takes minutes over these charts' CRDs if other clusters run beside it.
func TestTheBuiltinRecipesSettleUnderRealArgoCD(t *testing.T) {
	c := startArgoCluster(t)
	if c == nil {
		return
	}
	c.addNode("system", amd64)
	deploy := func(recipe string, flags ...string) {
		aicr(t, "bundle --registry registry.yaml --recipe "+recipe+" "+allOpen)
		aicr(t, exportForArgo+" --yes", flags...)
		c.commit()
		c.staysSettled()
	}
	const grafana = "kube-prometheus-stack-grafana"
	password := func() string {
		return c.get(object.Ref{APIVersion: "v1", Kind: "Secret"}.In("monitoring", grafana)).Text("data", "admin-password")
	}
	template := func() object.Object { return c.get(deploymentKind.In("monitoring", grafana)).Map("spec", "template") }

	deploy("inference")
	first := password()
	pods := template()
	require.NotEmpty(t, first)
	deploy("inference", "--toleration", "reserved-by:NoSchedule")
	assert.Contains(t, c.kubectl("get", "daemonsets", "--namespace", "monitoring", "-o", "yaml"), "reserved-by")
	assert.Equal(t, first, password(), "a sync for another reason keeps the password")
	assert.Equal(t, pods, template(), "and does not restart Grafana")

	deploy("training --set kubeflow-trainer:jobset.certManager.enable=false") // no pod serves cert-manager's webhook here
	deploy("dra")
	domains := func(path string) string {
		return c.kubectl("get", "crd", "computedomains.resource.nvidia.com", "-o", "jsonpath={"+path+"}")
	}
	assert.Equal(t, `["channel"]`, domains(".spec.versions[0].schema.openAPIV3Schema.properties.spec.required"),
		"the schema is the DRA driver's, since the operator's also requires numNodes")
	generation := domains(".metadata.generation")
	deploy("dra", "--toleration", "lent-to:NoSchedule")
	assert.Contains(t, c.kubectl("get", "clusterpolicies", "-o", "yaml"), "lent-to")
	assert.Equal(t, generation, domains(".metadata.generation"), "a sync of the operator leaves that schema alone")
}
