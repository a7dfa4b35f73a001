package compat_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/platform"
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

func TestWhatCannotRunOnAPlatformIsAnError(t *testing.T) {
	on := func(kubelet, system string, labels ...string) node.Node {
		n := enginetest.Nodes(t, "a pool=a "+enginetest.GPU+" "+strings.Join(labels, " "))[0]
		n.KubeletVersion = kubelet
		n.OSImage = system
		return n
	}
	variables := func(pairs ...string) string {
		var list []string
		for _, pair := range pairs {
			name, value, _ := strings.Cut(pair, "=")
			list = append(list, fmt.Sprintf("{name: %s, value: %q}", name, value))
		}
		return "toolkit: {env: [" + strings.Join(list, ", ") + "]}"
	}
	const (
		ubuntu   = "Ubuntu 24.04"
		socket   = "CONTAINERD_SOCKET=/run/k3s/containerd/containerd.sock"
		template = "CONTAINERD_CONFIG=/var/lib/rancher/rke2/agent/etc/containerd/config.toml.tmpl"
		nri      = "cdi: {nriPluginEnabled: true}"
		talosNRI = nri + ", driver: {enabled: false}, hostPaths: {driverInstallDir: /usr/local}"
		k0sRoot  = ", hostPaths: {kubeletRootDir: /var/lib/k0s/kubelet}"
		unnamed  = "error unnamed-platform"
		broken   = "error toolkit-breaks-platform"
	)
	k3s := on("v1.34.1+k3s1", ubuntu)
	rke2 := on("v1.34.1+rke2r1", ubuntu)
	k0s := on("v1.36.1+k0s", ubuntu)
	talos := on("v1.34.1", "Talos (v1.13.2)")
	auto := on("v1.34.1-eks-1", "Bottlerocket (EKS Auto, Nvidia) 2026.4.23 (aws-k8s-1.34-nvidia)")
	for _, c := range []struct {
		name, operator, values, site string
		node                         node.Node
		want                         string
	}{
		{name: "k3s with the usual paths", node: k3s, want: unnamed},
		{name: "k3s with one of them", values: variables(socket), node: k3s, want: unnamed},
		{
			name: "k3s with its own data folder", values: variables(socket, "CONTAINERD_CONFIG=/data/config.toml"), node: k3s,
			want: "warning unnamed-platform",
		},
		{name: "k3s that gets no toolkit", site: "--deploy-label pool=a:container-toolkit=false", node: k3s},
		{
			name: "k3s with the site's usual socket", node: k3s, want: broken,
			site: `--platform k3s --set-json gpu-operator:toolkit.env=[{"name":"CONTAINERD_SOCKET","value":"/run/containerd/containerd.sock"}]`,
		},
		{name: "k3s, named for a plain node", site: "--platform k3s", node: on("v1.34.1", ubuntu), want: "error wrong-platform"},
		{name: "AKS, named for a plain node", site: "--platform aks", node: on("v1.34.1", ubuntu), want: "warning wrong-platform"},
		{name: "RKE2's template", values: variables(socket, template), node: rke2, want: broken},
		{name: "RKE2's template, and nothing else", values: variables(template), node: rke2, want: broken + " " + unnamed},
		{name: "RKE2's template under NRI", values: variables(socket, template) + ", " + nri, node: rke2},
		{name: "k0s", site: "--platform k0s", node: k0s},
		{name: "k0s with NRI, and the usual kubelet folder", values: nri, node: k0s, want: unnamed},
		{name: "k0s with NRI", values: nri + k0sRoot, node: k0s},
		{
			name: "k0s 1.36 with a file of version 2", node: k0s, want: broken,
			site: `--platform k0s --set-json gpu-operator:toolkit.env=[{"name":"RUNTIME_CONFIG_SOURCE","value":"file"}]`,
		},
		{
			name: "k0s 1.35 with that", node: on("v1.35.7+k0s", ubuntu),
			site: `--platform k0s --set-json gpu-operator:toolkit.env=[{"name":"RUNTIME_CONFIG_SOURCE","value":"file"}]`,
		},
		{name: "Talos with NRI", values: talosNRI, node: talos},
		{name: "Talos with NRI too early", operator: "v26.3.3", values: talosNRI, node: talos, want: broken},
		{name: "EKS Auto Mode", node: auto, want: unnamed},
		{name: "EKS Auto Mode, named", site: "--platform eks-bottlerocket", node: auto},
		{
			name: "OKE, which may have no driver", node: on("v1.34.1", ubuntu, "oci.oraclecloud.com/fault-domain=1"),
			want: "warning unnamed-platform",
		},
		{name: "OpenShift", node: on("v1.34.1", "", "node.openshift.io/os_id=rhcos"), want: "error unsupported-platform"},
	} {
		t.Run(c.name, func(t *testing.T) {
			component := fmt.Sprintf("{name: gpu-operator, version: %s, values: {%s}}", cmp.Or(c.operator, "v26.7.0"), c.values)
			built := enginetest.Bundle(t, bundler.Options{Dynamic: []string{"platform"}}, component)
			in := compat.Input{Stack: enginetest.Stack(t, built, c.site), Nodes: []node.Node{c.node}}
			kinds := finding.OfKind(compat.UnnamedPlatform, compat.WrongPlatform, compat.UnsupportedPlatform, compat.ToolkitBreaksPlatform)
			var got []string
			for _, f := range finding.Select(compat.Check(in), kinds) {
				got = append(got, string(f.Severity)+" "+string(f.Kind))
			}
			slices.Sort(got)
			assert.Equal(t, c.want, strings.Join(got, " "))
		})
	}
}

func TestTheDRADriverBesideAPlatformsDevicePlugin(t *testing.T) {
	t.Parallel()
	const allocates = "resources: {gpus: {enabled: true}}"
	for _, c := range []struct {
		name, values, osImage, labels string
		pluginIsOff                   bool
		want                          []finding.Severity
	}{
		{name: "Bottlerocket", values: allocates, osImage: "Bottlerocket OS", want: []finding.Severity{finding.Error}},
		{name: "its plugin turned off", values: allocates, osImage: "Bottlerocket OS", pluginIsOff: true},
		{name: "compute domains alone", osImage: "Bottlerocket OS"},
		{name: "on other nodes", values: allocates + ", kubeletPlugin: {nodeSelector: {pool: b}}", osImage: "Bottlerocket OS"},
		{name: "OKE", values: allocates, labels: "oci.oraclecloud.com/fault-domain=1", want: []finding.Severity{finding.Warning}},
		{name: "the operator's plugin, on its way out", values: allocates, osImage: "Ubuntu 24.04"},
	} {
		t.Run(c.name, func(t *testing.T) {
			n := enginetest.Nodes(t, "a pool=a "+enginetest.GPU+" "+c.labels)[0]
			n.OSImage = c.osImage
			n.AdvertisesGPUs = !c.pluginIsOff
			built := enginetest.Bundle(t, bundler.Options{}, "{name: gpu-operator}", "{name: dra-driver-nvidia-gpu, values: {"+c.values+"}}")
			var got []finding.Severity
			for _, f := range compat.Check(compat.Input{Stack: enginetest.Stack(t, built, ""), Nodes: []node.Node{n}}) {
				if f.Kind == compat.BesideDevicePlugin {
					got = append(got, f.Severity)
				}
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestABundleWithAnEarlierCopyOfAPlatform(t *testing.T) {
	t.Parallel()
	const withNRI = "cdi: {nriPluginEnabled: true}, driver: {enabled: false}, hostPaths: {driverInstallDir: /usr/local}"
	withoutKubelet := func(p *platform.Platform) { delete(p.Values["gpu-operator"], "hostPaths") }
	for _, c := range []struct {
		name, platform, values, site, osImage, kubelet, labels, want string
		earlier                                                      func(*platform.Platform)
	}{
		{
			name: "no alternative", platform: "talos", values: withNRI, osImage: "Talos",
			earlier: func(p *platform.Platform) { p.Alternatives = nil },
		},
		{
			name: "narrower marks", platform: "eks-bottlerocket", osImage: "Bottlerocket (EKS Auto, Nvidia)", want: "error unnamed-platform",
			earlier: func(p *platform.Platform) { p.Nodes.OSImage = "Bottlerocket OS" },
		},
		{
			name: "fewer values", platform: "k0s", site: "--platform k0s", kubelet: "+k0s", earlier: withoutKubelet,
			want: "error outdated-platform",
		},
		{
			name: "fewer values, and GPUs that work", platform: "k0s", site: "--platform k0s", kubelet: "+k0s", earlier: withoutKubelet,
			labels: "nvidia.com/gpu.family=hopper", want: "warning outdated-platform",
		},
		{name: "today's", platform: "k0s", site: "--platform k0s", kubelet: "+k0s", earlier: func(*platform.Platform) {}},
		{
			name: "a cloud's GPUs that work", platform: "k0s", osImage: "Amazon Linux 2023", kubelet: "-eks-1", earlier: func(*platform.Platform) {},
			labels: "nvidia.com/gpu.family=hopper", want: "warning unnamed-platform",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			built := enginetest.Bundle(t, bundler.Options{Dynamic: []string{"platform"}}, "{name: gpu-operator, values: {"+c.values+"}}")
			carried := built.Bundle.Catalog.Platforms
			c.earlier(&carried[slices.IndexFunc(carried, func(p platform.Platform) bool { return p.Name == c.platform })])
			nodes := enginetest.Nodes(t, "a "+enginetest.GPU+" "+c.labels)
			nodes[0].OSImage = c.osImage
			nodes[0].KubeletVersion = "v1.34.1" + c.kubelet
			found := compat.Check(compat.Input{Stack: enginetest.Stack(t, built, c.site), Nodes: nodes})
			var got []string
			for _, f := range finding.Select(found, finding.OfKind(compat.UnnamedPlatform, compat.WrongPlatform, compat.OutdatedPlatform)) {
				got = append(got, string(f.Severity)+" "+string(f.Kind))
			}
			assert.Equal(t, c.want, strings.Join(got, " "))
		})
	}
}
