package change_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

// side is a stack: the fields of the operator's entry in the recipe, and those of the site.
type side struct{ operator, site string }

// with is the side whose operator has these values.
func with(values string) side { return side{operator: "values: {" + values + "}"} }

func (s side) andSite(fields string) side { return side{operator: s.operator, site: fields} }

func (s side) stack(t *testing.T) *desired.Stack {
	t.Helper()
	b := fixture.Bundle(t, "{name: gpu-operator, "+s.operator+"}", fixture.Open("all", "gpu-operator:driver"))
	st, err := desired.New(b, fixture.Site(t, s.site), "")
	require.NoError(t, err)
	return st
}

func input(t *testing.T, before, after side, nodes ...string) change.Input {
	t.Helper()
	return change.Input{Before: change.Baseline{Stack: before.stack(t)}, After: after.stack(t), Nodes: enginetest.Nodes(t, nodes...)}
}

// effects gives each node's effect, and fails where a node has two.
func effects(t *testing.T, j change.Judgement) map[string]change.Effect {
	t.Helper()
	require.NoError(t, j.Refusal)
	byNode := map[string]change.Effect{}
	for effect, names := range map[change.Effect][]string{
		change.Pending: j.Drivers.Pending, change.Restart: j.Drivers.Restarts, change.Remove: j.Drivers.Lost, change.Unknown: j.Drivers.Unknown,
		change.Stall: j.Drivers.Stalled,
	} {
		for _, name := range names {
			require.NotContains(t, byNode, name, "a node has one effect")
			byNode[name] = effect
		}
	}
	for _, name := range j.Drivers.Evictions {
		require.Equal(t, change.Restart, byNode[name])
		byNode[name] = change.Evict
	}
	return byNode
}

// questions lists the findings that need consent, each as its kind with its subjects and nodes.
func questions(j change.Judgement) (lines []string) {
	for _, f := range new(finding.Consent).Missing(j.Findings) {
		lines = append(lines, strings.Join(append(append([]string{string(f.Kind)}, f.Subjects...), f.Nodes...), " "))
	}
	return lines
}

const (
	gpu        = " " + enginetest.GPU
	manual     = "upgradePolicy: {autoUpgrade: false}"
	pools      = "nvidiaDriverCRD: {enabled: true}"
	oldVersion = "version: v26.3.3"
	tolerant   = "accelerated: {tolerations: [team:NoSchedule]}"
)

func TestTheEffectOfAValue(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name          string
		before, after side
		want          change.Effect
	}{
		{name: "nothing"},
		{name: "another operand", after: with("devicePlugin: {config: {name: sharing}}")},
		{name: "the upgrade policy", after: with("driver: {upgradePolicy: {maxParallelUpgrades: 2}}")},
		{name: "the default version, spelled out", after: with("driver: {version: 595.91.07, kernelModuleType: auto, env: []}")},
		{name: "the kubelet's folder", after: with("hostPaths: {kubeletRootDir: /data/kubelet}")},
		{name: "the version of a disabled gdrcopy", after: with("gdrcopy: {version: v2.5}")},
		{name: "the runtime class", after: with("operator: {runtimeClass: other}")},
		{name: "a licence's setting with no licence", after: with("driver: {licensingConfig: {nlsEnabled: false}}")},
		{name: "a probe that the driver's container lacks", before: with("driver: {livenessProbe: {periodSeconds: 5}}")},
		{name: "a first driver", before: with("driver: {enabled: false}")},

		{name: "a toleration", after: side{site: tolerant}, want: change.Restart},
		{name: "the chart's name", after: with("nameOverride: other"), want: change.Restart},
		{name: "pull secrets", after: with("driver: {imagePullSecrets: [a]}"), want: change.Restart},
		{name: "the startup probe", after: with("driver: {startupProbe: {periodSeconds: 5}}"), want: change.Restart},
		{
			name: "the order of variables", want: change.Restart,
			before: with("driver: {env: [{name: A}, {name: B}]}"), after: with("driver: {env: [{name: B}, {name: A}]}"),
		},
		{name: "a chart from a registry", after: side{site: "flux: {chartMirror: 'oci://m'}"}, want: change.Restart},

		{name: "the version", after: with("driver: {version: 580.173.02}"), want: change.Evict},
		{name: "the version beside a toleration", after: with("driver: {version: 580.173.02}").andSite(tolerant), want: change.Evict},
		{name: "a field that the table lacks", after: with("driver: {newField: a}"), want: change.Evict},
		{name: "a variable", before: with("driver: {env: [{name: A}]}"), after: with("driver: {env: [{name: B}]}"), want: change.Evict},
		{
			name: "a licence's setting", want: change.Evict,
			before: with("driver: {licensingConfig: {configMapName: a}}"),
			after:  with("driver: {licensingConfig: {configMapName: a, nlsEnabled: false}}"),
		},
		{name: "the operator's image", after: with("operator: {version: v26.3.3}"), want: change.Evict},
		{name: "the host's root", after: with("hostPaths: {rootFS: /host}"), want: change.Evict},
		{
			name: "the version of an enabled gdrcopy", want: change.Evict,
			before: with("gdrcopy: {enabled: true}"), after: with("gdrcopy: {enabled: true, version: v2.5}"),
		},
		{name: "the operator's version", before: side{operator: oldVersion}, want: change.Evict},
		{name: "a toleration before v26.7", before: side{operator: oldVersion}, after: side{oldVersion, tolerant}, want: change.Evict},
		{name: "NVIDIADrivers take over", after: with("driver: {" + pools + "}"), want: change.Evict},
		{name: "upgrades are turned on over pods that nobody sees", before: with("driver: {" + manual + "}"), want: change.Evict},

		{name: "upgrades are turned off", after: with("driver: {" + manual + "}")},
		{name: "a version without upgrades", after: with("driver: {version: 580.173.02, " + manual + "}"), want: change.Pending},
		{name: "a toleration without upgrades", after: with("driver: {" + manual + "}").andSite(tolerant), want: change.Pending},
		{
			name: "a version beside sandbox workloads", want: change.Pending,
			before: with("sandboxWorkloads: {enabled: true}"), after: with("sandboxWorkloads: {enabled: true}, driver: {version: 580.173.02}"),
		},
		{
			name: "an NVIDIADriver's version beside sandbox workloads", want: change.Evict,
			before: with("sandboxWorkloads: {enabled: true}, driver: {" + pools + "}"),
			after:  with("sandboxWorkloads: {enabled: true}, driver: {version: 580.173.02, " + pools + "}"),
		},
		{
			name:   "a priority class, which the chart keeps from its NVIDIADriver",
			before: with("driver: {" + pools + "}"), after: with("daemonsets: {priorityClassName: other}, driver: {" + pools + "}"),
		},

		{name: "the driver is turned off", after: with("driver: {enabled: false}"), want: change.Remove},
		{name: "the ClusterPolicy goes", after: with("clusterPolicy: {deployCR: false}"), want: change.Remove},
		{name: "virtual machines", after: with("sandboxWorkloads: {enabled: true, defaultWorkload: vm-vgpu}"), want: change.Remove},
		{name: "another namespace", after: side{operator: "namespace: other"}, want: change.Remove},
		{
			name: "precompiled drivers without upgrades", want: change.Remove,
			before: with("driver: {" + manual + "}"), after: with("driver: {usePrecompiled: true, version: '580', " + manual + "}"),
		},
		{
			name: "NVIDIADrivers are turned off", want: change.Remove, before: with("driver: {" + pools + "}"),
			after: side{site: "values: {gpu-operator: {driver: {nvidiaDriverCRD: {enabled: false}}}}"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			in := input(t, c.before, c.after, "cpu", "a"+gpu)
			judged := change.Judge(in)
			got := effects(t, judged)
			assert.Equal(t, c.want, got["a"])
			assert.NotContains(t, got, "cpu")
			wantAsked := c.want == change.Evict || c.want == change.Remove
			assert.Equal(t, wantAsked, len(questions(judged)) > 0)

			in.Nodes = nil
			in.NodesUnknown = true
			imagined := change.Judge(in)
			assert.Nil(t, imagined.Drivers)
			assert.Equal(t, wantAsked, len(questions(imagined)) > 0, "an imagined node gets the same question")
		})
	}
}

func TestEachNodeHasOneEffect(t *testing.T) {
	t.Parallel()
	older := with("driver: {version: 580.173.02}")
	inPools := func(a string) side {
		return older.andSite("drivers: [{nodes: pool=old, version: 580.173.02}, {nodes: pool=a, " + a + "}]")
	}
	const same = "version: 580.173.02"
	type byNode = map[string]change.Effect
	for _, c := range []struct {
		name          string
		before, after side
		want          byNode
		wantAsked     []string
	}{
		{
			name: "a driver that a V100 cannot run", before: older,
			want:      byNode{"a": change.Evict, "v100": change.Remove},
			wantAsked: []string{"breaks-driver v100", "evicts-workloads a"},
		},
		{
			name: "the same without upgrades", before: older, after: with("driver: {" + manual + "}"),
			want: byNode{"a": change.Pending, "v100": change.Pending}, wantAsked: []string{"breaks-driver v100"},
		},
		{name: "a fault from before", after: with("driver: {imagePullSecrets: [a]}"), want: byNode{"a": change.Restart, "v100": change.Restart}},
		{name: "a toleration comes", before: older, after: older.andSite(tolerant), want: byNode{"a": change.Restart, "v100": change.Restart}},
		{
			name: "a toleration goes", before: older.andSite(tolerant), after: older,
			want:      byNode{"a": change.Restart, "v100": change.Restart, "tainted": change.Remove},
			wantAsked: []string{"removes-driver tainted"},
		},
		{
			name: "an exclusion", before: older, after: older.andSite("excludeNodes: [pool=old]"),
			want: byNode{"v100": change.Remove}, wantAsked: []string{"removes-driver v100"},
		},
		{
			name: "one pool's version", before: inPools(same), after: inPools("version: 595.91.07"),
			want: byNode{"a": change.Evict}, wantAsked: []string{"evicts-workloads a"},
		},
		{
			name:   "one pool's toleration",
			before: inPools(same),
			after:  inPools(same + ", spec: {tolerations: [{key: b}]}"),
			want:   byNode{"a": change.Restart},
		},
		{name: "one pool's policy", before: inPools(same), after: inPools(same + ", spec: {" + manual + "}"), want: byNode{}},
		{
			name: "one pool's version without upgrades", before: inPools(same), after: inPools("version: 595.91.07, spec: {" + manual + "}"),
			want: byNode{"a": change.Pending},
		},
		{
			name: "an inherited value that one pool overrides", before: inPools(same + ", spec: {image: own}"),
			after: with("driver: {version: 580.173.02, image: other}").andSite(inPools(same + ", spec: {image: own}").site),
			want:  byNode{"v100": change.Evict}, wantAsked: []string{"evicts-workloads v100"},
		},
		{
			name: "a node moves to another pool", before: older.andSite("drivers: [{nodes: pool=old, version: 580.173.02}]"), after: inPools(same),
			want: byNode{"a": change.Remove}, wantAsked: []string{"removes-driver a"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			nodes := []string{"a pool=a" + gpu, "v100 pool=old nvidia.com/gpu.family=volta" + gpu, "tainted team:NoSchedule" + gpu}
			judged := change.Judge(input(t, c.before, c.after, nodes...))
			assert.Equal(t, c.want, effects(t, judged))
			assert.Equal(t, c.wantAsked, questions(judged))
		})
	}
}

func TestALostTolerationNamesTheNodeAndTheTaint(t *testing.T) {
	t.Parallel()
	judged := change.Judge(input(t, side{site: tolerant}, side{}, "tainted team:NoSchedule"+gpu))
	f := judged.Findings[0]
	assert.Equal(t, change.RemovesDriver, f.Kind)
	assert.Equal(t, finding.Error, f.Severity)
	assert.Equal(t, []string{"tainted"}, f.Nodes)
	assert.Equal(t, "team:NoSchedule", f.Taint)
}

func TestOnlyAnIdleNodeThatTheUserNamedLosesItsDriverUnasked(t *testing.T) {
	t.Parallel()
	excluded := side{site: "excludeNodes: [pool=a]"}
	for _, c := range []struct {
		name      string
		after     side
		pods      *upgrade.Workloads
		wantAsked bool
	}{
		{name: "idle", after: excluded, pods: &upgrade.Workloads{}},
		{name: "busy", after: excluded, pods: enginetest.Busy("a", "ml", "trainer"), wantAsked: true},
		{name: "pods that may not be read", after: excluded, pods: &upgrade.Workloads{Unread: upgrade.UnreadPods}, wantAsked: true},
		{name: "pods that were not read", after: excluded, wantAsked: true},
		{name: "idle, and not named", after: with("driver: {enabled: false}"), pods: &upgrade.Workloads{}, wantAsked: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			in := input(t, side{}, c.after, "a pool=a"+gpu)
			in.Workloads = c.pods
			judged := change.Judge(in)
			assert.Equal(t, []string{"a"}, judged.Drivers.Lost)
			assert.Equal(t, c.wantAsked, len(questions(judged)) > 0)
			assert.Equal(t, c.pods == nil, len(judged.Questions.WorkloadsOn) > 0)
		})
	}
}

func TestANodeThatHasComeToMatchAnExclusionLosesItsDriver(t *testing.T) {
	t.Parallel()
	excluded := side{site: "excludeNodes: [pool=a]"}
	in := input(t, excluded, excluded, "a pool=a"+gpu)
	assert.Empty(t, change.Judge(in).Drivers.Lost, "between two bundles, the site has always held")
	in.Before.Live = true
	assert.Equal(t, []string{"a"}, change.Judge(in).Drivers.Lost)
}

func TestWithoutABeforeTheEffectIsUnknown(t *testing.T) {
	t.Parallel()
	in := input(t, side{}, side{}, "cpu", "a"+gpu)
	in.Before = change.Baseline{Unknown: errors.New("no record")}
	assert.Equal(t, map[string]change.Effect{"a": change.Unknown}, effects(t, change.Judge(in)))
	in.Before = change.Baseline{Live: true}
	assert.Empty(t, effects(t, change.Judge(in)), "a first install")
}

func TestImaginedNodesStandForThePools(t *testing.T) {
	t.Parallel()
	const rule = "\nexcludeNodes: ['pool!=a']"
	pool := func(version string) side {
		return side{site: "drivers: [{nodes: pool=a, version: " + version + "}]" + rule}
	}
	in := input(t, pool("x"), pool("z"))
	in.NodesUnknown = true
	assert.Equal(t, []string{"evicts-workloads the GPU nodes with pool=a"}, questions(change.Judge(in)))

	in = input(t, side{site: rule}, with("driver: {version: 580.173.02}").andSite(rule))
	in.NodesUnknown = true
	assert.Len(t, questions(change.Judge(in)), 1, "a rule that matches missing labels hides nothing")
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	pool := side{site: "drivers: [{nodes: pool=a, version: x}]"}
	for _, c := range []struct {
		name          string
		before, after side
		want          string
	}{
		{name: "pools beside a new operator", before: side{operator: oldVersion}, after: pool, want: "install this bundle without --driver"},
		{name: "pools without upgrades", after: with("driver: {" + manual + "}").andSite(pool.site), want: "autoUpgrade is false"},
		{name: "a switch as text", after: with(`driver: {enabled: "false"}`), want: "driver.enabled is neither true nor false"},
		{name: "a null switch", after: with("clusterPolicy: {deployCR: null}"), want: "clusterPolicy.deployCR is neither"},
		{name: "the last pool goes", before: pool, want: "turns NVIDIADrivers off"},
		{name: "pools overlap", after: side{site: "drivers: [{nodes: pool=a, version: x}, {nodes: b=c, version: x}]"}, want: "overlap on a"},
		{
			name:   "a pool's usePrecompiled",
			before: pool,
			after:  side{site: "drivers: [{nodes: pool=a, version: x, spec: {usePrecompiled: true}}]"},
			want:   "usePrecompiled",
		},
		{
			name: "the default NVIDIADriver's usePrecompiled", want: "NVIDIADriver/default",
			before: with("driver: {" + pools + "}"), after: with("driver: {usePrecompiled: true, " + pools + "}"),
		},
		{
			name: "the default NVIDIADriver's type", want: "NVIDIADriver/default",
			before: with("driver: {" + pools + "}"), after: with("driver: {nvidiaDriverCRD: {enabled: true, driverType: vgpu}}"),
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			judged := change.Judge(input(t, c.before, c.after, "a pool=a b=c"+gpu))
			assert.ErrorContains(t, judged.Refusal, c.want)
			assert.Equal(t, &change.Drivers{}, judged.Drivers)
		})
	}
}

func TestANodeThatWasTaintedUnderItsDriverStallsTheUpgrade(t *testing.T) {
	t.Parallel()
	const tainted = "a team:NoSchedule nvidia.com/gpu.family=hopper" + gpu
	judged := change.Judge(input(t, side{}, with("driver: {version: 580.173.02}"), tainted))
	assert.Equal(t, []string{"stalls-upgrade taint a"}, questions(judged))
	assert.Equal(t, []finding.Flag{{Name: "--toleration", Value: "team:NoSchedule"}}, judged.Findings[0].Fix.InstallFlags)
	assert.Equal(t, change.Restart, effects(t, change.Judge(input(t, side{}, side{site: tolerant}, tainted)))["a"])
}

func TestWhatOnlyRealNodesCouldShowIsSaidWithoutThem(t *testing.T) {
	t.Parallel()
	const enforced = "enforce: true\n"
	for _, c := range []struct {
		name, before, after string
		want                finding.Kind
		wantAsked           bool
	}{
		{name: "an enforced exclusion", before: enforced, after: enforced + "excludeNodes: [a=b]", want: change.RemovesDriver, wantAsked: true},
		{name: "the same one again", before: enforced + "excludeNodes: [a=b]", after: enforced + "excludeNodes: [a=b]"},
		{name: "an exclusion that aicr label applies", after: "excludeNodes: [a=b]"},
		{name: "a dropped toleration", before: tolerant, want: change.UnknownEffect, wantAsked: true},
		{
			name: "an earlier exclusion, enforced from now on", before: "excludeNodes: [a=b]", after: enforced + "excludeNodes: [a=b]",
			want: change.RemovesDriver, wantAsked: true,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			in := input(t, side{site: c.before}, side{site: c.after})
			in.NodesUnknown = true
			judged := change.Judge(in)
			found := finding.Select(judged.Findings, finding.OfKind(change.RemovesDriver, change.UnknownEffect))
			assert.Equal(t, c.wantAsked, len(questions(judged)) > 0)
			if c.want == "" {
				assert.Empty(t, found)
				return
			}
			require.Len(t, found, 1)
			assert.Equal(t, c.want, found[0].Kind)
		})
	}
}

func TestAnUnclearSwitchThatRunsMayStayAndAsksWhenItChanges(t *testing.T) {
	t.Parallel()
	unclear := with(`driver: {nvidiaDriverCRD: {enabled: "true"}}`)
	kept := change.Judge(input(t, unclear, unclear, "a"+gpu))
	assert.NoError(t, kept.Refusal)
	assert.Empty(t, questions(kept))
	assert.Equal(t, []string{"unknown-effect driver.nvidiaDriverCRD.enabled"}, questions(change.Judge(input(t, unclear, side{}, "a"+gpu))))
}

func TestEnforcingAnExclusionThatWasNeverAppliedTakesTheDriver(t *testing.T) {
	t.Parallel()
	const rule = "excludeNodes: [a=b]"
	in := input(t, side{site: rule}, side{site: rule + "\nenforce: true"}, "left a=b"+gpu, "labelled a=b"+gpu)
	in.Nodes[1].Labels[gpuoperator.OperandsLabel] = "false"
	assert.Equal(t, []string{"removes-driver left"}, questions(change.Judge(in)))
}
