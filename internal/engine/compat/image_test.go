package compat_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/test/enginetest"
)

const (
	resolute    = gpu + id + "ubuntu" + versionID + "26.04"
	arch        = " kubernetes.io/arch="
	kernel      = " " + node.NFDPrefix + "kernel-version.full="
	precompiled = set + "usePrecompiled=true --set-string gpu-operator:driver.version="
)

func TestVersionSystemArchitectureAndKernelAreJudgedTogether(t *testing.T) {
	const missing, doubtful = finding.Error, finding.Warning
	for _, c := range []struct {
		name, site, node string
		want             finding.Severity
	}{
		{"the default on 26.04", "", resolute, ""},
		{"580 on 26.04", set + "version=580.173.02", resolute, missing},
		{"535 on 24.04", set + "version=535.309.01", noble, missing},
		{"535 on 22.04", set + "version=535.309.01", jammy, ""},
		{"a 550 from before 24.04", set + "version=550.90.07", noble, missing},
		{"a 550 from after it", set + "version=550.163.01", noble, ""},
		{"a driver from before the tag rhel9", set + "version=580.105.08", rhel + "9.6", missing},
		{"RHEL 9 on arm64", "", rhel + "9.6" + arch + "arm64", missing},
		{"RHEL 9 on amd64", "", rhel + "9.6" + arch + "amd64", ""},
		{"RHEL 10 on arm64", "", rhel + "10.0" + arch + "arm64", ""},
		{"another architecture", "", noble + arch + "ppc64le", missing},
		{"an Ubuntu between two", "", gpu + id + "ubuntu" + versionID + "25.10", missing},
		{"an Ubuntu after the table", "", gpu + id + "ubuntu" + versionID + "28.04", doubtful},
		{"a word", "--driver pool=a:banana", noble, missing},
		{"a word, on an unknown system", "--driver pool=a:banana", gpu, missing},
		{"a word, for an image of the site's own", set + "repository=example.com/own,driver.version=banana", noble, ""},
		{"a later patch", set + "version=580.200.01", noble, doubtful},
		{"a later branch", set + "version=620.10.01", noble, doubtful},
		{"a branch that never was", set + "version=585.10.01", noble, missing},
		{"a driver from before the table", set + "version=525.147.05", jammy, doubtful},
		{"precompiled", precompiled + "580", noble + kernel + "6.8.0-1021-azure-fde", ""},
		{"precompiled, with the default version", set + "usePrecompiled=true", noble + kernel + "6.8.0-90-generic", missing},
		{"precompiled, for an HWE kernel", precompiled + "580", noble + kernel + "6.14.0-33-generic", missing},
		{"precompiled, for another flavor", precompiled + "580", noble + kernel + "6.8.0-1030-gke", missing},
		{"precompiled, on arm64", precompiled + "580", noble + kernel + "6.8.0-90-generic" + arch + "arm64", ""},
		{"precompiled, on arm64 and 22.04", precompiled + "580", jammy + kernel + "6.8.0-90-generic" + arch + "arm64", missing},
		{"precompiled, 580 on 26.04", precompiled + "580", resolute + kernel + "7.0.0-14-generic", missing},
		{"precompiled, a branch that is not", precompiled + "610", noble, missing},
		{"precompiled, a retired branch", precompiled + "570", noble, doubtful},
	} {
		t.Run(c.name, func(t *testing.T) {
			in := compat.Input{Stack: stack(t, "", c.site), Nodes: enginetest.Nodes(t, "a pool=a"+c.node)}
			var got finding.Severity
			for _, f := range finding.Select(compat.Check(in), finding.OfKind(compat.NoDriverImage)) {
				got += f.Severity
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestNodesWithOneFaultEachGetAFixThatHasAnImage(t *testing.T) {
	in := compat.Input{Stack: stack(t, "", ""), Nodes: enginetest.Nodes(t, "a pool=a"+noble+volta, "b pool=b"+resolute+volta)}
	found := finding.Select(compat.Check(in), finding.OfKind(compat.DriverTooNew))
	assert.Equal(t, []string{"error driver-too-new a: --driver pool=a:580.173.02", "error driver-too-new b"}, brief(found))
}

func TestNoFixNamesADriverThatCannotRun(t *testing.T) {
	var descriptions []string
	for _, product := range []string{
		"Tesla-K80", "Tesla-M60", "Tesla-P4", "Tesla-V100", "Tesla-T4", "NVIDIA-H100", "NVIDIA-GH200", "NVIDIA-B200", "NVIDIA-GB200",
		"NVIDIA-B300", "NVIDIA-RTX-PRO-6000", "unheard-of",
	} {
		for _, system := range []string{
			focal, jammy, noble, resolute, amazon, rhel + "8.10", rhel + "9.4", rhel + "9.7", rhel + "10.1", gpu + id + "rocky" + versionID + "9.7",
		} {
			for _, architecture := range []string{"amd64", "arm64"} {
				descriptions = append(descriptions,
					"a pool=a nvidia.com/gpu.product="+product+system+arch+architecture+kernel+"6.8.0-90-generic")
			}
		}
	}
	nodes := enginetest.Nodes(t, descriptions...)
	isAboutVersion := finding.OfKind(compat.NoDriverImage, compat.DriverTooNew, compat.DriverTooOld)
	for _, operator := range []string{"v24.6.2", "v24.9.0", "v25.3.4", "v25.10.1", "v26.3.3", "v26.7.0"} {
		t.Run(operator, func(t *testing.T) {
			stacks := map[string]*desired.Stack{}
			check := func(site string, n node.Node) []finding.Finding {
				if stacks[site] == nil {
					stacks[site] = stack(t, operator, site)
				}
				return finding.Select(compat.Check(compat.Input{Stack: stacks[site], Nodes: []node.Node{n}}), isAboutVersion)
			}
			var fixes int
			for _, site := range []string{"", set + "version=470.256.02", set + "version=banana", set + "usePrecompiled=true"} {
				for i, n := range nodes {
					for _, f := range slices.DeleteFunc(check(site, n), func(f finding.Finding) bool { return !f.Fix.Install }) {
						flag := f.Fix.InstallFlags[0]
						fixed := fmt.Sprintf("%s %s %s", site, flag.Name, flag.Value)
						assert.Empty(t, text(check(fixed, n)), "%s on %s", fixed, descriptions[i])
						fixes++
					}
				}
			}
			assert.Greater(t, fixes, 50)
		})
	}
}
