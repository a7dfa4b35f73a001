package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/admission"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

var (
	withPolicies = strings.Fields(admission.BetaFlags)
	stackOwner   = gpuoperator.Owner{Namespace: "flux-system", HasOperator: true}
	nodePolicy   = stackOwner.PolicyRefs(admission.Beta)[0]
	nodeBinding  = stackOwner.PolicyRefs(admission.Beta)[1]
)

func (c *cluster) policies() (names []string) {
	c.t.Helper()
	for _, o := range slices.Concat(c.list(nodePolicy.In("", ""), ""), c.list(nodeBinding.In("", ""), "")) {
		names = append(names, o.Key())
	}
	return names
}

// upgradeAsOwner applies a workload as Helm 4 does: server-side, and without forcing.
func (c *cluster) upgradeAsOwner(workload object.Object, image string) {
	c.t.Helper()
	workload.Set([]any{values.Map{"name": "main", "image": image}}, object.PodSpecPath(workload.Ref()).Child("containers")...)
	c.kubectl("apply", "--server-side", "--field-manager", "helm", "-f", testenv.Write(c.t, "workload.json", string(values.JSON(workload))))
}

// With AICR_GPU_OPERATOR, this runs against the real operator and its real chart.
func TestEnforcedRulesHoldWhileAicrIsNotRunning(t *testing.T) {
	t.Parallel()
	c := liveCluster(t, withPolicies...)
	installed := c.startOperator()
	c.addNode("first", "gpu")
	health := daemonSet("default", "gpu-health", values.Map{"nodeSelector": values.Map{"kubernetes.io/os": "linux"}})
	c.upgradeAsOwner(health, "registry.example.com/health:1")
	build(t, "bundle", "")
	aicr(t, "install --enforce --exclude-nodes legacy-gpu=true --deploy-label pool=quiet:dcgm-exporter=false "+
		"--gpu-client ds/default/gpu-health")
	installed()
	c.runsOn(operands, "first")
	aicr(t, "install")
	c.runsOn([]string{"gpu-health"}, "first")

	c.addNode("legacy", "gpu", "legacy-gpu=true")
	c.addNode("quiet", "gpu", "pool=quiet")
	assert.Equal(t, "false", c.nodeLabels("legacy")[gpuoperator.OperandsLabel], "it has the label from its first moment")
	c.awaitLabel("legacy", gpuoperator.PresentLabel, "true")
	c.runsOn([]string{"nvidia-driver-daemonset", "gpu-health"}, "first", "quiet")
	c.runsOn([]string{"nvidia-dcgm-exporter"}, "first")
	for key := range c.nodeLabels("legacy") {
		assert.False(t, strings.HasPrefix(key, gpuoperator.DeployPrefix) && key != gpuoperator.OperandsLabel, key)
	}

	c.upgradeAsOwner(health, "registry.example.com/health:2")
	assert.Equal(t, values.Map{"kubernetes.io/os": "linux", gpuoperator.ClientLabel: "true"}, c.selectorOf(health.Ref()))

	// This is what the driver manager does around a driver reload.
	c.kubectl("label", "node", "quiet", "--overwrite", gpuoperator.ClientLabel+"=paused-for-driver-upgrade")
	c.runsOn([]string{"gpu-health"}, "first")
	c.kubectl("label", "node", "quiet", "--overwrite", gpuoperator.ClientLabel+"=true")

	testenv.Eventually(t, func() error { // the operator may still be upgrading a node that has just joined
		r := clitest.Exec(t, words("install --exclude-nodes legacy-gpu=true- --deploy-label pool=quiet:dcgm-exporter- "+
			"--gpu-client ds/default/gpu-health-")...)
		if r.Status != 0 || strings.Contains(r.Stderr, "left for a later run") {
			return fmt.Errorf("%s", r)
		}
		return nil
	})
	assert.Empty(t, c.policies())
	assert.Equal(t, values.Map{"kubernetes.io/os": "linux"}, c.selectorOf(health.Ref()))
	c.runsOn(operands, "first", "legacy", "quiet")
	for _, n := range c.list(object.Node, "") {
		assert.NotContains(t, fmt.Sprint(n.Map("metadata", "annotations")), "aicr/", n.Name())
	}
}

func TestEnforce(t *testing.T) {
	t.Parallel()
	shared := quietCluster(t, withPolicies...)
	const (
		exclude = "install --enforce --exclude-nodes legacy-gpu=true"
		driver  = gpuoperator.DeployPrefix + "driver"
	)
	run := func(name string, test func(t *testing.T, c *cluster)) {
		shared.subtest(name, func(t *testing.T, c *cluster) {
			c.deleteAll("", nodeBinding, nodePolicy)
			c.addNode("gpu-1", labelled...)
			build(t, "bundle", "")
			test(t, c)
		})
	}
	run("an upgrade is never fought", func(t *testing.T, c *cluster) {
		aicr(t, "install --enforce --deploy-label !cpu:driver=true --deploy-label !cpu:device-plugin=false")
		const plugin = gpuoperator.DeployPrefix + "device-plugin"
		for _, step := range [][3]string{
			{driver, "paused-for-driver-upgrade", "paused-for-driver-upgrade"},
			{plugin, "true", "false"},
			{driver, "pre-installed", "pre-installed"},
			{driver, "false", "true"},
		} {
			c.kubectl("label", "node", "gpu-1", "--overwrite", step[0]+"="+step[1])
			assert.Equal(t, step[2], c.nodeLabels("gpu-1")[step[0]], step)
		}
	})
	run("a missing or changed policy is drift", func(t *testing.T, c *cluster) {
		aicr(t, exclude)
		c.writesNothing("install")
		narrowed := values.Map{"matchConstraints": values.Map{"objectSelector": values.Map{"matchLabels": values.Map{"no": "node"}}}}
		exact := values.Map{"matchResources": values.Map{"matchPolicy": "Exact"}}
		for _, test := range []struct {
			name   string
			change func() error
			want   string
		}{
			{
				name:   "the binding is deleted",
				change: func() error { return c.api.Delete(t.Context(), nodeBinding) },
				want:   nodeBinding.String() + " is missing",
			},
			{
				name:   "the binding is edited",
				change: func() error { return c.api.Patch(t.Context(), nodeBinding, values.Map{"spec": exact}) },
				want:   nodeBinding.String() + " was edited by hand",
			},
			{
				name:   "the policy is edited",
				change: func() error { return c.api.Patch(t.Context(), nodePolicy, values.Map{"spec": narrowed}) },
				want:   nodePolicy.String() + " was edited by hand",
			},
		} {
			t.Run(test.name, func(t *testing.T) {
				require.NoError(t, test.change())
				exits(t, 1, words("status"), test.want)
				aicr(t, "install")
				c.in(t).writesNothing("install")
			})
		}
	})
	run("without enforce the labels stay, and can still be undone", func(t *testing.T, c *cluster) {
		aicr(t, exclude)
		c.addNode("late", "legacy-gpu=true", driver+"=pre-installed")
		c.kubectl("label", "node", "late", driver+"-") // as the operator does
		exits(t, 1, words("diff bundle --exclude-nodes more"), "changed "+nodePolicy.String())
		exits(t, 1, words("diff bundle --enforce=false"), "removed "+nodePolicy.String(), "the site loses --enforce")
		aicr(t, "install --enforce=false")
		assert.Empty(t, c.policies())
		assert.Equal(t, "false", c.nodeLabels("late")[gpuoperator.OperandsLabel])
		aicr(t, "install --exclude-nodes legacy-gpu=true-")
		assert.Equal(t, values.Map{"kubernetes.io/os": "linux", "legacy-gpu": "true", driver: "pre-installed"}, c.nodeLabels("late"))
	})
	run("uninstall undoes what the policies did", func(t *testing.T, c *cluster) {
		create := func() {
			c.kubectl("create", "cronjob", "nightly", "--image", "registry.example.com/job", "--schedule", "@daily")
			c.kubectl("create", "deployment", "nightly", "--image", "registry.example.com/job")
		}
		create()
		aicr(t, exclude+" --gpu-client cronjob/default/nightly")
		c.kubectl("delete", "cronjob/nightly", "deployment/nightly")
		create()
		c.addNode("late", "legacy-gpu=true")
		job := object.Ref{APIVersion: "batch/v1", Kind: "CronJob"}.In("default", "nightly")
		assert.Equal(t, values.Map{gpuoperator.ClientLabel: "true"}, c.selectorOf(job))
		assert.Empty(t, c.selectorOf(deploymentKind.In("default", "nightly")))
		aicr(t, "uninstall --yes")
		assert.Empty(t, c.policies())
		assert.Empty(t, c.selectorOf(job))
		assert.NotContains(t, c.nodeLabels("late"), gpuoperator.OperandsLabel)
	})
	run("the policy labels as install does", func(t *testing.T, c *cluster) {
		selectors := []string{"a=1", "b in (true,null,in1),c", "d notin (x,y),!e,example.com/f.g", "h>3", "i<007,j!=", "DEPLOY=STACK"}
		for _, gpuCluster := range []bool{false, true} {
			operator := gpuoperator.Operator{Version: "v26.7.0", Owner: stackOwner}
			operator.Values = values.Map{"gpuCluster": values.Map{"deployCR": gpuCluster}}
			var rules []gpuoperator.NodeRule
			for i, text := range append(selectors, "p", "p=off", "q") {
				selector, err := gpuoperator.ParseNodeSelector(text)
				require.NoError(t, err)
				rules = append(rules, gpuoperator.NodeRule{Selector: selector, Deploy: text == "p"})
				if i >= len(selectors) {
					rules[i].Operand = "driver"
				}
			}
			for text, sharing := range map[string]gpuoperator.Sharing{"s": {TimeSlicing: 4}, "t": {TimeSlicing: 4}, "m": {MIG: "all-balanced"}} {
				selector, err := gpuoperator.ParseSharingSelector(text)
				require.NoError(t, err)
				rules = append(rules, gpuoperator.NodeRule{Selector: selector, Sharing: sharing})
			}
			c.comparePolicy(operator, rules)
		}
	})
}

// comparePolicy registers many kinds of node as a dry run, and expects of each what PlanNode would do to it.
func (c *cluster) comparePolicy(operator gpuoperator.Operator, rules []gpuoperator.NodeRule) {
	for _, o := range operator.NodePolicy(rules).Objects(admission.Beta) {
		require.NoError(c.t, c.api.Apply(c.t.Context(), o))
	}
	compare := func(text string, annotations map[string]string) error {
		set, err := labels.ConvertSelectorToLabelsMap(strings.Trim(strings.ReplaceAll(text, "@", gpuoperator.DeployPrefix), ","))
		require.NoError(c.t, err)
		var sent, admitted corev1.Node
		sent.APIVersion = "v1"
		sent.Kind = "Node"
		sent.Name = "joining"
		sent.Labels = set
		sent.Annotations = annotations
		stored, err := c.api.DryRun().Put(c.t.Context(), object.From(sent))
		require.NoError(c.t, err)
		require.NoError(c.t, values.To(stored, &admitted))
		change := operator.PlanNode(set, annotations, rules)
		notes := map[string]string{}
		maps.Copy(notes, annotations)
		change.ApplyTo(set)
		gpuoperator.NodeChange{Labels: change.Annotations}.ApplyTo(notes)
		if !maps.Equal(set, admitted.Labels) || !maps.Equal(notes, admitted.Annotations) {
			return fmt.Errorf("%s: want %v %v, have %v %v", text, set, notes, admitted.Labels, admitted.Annotations)
		}
		return nil
	}
	const present = gpuoperator.PresentLabel + "=true,"
	testenv.Eventually(c.t, func() error { return compare(present+"a=1", nil) })
	for _, pool := range []string{
		"", "a=1", "a=2", "b=null,c=", "b=true", "example.com/f.g=1", "example.com/f.g=1,d=x", "example.com/f.g=1,e=", "h=4", "h=3", "h=x",
		"h=x,a=1", "i=06", "i=6,j=", "i=7", "DEPLOY=STACK", "p=on", "p=off", "p=on,q=1", "p=on,a=1",
		"s=", "s=,t=", "s=,m=", "m=", "m=,a=1", "s=,p=off", "s=,nvidia.com/device-plugin.config=mine", "m=,nvidia.com/mig.config=all-balanced",
		"m=,nvidia.com/mig.config=x,nvidia.com/mig.config.state=failed", "m=,nvidia.com/mig.config.state=rebooting",
	} {
		for _, state := range []string{
			"", present, present + "@driver=true,", present + "@driver=false,@dcgm=false,", present + "@driver=pre-installed,",
			present + "@dcgm=paused-for-driver-upgrade,", present + gpuoperator.UpgradeStateLabel + "=drain-required,", present + "@operands=false,",
		} {
			assert.NoError(c.t, compare(state+pool, nil))
		}
		assert.NoError(c.t, compare(present+pool, map[string]string{gpuoperator.OwnerAnnotation: "other", gpuoperator.BeforePrefix + "dcgm": ""}))
	}
}

func TestEnforceOnAClusterThatRunsNoPolicies(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name      string
		flags     []string
		wantCause string
	}{
		{name: "the API is off", wantCause: "does not serve them"},
		{name: "the feature gate is off", flags: withPolicies[1:], wantCause: "has the feature gate"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c := quietCluster(t, test.flags...)
			c.addNode("legacy", append(labelled, "legacy-gpu=true")...)
			build(t, "bundle", "")
			const site = " --enforce --exclude-nodes legacy-gpu=true"
			c.refuses("install"+site, test.wantCause, "put nvidia.com/gpu.deploy.operands=false in the template", "--enforce=false")
			exits(t, 1, words("check"+site), test.wantCause)
			if test.flags == nil {
				require.NoError(t, installAicr())
				aicr(t, "install --deployer helm --export out"+site)
				_, err := testenv.Try(t, "sh", "out/install.sh")
				require.ErrorContains(t, err, "put nvidia.com/gpu.deploy.operands=false in the template")
				assert.Nil(t, c.get(object.Namespace.In("", "gpu-operator")))
			}
		})
	}
}

func TestEnforceUnderPlainHelm(t *testing.T) {
	t.Parallel()
	c := bareCluster(t, withPolicies...)
	require.NoError(t, installAicr())
	testenv.Setenv(t, "WAIT", "false")
	build(t, "bundle", "")
	aicr(t, "install --deployer helm --export out --enforce --kube-version 1.34 --exclude-nodes legacy-gpu=true")
	testenv.Run(t, "sh", "out/install.sh")
	c.addNode("late", "legacy-gpu=true")
	assert.Equal(t, "false", c.nodeLabels("late")[gpuoperator.OperandsLabel])
	assert.NotContains(t, clitest.Exec(t, "status").Out, admission.PolicyKind)

	aicr(t, "install --export out --exclude-nodes legacy-gpu=true-")
	exits(t, 2, words("label out"), "an earlier export's policy holds")
	testenv.Run(t, "sh", "out/install.sh")
	assert.Empty(t, c.policies())
	assert.NotContains(t, c.nodeLabels("late"), gpuoperator.OperandsLabel)
	testenv.Run(t, "shellcheck", "out/install.sh")
}

func TestPoliciesGoToGitAndBack(t *testing.T) {
	t.Parallel()
	testenv.External(t, "AICR_FLUX_DIR", "a folder with Flux's three controllers and their crds")
	g := gitOps{liveCluster(t, withPolicies...), testenv.StartRegistry(t, true).Host}
	g.startSimulatedOperator()
	g.addNode("gpu-1", "gpu")
	build(t, g.reference(), "")
	site := " --enforce --exclude-nodes legacy-gpu=true " + g.reference()
	aicr(t, "install --wait"+site)
	uid := g.get(nodePolicy).Meta().UID
	suspend := func(value any) {
		require.NoError(t, g.api.Patch(t.Context(), clusterKustomization, values.Map{"spec": values.Map{"suspend": value}}))
	}

	aicr(t, "install --export git --kube-version 1.34"+site)
	g.commit()
	g.statusSays(0, "Export git, for flux")
	require.NoError(t, g.api.Delete(t.Context(), nodeBinding))
	g.statusSays(1, nodeBinding.String()+" is missing")

	suspend(true)
	aicr(t, "install --adopt --wait")
	g.statusSays(0)
	assert.Equal(t, uid, g.get(nodePolicy).Meta().UID)
	g.addNode("late", "gpu", "legacy-gpu=true")
	assert.Equal(t, "false", g.nodeLabels("late")[gpuoperator.OperandsLabel])
}
