package cli_test

import (
	"testing"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/testenv"
)

// saveNodes writes nodes.yaml. enginetest.NodeObject gives the form of a description.
func saveNodes(t *testing.T, descriptions ...string) {
	var items []object.Object
	for _, description := range descriptions {
		items = append(items, enginetest.NodeObject(t, description))
	}
	testenv.Write(t, "nodes.yaml", string(values.JSON(values.Map{"items": items})))
}

const (
	openScheduling = "--dynamic-tolerations all --dynamic-selectors all"
	newGPU         = "gpu " + enginetest.NewGPU + " "
)

func TestTheFixesForPodsThatHaveNoNode(t *testing.T) {
	const (
		reserved = "reserved-by=a:NoSchedule"
		expiring = ` --set-json agent:node.tolerations=[{"operator":"Exists","effect":"NoExecute","tolerationSeconds":9}]`
	)
	cases := []fixCase{
		{
			name: "a taint", kind: placement.BlockedOnGPU, bundle: openScheduling, nodes: []string{newGPU + reserved},
			wantFix: "aicr install --toleration " + reserved,
		},
		{
			name: "beside a gate", kind: placement.BlockedOnGPU, bundle: openScheduling, site: "--toleration other:NoSchedule",
			nodes:   []string{newGPU + reserved + " " + enginetest.Gate},
			wantFix: "aicr install --toleration other:NoSchedule --toleration " + reserved,
		},
		{
			name: "a baked path", kind: placement.BlockedOnGPU, nodes: []string{newGPU + reserved},
			wantFix: "--dynamic gpu-operator:daemonsets.tolerations",
		},
		{
			name: "two values", kind: placement.BlockedOnGPU, bundle: openScheduling,
			nodes: []string{newGPU + reserved, "other-" + newGPU + "reserved-by=b:NoSchedule"}, wantFix: "--toleration reserved-by:NoSchedule",
		},
		{
			name: "not quite the gate", kind: placement.BlockedOnGPU, bundle: openScheduling,
			nodes: []string{newGPU + "skyhook.nvidia.com=other:NoSchedule"}, wantFix: "--toleration skyhook.nvidia.com=other:NoSchedule",
		},
		{
			name: "no NFD", kind: placement.BlockedOnGPU, bundle: "--set gpu-operator:nfd.enabled=false", nodes: []string{newGPU},
			wantFix: "--set gpu-operator:nfd.enabled=true",
		},
		{
			name: "no validator", kind: placement.BlockedOnGPU, bundle: openScheduling, nodes: []string{newGPU},
			site: "--deploy-label accelerator=nvidia:operator-validator=false",
		},
		{
			name: "NoExecute", kind: placement.Evicts, bundle: openScheduling, nodes: []string{newGPU + "drain:NoExecute"},
			wantFix: "--toleration drain:NoExecute",
		},
		{
			name: "one that expires", kind: placement.Evicts, bundle: openScheduling + expiring, site: "--toleration drain:NoExecute",
			nodes: []string{newGPU + "drain:NoExecute"}, wantFix: "--set-json 'agent:node.tolerations=",
		},
		{
			name: "no system node", kind: placement.NoNode, bundle: openScheduling, noSystemNode: true,
			nodes:   []string{"system pool=infra:NoSchedule", newGPU + "nvidia.com/gpu:NoSchedule"},
			wantFix: "--system-toleration pool=infra:NoSchedule",
		},
		{
			name: "all gated", kind: placement.NoNode, bundle: openScheduling, noSystemNode: true, nodes: []string{newGPU + enginetest.Gate},
			wantFix: "--set-json 'skyhook-operator:controllerManager.tolerations=",
		},
		{
			name: "a node that leaves", kind: placement.NoNode, bundle: openScheduling, noSystemNode: true,
			nodes: []string{
				"old ToBeDeletedByClusterAutoscaler:NoSchedule", "windows kubernetes.io/os=windows accelerator=nvidia",
				newGPU + "nvidia.com/gpu:NoSchedule",
			},
			wantFix: "--system-toleration nvidia.com/gpu:NoSchedule",
		},
		{
			name: "a bad selector", kind: placement.NoNode, bundle: openScheduling, site: "--system-node-selector pool=infra",
			nodes: []string{newGPU},
		},
		{
			name: "no GPU selected", kind: placement.NoNode, bundle: openScheduling, site: "--node-selector pool=gpu",
			nodes: []string{newGPU},
		},
	}
	for i := range cases {
		cases[i].command = "check"
	}
	testFixes(t, cases)
}
