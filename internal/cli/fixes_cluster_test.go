package cli_test

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/render/unused"
	"aicr.example/aicr/internal/render/validate"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/testenv"
)

// afterInstall prepares a stack that runs with the given flags, and then has something happen to the cluster.
func afterInstall(flags string, then func(*testing.T, *fakeapi.Server)) func(*testing.T, *fakeapi.Server) {
	return func(t *testing.T, cluster *fakeapi.Server) {
		clitest.Run(t, 0, "install "+flags)
		becomeReady(cluster)
		if then != nil {
			then(t, cluster)
		}
	}
}

func TestTheFixesForARunningStack(t *testing.T) {
	const gpu = "a pool=a " + enginetest.GPU
	joins := func(description string) func(*testing.T, *fakeapi.Server) {
		return func(t *testing.T, cluster *fakeapi.Server) { addNodes(t, cluster, description+" "+enginetest.GPU) }
	}
	loses := func(ref object.Ref) func(*testing.T, *fakeapi.Server) {
		return func(_ *testing.T, cluster *fakeapi.Server) { cluster.Remove(ref) }
	}
	cases := []fixCase{
		{name: "a new taint", kind: placement.BlockedOnGPU, prepare: afterInstall("", joins("b team=x:NoSchedule")), wantFix: "--toleration"},
		{
			name: "a label by hand", kind: placement.BlockedOnGPU, wantFix: "kubectl label",
			prepare: afterInstall("", joins("b nvidia.com/gpu.deploy.operator-validator=false")),
		},
		{name: "a selector on record", kind: placement.NoNode, prepare: afterInstall("--node-selector pool=b", nil), wantFix: "pool-"},
		{name: "a node joins", kind: plan.Drifted, prepare: afterInstall("--exclude-nodes pool=old", joins("b pool=old"))},
		{
			name: "a node joins", kind: placement.OnExcluded, command: "check",
			prepare: afterInstall("--exclude-nodes pool=old", joins("b pool=old")),
		},
		{name: "a lost record", kind: plan.Drifted, prepare: afterInstall("", loses(record.Ref("flux-system")))},
		{name: "a lost source", kind: plan.Drifted, prepare: afterInstall("", loses(flux.HelmRepository.In("flux-system", "agent")))},
		{
			name: "a stricter level", kind: placement.PodSecurity, wantFix: "kubectl label namespace",
			prepare: afterInstall("", func(_ *testing.T, cluster *fakeapi.Server) {
				cluster.Patch(object.Namespace.In("", "gpu-operator"), "metadata: {labels: {"+flux.PodSecurityLabel+": baseline}}")
			}),
		},
		{
			name: "a client that is gone", kind: plan.ClientWarning, wantFix: "--gpu-client daemonset/flux-system/client-",
			prepare: func(t *testing.T, cluster *fakeapi.Server) {
				cluster.Add("{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: client, namespace: flux-system}}")
				afterInstall("--gpu-client ds/flux-system/client", loses(object.DaemonSet.In("flux-system", "client")))(t, cluster)
			},
		},
		{
			name: "a component that has left", kind: plan.Leftover, wantFix: "--prune",
			prepare: afterInstall("", func(t *testing.T, cluster *fakeapi.Server) {
				clitest.Run(t, 0, "bundle")
				afterInstall("bundle --yes", nil)(t, cluster)
			}),
		},
		{
			name: "no hardening operator", kind: placement.StrandedGate, wantFix: "kubectl taint",
			prepare: func(t *testing.T, cluster *fakeapi.Server) {
				testenv.Write(t, "alone.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: alone, components: [{name: gpu-operator}]}")
				clitest.Run(t, 0, "bundle --recipe alone.yaml")
				afterInstall("", joins("b "+enginetest.Gate))(t, cluster)
			},
		},
	}
	for i := range cases {
		cases[i].command = cmp.Or(cases[i].command, "status")
		cases[i].bundle = openScheduling
		cases[i].nodes = []string{gpu}
	}
	testFixes(t, cases)
}

func TestTheFixesForValues(t *testing.T) {
	const typo = "--set gpu-operator:nfd.enabeld=true"
	cases := []fixCase{
		{name: "a typed value", kind: unused.Value, bundle: "--dynamic gpu-operator:nfd", site: typo},
		{
			name: "with its allowance", kind: unused.Value, bundle: "--dynamic gpu-operator:db",
			site: "--set gpu-operator:db.password=hunter2 --allow-secret gpu-operator:db.password",
		},
		{name: "one on record", kind: unused.Value, bundle: "--dynamic gpu-operator:nfd", prepare: afterInstall(typo, nil), wantFix: "--unset"},
		{
			name: "one label of two", kind: placement.NoNode, bundle: openScheduling, site: "--node-selector accelerator=nvidia,pool=b",
			wantFix: "--node-selector accelerator=nvidia",
		},
		{name: "a baked number", kind: validate.Refused, bundle: "--set agent:settings.limit=1", wantFix: "--set-string agent:settings.limit=1"},
		{
			name: "a site's number", kind: validate.Refused, bundle: "--dynamic agent:settings", site: "--set agent:settings.limit=1",
			wantFix: "--set-string agent:settings.limit=1",
		},
		{
			name: "a label by hand, and no NFD", kind: placement.NotLabelled, bundle: "--set gpu-operator:nfd.enabled=false",
			nodes: []string{"a " + enginetest.GPU}, wantFix: "nfd.enabled=true",
		},
		{
			name: "an NVIDIADriver in a manifest", kind: placement.IgnoredDriver, wantFix: "nvidiaDriverCRD.enabled=true",
			prepare: func(t *testing.T, _ *fakeapi.Server) {
				testenv.Write(t, "pool.yaml", `{apiVersion: nvidia.com/v1alpha1, kind: NVIDIADriver, metadata: {name: own},
  spec: {driverType: gpu, image: driver, nodeSelector: {accelerator: nvidia}}}`)
				testenv.Write(t, "r.yaml", "{apiVersion: aicr/v1, kind: Recipe, name: r, components: [{name: gpu-operator, manifests: [pool.yaml]}]}")
				clitest.Run(t, 0, "bundle --recipe r.yaml")
			},
		},
		{
			name: "a wildcard in the chart", kind: placement.PassesGate, wantFix: "--set-json",
			prepare: func(t *testing.T, cluster *fakeapi.Server) {
				file := os.Getenv("AICR_CHART_DIR") + "/agent-1.0.0/values.yaml"
				const ownList = "[{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]"
				testenv.Write(t, file, strings.Replace(testenv.Read(t, file), ownList, "[{operator: Exists}]", 1))
				addNodes(t, cluster, "gated "+enginetest.NewGPU+" "+enginetest.Gate)
			},
		},
	}
	for i := range cases {
		cases[i].command = "check"
		if cases[i].nodes == nil {
			cases[i].nodes = []string{newGPU}
		}
	}
	testFixes(t, cases)
}
