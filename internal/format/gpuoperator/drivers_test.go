package gpuoperator_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/gpuoperator"
)

func TestWhichDriverANodeGets(t *testing.T) {
	manifest := object.Object{
		"kind": "NVIDIADriver", "metadata": values.Map{"name": "manifest"},
		"spec": values.Map{"version": int64(570), "nodeSelector": values.Map{"pool": "m"}},
	}
	extras := []any{
		"{apiVersion: v, kind: NVIDIADriver, metadata: {name: text}, spec: {version: t, nodeSelector: {text: t}}}", "{{ include }}",
		gpuoperator.SitePool(labels.Set{"pool": "s"}, "s", values.Map{"image": `"}} {{`}),
	}
	for name, c := range map[string]struct {
		version, node, want string
		pools               bool
	}{
		"the ClusterPolicy's": {version: "v26.7.0", node: "pool=m", want: "repo/driver:595"},
		"the default":         {version: "v26.7.0", pools: true, want: "repo/driver:595"},
		"a manifest":          {version: "v26.7.0", pools: true, node: "pool=m", want: "/:570"},
		"a site's inherits":   {version: "v26.7.0", pools: true, node: "pool=s", want: `repo/"}} {{:s`},
		"an overlap":          {version: "v26.7.0", pools: true, node: "pool=m,text=t", want: "/:t /:570"},
		"no fallback":         {version: "v26.3.3", pools: true, node: "pool=m", want: "repo/driver:595 /:570"},
	} {
		t.Run(name, func(t *testing.T) {
			driver := values.Map{"repository": "repo", "image": "driver", "version": "595", "nvidiaDriverCRD": values.Map{"enabled": c.pools}}
			o := gpuoperator.Operator{Version: c.version, Values: values.Map{"driver": driver, "extraObjects": extras}}
			node, err := labels.ConvertSelectorToLabelsMap(c.node)
			require.NoError(t, err)
			var got []string
			for _, d := range o.DriversFor(o.Drivers(manifest), node) {
				got = append(got, d.Repository+"/"+d.Image+":"+d.Version)
			}
			assert.Equal(t, c.want, strings.Join(got, " "))
		})
	}
}

func TestPoolNamesAreStableDistinctAndValid(t *testing.T) {
	assert.Equal(t, "pool-a-a1719b56", gpuoperator.PoolName(labels.Set{"pool": "a"}), "a new name replaces every pod")
	assert.NotEqual(t, gpuoperator.PoolName(labels.Set{"pool": "a.b"}), gpuoperator.PoolName(labels.Set{"pool": "A_b"}))
	for _, selector := range []labels.Set{{"a": ""}, {"example.com/" + strings.Repeat("k", 63): strings.Repeat("V.", 24) + "v"}} {
		assert.Empty(t, validation.IsDNS1123Label(gpuoperator.PoolName(selector)))
	}
}
