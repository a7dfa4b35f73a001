package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/testenv"
)

const bumped = "{name: skyhook-operator, version: v0.15.2},{name: gpu-operator, version: v26.7.1}"

// deployedAt returns when Helm last wrote a revision, in the API server's own order.
func (c *cluster) deployedAt(release string, revision int) int {
	c.t.Helper()
	secrets := c.list(object.Ref{APIVersion: "v1", Kind: "Secret"}, fmt.Sprintf("owner=helm,name=%s,version=%d", release, revision))
	require.Len(c.t, secrets, 1)
	var version int
	_, err := fmt.Sscan(secrets[0].Text("metadata", "resourceVersion"), &version)
	require.NoError(c.t, err)
	return version
}

func TestInstallUpgradeGoBackAndUninstall(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	c.startSimulatedOperator()
	c.addNode("gpu-1", "gpu")
	c.addNode("legacy", "gpu", "legacy-gpu=true")
	c.addNode("gpu-7", "gpu", gate)
	health := daemonSet("default", "gpu-health", nil)
	c.apply(string(values.JSON(health)))
	registry := testenv.StartRegistry(t, true)
	a := "oci://" + registry.Host + "/stack:a"
	b := "oci://" + registry.Host + "/stack:b"
	build(t, a, withAgent+","+withTuning)
	build(t, b, bumped+","+withAgent+","+withTuning, "--accelerated-node-toleration", "dedicated=gpu:NoSchedule")
	step := func(command string, revisions int, tolerations ...string) {
		t.Helper()
		aicr(t, command+" --wait --timeout 2m")
		assert.Equal(t, append([]string{"nvidia.com/gpu:NoSchedule"}, tolerations...), c.operandTolerations())
		skyhook := c.get(object.Ref{APIVersion: "skyhook.nvidia.com/v1alpha1", Kind: "Skyhook", Name: "tuning"})
		assert.Equal(t, c.operandTolerations(), tolerationStrings(t, skyhook.Map("spec")["additionalTolerations"]))
		assert.Equal(t, revisions, c.revisions("gpu-operator"), "one Helm upgrade for each step")
		t.Logf("%s: Helm revisions: skyhook-operator %d, gpu-operator %d, agent %d",
			command, c.revisions("skyhook-operator"), c.revisions("gpu-operator"), c.revisions("agent"))
	}

	step("install "+a+" --exclude-nodes legacy-gpu=true", 1)
	c.runsOn(operands, "gpu-1")
	step("install --toleration reserved-by:NoSchedule --gpu-client ds/default/gpu-health", 2, "reserved-by:NoSchedule")
	assert.Contains(t, c.selectorOf(health.Ref()), gpuoperator.ClientLabel)
	assert.Equal(t, "No changes.\n", aicr(t, "diff "+a).Out, "the agent's chart asks for the ClusterPolicy API")
	exits(t, 1, words("diff "+b), "gpu-operator: chart v26.7.0 → v26.7.1", "+ dedicated=gpu:NoSchedule")

	step("install "+b+" --toleration pool=blue:NoSchedule --yes", 3,
		"dedicated=gpu:NoSchedule", "pool=blue:NoSchedule", "reserved-by:NoSchedule")
	assert.Less(t, c.deployedAt("skyhook-operator", 2), c.deployedAt("gpu-operator", 3), "upgrades go in dependency order")
	assert.Less(t, c.deployedAt("gpu-operator", 3), c.deployedAt("agent", 3))

	testenv.Write(t, "strict.yaml", strings.Replace(
		testenv.Read(t, testenv.Path("testdata", "charts", "skyhook-operator", "crds", "skyhook.yaml")),
		"{type: object,", "{type: object, properties: {spec: {type: object, "+
			"x-kubernetes-preserve-unknown-fields: true, properties: {priority: {type: integer}}}},", 1))
	c.kubectl("apply", "--server-side", "--force-conflicts", "-f", "strict.yaml")
	build(t, "invalid", bumped+","+withAgent+","+withTuning, "--set", "tuning:Skyhook/tuning.spec.priority=high")
	c.refuses("install invalid", "the cluster refuses Skyhook/tuning")

	before := regexp.MustCompile(`Before .* from (\S+)`).FindStringSubmatch(aicr(t, "status").Out)[1]
	step("install "+before+" --yes", 4, "pool=blue:NoSchedule", "reserved-by:NoSchedule")

	c.refuses("uninstall", "this uninstalls agent, gpu-operator, skyhook-operator", "--yes")
	w := c.wire()
	assert.Contains(t, w.run(t, -1, "uninstall --dry-run").Out, "HelmRelease/flux-system/agent")
	assert.Empty(t, w.writes)
	r := w.run(t, -1, "uninstall --yes")
	require.Equal(t, 0, r.Status, r)
	assert.Regexp(t,
		`(?s)skyhooks/tuning.*helmreleases/agent.*helmreleases/gpu-operator.*helmreleases/skyhook-operator.*nodes/legacy.*aicr-record`,
		strings.Join(w.writes, "\n"))
	assert.Contains(t, r.Stderr, "kubectl taint nodes gpu-7 "+gate+"-")
	assert.Contains(t, r.Stderr, "CRDs and namespaces stay")
	assert.NotEmpty(t, c.get(object.Node.In("", "gpu-7")).Items("spec", "taints"))
	assert.NotContains(t, c.nodeLabels("legacy"), gpuoperator.OperandsLabel)
	assert.Empty(t, c.selectorOf(health.Ref()))
	testenv.Eventually(t, func() error {
		left := words(c.kubectl("get", "-A", "-o", "name",
			"helmreleases,helmrepositories,helmcharts,configmaps,secrets,resourcequotas,deployments,clusterpolicies,skyhooks"))
		left = slices.DeleteFunc(left, func(name string) bool { return strings.Contains(name, "apiserver") })
		if len(left) > 0 {
			return fmt.Errorf("left behind: %v", left)
		}
		return nil
	})
	exits(t, 2, words("status"), "no record")
}

func TestComponentsThatChangeIdentityOrLeave(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	c.addNode("system")
	suspend := func(on bool) {
		require.NoError(t, c.api.Patch(t.Context(), c.release("agent").Ref(), values.Map{"spec": values.Map{"suspend": on}}))
	}
	const noOperator = "{name: gpu-operator, enabled: false}"
	build(t, "with", noOperator+",{name: agent, dependsOn: [skyhook-operator], values: {finalizers: [example.com/held]}}")
	testenv.Write(t, "alone.yaml", "apiVersion: aicr/v1\nkind: Recipe\nname: fleet\ncomponents: [{name: skyhook-operator}]\n")
	aicr(t, "bundle --registry registry.yaml --recipe alone.yaml --output without")
	aicr(t, "install with --wait")

	testenv.Write(t, "registry.yaml", strings.Replace(testenv.Read(t, "registry.yaml"), "defaultChart: agent", "defaultChart: node-agent", 1))
	build(t, "renamed", noOperator+",{name: agent}")
	const sentence = "this uninstalls agent and installs it afresh, as its chart changes from agent to node-agent"
	exits(t, 1, words("diff with renamed"), sentence)
	c.refuses("install renamed", sentence, "--yes")

	suspend(true)
	c.refuses("uninstall --yes", "the release agent is suspended")
	c.refuses("install without --prune --yes", "the release agent is suspended")
	exits(t, 1, words("install with --system-toleration x:NoSchedule"), "agent is suspended, and stays so")
	assert.True(t, flux.IsSuspended(c.release("agent")), "install resumes only what it suspended")
	suspend(false)

	assert.Contains(t, aicr(t, "install without --system-toleration x:NoSchedule- --wait").Stderr,
		"running until --prune uninstalls it: the release agent")
	require.NotNil(t, c.release("agent"))
	c.refuses("install without --prune", "this uninstalls what has left the stack", "--yes")

	// No --wait covers a release that has left the stack, and Flux finishes its upgrade before it uninstalls it.
	testenv.Eventually(t, func() error {
		if state, reason := flux.StateOf(c.release("agent")); state != flux.Ready {
			return errors.New(reason)
		}
		return nil
	})
	held := object.ConfigMap.In("agent", "agent")
	exits(t, 2, words("uninstall --yes --timeout 8s"), "ConfigMap/agent/agent waits for the finalizers [example.com/held]")
	assert.NotNil(t, c.get(held), "aicr strips no finalizer")
	assert.Empty(t, c.release("skyhook-operator").Text("metadata", "deletionTimestamp"), "what could clear it is still there")
	require.NoError(t, c.api.Patch(t.Context(), held, values.Map{"metadata": values.Map{"finalizers": nil}}))
	aicr(t, "install without --prune --yes")
	assert.Nil(t, c.release("agent"))
	assert.Len(t, c.list(object.ConfigMap, "aicr/component=agent"), 0)
	c.writesNothing("install without --prune")
}

// snapshot is all that install writes, without what depends on the time or the number of writes.
func (c *cluster) snapshot() map[string]string {
	out := map[string]string{}
	for _, kind := range []object.Ref{
		object.ConfigMap, flux.HelmRelease, flux.HelmRepository, flux.OCIRepository, object.Node, object.DaemonSet,
		{APIVersion: "v1", Kind: "ResourceQuota"}, {APIVersion: "skyhook.nvidia.com/v1alpha1", Kind: "Skyhook"},
	} {
		for _, o := range c.list(kind, "") {
			annotations := o.Map("metadata", "annotations")
			for _, key := range []string{flux.RequestedAt, flux.ResetAt, "deprecated.daemonset.template.generation"} {
				delete(annotations, key)
			}
			if o.Ref().Namespace != "kube-system" {
				out[o.Ref().String()] = string(values.JSON([]any{o.Map("metadata", "labels"), values.DeepCopy(annotations),
					o["spec"], o["data"], o["binaryData"]}))
			}
		}
	}
	return out
}

func TestAKilledInstallIsCompletedByTheNext(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	c.installCRDs(testenv.Path("testdata", "charts", "skyhook-operator", "crds"))
	c.addNode("gpu-1", labelled...)
	c.addNode("legacy", append(labelled, "legacy-gpu=true")...)
	c.apply(string(values.JSON(daemonSet("default", "gpu-health", nil))))
	build(t, "a", withAgent+","+withTuning)
	build(t, "b", bumped+","+withTuning, "--accelerated-node-toleration", "dedicated=gpu:NoSchedule")
	commands := []string{
		"install a --toleration old:NoSchedule --exclude-nodes legacy-gpu=true --gpu-client ds/default/gpu-health",
		"install a --toleration reserved-by:NoSchedule",
		"install b --toleration old:NoSchedule- --exclude-nodes legacy-gpu=true- --gpu-client ds/default/gpu-health- --prune --yes",
		"install a --yes",
		"uninstall --yes",
	}
	var want []map[string]string
	for _, command := range commands {
		aicr(t, command)
		want = append(want, c.snapshot())
	}
	w := c.wire()
	// Each round kills every command after the same number of writes, until none has that many.
	for limit, killed := 0, true; killed; limit++ {
		killed = false
		for i, command := range commands {
			if r := w.run(t, limit, command); r.Status != 0 {
				killed = true
				require.Contains(t, r.Stderr, "interrupted")
				aicr(t, command)
			}
			require.Equal(t, want[i], c.snapshot(), "%s, killed after %d writes", command, limit)
		}
		if !killed {
			t.Logf("the longest command makes %d writes", limit)
		}
	}
}
