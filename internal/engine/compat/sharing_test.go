package compat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

func TestSharingThatCannotWork(t *testing.T) {
	t.Parallel()
	const (
		a100     = " nvidia.com/gpu.product=NVIDIA-A100-SXM4-80GB nvidia.com/mig.capable=true"
		sliced   = "{version: v1, sharing: {timeSlicing: {resources: [{name: nvidia.com/gpu, replicas: 4}]}}}"
		theirs   = "devicePlugin: {config: {name: theirs, default: any}}"
		ownMIG   = "migManager: {config: {name: theirs}}"
		profiles = "{version: v1, mig-configs: {two: [{devices: all, mig-enabled: true, mig-devices: {1g.10gb: 1, 2g.20gb: 1}}]}}"
	)
	key := func(name string) string { return gpuoperator.PluginConfigLabel + "=" + name }
	mig := func(profile string) string { return gpuoperator.MIGConfigLabel + "=" + profile }
	for _, test := range []struct {
		name, values, flags, node string
		// data is that of the cluster's ConfigMap "theirs".
		data values.Map
		// want is the severity and the nodes of the one finding, and says a part of its message or its fix.
		want, says string
	}{
		{name: "nothing is shared"},
		{name: "by hand", values: theirs, data: values.Map{"any": "", "four": sliced}, node: key("four")},
		{name: "by the site", flags: "--share pool=a:time-slicing=4"},
		{name: "a ConfigMap that was not read", values: theirs, want: "note []", says: "theirs, whose data aicr has not seen"},
		{name: "a default that is no key", values: theirs, data: values.Map{"all": sliced}, want: "error []", says: "name one of: all"},
		{
			name: "the same in the values", values: "devicePlugin: {config: {create: true, name: a, default: any, data: {all: ''}}}",
			want: "error []", says: "default is any",
		},
		{
			name: "the same among extraObjects", want: "error []", says: "default is any",
			values: theirs + ", extraObjects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}, data: {all: ''}}]",
		},
		{name: "a label that is no key", values: theirs, data: values.Map{"any": ""}, node: key("four"), want: "error [n]", says: "=four"},
		{name: "a label without a ConfigMap", node: key("four"), want: "warning [n]", says: "no effect"},
		{
			name: "that label, once the site brings one", flags: "--share pool=b:time-slicing=2", node: key("four"),
			want: "error [n]", says: "=four",
		},
		{name: "that label on an excluded node", flags: "--share pool=b:time-slicing=2 --exclude-nodes pool=a", node: key("four")},
		{
			name: "a field at the wrong level", values: theirs, want: "error []", says: "move it under sharing",
			data: values.Map{"any": "{version: v1, timeSlicing: {resources: [{name: gpu, replicas: 4}]}}"},
		},
		{
			name: "another, in a list", values: theirs, want: "error []", says: "move it under sharing.mps or under sharing.timeSlicing",
			data: values.Map{"any": "{sharing: {timeSlicing: {resources: [{name: gpu, replicas: 4, renameByDefault: true}]}}}"},
		},
		{
			name: "one in a configuration that no node gets", values: theirs, want: "warning []", says: "migStrategy",
			data: values.Map{"any": "", "spare": "migStrategy: none"},
		},
		{name: "a field that is unknown", values: theirs, data: values.Map{"any": "novel: 1"}, want: "warning []", says: "novel"},
		{
			name: "resources at the top", values: theirs, data: values.Map{"any": "resources: [{name: gpu}]"},
			want: "error []", says: "does not start",
		},
		{name: "one replica", values: theirs, data: values.Map{"any": strings.Replace(sliced, "4", "1", 1)}, want: "error []", says: "2 or more"},
		{
			name: "a configuration that is not text", want: "error []", says: "not text",
			values: "devicePlugin: {config: {create: true, name: a, default: a, data: {a: {version: v1}}}}",
		},
		{name: "pools that overlap", flags: "--share pool=a:time-slicing=2 --share pool:mig=all-1g.10gb", want: "error [n]", says: "same nodes"},
		{name: "pools that agree", flags: "--share pool=a:time-slicing=2 --share pool:time-slicing=2"},
		{
			name: "a pool without the plugin", flags: "--share pool=a:time-slicing=2 --deploy-label pool=a:device-plugin=false",
			want: "warning [n]", says: "keeps the device plugin off",
		},

		{name: "a profile of the GPU", flags: "--share pool=a:mig=all-1g.10gb.me", node: a100},
		{name: "several sizes, by the site", flags: "--share pool=a:mig=all-balanced", node: a100},
		{name: "several sizes, by hand", node: mig("all-balanced") + a100, want: "error [n]", says: "strategy mixed"},
		{name: "no strategy counts without the plugin", values: "devicePlugin: {enabled: false}", node: mig("all-balanced") + a100},
		{
			name: "time-slicing under mixed", values: "mig: {strategy: mixed}", flags: "--share pool=a:time-slicing=2",
			node: mig("all-1g.10gb") + a100, want: "warning [n]", says: "does not reach the MIG devices",
		},
		{name: "no strategy", values: "mig: {strategy: none}", node: mig("all-1g.10gb") + a100, want: "error [n]", says: "strategy single"},
		{
			name: "a profile of another GPU", flags: "--share pool=a:mig=all-1g.5gb", node: a100,
			want: "error [n]", says: "all-1g.10gb, all-1g.20gb",
		},
		{name: "a profile of no GPU", node: mig("small") + a100, want: "error [n]", says: "NVIDIA has no MIG profile small"},
		{name: "GFD has found no MIG", node: mig("all-1g.10gb") + " nvidia.com/mig.capable=false", want: "error [n]", says: "have no MIG"},
		{name: "a GPU without MIG", node: mig("all-1g.10gb") + " nvidia.com/gpu.product=NVIDIA-L4", want: "error [n]", says: "have no MIG"},
		{
			name: "a guess at one", node: mig("all-1g.10gb") + " node.kubernetes.io/instance-type=g6.xlarge",
			want: "warning [n]", says: "a guess",
		},
		{name: "a GPU that is not known", node: mig("all-1g.10gb"), want: "note [n]", says: "not checked"},
		{name: "no MIG on a GPU without it", node: mig("all-disabled") + " nvidia.com/mig.capable=false"},
		{name: "no MIG manager", values: "migManager: {enabled: false}", node: mig("all-1g.10gb"), want: "warning [n]", says: "not applied"},
		{name: "an own profile", values: ownMIG + ", mig: {strategy: mixed}", data: values.Map{"config.yaml": profiles}, node: mig("two") + a100},
		{
			name: "own profiles replace NVIDIA's", values: ownMIG, data: values.Map{"config.yaml": profiles}, node: mig("all-disabled") + a100,
			want: "error [n]", says: "name one of: two",
		},
		{
			name: "a missing profile, for a pool without a node", flags: "--share pool=b:mig=three",
			values: ownMIG + ", mig: {strategy: mixed}", data: values.Map{"config.yaml": profiles}, node: mig("two") + a100,
			want: "error []", says: "has no MIG profile three",
		},
		{name: "profiles under another key", values: ownMIG, data: values.Map{"mig.yaml": profiles}, want: "error []", says: "config.yaml"},
		{
			name: "profiles at the wrong level", values: ownMIG, data: values.Map{"config.yaml": "{version: v1, two: []}"},
			want: "error []", says: "cannot read",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			source := enginetest.Bundle(t, fixture.Open("sharing"), "{name: gpu-operator, values: {"+test.values+"}}")
			in := compat.Input{Stack: enginetest.Stack(t, source, test.flags), Nodes: enginetest.Nodes(t, "n pool=a "+enginetest.GPU+" "+test.node)}
			in.ConfigMaps = map[object.Ref]object.Object{}
			for _, ref := range compat.SharingConfigMaps(in.Stack.Operator) {
				in.ConfigMaps[ref] = object.Object{"data": test.data}
			}
			found, says := aboutSharing(compat.Check(in))
			assert.Equal(t, test.want, strings.Join(found, ", "), says)
			assert.Contains(t, strings.Join(says, "\n"), test.says)
			_, statusSays := aboutSharing(compat.CheckRunning(in))
			assert.Equal(t, says, statusSays)
		})
	}
}

// aboutSharing returns the severity and the nodes of each finding about sharing, and its message with its fix.
func aboutSharing(findings []finding.Finding) (found, says []string) {
	for _, f := range findings {
		text := f.Message.String() + "; " + f.Fix.Advice.String()
		if f.Kind == compat.UnworkableSharing || strings.Contains(text, "MIG") || strings.Contains(text, "shared") {
			found = append(found, fmt.Sprint(f.Severity, " ", f.Nodes))
			says = append(says, text)
		}
	}
	return found, says
}
