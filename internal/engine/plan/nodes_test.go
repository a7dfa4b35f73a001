package plan_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

func TestNodeRules(t *testing.T) {
	const exclude, deploy = "--exclude-nodes pool=old", "nvidia.com/gpu.deploy."
	const old, excluded = "a pool=old " + enginetest.GPU, "patched Node/a + " + deploy + "operands=false"
	source := enginetest.Bundle(t, fixture.Open())
	emptySite := testenv.Write(t, filepath.Join(t.TempDir(), "site.yaml"), "{apiVersion: aicr/v1, kind: Site}")
	for name, c := range map[string]struct {
		node, installed, edit, flags string
		pods                         upgrade.Workloads

		writes, consequences, findings, pending []string
		drift                                   string
	}{
		"an exclusion": {
			node: old, flags: exclude, writes: []string{excluded}, findings: []string{"removes-driver a"},
			drift: "a: an exclusion covers the node, but it lacks " + deploy + "operands=false",
		},
		"with GPU pods there": {
			node: old, flags: exclude, pods: *enginetest.Busy("a", "default", "training"),
			writes: []string{excluded}, consequences: []string{"removes-driver a"},
		},
		"where pods cannot be listed": {
			node: old, flags: exclude, pods: upgrade.Workloads{Unread: upgrade.UnreadPods},
			writes: []string{excluded}, consequences: []string{"removes-driver a"},
		},
		"before the driver is there": {node: "a pool=old " + enginetest.NewGPU, flags: exclude, writes: []string{excluded}},
		"its removal": {
			node: old, installed: exclude, flags: exclude + "-", writes: []string{"patched Node/a - " + deploy + "operands"},
		},
		"a site file without it": {
			node: old, installed: exclude, flags: "--site " + emptySite,
			writes: []string{"patched Node/a - " + deploy + "operands"}, consequences: []string{"drops-entries --exclude-nodes pool=old"},
		},
		"a node that stopped matching": {
			node: old, installed: exclude, edit: "metadata: {labels: {pool: new}}",
			writes: []string{"patched Node/a - " + deploy + "operands"}, consequences: []string{"readmits-driver a"},
			drift: "a: no rule of the site matches its labels any more",
		},
		"one operand off": {
			node: old, flags: "--deploy-label pool=old:dcgm=false", writes: []string{"patched Node/a + " + deploy + "dcgm=false"},
			drift: "a: a label was reset or never set",
		},
		"the driver off": {
			node: old, flags: "--deploy-label pool=old:driver=false",
			writes: []string{"patched Node/a + " + deploy + "driver=false"}, findings: []string{"removes-driver a"},
		},
		"before the operator has labelled the node": {
			node: "a pool=old " + enginetest.NewGPU, flags: "--deploy-label pool=old:dcgm=false", pending: []string{"labels-pending a"},
		},
		"a node that may have a GPU": {node: "a pool=old", flags: "--deploy-label pool=old:dcgm=false", pending: []string{"labels-pending a"}},
		"a node that NFD found none on": {
			node: "a pool=old feature.node.kubernetes.io/cpu=true", flags: "--deploy-label pool=old:dcgm=false",
		},
		"in a driver upgrade": {
			node: old + " " + deploy + "dcgm=paused-for-driver-upgrade", flags: exclude,
			pending: []string{"labels-pending a"}, findings: []string{"removes-driver a"},
		},
		"a driver from the image": {
			node: old + " " + deploy + "driver=pre-installed", flags: "--deploy-label pool=old:driver=true", findings: []string{"labels-kept a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := enginetest.NewCluster(t, c.node, "b "+enginetest.GPU)
			cluster.Install(source, c.installed)
			if c.edit != "" {
				cluster.Edit(object.Node.In("", "a"), c.edit)
			}
			cluster.Workloads = &c.pods
			p := cluster.Plan(nil, c.flags)

			assert.Equal(t, c.writes, writes(p))
			assert.Equal(t, c.consequences, brief(p.Consequences))
			assert.Equal(t, c.findings, brief(p.Findings))
			assert.Equal(t, c.pending, brief(p.Pending))
			assert.Contains(t, texts(p.Drift()), c.drift)
		})
	}
}
