package site_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/site"
)

func TestDriversThatNoBundleCouldTake(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ drivers, want string }{
		{"{nodes: 'a in (b)', version: '1'}", "only KEY=VALUE pairs"},
		{"{nodes: 'a=1,a=2', version: '1'}", "two values of a"},
		{"{nodes: '', version: '1'}", "empty selector"},
		{"{nodes: nvidia.com/gpu-operator.driver.owner=a, version: '1'}", "reserves"},
		{"{nodes: a=1}", "not a driver's version"},
		{"{nodes: a=1, version: '{{ x }}'}", "not a driver's version"},
		{"{nodes: 'a=1,b=2', version: x}, {nodes: 'b==2,a=1', version: xx}", "two different entries"},
	} {
		t.Run(tc.drivers, func(t *testing.T) {
			t.Parallel()
			_, err := site.Parse("site.yaml", []byte(fixture.SiteFile("drivers: ["+tc.drivers+"]")))
			assert.ErrorContains(t, err, tc.want)
		})
	}
}

func TestDriversAgainstABundle(t *testing.T) {
	t.Parallel()
	const (
		one       = "drivers: [{nodes: a=1, version: x}]"
		withSpec  = "drivers: [{nodes: a=1, version: x, spec: "
		andOther  = "drivers: [{nodes: a=1, version: x}, {version: x, nodes: "
		everyNode = "{apiVersion: nvidia.com/v1alpha1, kind: NVIDIADriver, metadata: {name: all}}"
	)
	for _, c := range []struct {
		name                             string
		operator, site, refusal, warning string
	}{
		{name: "values of one label", site: andOther + "a=2}]"},
		{name: "two labels", site: andOther + "b=1}]", warning: "the pool a=1 and the pool b=1 would overlap"},
		{name: "one within another", site: andOther + "'a=1,b=1'}]", refusal: "the pool a=1 and the pool a=1,b=1 overlap"},
		{name: "within the bundle's", operator: "values: {extraObjects: [" + everyNode + "]}", site: one,
			refusal: "NVIDIADriver/all and the pool"},
		{name: "an operand's label", site: "drivers: [{nodes: nvidia.com/gpu.family=volta, version: x}]",
			warning: "only once another driver runs"},
		{name: "no fallback", operator: "version: v26.3.3", site: one, refusal: "v26.7.0 or later"},
		{name: "no driver", operator: "values: {driver: {enabled: false}}", site: one, refusal: "driver.enabled is false"},
		{name: "no operator", operator: "enabled: false", site: one, refusal: "has no GPU Operator"},
		{name: "past the gate", site: withSpec + "{tolerations: [{operator: Exists}]}}]", refusal: "passes the gate"},
		{name: "a typo", site: withSpec + "{kernelModulType: open}}]", refusal: "kernelModuleType"},
		{name: "a second selector", site: withSpec + "{nodeSelector: {a: b}}}]", refusal: "spec.nodeSelector follows from"},
		{name: "a null", site: withSpec + "{rdma: null}}]", refusal: "spec.rdma is null"},
		{name: "no list", site: one + "\nvalues: {gpu-operator: {extraObjects: x}}", refusal: "must be a list"},
		{name: "from a Secret", site: one + "\nsecretValues: {gpu-operator: {extraObjects: s/k}}", refusal: "takes a list"},
		{name: "turned off", site: one + "\nvalues: {gpu-operator: {driver: {nvidiaDriverCRD: {enabled: false}}}}", refusal: "--unset"},
	} {
		t.Run(c.name, func(t *testing.T) {
			filled, err := site.Fill(fixture.Bundle(t, "{name: gpu-operator, "+c.operator+"}", fixture.Open("all")), fixture.Site(t, c.site))
			if c.refusal != "" {
				assert.ErrorContains(t, err, c.refusal)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.warning == "", len(filled.Warnings) == 0)
			assert.Contains(t, strings.Join(filled.Warnings, "\n"), c.warning)
		})
	}
}

func TestABakedBundleIsReopenedForDriversAndKeepsItsObjects(t *testing.T) {
	t.Parallel()
	s := fixture.Site(t, "drivers: [{nodes: a=1, version: x}]")
	baked := fixture.Bundle(t, "{name: gpu-operator, values: {extraObjects: [own]}}", bundler.Options{})
	_, err := site.Fill(baked, s)
	var refusal *bundlefiles.BakedError
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, []bundlefiles.Opening{{Name: "--dynamic", Value: "drivers"}}, refusal.Openings)

	reopened, err := bundler.Reopen(baked, bundler.Options{Dynamic: []string{"drivers"}})
	require.NoError(t, err)
	filled, err := site.Fill(reopened.Bundle, s)
	require.NoError(t, err)
	added := filled.Components[1].SiteValues
	assert.True(t, values.At[bool](added, "driver", "nvidiaDriverCRD", "enabled"))
	require.Len(t, added["extraObjects"], 2)
	assert.Equal(t, "own", values.At[[]any](added, "extraObjects")[0])

	old := fixture.Bundle(t, "{name: gpu-operator, version: v26.3.3}", bundler.Options{})
	_, err = bundler.Reopen(old, bundler.Options{Dynamic: []string{"drivers"}})
	assert.ErrorContains(t, err, "v26.7.0 or later")
}

func TestManyPoolsGetOneWarningUpToTheLimit(t *testing.T) {
	t.Parallel()
	b := fixture.Bundle(t, "", fixture.Open("all"))
	var pools []site.Driver
	for i := range 1001 {
		pools = append(pools, site.Driver{Nodes: fmt.Sprintf("rack-%d=yes", i), Version: "580.173.02"})
	}
	filled, err := site.Fill(b, site.Site{Drivers: pools[:1000]})
	require.NoError(t, err)
	assert.Len(t, filled.Warnings, 1)
	_, err = site.Fill(b, site.Site{Drivers: pools})
	assert.ErrorContains(t, err, "the limit is 1000")
}
