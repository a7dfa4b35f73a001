package compat_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/pkg/bundler"
)

func TestPlatformFindings(t *testing.T) {
	gpu := func(name, kubelet, system string, labels map[string]string) node.Node {
		return node.Node{Name: name, HasGPU: true, KubeletVersion: kubelet, OSImage: system, Labels: labels}
	}
	k3s, plain := gpu("a", "v1.34.1+k3s1", "Ubuntu 24.04", nil), gpu("a", "v1.34.1", "Ubuntu 24.04", nil)
	amazon := gpu("a", "v1.34.1-eks-1", "Amazon Linux 2023.9", map[string]string{"pool": "a"})
	ubuntu := gpu("b", "v1.34.1-eks-1", "Ubuntu 24.04", nil)
	aks := gpu("a", "v1.34.1", "Ubuntu 24.04", map[string]string{"kubernetes.azure.com/cluster": "c"})
	cpu := func(n node.Node) node.Node {
		n.HasGPU = false
		return n
	}
	const noDriver = "--deploy-label pool=a:driver=false"
	open := bundler.Options{Dynamic: []string{"platform", "gpu-operator:cdi"}}
	for name, tc := range map[string]struct {
		bundle bundler.Options
		flags  string
		nodes  []node.Node
		want   string
	}{
		"plain":           {open, "", []node.Node{plain}, ""},
		"unnamed":         {open, "", []node.Node{k3s}, `^unnamed-platform.*toolkit.env.*fix: aicr install --platform k3s$`},
		"no GPU yet":      {open, "", []node.Node{cpu(k3s)}, `fix: aicr install --platform k3s$`},
		"not carried":     {bundler.Options{}, "", []node.Node{k3s}, `--from-cluster --dynamic platform.*--platform k3s$`},
		"named":           {open, "--platform k3s", []node.Node{k3s}, ""},
		"baked":           {bundler.Options{Platform: "k3s"}, "", []node.Node{k3s}, ""},
		"baked wrong":     {bundler.Options{Platform: "rke2"}, "", []node.Node{k3s}, `^wrong-platform.*from its recipe`},
		"NRI":             {open, "--set gpu-operator:cdi.nriPluginEnabled=true", []node.Node{k3s}, ""},
		"own values":      {open, "--set gpu-operator:driver.enabled=false,toolkit.enabled=false", []node.Node{amazon}, ""},
		"half of them":    {open, "--set gpu-operator:driver.enabled=false", []node.Node{amazon}, `at gpu-operator:toolkit.enabled\n`},
		"deploy labels":   {open, noDriver + " --deploy-label pool=a:container-toolkit=false", []node.Node{amazon}, ""},
		"one label":       {open, noDriver, []node.Node{amazon}, `at gpu-operator:toolkit.enabled\n`},
		"needs nothing":   {open, "", []node.Node{ubuntu, cpu(amazon)}, ""},
		"ambiguous":       {open, "", []node.Node{aks}, `--platform aks \(.* or --platform aks-driverless`},
		"one of the two":  {open, "--platform aks-driverless", []node.Node{aks}, ""},
		"contradicted":    {open, "--platform rke2", []node.Node{k3s}, `^wrong-platform.*--platform k3s`},
		"no marks":        {open, "--platform k3s", []node.Node{plain}, `^wrong-platform.*--platform k3s-`},
		"no facts":        {open, "--platform k3s", []node.Node{gpu("a", "", "", nil)}, ""},
		"CPU pool":        {open, "--platform eks-ubuntu", []node.Node{cpu(amazon)}, ""},
		"only a CPU pool": {open, "", []node.Node{cpu(amazon)}, `no GPU node is known yet`},
		"mixed":           {open, "", []node.Node{amazon, ubuntu}, `--exclude-nodes`},
		"mixed, excluded": {open, "--exclude-nodes pool=a", []node.Node{amazon, ubuntu}, ""},
		"host driver":     {open, "--platform host-driver", []node.Node{k3s}, `^unnamed-platform.*replaces host-driver`},
		"OpenShift":       {open, "", []node.Node{gpu("a", "", "", map[string]string{"node.openshift.io/os_id": "rhcos"})}, `^unsupported.*OLM`},
	} {
		t.Run(name, func(t *testing.T) {
			stack := enginetest.Stack(t, enginetest.Bundle(t, tc.bundle), tc.flags)
			assertPlatformFinding(t, compat.Input{Stack: stack, Nodes: tc.nodes}, tc.want)
		})
	}
}

func TestAValueThatCouldNotFollowIsNamed(t *testing.T) {
	const driver = "gpu-operator:driver.enabled"
	for name, tc := range map[string]struct {
		bundle      bundler.Options
		flags, want string
	}{
		"baked":       {bundler.Options{Dynamic: []string{driver}}, "--set " + driver + "=false", `--dynamic dra.*nvidiaDriverRoot=/$`},
		"followed":    {bundler.Options{Dynamic: []string{"platform"}}, "--set " + driver + "=false", ""},
		"at bundling": {bundler.Options{Set: []string{driver + "=false"}}, "", ""},
		"turned on": {
			bundler.Options{Dynamic: []string{driver}, Set: []string{driver + "=false"}}, "--set " + driver + "=true", `Root=/run/nvidia/driver$`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			stack := enginetest.Stack(t, enginetest.Bundle(t, tc.bundle, "{name: dra-driver-nvidia-gpu}"), tc.flags)
			assertPlatformFinding(t, compat.Input{Stack: stack}, tc.want)
		})
	}
}

// assertPlatformFinding wants one finding whose kind and text match pattern, or none for "".
func assertPlatformFinding(t *testing.T, in compat.Input, pattern string) {
	t.Helper()
	kinds := finding.OfKind(compat.UnnamedPlatform, compat.WrongPlatform, compat.UnsupportedPlatform, compat.StaleValue)
	found := finding.Select(compat.Check(in), kinds)
	texts := wording.Printer{}.Texts(found)
	if pattern == "" {
		assert.Empty(t, texts)
	} else if assert.Len(t, found, 1, strings.Join(texts, "\n")) {
		assert.Regexp(t, "(?s)"+pattern, string(found[0].Kind)+" "+texts[0])
	}
}
