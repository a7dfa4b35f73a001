package compat_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/bundler"
)

// The traits of nodes.
const (
	gpu       = " " + enginetest.GPU
	id        = " " + node.SystemIDLabel + "="
	versionID = " " + node.SystemVersionLabel + "="
	noble     = gpu + id + "ubuntu" + versionID + "24.04"
	jammy     = gpu + id + "ubuntu" + versionID + "22.04"
	focal     = gpu + id + "ubuntu" + versionID + "20.04"
	amazon    = gpu + id + "amzn" + versionID + "2023"
	rhel      = gpu + id + "rhel" + versionID
	volta     = " nvidia.com/gpu.family=volta"
	hopper    = " nvidia.com/gpu.family=hopper"
	b200      = " nvidia.com/gpu.family=blackwell nvidia.com/gpu.product=NVIDIA-B200"
	machine   = " node.kubernetes.io/instance-type="
)

const set = " --set gpu-operator:driver."

// stack has every driver setting open. operator is "" for the default version.
func stack(t *testing.T, operator, site string) *desired.Stack {
	t.Helper()
	var components []string
	if operator != "" {
		components = append(components, "{name: gpu-operator, version: "+operator+"}")
	}
	return enginetest.Stack(t, enginetest.Bundle(t, fixture.Open("gpu-operator:driver", "gpu-operator:extraObjects"), components...), site)
}

// brief words each finding but the notes as "SEVERITY KIND NODES...: FLAGS".
func brief(findings []finding.Finding) (lines []string) {
	_, findings = finding.Split(findings, finding.OfKind(compat.NotChecked))
	for _, f := range (wording.Printer{}).Print(findings) {
		subject := strings.Join(append([]string{string(f.Severity), string(f.Kind)}, f.Nodes...), " ")
		lines = append(lines, strings.TrimSuffix(subject+": "+strings.Join(append(f.Fix.BundleFlags, f.Fix.InstallFlags...), " "), ": "))
	}
	return lines
}

func text(findings []finding.Finding) string {
	return strings.Join(wording.Printer{}.Texts(findings), "\n")
}

func TestDriversAgainstNodes(t *testing.T) {
	for name, c := range map[string]struct {
		operator, site string
		nodes, want    []string
		says           string
	}{
		"all suits": {nodes: []string{"a" + noble + hopper, "b" + noble + b200, "cpu" + id + "amzn"}},
		"Volta in a pool": {
			nodes: []string{"a pool=old" + noble + volta, "b pool=new" + noble + hopper},
			want:  []string{"error driver-too-new a: --driver pool=old:580.173.02"},
			says:  "driver 595.91.07 does not run Volta GPUs, whose last branch is 580",
		},
		"Volta on two types of machine": {
			nodes: []string{"a" + noble + volta + machine + "x", "b" + noble + volta + machine + "y"},
			want: []string{"error driver-too-new a b: --driver node.kubernetes.io/instance-type=x:580.173.02 " +
				"--driver node.kubernetes.io/instance-type=y:580.173.02"},
		},
		"Volta with no label of its own": {
			nodes: []string{"a pool=gpu" + noble + volta, "b pool=gpu" + noble + hopper},
			want:  []string{"error driver-too-new a: --driver gpu-model=volta:580.173.02"}, says: "kubectl label nodes a gpu-model=volta",
		},
		"Volta by its instance type": {
			nodes: []string{"a" + machine + "p3.2xlarge"}, says: "a guess from the label node.kubernetes.io/instance-type",
			want: []string{"warning driver-too-new a: --driver node.kubernetes.io/instance-type=p3.2xlarge:580.173.02"},
		},
		"Pascal by its accelerator": {
			nodes: []string{"a accelerator=nvidia-tesla-p4"},
			want:  []string{"warning driver-too-new a: --driver accelerator=nvidia-tesla-p4:580.173.02"},
		},
		"GFD beats the instance type":  {nodes: []string{"a" + noble + hopper + machine + "p3.2xlarge"}},
		"Volta with its pool":          {site: "--driver pool=old:580.173.02", nodes: []string{"a pool=old" + noble + volta}},
		"Volta with an older driver":   {site: set + "version=580.173.02", nodes: []string{"a" + noble + volta}},
		"Volta with an older operator": {operator: "v26.3.3", nodes: []string{"a" + noble + volta}},
		"Volta, excluded":              {site: "--exclude-nodes pool=old", nodes: []string{"a pool=old" + amazon + volta}},
		"Volta, labelled by the site":  {site: "--deploy-label pool=old:driver=false", nodes: []string{"a pool=old" + amazon + volta}},
		"Volta, labelled by hand":      {nodes: []string{"a" + amazon + volta + " nvidia.com/gpu.deploy.driver=false"}},
		"Volta, pre-installed":         {nodes: []string{"a" + amazon + volta + " nvidia.com/gpu.deploy.driver=pre-installed"}},
		"Volta with a host driver":     {site: set + "enabled=false", nodes: []string{"a" + amazon + volta}},
		"Volta in the middle of an upgrade": {
			nodes: []string{"a pool=old" + noble + volta + " nvidia.com/gpu.deploy.driver=paused-for-driver-upgrade"},
			want:  []string{"error driver-too-new a: --driver pool=old:580.173.02"},
		},
		"a pool that is too new": {
			site: "--driver pool=old:610.57.04", nodes: []string{"a pool=old" + noble + volta},
			want: []string{"error driver-too-new a: --driver pool=old:580.173.02"}, says: "of the pool pool=old",
		},
		"a pool that is too new for some": {
			site: "--driver pool=x:610.57.04", nodes: []string{"a pool=x" + noble + volta, "b pool=x" + noble + hopper},
			want: []string{"error driver-too-new a"}, says: "a pool of their own",
		},
		"a precompiled branch": {
			site: set + "version=595,driver.usePrecompiled=true", nodes: []string{"a pool=old" + noble + volta},
			want: []string{"error driver-too-new a: --driver pool=old:580"}, says: "each release of a kernel",
		},
		"Kepler": {
			nodes: []string{"a" + noble + " nvidia.com/gpu.product=Tesla-K80"}, want: []string{"error driver-too-new a"}, says: "--exclude-nodes",
		},
		"a B200 one patch short": {
			operator: "v26.3.3", site: set + "version=570.124.06", nodes: []string{"a" + noble + b200},
			want: []string{"error driver-too-old a: --set gpu-operator:driver.version=570.211.01"},
		},
		"an H100 with a driver from before it": {
			site: "--driver pool=a:470.256.02", nodes: []string{"a pool=a" + gpu + hopper},
			want: []string{"error driver-too-old a: --driver pool=a:595.91.07"},
		},
		"a mistyped version": {
			site: "--driver pool=a:580.17.02", nodes: []string{"a pool=a" + noble + hopper},
			want: []string{"error no-driver-image a: --driver pool=a:580.173.02"},
		},
		"a branch that is not precompiled": {
			site: "--driver pool=a:580", nodes: []string{"a pool=a" + noble + hopper},
			want: []string{"error no-driver-image a: --driver pool=a:580.173.02"},
		},
		"a second pool takes the key of the first": {
			site: "--driver pool=x:595.91.07", nodes: []string{"a pool=old" + noble + volta + machine + "y"},
			want: []string{"error driver-too-new a: --driver pool=old:580.173.02"},
		},
		"a B200 at its first driver": {site: set + "version=570.133.20", nodes: []string{"a" + noble + b200}},
		"a B200 with proprietary modules": {
			site: set + "kernelModuleType=proprietary", nodes: []string{"a" + noble + b200},
			want: []string{"error wrong-kernel-modules a: --set gpu-operator:driver.kernelModuleType=auto"},
		},
		"a pool that inherits open modules": {
			site: "--driver pool=old:580.173.02" + set + "kernelModuleType=open", nodes: []string{"a pool=old" + noble + volta},
			want: []string{"error wrong-kernel-modules a"}, says: "spec.kernelModuleType",
		},
		"a switch that the operator ignores": {
			site: set + "version=580.173.02,driver.useOpenKernelModules=true", nodes: []string{"a" + noble + volta},
		},
		"and one that heeds it": {
			operator: "v24.9.0", site: set + "useOpenKernelModules=true", nodes: []string{"a" + jammy + volta},
			want: []string{"error wrong-kernel-modules a: --set gpu-operator:driver.useOpenKernelModules=false"},
		},
		"a GH200 with a driver that does not pick": {
			site: set + "version=535.309.01", nodes: []string{"a" + jammy + hopper + " nvidia.com/gpu.product=NVIDIA-GH200-480GB"},
			want: []string{"error wrong-kernel-modules a: --set gpu-operator:driver.kernelModuleType=open"},
		},
		"Amazon Linux":            {nodes: []string{"a" + amazon}, want: []string{"error no-driver-image a"}, says: "for amzn2023"},
		"an Ubuntu that has gone": {nodes: []string{"a" + focal}, want: []string{"error no-driver-image a"}},
		"with an older driver": {
			site: set + "version=535.261.03", nodes: []string{"a" + focal}, want: []string{"warning unsupported-system a"},
		},
		"a system after the operator": {
			operator: "v24.9.0", nodes: []string{"a" + noble}, want: []string{"error no-driver-image a"},
		},
		"Oracle Linux": {nodes: []string{"a" + gpu + id + "ol" + versionID + "9.4"}, want: []string{"warning no-driver-image a"}},
		"precompiled on RHEL": {
			site: set + "usePrecompiled=true", nodes: []string{"a" + rhel + "9.4"}, want: []string{"error no-driver-image a"},
		},
		"a node that may have no GPU": {
			nodes: []string{"a nvidia.com/gpu:NoSchedule" + id + "amzn"}, want: []string{"warning no-driver-image a"}, says: "if these nodes have",
		},
		"an image of the site's own": {site: set + "repository=example.com/own", nodes: []string{"a" + amazon}, says: "not NVIDIA's"},
		"mixed systems": {
			nodes: []string{"a" + noble, "b" + noble, "c" + jammy}, says: "ubuntu22.04 on 1 node",
			want: []string{"error mixed-systems a b c: --set gpu-operator:driver.nvidiaDriverCRD.enabled=true"},
		},
		"mixed systems share another fix's pool": {
			nodes: []string{"a pool=old" + noble + volta, "b" + jammy},
			want:  []string{"error driver-too-new a: --driver pool=old:580.173.02", "error mixed-systems a b: --driver pool=old:580.173.02"},
		},
		"mixed systems under NVIDIADrivers": {site: "--driver pool=x:595.91.07", nodes: []string{"a" + noble, "b" + jammy}},
		"minor versions with one image":     {nodes: []string{"a" + rhel + "9.4", "b" + rhel + "9.6"}},
		"minor versions with two": {
			operator: "v26.3.3", nodes: []string{"a" + rhel + "9.4", "b" + rhel + "9.6"},
			want: []string{"error mixed-systems a b: --set gpu-operator:driver.nvidiaDriverCRD.enabled=true"},
		},
		"another system that gets no driver": {
			site: "--exclude-nodes pool=old", nodes: []string{"a" + noble, "b pool=old" + amazon},
			want: []string{"warning mixed-systems b: --set gpu-operator:driver.nvidiaDriverCRD.enabled=true"},
		},
		"no label of GFD's":   {nodes: []string{"a" + noble}, says: "no label names a GPU"},
		"no system":           {nodes: []string{"a" + gpu + hopper}, says: "neither NFD's labels nor osImage"},
		"a digest":            {site: set + "version=sha256:abc", nodes: []string{"a" + noble + volta}, says: "not given as a number"},
		"an unknown operator": {operator: "v26.7.9", nodes: []string{"a" + noble + volta}, says: "default driver of the GPU Operator v26.7.9"},
	} {
		t.Run(name, func(t *testing.T) {
			findings := compat.Check(compat.Input{Stack: stack(t, c.operator, c.site), Nodes: enginetest.Nodes(t, c.nodes...)})
			assert.Equal(t, c.want, brief(findings))
			assert.Contains(t, text(findings), c.says)
		})
	}
}

func TestAFixOpensWhatTheBundleLacks(t *testing.T) {
	in := compat.Input{Stack: enginetest.Stack(t, enginetest.Bundle(t, bundler.Options{}), "")}
	in.Nodes = enginetest.Nodes(t, "a pool=old"+noble+volta)
	assert.Equal(t, []string{"error driver-too-new a: --dynamic drivers --driver pool=old:580.173.02"}, brief(compat.Check(in)))

	in.InstalledOperator = "v26.3.3" // pools have to wait for the next install
	assert.Equal(t, []string{"error driver-too-new a: --dynamic gpu-operator:driver.version --set gpu-operator:driver.version=580.173.02"},
		brief(compat.Check(in)))
}

func TestNothingIsLeftUncheckedOnAWellLabelledNode(t *testing.T) {
	in := compat.Input{Stack: stack(t, "", ""), Nodes: enginetest.Nodes(t, "a"+noble+hopper), KubeVersion: "v1.34.1"}
	assert.Empty(t, compat.Check(in))
}

func TestGPUNodesMayBeNamedOrGuessed(t *testing.T) {
	in := compat.Input{Stack: stack(t, "", ""), Nodes: enginetest.Nodes(t, "a pool=gpu")}
	in.Nodes[0].OSImage = "Amazon Linux 2023.6.20241010"
	assert.Empty(t, brief(compat.Check(in)))
	in.Nodes, _ = node.WithGPUsSettled(in.Nodes, nil, true)
	assert.Equal(t, []string{"warning no-driver-image a"}, brief(compat.Check(in)))
	in.Nodes, _ = node.WithGPUsSettled(in.Nodes, labels.SelectorFromSet(labels.Set{"pool": "gpu"}), true)
	assert.Equal(t, []string{"error no-driver-image a"}, brief(compat.Check(in)))
}

func TestVersions(t *testing.T) {
	for name, c := range map[string]struct {
		operator, installed, cluster, kubelet string
		want                                  []string
		says                                  string
	}{
		"the oldest Kubernetes": {cluster: "v1.33.0"},
		"the newest":            {cluster: "v1.36.9-gke.100"},
		"one too old": {
			cluster: "v1.32.1", want: []string{"warning unsupported-kubernetes"}, says: "or a bundle with the GPU Operator v26.3.3",
		},
		"one too new":                  {cluster: "v1.37.0", want: []string{"warning unsupported-kubernetes"}, says: "1.33 to 1.36"},
		"a kubelet":                    {kubelet: "v1.30.4-eks-a737599", want: []string{"warning unsupported-kubernetes a"}},
		"the cluster beats a kubelet":  {cluster: "v1.34.0", kubelet: "v1.32.0"},
		"no version":                   {says: "nothing tells the version of Kubernetes"},
		"an upgrade to the next":       {installed: "v26.3.0"},
		"an upgrade within a release":  {operator: "v26.3.3", installed: "v26.3.0"},
		"a downgrade":                  {operator: "v24.9.0", installed: "v26.7.0"},
		"an upgrade past what is seen": {operator: "v27.3.0", installed: "v26.7.0", says: "has a release between"},
		"an upgrade that skips two": {
			installed: "v25.3.4+0123abc", want: []string{"warning skips-release"}, says: "with v25.10.1, then one with v26.3.3",
		},
	} {
		t.Run(name, func(t *testing.T) {
			findings := compat.Check(compat.Input{
				Stack: stack(t, c.operator, ""), Nodes: []node.Node{{Name: "a", KubeletVersion: c.kubelet}},
				KubeVersion: c.cluster, InstalledOperator: c.installed,
			})
			assert.Equal(t, c.want, brief(findings))
			assert.Contains(t, text(findings), c.says)
		})
	}
}

func TestOSTag(t *testing.T) {
	for _, c := range []struct{ osImage, operator, want string }{
		{"Ubuntu 24.04.1 LTS", "v26.7.0", "ubuntu24.04"},
		{"Red Hat Enterprise Linux 9.4 (Plow)", "v26.7.0", "rhel9"},
		{"Red Hat Enterprise Linux 9.4 (Plow)", "v26.3.3", "rhel9.4"},
		{"Red Hat Enterprise Linux 10.0 (Coughlan)", "v26.3.3", "rhel10"},
		{"Rocky Linux 9.7 (Blue Onyx)", "v26.3.3", "rocky9"},
		{"Rocky Linux 9.7 (Blue Onyx)", "v25.10.1", "rocky9.7"},
		{"Oracle Linux Server 8.10", "v26.7.0", "ol8"},
		{"Amazon Linux 2023.6.20241010", "v26.7.0", "amzn2023"},
		{"Container-Optimized OS from Google", "v26.7.0", "cos"},
		{"Talos (v1.9.2)", "v26.7.0", "talosv1.9.2"},
		{"Plan 9", "v26.7.0", ""},
	} {
		tag, known := compat.OSTag(node.Node{OSImage: c.osImage}, gpuoperator.Operator{Version: c.operator})
		assert.Equal(t, c.want, tag)
		assert.Equal(t, c.want != "", known, c.osImage)
	}
	labelled := enginetest.Nodes(t, "a"+jammy)[0]
	labelled.OSImage = "Ubuntu 24.04.1 LTS"
	tag, known := compat.OSTag(labelled, gpuoperator.Operator{})
	require.True(t, known)
	assert.Equal(t, "ubuntu22.04", tag, "the operator goes by NFD")
}
