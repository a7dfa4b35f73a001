package cli_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/testenv"
)

// shellWords has a shell split the printed command, as it would for someone who pastes it.
func shellWords(t *testing.T, command string) []string {
	out, err := exec.Command(testenv.Tool(t, "sh"), "-c", `printf '%s\n' `+command).Output()
	require.NoError(t, err)
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
}

// saveNodes writes nodes.yaml. enginetest.NodeObject gives the form of a description.
func saveNodes(t *testing.T, descriptions ...string) {
	var items []object.Object
	for _, description := range descriptions {
		items = append(items, enginetest.NodeObject(t, description))
	}
	testenv.Write(t, "nodes.yaml", string(values.JSON(values.Map{"items": items})))
}

func TestEachPrintedFixMakesCheckPass(t *testing.T) {
	charts := testenv.Charts(t)
	const (
		gpu      = "gpu accelerator=nvidia "
		reserved = "reserved-by=a:NoSchedule"
		open     = "--dynamic-tolerations all --dynamic-selectors all"
		expiring = ` --set-json agent:node.tolerations=[{"operator":"Exists","effect":"NoExecute","tolerationSeconds":9}]`
	)
	for name, c := range map[string]struct {
		bundle, site string
		nodes        []string
		kind         finding.Kind
		fix          string
	}{
		"a taint": {open, "", []string{"system", gpu + reserved}, placement.BlockedOnGPU, "aicr install --toleration " + reserved},
		"beside a gate": {
			open, "--toleration other:NoSchedule", []string{"system", gpu + reserved + " " + enginetest.Gate},
			placement.BlockedOnGPU, "aicr install --toleration other:NoSchedule --toleration " + reserved,
		},
		"a baked path": {"", "", []string{"system", gpu + reserved}, placement.BlockedOnGPU, "--dynamic gpu-operator:daemonsets.tolerations"},
		"two values": {
			open, "", []string{"system", gpu + reserved, "other-" + gpu + "reserved-by=b:NoSchedule"},
			placement.BlockedOnGPU, "--toleration reserved-by:NoSchedule",
		},
		"NoExecute": {open, "", []string{"system", gpu + "drain:NoExecute"}, placement.Evicts, "--toleration drain:NoExecute"},
		"one that expires": {
			open + expiring, "--toleration drain:NoExecute", []string{"system", gpu + "drain:NoExecute"},
			placement.Evicts, "--set-json agent:node.tolerations=",
		},
		"no system node": {
			open, "", []string{"system pool=infra:NoSchedule", gpu + "nvidia.com/gpu:NoSchedule"},
			placement.NoNode, "--system-toleration pool=infra:NoSchedule",
		},
		"all gated": {open, "", []string{gpu + enginetest.Gate}, placement.NoNode, "--set-json skyhook-operator:controllerManager.tolerations="},
		"a node that leaves": {
			open, "", []string{
				"old ToBeDeletedByClusterAutoscaler:NoSchedule", "windows kubernetes.io/os=windows accelerator=nvidia",
				gpu + "nvidia.com/gpu:NoSchedule",
			},
			placement.NoNode, "--system-toleration nvidia.com/gpu:NoSchedule",
		},
		"not quite the gate": {
			open, "", []string{"system", gpu + "skyhook.nvidia.com=other:NoSchedule"},
			placement.BlockedOnGPU, "--toleration skyhook.nvidia.com=other:NoSchedule",
		},
		"no NFD": {
			"--set gpu-operator:nfd.enabled=false", "", []string{"system", gpu}, placement.BlockedOnGPU, "--set gpu-operator:nfd.enabled=true",
		},
		"a bad selector": {
			open, "--system-node-selector pool=infra", []string{"system", gpu}, placement.NoNode, "aicr install --system-node-selector pool-",
		},
		"no GPU selected": {open, "--node-selector pool=gpu", []string{"system", gpu}, placement.NoNode, "aicr install --node-selector pool-"},
		"no validator": {
			open, "--deploy-label accelerator=nvidia:operator-validator=false", []string{"system", gpu},
			placement.BlockedOnGPU, "accelerator=nvidia:operator-validator-",
		},
	} {
		t.Run(name, func(t *testing.T) {
			clitest.Workspace(t, charts)
			saveNodes(t, c.nodes...)
			clitest.Run(t, 0, "bundle "+c.bundle, clitest.Fixture()...)
			found := clitest.Errors(t, clitest.Run(t, 1, "check --nodes nodes.yaml --format json "+c.site))
			require.Len(t, found, 1)
			f := found[0]
			assert.Equal(t, c.kind, f.Kind)
			assert.Contains(t, strings.Join(append(f.Fix.BundleFlags, f.Fix.Command), " "), c.fix)

			// The export's folder stands for a cluster's record, which has the site that was checked.
			clitest.Run(t, 0, "install --export site "+c.site)
			install, fixed := shellWords(t, f.Fix.Command)[1:], "bundle-open"
			if f.Fix.BundleCommand != "" {
				clitest.Run(t, 0, "", shellWords(t, f.Fix.BundleCommand)[1:]...)
			} else {
				install, fixed = append(install, "bundle"), "bundle"
			}
			clitest.Run(t, 0, "", append(install, "--export", "site")...)
			clitest.Run(t, 0, "check --nodes nodes.yaml --site site/site.yaml "+fixed)
		})
	}
}

func TestTheFixForAChartThatPassesTheGate(t *testing.T) {
	charts := testenv.Charts(t)
	clitest.Workspace(t, charts)
	file := charts + "/agent-1.0.0/values.yaml"
	const ownList = "[{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]"
	testenv.Write(t, file, strings.Replace(testenv.Read(t, file), ownList, "[{operator: Exists}]", 1))
	saveNodes(t, "system", "gated accelerator=nvidia "+enginetest.Gate)
	clitest.Run(t, 0, "bundle", clitest.Fixture()...)

	f := clitest.Errors(t, clitest.Run(t, 1, "check --nodes nodes.yaml --format json"))[0]
	assert.Equal(t, []any{placement.PassesGate, []string{"DaemonSet/agent-node"}, []string{"gated"}}, []any{f.Kind, f.Workloads, f.Nodes})
	clitest.Run(t, 0, "", shellWords(t, f.Fix.BundleCommand)[1:]...)
	clitest.Run(t, 0, "check --nodes nodes.yaml bundle-open")
}
