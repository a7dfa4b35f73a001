package site_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/site"
)

func TestAPlatformGoesBelowTheSitesValues(t *testing.T) {
	t.Parallel()
	const (
		env     = "gpu-operator:toolkit.env"
		root    = "dra-driver-nvidia-gpu:nvidiaDriverRoot"
		labeler = "nvsentinel:labeler.assumeDriverInstalled"
		socket  = `{"name":"CONTAINERD_SOCKET","value":"/run/k3s/containerd/containerd.sock"}`
		ownEnv  = "values: {gpuoperator: {toolkit: {env: [{name: SITE}]}}}"
	)
	open := []string{"platform"}
	off := []string{"gpu-operator:driver.enabled=false"}
	bundled := []string{env + `=[{"name":"BUNDLE"}]`}
	for _, tc := range []struct {
		name   string
		bundle bundler.Options
		site   string
		want   map[string]string
	}{
		{"none", bundler.Options{Dynamic: open}, "", map[string]string{env: "null", root: `"/run/nvidia/driver"`, labeler: "null"}},
		{
			"variables merge",
			bundler.Options{Dynamic: open, SetJSON: bundled}, "platform: rke2\n" + ownEnv,
			map[string]string{env: `[{"name":"SITE"},{"name":"BUNDLE"},` + socket + `]`},
		},
		{
			"with a baked platform too",
			bundler.Options{Platform: "rke2", Dynamic: []string{"all"}, SetJSON: bundled}, ownEnv,
			map[string]string{env: `[{"name":"SITE"},{"name":"BUNDLE"},` + socket + `]`},
		},
		{"host driver", bundler.Options{Dynamic: open}, "platform: eks-al2023", map[string]string{root: `"/"`, labeler: "true"}},
		{"its folder", bundler.Options{Dynamic: open}, "platform: gke-cos", map[string]string{root: `"/home/kubernetes/bin/nvidia"`}},
		{"baked", bundler.Options{Platform: "gke-cos"}, "", map[string]string{root: `"/home/kubernetes/bin/nvidia"`, labeler: "true"}},
		{
			"the site wins",
			bundler.Options{Dynamic: open}, "platform: eks-al2023\nvalues: {gpu-operator: {driver: {enabled: true}}}",
			map[string]string{"gpu-operator:driver.enabled": "true", "gpu-operator:toolkit.enabled": "false", root: `"/run/nvidia/driver"`},
		},
		{
			"its own root",
			bundler.Options{Dynamic: open}, "platform: oke\nvalues: {dradriver: {nvidiaDriverRoot: /run/nvidia/driver}}",
			map[string]string{root: `"/run/nvidia/driver"`, labeler: "true"},
		},
		{
			"driver back on",
			bundler.Options{Dynamic: open, Set: off}, "values: {gpu-operator: {driver: {enabled: true}}}",
			map[string]string{root: `"/run/nvidia/driver"`, labeler: "false"},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			b := fixture.Bundle(t, "{name: dra-driver-nvidia-gpu}, {name: nvsentinel}", tc.bundle)
			filled, err := site.Fill(b, fixture.Site(t, tc.site))
			require.NoError(t, err)
			got := map[string]string{}
			for _, c := range filled.Components {
				for name := range tc.want {
					if component, path, _ := values.CutComponent(name); component == c.Name {
						v, _ := values.Get(c.Values, values.MustPath(path))
						got[name] = string(values.JSON(v))
					}
				}
			}
			assert.Equal(t, tc.want, got)
		})
	}
}
