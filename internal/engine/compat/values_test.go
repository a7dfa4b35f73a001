package compat_test

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

// valuesCase is a stack and its nodes. values are the site's for the operator, and baked the recipe's.
type valuesCase struct {
	name, operator, values, baked string
	// site has more fields of the site file, and manifest is one of the operator's.
	site, manifest string
	// node has the traits of the one GPU node, which runs runtime. cpus is the number of other nodes.
	node, runtime string
	cpus          int
	// want has "SEVERITY SUBJECTS..." for each finding.
	want []string
}

const openSections = "driver gds gdrcopy cdi toolkit devicePlugin gfd migManager dcgmExporter vgpuManager vgpuDeviceManager " +
	"sandboxWorkloads hostPaths gpuCluster clusterPolicy extraObjects operator.resources operator.runtimeClass " +
	"daemonsets.rollingUpdate daemonsets.updateStrategy daemonsets.priorityClassName"

func (c valuesCase) stack(t *testing.T, flags string) *desired.Stack {
	t.Helper()
	open := []string{"images"}
	for _, section := range strings.Fields(openSections) {
		open = append(open, "gpu-operator:"+section)
	}
	dir := t.TempDir()
	entry := fmt.Sprintf("name: gpu-operator, version: %s, values: {%s}", cmp.Or(c.operator, "v26.7.0"), c.baked)
	if c.manifest != "" {
		entry += ", manifests: [" + testenv.Write(t, filepath.Join(dir, "manifest.yaml"), c.manifest) + "]"
	}
	site := testenv.Write(t, filepath.Join(dir, "site.yaml"), fixture.SiteFile("values: {gpu-operator: {"+c.values+"}}\n"+c.site))
	return enginetest.Stack(t, enginetest.Bundle(t, fixture.Open(open...), "{"+entry+"}"), "--site "+site+" "+flags)
}

func (c valuesCase) check(t *testing.T, flags string) []finding.Finding {
	t.Helper()
	nodes := enginetest.Nodes(t, "a pool=a"+cmp.Or(c.node, noble))
	nodes[0].Runtime = cmp.Or(c.runtime, "containerd://2.2.1")
	nodes = append(nodes, make([]node.Node, c.cpus)...)
	found := compat.Check(compat.Input{Stack: c.stack(t, flags), Nodes: nodes})
	return finding.Select(found, finding.OfKind(compat.UnworkableValue, compat.NeedsPackages))
}

func subjects(findings []finding.Finding) (lines []string) {
	for _, f := range findings {
		lines = append(lines, string(f.Severity)+" "+f.Subjects[0]+strings.Repeat(" of a pool", len(f.Subjects)-1))
	}
	return lines
}

func valuesCases() []valuesCase {
	const (
		pools       = "nvidiaDriverCRD: {enabled: true}"
		precompiled = "usePrecompiled: true, version: '580'"
		pool        = "drivers: [{nodes: pool=a, version: 580.173.02, spec: {%s}}]"
		mellanox    = noble + " feature.node.kubernetes.io/pci-15b3.present=true"
		nic         = "{apiVersion: mellanox.com/v1alpha1, kind: NicClusterPolicy, metadata: {name: nic}, spec: {%s: {image: a}}}"
		mirror      = "images: {mirror: registry.example.com/mirror}\n"
		old         = "containerd://1.6.39"
	)
	errors := func(paths ...string) (want []string) {
		for _, path := range paths {
			want = append(want, "error "+path)
		}
		return want
	}
	return []valuesCase{
		{name: "the defaults"},
		{name: "probes under a ClusterPolicy", values: "driver: {livenessProbe: {periodSeconds: 5}, readinessProbe: {periodSeconds: 5}}",
			want: errors("driver.livenessProbe", "driver.readinessProbe")},
		{name: "a probe under NVIDIADrivers", values: "driver: {livenessProbe: {periodSeconds: 5}, " + pools + "}"},
		{name: "a probe with no driver", values: "driver: {livenessProbe: {periodSeconds: 5}, enabled: false}"},
		{name: "an empty probe", values: "driver: {livenessProbe: {}}"},
		{name: "two successes", values: "driver: {startupProbe: {successThreshold: 2}}", want: errors("driver.startupProbe.successThreshold")},
		{name: "precompiled with sidecars", values: "driver: {" + precompiled + "}, gds: {enabled: true}, gdrcopy: {enabled: true}",
			want: errors("gds.enabled", "gdrcopy.enabled")},
		{name: "a precompiled pool inherits gdrcopy", values: "gdrcopy: {enabled: true}",
			site: "drivers: [{nodes: pool=a, version: '580', spec: {usePrecompiled: true}}]", want: errors("gdrcopy.enabled of a pool")},
		{name: "a precompiled pool turns gdrcopy off", values: "gdrcopy: {enabled: true}",
			site: "drivers: [{nodes: pool=a, version: '580', spec: {usePrecompiled: true, gdrcopy: {enabled: false}}}]"},
		{name: "precompiled by digest", values: "driver: {usePrecompiled: true, version: 'sha256:" + strings.Repeat("a", 64) + "'}",
			want: errors("driver.version")},
		{name: "GDS under a ClusterPolicy", values: "gds: {enabled: true}"},
		{name: "GDS with proprietary modules", values: "gds: {enabled: true}, driver: {kernelModuleType: proprietary}",
			want: errors("gds.enabled")},
		{name: "GDS in every pool is one finding", values: "gds: {enabled: true}", site: fmt.Sprintf(pool, ""), want: errors("gds.enabled")},
		{name: "GDS in one pool", site: fmt.Sprintf(pool, "gds: {enabled: true}"), want: errors("gds.enabled of a pool")},
		{name: "GDS in an open pool", site: fmt.Sprintf(pool, "gds: {enabled: true}, kernelModuleType: open")},
		{name: "GDS under an older operator", operator: "v24.9.0", values: "gds: {enabled: true}", want: errors("gds.enabled")},
		{name: "an older GDS", operator: "v24.9.0", values: "gds: {enabled: true, version: 2.16.1}"},
		{name: "two lists of pull secrets", want: errors("gdrcopy.imagePullSecrets"),
			values: "driver: {imagePullSecrets: [a], manager: {imagePullSecrets: [a]}, " + pools + "}, " +
				"gdrcopy: {enabled: true, imagePullSecrets: [b]}"},
		{name: "dots in names", values: "driver: {certConfig: {name: ca.crt}}, devicePlugin: {config: {name: plugin.v1}}",
			want: errors("driver.certConfig.name", "devicePlugin.config.name")},
		{name: "a dot in a pool's name for it", site: fmt.Sprintf(pool, "repoConfig: {name: a.b}"),
			want: errors("driver.repoConfig.configMapName of a pool")},
		{name: "repositories on Amazon Linux", node: amazon, values: "driver: {repoConfig: {configMapName: repos}}",
			want: errors("driver.repoConfig.configMapName")},
		{name: "repositories on Ubuntu", values: "driver: {repoConfig: {configMapName: repos}}"},
		{name: "another folder for NVIDIA's driver", values: "hostPaths: {driverInstallDir: /opt}", want: errors("hostPaths.driverInstallDir")},
		{name: "another folder for the host's driver", values: "hostPaths: {driverInstallDir: /opt}, driver: {enabled: false}"},
		{name: "a manifest inherits nothing", values: "driver: {nvidiaDriverCRD: {enabled: true, deployDefaultCR: false}}, gds: {enabled: true}",
			manifest: "{apiVersion: nvidia.com/v1alpha1, kind: NVIDIADriver, metadata: {name: own}, " +
				"spec: {nodeSelector: {nvidia.com/gpu-operator.driver.owner: own}}}",
			want: errors(`driver.nodeSelector.nvidia\.com/gpu-operator\.driver\.owner of a pool`)},

		{name: "RDMA with no OFED driver", node: mellanox, values: "driver: {rdma: {enabled: true}}",
			manifest: fmt.Sprintf(nic, "rdmaSharedDevicePlugin"), want: errors("driver.rdma.enabled")},
		{name: "RDMA with one", node: mellanox, values: "driver: {rdma: {enabled: true}}", manifest: fmt.Sprintf(nic, "ofedDriver")},
		{name: "RDMA with no Network Operator", node: mellanox, values: "driver: {rdma: {enabled: true}}",
			want: []string{"warning driver.rdma.enabled"}},
		{name: "RDMA with no such card", values: "driver: {rdma: {enabled: true}}"},
		{name: "the manager's variables",
			values: "driver: {manager: {env: [{name: DRAIN_USE_FORCE, value: 'yes'}, {name: DRAIN_TIMEOUT_SECONDS, value: '300'}]}}",
			want:   errors("driver.manager.env.DRAIN_USE_FORCE", "driver.manager.env.DRAIN_TIMEOUT_SECONDS")},
		{name: "good variables",
			values: "driver: {manager: {env: [{name: DRAIN_USE_FORCE, value: 'true'}, {name: DRAIN_TIMEOUT_SECONDS, value: 0s}]}}"},
		{name: "the manager that was a script", operator: "v24.9.0", values: "driver: {manager: {env: [{name: DRAIN_USE_FORCE, value: 'yes'}]}}"},

		{name: "the upgrade policy", values: "driver: {upgradePolicy: {maxUnavailable: half, waitForCompletion: {podSelector: 'app: a'}}}",
			want: errors("driver.upgradePolicy.maxUnavailable", "driver.upgradePolicy.waitForCompletion.podSelector")},
		{name: "a paused upgrade", values: "driver: {upgradePolicy: {maxUnavailable: 0%, drain: {podSelector: 'app: a'}}}"},
		{name: "a drain's selector", values: "driver: {upgradePolicy: {drain: {enable: true, podSelector: 'app: a'}}}",
			want: errors("driver.upgradePolicy.drain.podSelector")},
		{name: "no operand may be away", values: "daemonsets: {rollingUpdate: {maxUnavailable: 0}}",
			want: errors("daemonsets.rollingUpdate.maxUnavailable")},
		{name: "every operand may", values: "daemonsets: {rollingUpdate: {maxUnavailable: 100%}}"},

		{name: "CDI on containerd 1.6", runtime: old, want: errors("cdi.enabled")},
		{name: "CDI on Debian's 1.6", runtime: "containerd://1.6.20~ds1", operator: "v25.10.1", want: errors("cdi.enabled")},
		{name: "1.6 before CDI was on", runtime: old, operator: "v25.3.4"},
		{name: "1.6 on an excluded node", runtime: old, site: "excludeNodes: [pool=a]"},
		{name: "1.6 on a node without a GPU", runtime: old, node: id + "ubuntu"},
		{name: "an early 1.7", runtime: "containerd://1.7.11-k3s2", want: []string{"warning cdi.enabled"}},
		{name: "a late 1.7", runtime: "containerd://1.7.27"},
		{name: "a runtime with no version", runtime: "containerd://Unknown"},
		{name: "NRI on 1.7.27", runtime: "containerd://1.7.27", values: "cdi: {nriPluginEnabled: true}", want: errors("cdi.nriPluginEnabled")},
		{name: "NRI on CRI-O 1.33", runtime: "cri-o://1.33.2", values: "cdi: {nriPluginEnabled: true}", want: errors("cdi.nriPluginEnabled")},
		{name: "NRI without CDI", values: "cdi: {nriPluginEnabled: true, enabled: false}", want: errors("cdi.nriPluginEnabled")},
		{name: "NRI without the toolkit", values: "cdi: {nriPluginEnabled: true}, toolkit: {enabled: false}",
			want: errors("cdi.nriPluginEnabled")},

		{name: "ConfigMaps with no name", want: errors("devicePlugin.config.name", "migManager.config.name", "dcgmExporter.config.name"),
			values: "devicePlugin: {config: &c {create: true, data: {a: b}}}, migManager: {config: *c}, " +
				"dcgmExporter: {config: {create: true, data: a}}"},
		{name: "a ConfigMap with no data", values: "devicePlugin: {config: {create: true, name: a}}", want: errors("devicePlugin.config.create")},
		{name: "a vGPU manager with no image", values: "sandboxWorkloads: {enabled: true}, vgpuManager: {enabled: true, version: '580'}",
			want: errors("vgpuManager.repository")},
		{name: "a GPUCluster alone", values: "gpuCluster: {deployCR: true}",
			want: errors("clusterPolicy.deployCR", "driver.nvidiaDriverCRD.enabled")},

		{name: "300 nodes", cpus: 299},
		{name: "301 nodes", cpus: 300, want: []string{"warning operator.resources.limits.memory"}},
		{name: "301 nodes and more memory", cpus: 300, values: "operator: {resources: {limits: {memory: 1Gi}}}"},
		{name: "a mirror", site: mirror, want: []string{"warning driver.repoConfig.configMapName"}},
		{name: "a mirror with packages", site: mirror, values: "driver: {repoConfig: {configMapName: repos}}"},
		{name: "a mirror and a precompiled driver", site: mirror, values: "driver: {" + precompiled + "}"},
		{name: "a mirror and a host driver", site: mirror, values: "driver: {enabled: false}"},
	}
}

// The fixes that are flags are applied too.
func TestValuesThatCannotWork(t *testing.T) {
	for _, c := range valuesCases() {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			found := c.check(t, "")
			require.Equal(t, c.want, subjects(found), text(found))

			var flags string
			var inWords []finding.Finding
			for _, f := range found {
				for _, flag := range f.Fix.InstallFlags {
					flags += " " + flag.Name + " " + flag.Value
				}
				if f.Fix.InstallFlags == nil {
					assert.False(t, f.Fix.Advice.IsZero(), "it has no fix")
					inWords = append(inWords, f)
				}
			}
			if flags != "" {
				assert.Equal(t, subjects(inWords), subjects(c.check(t, flags)), "after"+flags)
			}
		})
	}
}

func TestABakedValueIsRemovedFromTheBundle(t *testing.T) {
	found := valuesCase{baked: "driver: {livenessProbe: {periodSeconds: 5}}"}.check(t, "")
	assert.Equal(t, []string{"error unworkable-value: --set gpu-operator:driver.livenessProbe=null"}, brief(found))
	assert.Len(t, found[0].Fix.BundleFlags, 1)
}

func TestAValueFromASecretIsNotJudged(t *testing.T) {
	assert.Empty(t, valuesCase{}.check(t, "--set-secret gpu-operator:driver.upgradePolicy.maxUnavailable=pace/percent"))
}
