package cli_test

import (
	"cmp"
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/test/clitest"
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

func TestTheFixOfARefusalRepeatsTheCommandWithoutWhatWasRefused(t *testing.T) {
	const nodes = `items:
- metadata: {name: a, labels: {kubernetes.io/os: linux, kubernetes.io/arch: amd64, pool: a, accelerator: nvidia}}
  status: {nodeInfo: {osImage: Ubuntu 24.04.1 LTS, containerRuntimeVersion: "containerd://%s"}}`
	for _, c := range []struct{ name, containerd, flags, wantKept string }{
		{name: "a default", containerd: "1.6.20"},
		{name: "a pool's version", flags: "--driver pool=a:banana"},
		{name: "a value as text", flags: "--set-string gpu-operator:driver.version=banana"},
		{name: "one value of two", flags: "--set gpu-operator:driver.livenessProbe.periodSeconds=5,driver.args=kept", wantKept: "kept"},
	} {
		t.Run(c.name, func(t *testing.T) {
			clitest.Workspace(t, "")
			testenv.Write(t, "nodes.yaml", fmt.Sprintf(nodes, cmp.Or(c.containerd, "2.0.0")))
			clitest.Run(t, 0, "bundle --dynamic all --dynamic gpu-operator:driver")
			refused := clitest.Run(t, 2, "install --export out --nodes nodes.yaml "+c.flags)
			assert.NoDirExists(t, "out")
			for _, match := range regexp.MustCompile(`fix: (aicr .*)`).FindAllStringSubmatch(refused.Stderr, -1) {
				runPrinted(t, match[1])
			}
			assert.Contains(t, testenv.Read(t, "out/site.yaml"), c.wantKept, refused.Stderr)
		})
	}
}

func TestATagThatNoSystemHasIsRefusedWithoutNodes(t *testing.T) {
	clitest.Workspace(t, "")
	clitest.Run(t, 0, "bundle --dynamic all --dynamic gpu-operator:driver")
	for _, route := range []string{"install --export out ", "install --dry-run=client "} {
		for _, flags := range []string{"--driver pool=a:580", "--driver pool=a:5banana", "--set gpu-operator:driver.usePrecompiled=true"} {
			assert.Contains(t, clitest.Run(t, 2, route+flags).Stderr, "no node can pull", route+flags)
		}
		clitest.Run(t, 0, route+"--set gpu-operator:driver.usePrecompiled=true --set-string gpu-operator:driver.version=580")
	}
}
