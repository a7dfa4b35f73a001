package images_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/images"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/site"
)

const (
	noble = " " + enginetest.GPU + " " + node.SystemIDLabel + "=ubuntu " + node.SystemVersionLabel + "=24.04"
	rhel  = " " + enginetest.GPU + " " + node.SystemIDLabel + "=rhel " + node.SystemVersionLabel + "=9.6"
)

func TestTheTagsThatNodesPull(t *testing.T) {
	t.Parallel()
	const driver, kernel = "nvcr.io/nvidia/driver:", " " + node.NFDPrefix + "kernel-version.full="
	renderer, err := chart.Assuming(&chart.Finder{Dirs: []string{testenv.RealCharts(t)}, Offline: true}, chart.AssumedVersion)
	require.NoError(t, err)
	open := enginetest.Bundle(t, fixture.Open("all", "gpu-operator:driver", "gpu-operator:gds"))
	for name, c := range map[string]struct {
		site                    string
		nodes, want, incomplete []string
	}{
		"no nodes":       {incomplete: []string{driver + "595.91.07-OS"}},
		"one system":     {nodes: []string{"a" + noble, "b" + noble}, want: []string{driver + "595.91.07-ubuntu24.04"}},
		"unknown system": {nodes: []string{"a " + enginetest.GPU}, incomplete: []string{driver + "595.91.07-OS"}},
		"excluded": {
			site: "--exclude-nodes x=y", nodes: []string{"a" + noble, "b x=y" + rhel}, want: []string{driver + "595.91.07-ubuntu24.04"},
		},
		"host driver": {site: "--platform host-driver", nodes: []string{"a" + noble}},
		"a digest":    {site: "--set gpu-operator:driver.version=sha256:" + strings.Repeat("0", 64), want: []string{"driver@sha256:"}},
		"pools": {
			site: "--driver x=y:580.173.02", nodes: []string{"a" + noble, "b x=y" + rhel},
			want: []string{driver + "580.173.02-rhel9", driver + "595.91.07-ubuntu24.04"},
		},
		"precompiled": {
			site:  "--set gpu-operator:driver.usePrecompiled=true --set-string gpu-operator:driver.version=580",
			nodes: []string{"a" + noble + kernel + "6.8.0-1-aws", "b" + noble},
			want:  []string{driver + "580-6.8.0-1-aws-ubuntu24.04"}, incomplete: []string{driver + "580-KERNEL-OS"},
		},
		"mirrored, with GDS": {
			site: "--image-mirror m.io --set gpu-operator:gds.enabled=true,gds.version=1", nodes: []string{"a" + noble},
			want: []string{"m.io/nvcr.io/nvidia/cloud-native/nvidia-fs:1-ubuntu24.04", "m.io/" + driver + "595.91.07-ubuntu24.04"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			stack := enginetest.Stack(t, open, c.site)
			found, err := images.OfStack(t.Context(), renderer, stack)
			require.NoError(t, err)
			var list images.List
			list.AddStack(stack, found, enginetest.Nodes(t, c.nodes...))
			isOther := func(image string) bool {
				return !strings.Contains(image, "nvidia/driver") && !strings.Contains(image, "nvidia-fs")
			}
			drivers := slices.DeleteFunc(list.Images, isOther)
			require.Len(t, drivers, len(c.want))
			for i, want := range c.want {
				assert.Contains(t, drivers[i], want)
			}
			var incomplete []string
			for _, image := range list.Incomplete {
				incomplete = append(incomplete, image.Image+image.Suffix)
			}
			assert.Equal(t, c.incomplete, incomplete)
		})
	}
}

func TestCheck(t *testing.T) {
	t.Parallel()
	objects, err := object.Read(yamlfile.Reader{}, []byte(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: own}, imagePullSecrets: [{name: s}]}
---
{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {serviceAccountName: own, containers: [{image: m.io/a}, {image: m.io.evil/b}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: b}, spec: {containers: [{image: m.io/a}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: c}, spec: {containers: [{image: m.io/a}]}}`))
	require.NoError(t, err)
	c := bundle.Component{Name: "c", Images: componentspec.Images{NoPullSecret: map[string]string{"Pod/c": "patch it"}}}
	var got []string
	for _, f := range images.Check(c, objects, site.Images{Mirror: "m.io", PullSecret: "s"}) {
		got = append(got, fmt.Sprint(f.Severity, " ", f.Kind, " ", f.Subjects))
	}
	assert.Equal(t, []string{"error image-outside-mirror [m.io.evil/b]", "note no-pull-secret [Pod/c]", "warning no-pull-secret [Pod/b]"}, got)
}
