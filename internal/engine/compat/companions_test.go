package compat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

func TestADriverThatIsWrongForTheMachineOrTheStack(t *testing.T) {
	const (
		dra       = "{name: dra-driver-nvidia-gpu}"
		efa       = "{name: aws-efa-k8s-device-plugin}"
		b300      = " nvidia.com/gpu.family=blackwell nvidia.com/gpu.product=NVIDIA-B300-SXM6-AC"
		p6e       = machine + "p6e-gb200.36xlarge"
		noDomains = "{name: dra-driver-nvidia-gpu, values: {resources: {computeDomains: {enabled: false}}}}"
		version   = ": --set gpu-operator:driver.version="
	)
	for _, c := range []struct{ name, component, site, node, providerID, want string }{
		{name: "a vGPU that GFD has seen", node: noble + " nvidia.com/gpu.product=NVIDIA-A10-24Q", want: "error needs-vgpu-driver a"},
		{name: "a vGPU on AWS", node: noble + machine + "g6f.large", providerID: "aws:///a/i", want: "error needs-vgpu-driver a"},
		{name: "a vGPU by a guess", node: noble + machine + "Standard_NV6ads_A10_v5", want: "warning needs-vgpu-driver a"},
		{name: "a vGPU with the site's image", site: set + "repository=example.com/grid", node: noble + machine + "g6f.large"},
		{
			name: "a B300 one release short", site: set + "version=580.65.06", node: noble + b300,
			want: "error driver-too-old a" + version + "580.173.02",
		},
		{name: "a B300 at its first", site: set + "version=580.82.07", node: noble + b300},
		{
			name: "DRA with 550", component: noDomains, site: set + "version=550.163.01", node: jammy,
			want: "error driver-unfit-for-component a" + version + "595.91.07",
		},
		{name: "DRA with 565", component: noDomains, site: set + "version=565.57.01", node: jammy},
		{
			name: "compute domains with an early 570", component: dra, site: set + "version=570.148.08", node: jammy,
			want: "error driver-unfit-for-component a" + version + "595.91.07",
		},
		{
			name: "DRA on other nodes", component: "{name: dra-driver-nvidia-gpu, values: {kubeletPlugin: {nodeSelector: {pool: b}}}}",
			site: set + "version=550.163.01", node: jammy,
		},
		{name: "550 without DRA", site: set + "version=550.163.01", node: jammy},
		{name: "595 with EFA on P6e", component: efa, node: noble + p6e, want: "error driver-unfit-for-component a" + version + "580.173.02"},
		{name: "595 on P6e", node: noble + p6e, want: "warning driver-unfit-for-component a" + version + "580.173.02"},
		{name: "580 with EFA on P6e", component: efa, site: set + "version=580.173.02", node: noble + p6e},
		{name: "595 with EFA on P5", component: efa, node: noble + machine + "p5.48xlarge"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var components, want []string
			if c.component != "" {
				components = []string{c.component}
			}
			if c.want != "" {
				want = []string{c.want}
			}
			nodes := enginetest.Nodes(t, "a"+c.node)
			nodes[0].ProviderID = c.providerID
			built := enginetest.Bundle(t, fixture.Open("gpu-operator:driver"), components...)
			assert.Equal(t, want, brief(compat.Check(compat.Input{Stack: enginetest.Stack(t, built, c.site), Nodes: nodes})))
		})
	}
}
