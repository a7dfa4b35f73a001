package placement_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/bundler"
)

// verdict words each finding as "SEVERITY KIND NODES...: FIX".
func verdict(in placement.Input) (lines []string) {
	for _, f := range placement.Evaluate(in).Findings {
		fix := wording.Printer{}.Print([]finding.Finding{f})[0].Fix
		if len(fix.BundleFlags) > 0 && !f.Fix.Install { // it only installs the new bundle
			fix.Command = ""
		}
		subject := strings.Join(append([]string{string(f.Severity), string(f.Kind)}, f.Nodes...), " ")
		words := strings.Fields(fix.Advice + " " + strings.Join(fix.BundleFlags, " ") + " " + fix.Command)
		lines = append(lines, strings.TrimSuffix(subject+": "+strings.Join(words, " "), ": "))
	}
	return lines
}

func TestVerdictsFromValues(t *testing.T) {
	t.Parallel()
	const gpu = " " + enginetest.GPU
	open, baked := enginetest.Bundle(t, fixture.Open(), fixture.Agent), enginetest.Bundle(t, bundler.Options{})
	for name, c := range map[string]struct {
		baked bool
		site  string
		nodes []string
		want  []string
	}{
		"nothing in the way": {nodes: []string{"a nvidia.com/gpu:NoSchedule" + gpu}},
		"a taint": {
			nodes: []string{"a team=x:NoSchedule" + gpu}, want: []string{"error blocked a: aicr install --toleration team=x:NoSchedule"},
		},
		"that the site tolerates": {site: "--toleration team:NoSchedule", nodes: []string{"a team=x:NoSchedule" + gpu}},
		"with two values": {
			nodes: []string{"a team=x:NoExecute" + gpu, "b team=y:NoExecute" + gpu},
			want:  []string{"error evicts a b: aicr install --toleration team:NoExecute"},
		},
		"on a baked bundle": {
			baked: true, nodes: []string{"a team:NoSchedule" + gpu},
			want: []string{"error blocked a: --dynamic gpu-operator:daemonsets.tolerations aicr install bundle-open --toleration team:NoSchedule"},
		},
		"on a node without a GPU": {nodes: []string{"a" + gpu, "b team:NoSchedule feature.node.kubernetes.io/cpu=true"}},
		"on an excluded node": {
			site: "--exclude-nodes pool=old --deploy-selector agent=driver", nodes: []string{"a" + gpu, "b pool=old team:NoSchedule" + gpu},
		},
		"a transient taint": {nodes: []string{"a node.kubernetes.io/not-ready:NoSchedule" + gpu}},
		"a gate":            {nodes: []string{"a " + enginetest.Gate + gpu}},
		"a selector that no GPU node has": {
			site: "--node-selector pool=a", nodes: []string{"a" + gpu}, want: []string{"error no-node: aicr install --node-selector pool-"},
		},
		"a component beside excluded operands": {
			site: "--exclude-nodes pool=old", nodes: []string{"a" + gpu, "b pool=old" + gpu}, want: []string{"warning beside-excluded"},
		},
		"a rule for no node":    {site: "--exclude-nodes pool=old", nodes: []string{"a" + gpu}, want: []string{"warning doubtful-rule"}},
		"a rule for every node": {site: "--deploy-label !pool:dcgm=false", nodes: []string{"a" + gpu}, want: []string{"warning doubtful-rule"}},
		"no validator": {
			nodes: []string{"a nvidia.com/gpu.deploy.operator-validator=false" + gpu},
			want:  []string{"error blocked a: kubectl label nodes a nvidia.com/gpu.deploy.operator-validator-"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			source := open
			if c.baked {
				source = baked
			}
			stack := enginetest.Stack(t, source, c.site)
			nodes := enginetest.Nodes(t, append(c.nodes, "system feature.node.kubernetes.io/cpu=true")...)
			in := placement.Input{Stack: stack, Workloads: workload.OfStack(stack, nil), Nodes: nodes, GuessGPUNodes: true}
			assert.Equal(t, c.want, verdict(in))
		})
	}
}

func TestVerdictsFromLiveWorkloads(t *testing.T) {
	t.Parallel()
	source := enginetest.Bundle(t, fixture.Open(), fixture.Agent)
	const team = "{key: team, operator: Exists}"
	daemonSet := func(namespace, name, release, pod string) object.Object {
		return enginetest.Object(t, "{apiVersion: apps/v1, kind: DaemonSet, spec: {template: {spec: {"+pod+"}}}, metadata: {name: "+name+
			", namespace: "+namespace+", annotations: {meta.helm.sh/release-name: '"+release+"', meta.helm.sh/release-namespace: "+namespace+"}}}")
	}
	running := func(driver, agent string) []object.Object {
		return []object.Object{
			daemonSet("gpu-operator", "nvidia-driver-daemonset", "", driver),
			daemonSet("gpu-operator", "nfd-worker", "gpu-operator", "tolerations: ["+team+"]"),
			daemonSet("gpu-operator", "someone-elses", "", ""),
			daemonSet("agent", "agent-node", "agent", agent),
		}
	}
	const tolerates = "tolerations: [" + team + "]"
	for name, c := range map[string]struct {
		site string
		live []object.Object
		want []string
	}{
		"a hand patch keeps the drivers running": {live: running(tolerates, tolerates)},
		"the driver is blocked": {
			live: running("", tolerates), want: []string{"error blocked a: aicr install --toleration team:NoSchedule"},
		},
		"the site has not arrived": {
			site: "--toleration team:NoSchedule", live: running("", tolerates),
			want: []string{"error blocked a: the values tolerate this taint already, and have not reached DaemonSet/nvidia-driver-daemonset; " +
				"check its release"},
		},
		"a chart's selector keeps a pod in its pool": {live: running(tolerates, "nodeSelector: {pool: other}")},
		"a wildcard": {
			live: running(tolerates, "tolerations: [{operator: Exists}]"),
			want: []string{`error passes-gate: --set-json agent:node.tolerations=[{"effect":"NoSchedule","key":"team","operator":"Exists"},` +
				`{"effect":"NoSchedule","key":"nvidia.com/gpu","operator":"Exists"}]`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			stack := enginetest.Stack(t, source, c.site)
			nodes := enginetest.Nodes(t, "system", "a team:NoSchedule "+enginetest.GPU, "b pool=other "+enginetest.GPU)
			assert.Equal(t, c.want, verdict(placement.Input{Stack: stack, Workloads: workload.OfStack(stack, c.live), Nodes: nodes}))
		})
	}
}

func TestAnExclusionOnRecordWantsItsLabels(t *testing.T) {
	t.Parallel()
	stack := enginetest.Stack(t, enginetest.Bundle(t, fixture.Open()), "--exclude-nodes pool=old")
	nodes := enginetest.Nodes(t, "a "+enginetest.GPU, "b pool=old "+enginetest.GPU)
	in := placement.Input{Stack: stack, Workloads: workload.OfStack(stack, nil), Nodes: nodes}
	assert.Empty(t, verdict(in))
	in.InstalledExclusions = stack.Site.ExcludeNodes
	assert.Equal(t, []string{"error on-excluded-node b: aicr install"}, verdict(in))
}

func TestAGateThatNothingLifts(t *testing.T) {
	t.Parallel()
	stack := enginetest.Stack(t, enginetest.Bundle(t, fixture.Open(), "{name: skyhook-operator, enabled: false}"), "")
	in := placement.Input{Stack: stack, Nodes: enginetest.Nodes(t, "a "+enginetest.Gate+" "+enginetest.GPU)}
	assert.Equal(t, []string{"error stranded-gate a: kubectl taint nodes a " + enginetest.Gate + "-"}, verdict(in))
	in.HasLeftovers = true
	assert.Empty(t, verdict(in))
}

func TestASelectorWithNoTolerationsBesideIt(t *testing.T) {
	t.Parallel()
	stack := enginetest.Stack(t, enginetest.Bundle(t, fixture.Open(), "{name: nvsentinel}"), "--node-selector pool=typo")
	collector := enginetest.Object(t, `{apiVersion: apps/v1, kind: DaemonSet, spec: {template: {spec: {nodeSelector: {pool: typo}}}},
		metadata: {name: collector, annotations: {meta.helm.sh/release-name: nvsentinel, meta.helm.sh/release-namespace: nvsentinel}}}`)
	for _, live := range [][]object.Object{nil, {collector}} {
		in := placement.Input{Stack: stack, Workloads: workload.OfStack(stack, live), Nodes: enginetest.Nodes(t, "system", "a "+enginetest.GPU)}
		assert.Equal(t, []string{"error no-node: aicr install --node-selector pool-"}, verdict(in))
	}
}
