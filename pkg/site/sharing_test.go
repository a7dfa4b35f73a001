package site_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/site"
)

const (
	slicedPool = "sharing: [{nodes: pool=l4, timeSlicing: 4}]\n"
	slicedKey  = "aicr-pool-l4-82601875"
	ownConfigs = `values: {gpu-operator: {devicePlugin: {config: {create: true, name: mine, default: any, data: {
  any: "{version: v1, flags: {failOnInitError: false}, sharing: {mps: {resources: [{name: gpu, replicas: 2}]}}}", other: "version: v1"}}}}}
`
)

func operatorFor(t *testing.T, fields string, open ...string) (gpuoperator.Operator, error) {
	t.Helper()
	s, err := site.Parse("site.yaml", []byte(fixture.SiteFile(fields)))
	if err != nil {
		return gpuoperator.Operator{}, err
	}
	filled, err := site.Fill(fixture.Bundle(t, "", fixture.Open(open...)), s)
	if err != nil {
		return gpuoperator.Operator{}, err
	}
	i := slices.IndexFunc(filled.Components, func(c site.Component) bool { return c.Name == "gpu-operator" })
	c := filled.Components[i]
	require.Equal(t, c.Values, values.Merge(c.Values, c.SiteValues))
	return gpuoperator.Operator{Values: c.Values}, nil
}

func TestTimeSlicingAddsToTheUsersConfigurations(t *testing.T) {
	t.Parallel()
	fill := func(fields string) gpuoperator.Operator {
		operator, err := operatorFor(t, fields, "all")
		require.NoError(t, err)
		return operator
	}
	alone := fill(slicedPool)
	assert.Regexp(t, `^device-plugin-config-[0-9a-f]{8}$`, alone.PluginConfigMap())
	assert.Empty(t, alone.PluginConfigOf(nil), "a node in no pool keeps the plugin's defaults")

	beside := fill(slicedPool + ownConfigs)
	configs := beside.ChartsConfigs(gpuoperator.PluginConfigPath)
	assert.Equal(t, []string{slicedKey, "any", "other"}, slices.Sorted(maps.Keys(configs)))
	assert.Equal(t, "any", beside.PluginConfigOf(nil))
	const sharing = "{timeSlicing: {resources: [{name: nvidia.com/gpu, replicas: 4}]}}"
	assert.YAMLEq(t, "{version: v1, flags: {failOnInitError: false}, sharing: "+sharing+"}", configs[slicedKey].(string))

	assert.Equal(t, "mine", fill(ownConfigs).PluginConfigMap())
	assert.NotEqual(t, alone.PluginConfigMap(), fill(strings.Replace(slicedPool, "4}", "8}", 1)).PluginConfigMap())
	assert.NotEqual(t, beside.PluginConfigMap(), fill(slicedPool+strings.Replace(ownConfigs, "false", "true", 1)).PluginConfigMap())
	assert.Len(t, fill(slicedPool+strings.Replace(ownConfigs, "mine", strings.Repeat("m", 63), 1)).PluginConfigMap(), 63)
}

func TestSharingSetsTheMIGStrategyOrIsRefused(t *testing.T) {
	t.Parallel()
	const profiles = `values: {gpu-operator: {migManager: {config: {create: true, name: mine, data: {config.yaml: "{version: v1, mig-configs: {
  alike: [{devices: all, mig-enabled: true, mig-devices: {1g.10gb: 7}}],
  half: [{devices: [0], mig-enabled: true, mig-devices: {1g.10gb: 7}}, {devices: [1], mig-enabled: false}]}}"}}}}}
`
	mig := func(profile string) string { return "sharing: [{nodes: pool=a100, mig: " + profile + "}]\n" }
	set := func(tree string) string { return "values: {gpu-operator: {" + tree + "}}\n" }
	for _, test := range []struct {
		name, fields string
		isBaked      bool
		strategy     string
		refusal      string
	}{
		{name: "devices of one size", fields: mig("all-1g.10gb"), strategy: "single"},
		{name: "those need no placeholder", fields: mig("all-1g.10gb.me"), isBaked: true, strategy: "single"},
		{name: "devices of several", fields: mig("all-balanced"), strategy: "mixed"},
		{name: "mixed stays", fields: mig("all-1g.10gb") + set("mig: {strategy: mixed}"), strategy: "mixed"},
		{name: "an own profile of one size", fields: mig("alike") + profiles, strategy: "single"},
		{name: "an own profile that leaves a GPU whole", fields: mig("half") + profiles, strategy: "mixed"},
		{name: "an own profile that is not in the values", fields: mig("x") + set("migManager: {config: {name: mine}}"), strategy: "mixed"},
		{
			name: "the site knows better", strategy: "single",
			fields: mig("x") + set("migManager: {config: {name: mine}}, mig: {strategy: single}"),
		},
		{
			name: "the site's strategy is too little", fields: mig("all-1g.5gb") + set("mig: {strategy: none}"),
			refusal: "--unset gpu-operator:mig",
		},
		{name: "no such profile", fields: mig("1g.10gb"), refusal: "NVIDIA has no such profile"},
		{name: "no such profile, under mixed", fields: mig("1g.10gb") + set("mig: {strategy: mixed}"), refusal: "NVIDIA has no such profile"},
		{name: "no such variant", fields: mig("all-1g.10gb.mee"), refusal: "NVIDIA has no such profile"},
		{name: "no devices", fields: mig("all-enabled"), refusal: "creates no MIG device"},
		{name: "a baked strategy", fields: mig("all-balanced"), isBaked: true, refusal: "no placeholder for sharing"},
		{name: "a baked configuration", fields: slicedPool, isBaked: true, refusal: "no placeholder for sharing"},
		{name: "a ConfigMap of the user's", fields: slicedPool + set("devicePlugin: {config: {name: mine}}"), refusal: "cannot add to it"},
		{name: "a default that is unused", fields: slicedPool + set("devicePlugin: {config: {default: a}}"), refusal: "unused now"},
		{name: "no device plugin", fields: slicedPool + set("devicePlugin: {enabled: false}"), refusal: "devicePlugin.enabled is false"},
		{name: "both ways", fields: "sharing: [{nodes: a, timeSlicing: 2, mig: all-balanced}]", refusal: "either timeSlicing"},
		{name: "one pod", fields: "sharing: [{nodes: a, timeSlicing: 1}]", refusal: "takes 2 to"},
		{name: "NVIDIA's name of a device", fields: mig("1g.10gb+me"), refusal: "cannot be the value of a node label"},
		{name: "a pool twice", fields: "sharing: [{nodes: a, timeSlicing: 2}, {nodes: a, timeSlicing: 3}]", refusal: "two different entries"},
		{name: "a label that sharing changes", fields: "sharing: [{nodes: nvidia.com/gpu.product=L4, timeSlicing: 2}]", refusal: "undo the last"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			open := []string{"sharing", "gpu-operator:devicePlugin.enabled"}
			if test.isBaked {
				open = nil
			}
			operator, err := operatorFor(t, test.fields, open...)
			if test.refusal != "" {
				assert.ErrorContains(t, err, test.refusal)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, test.strategy, operator.MIGStrategy())
		})
	}
}

// The plugin prints the configuration as it has parsed it, and then ends, as it finds no GPU.
func TestTheDevicePluginReadsTheConfiguration(t *testing.T) {
	t.Parallel()
	plugin := testenv.External(t, "AICR_DEVICE_PLUGIN", "NVIDIA's nvidia-device-plugin program")
	run := func(config string) string {
		dir := t.TempDir()
		_, err := testenv.Try(t, plugin, "--config-file", testenv.Write(t, filepath.Join(dir, "config.yaml"), config),
			"--kubelet-socket", filepath.Join(dir, "kubelet.sock"), "--fail-on-init-error=true")
		require.Error(t, err)
		return strings.Join(strings.Fields(err.Error()), "")
	}
	for _, fields := range []string{slicedPool, slicedPool + ownConfigs} {
		operator, err := operatorFor(t, fields, "all")
		require.NoError(t, err)
		printed := run(operator.ChartsConfigs(gpuoperator.PluginConfigPath)[slicedKey].(string))
		assert.Contains(t, printed, `"sharing":{"timeSlicing":{"resources":[{"name":"nvidia.com/gpu","devices":"all","replicas":4}]}}`)
	}
	for _, config := range []string{
		"", "version: v2", "- a", "{timeSlicing: {resources: []}}", "{sharing: {timeSlicing: {}}}", "{sharing: {timeSlicing: {replicas: 4}}}",
		"{sharing: {timeSlicing: {resources: [{name: gpu, replicas: 1}]}}}", "{sharing: {timeSlicing: {resources: [{replicas: 2}]}}}",
		"{sharing: {timeSlicing: {resources: [{name: gpu, replicas: '2'}]}}}",
		"{sharing: {timeslicing: {resources: [{name: gpu, replicas: 2}]}}}",
		"{sharing: {timeSlicing: {resources: {name: gpu, replicas: 2}}}}", "{resources: [{name: gpu, replicas: 4}]}",
		"{sharing: {timeSlicing: null}}", "{sharing: {mps: null}}", "{sharing: {timeSlicing: {resources: [{name: gpu, Replicas: 2}]}}}",
		"{sharing: {timeSlicing: {renameByDefault: 'false', resources: [{name: gpu, replicas: 2}]}}}", "flags: {failOnInitError: 'false'}",
	} {
		_, err := gpuoperator.ParsePluginConfig(config)
		assert.Equal(t, strings.Contains(run(config), "unabletoparseconfigfile"), err != nil, "whether %q is refused: %v", config, err)
	}
}
