package e2e

import (
	"testing"

	"aicr.example/aicr/internal/base/values"
)

// Each test here takes one cluster with the real GPU Operator through a chain of changes, each on top of those before.
// For every change, both aicr's forecast and what then happens on the nodes must be the row's want.

func TestForecastOfTheDriversImageAndContainer(t *testing.T) {
	t.Parallel()
	startForecasts(t, "{}", "", gpuNode{name: "a"}).run([]driverChange{
		{name: "version", values: "driver: {version: 595.71.05}", want: nodeEffects{"a": evicted}},
		{name: "repository", values: "driver: {repository: registry.example.com/mirror}", want: nodeEffects{"a": evicted}},
		{name: "image", values: "driver: {image: own-driver}", want: nodeEffects{"a": evicted}},
		{name: "imagePullPolicy", values: "driver: {imagePullPolicy: Always}", want: nodeEffects{"a": restarted}},
		{name: "imagePullSecrets", values: "driver: {imagePullSecrets: [pull]}", want: nodeEffects{"a": restarted}},
		{name: "the chart's default, spelled out", values: "driver: {kernelModuleType: auto}"},
		{name: "kernelModuleType", values: "driver: {kernelModuleType: open}", want: nodeEffects{"a": evicted}},
		{name: "startupProbe", values: "driver: {startupProbe: {periodSeconds: 20}}", want: nodeEffects{"a": restarted}},
		{name: "resources", values: "driver: {resources: {requests: {cpu: 100m}}}", want: nodeEffects{"a": restarted}},
		{name: "args", values: "driver: {args: [init, --accept-license]}", want: nodeEffects{"a": evicted}},
		{name: "env", values: "driver: {env: [{name: A, value: a}, {name: B, value: b}]}", want: nodeEffects{"a": evicted}},
		{name: "the order of env", values: "driver: {env: [{name: B, value: b}, {name: A, value: a}]}", want: nodeEffects{"a": restarted}},
		{name: "hostNetwork", values: "driver: {hostNetwork: true}", want: nodeEffects{"a": restarted}},
		{name: "useHostMofed without RDMA", values: "driver: {rdma: {useHostMofed: true}}"},
		{name: "rdma", values: "driver: {rdma: {enabled: true}}", want: nodeEffects{"a": evicted}},
		{name: "useHostMofed", values: "driver: {rdma: {useHostMofed: false}}", want: nodeEffects{"a": evicted}},
		{name: "manager.version", values: "driver: {manager: {version: v0.12.1}}", want: nodeEffects{"a": evicted}},
		{name: "manager.repository", values: "driver: {manager: {repository: registry.example.com/mirror}}", want: nodeEffects{"a": evicted}},
		{name: "manager.image", values: "driver: {manager: {image: own-manager}}", want: nodeEffects{"a": evicted}},
		{name: "manager.imagePullPolicy", values: "driver: {manager: {imagePullPolicy: Always}}", want: nodeEffects{"a": restarted}},
		{name: "manager.env", values: "driver: {manager: {env: [{name: A, value: a}]}}", want: nodeEffects{"a": evicted}},
		{name: "manager.imagePullSecrets, which the chart drops", values: "driver: {manager: {imagePullSecrets: [other]}}"},
		{name: "upgradePolicy", values: "driver: {upgradePolicy: {gpuPodDeletion: {timeoutSeconds: 200}}}"},
	})
}

func TestForecastOfTheDriversMountsAndSharedSettings(t *testing.T) {
	t.Parallel()
	startForecasts(t, "{}", "", gpuNode{name: "a"}).run([]driverChange{
		{name: "repoConfig", values: "driver: {repoConfig: {configMapName: repos}}", want: nodeEffects{"a": evicted}},
		{name: "certConfig", values: "driver: {certConfig: {name: certs}}", want: nodeEffects{"a": evicted}},
		{name: "nlsEnabled without a licence", values: "driver: {licensingConfig: {nlsEnabled: false}}"},
		{name: "licensingConfig", values: "driver: {licensingConfig: {secretName: licence}}", want: nodeEffects{"a": evicted}},
		{name: "virtualTopology", values: "driver: {virtualTopology: {config: topology}}", want: nodeEffects{"a": evicted}},
		{name: "kernelModuleConfig", values: "driver: {kernelModuleConfig: {name: modules}}", want: nodeEffects{"a": evicted}},
		{name: "secretEnv", values: "driver: {secretEnv: variables}", want: nodeEffects{"a": evicted}},
		{name: "daemonsets.labels", values: "daemonsets: {labels: {team: ml}}", want: nodeEffects{"a": restarted}},
		{name: "daemonsets.annotations", values: "daemonsets: {annotations: {team: ml}}", want: nodeEffects{"a": restarted}},
		{name: "daemonsets.priorityClassName", values: "daemonsets: {priorityClassName: system-cluster-critical}",
			want: nodeEffects{"a": restarted}},
		{name: "daemonsets.tolerations", flags: "--toleration spot:NoSchedule", want: nodeEffects{"a": restarted}},
		{name: "daemonsets.rollingUpdate", values: "daemonsets: {rollingUpdate: {maxUnavailable: '2'}}"},
		{name: "hostPaths.kubeletRootDir", values: "hostPaths: {kubeletRootDir: /data/kubelet}"},
		{name: "an image that may put the driver elsewhere", values: "driver: {image: own-driver}", want: nodeEffects{"a": evicted}},
		{name: "hostPaths.driverInstallDir", values: "hostPaths: {driverInstallDir: /opt/driver}"},
		{name: "hostPaths.rootFS", values: "hostPaths: {rootFS: /host}", want: nodeEffects{"a": evicted}},
		{name: "the version of a disabled gdrcopy", values: "gdrcopy: {version: v2.5.9}"},
		{name: "gdrcopy", values: "gdrcopy: {enabled: true}", want: nodeEffects{"a": evicted}},
		{name: "gds", values: "gds: {enabled: true}", want: nodeEffects{"a": evicted}},
		{name: "operator.runtimeClass", values: "operator: {runtimeClass: gpu}", wantOperand: "nvidia-container-toolkit-daemonset"},
		{name: "a newly opened path that the site sets", open: "gpu-operator:devicePlugin.config",
			flags: "--set gpu-operator:devicePlugin.config.name=plugin", wantOperand: "nvidia-device-plugin-daemonset"},
		{name: "daemonsets.updateStrategy", values: "daemonsets: {updateStrategy: OnDelete}"},
	})
}

func TestForecastOfUpgradePoliciesAndPlatforms(t *testing.T) {
	t.Parallel()
	const (
		manual    = "upgradePolicy: {autoUpgrade: false}"
		automatic = "upgradePolicy: {autoUpgrade: true}"
	)
	nodes := []gpuNode{
		{name: "a", traits: []string{"nvidia.com/gpu.product=Tesla-V100-SXM2-16GB", "old=true"}},
		{name: "b", traits: []string{"team:NoExecute"}},
	}
	startForecasts(t, "driver: {version: 580.65.06}", "--toleration team:NoExecute", nodes...).run([]driverChange{
		{name: "autoUpgrade off", values: "driver: {" + manual + "}"},
		{name: "a driver that a V100 cannot run, without autoUpgrade", values: "driver: {version: 595.58.03}",
			want: nodeEffects{"a": pending, "b": pending}},
		{name: "going back, without autoUpgrade", values: "driver: {version: 580.65.06}"},
		{name: "autoUpgrade on over current pods", values: "driver: {" + automatic + "}"},
		{name: "a bump, and autoUpgrade off", values: "driver: {version: 580.82.07, " + manual + "}",
			want: nodeEffects{"a": pending, "b": pending}},
		{name: "autoUpgrade on over outdated pods", values: "driver: {" + automatic + "}", want: nodeEffects{"a": evicted, "b": evicted}},
		{name: "going back while no node has been updated", first: "driver: {version: 580.95.05, upgradePolicy: {maxUnavailable: 0%}}",
			values: "driver: {version: 580.82.07}"},
		{name: "the paused upgrade goes on, with nothing to do", values: "driver: {upgradePolicy: {maxUnavailable: 100%}}"},
		{name: "a GPU pod that is bound and still Pending", pendingOn: "a", values: "driver: {version: 580.126.09}",
			want: nodeEffects{"a": evicted, "b": evicted}},
		{name: "sandboxWorkloads on", values: "sandboxWorkloads: {enabled: true}"},
		{name: "a bump with sandboxWorkloads", values: "driver: {version: 580.126.16}", want: nodeEffects{"a": pending, "b": pending}},
		{name: "sandboxWorkloads off over outdated pods", values: "sandboxWorkloads: {enabled: false}",
			want: nodeEffects{"a": evicted, "b": evicted}},
		{name: "usePrecompiled, without autoUpgrade", values: "driver: {usePrecompiled: true, version: '580', " + manual + "}",
			want: nodeEffects{"a": lost, "b": lost}},
		{name: "usePrecompiled off, with autoUpgrade", values: "driver: {usePrecompiled: false, version: 580.126.16, " + automatic + "}",
			want: nodeEffects{"a": lost, "b": lost}},
		{name: "a platform that only sets the toolkit", flags: "--platform k3s", wantOperand: "nvidia-container-toolkit-daemonset"},
		{name: "a platform with its own driver", flags: "--platform host-driver", want: nodeEffects{"a": lost, "b": lost}},
		{name: "back to a platform without one", flags: "--platform rke2"},
		{name: "an exclusion, under a Pending GPU pod", pendingOn: "a", flags: "--exclude-nodes old=true", want: nodeEffects{"a": lost}},
		{name: "the exclusion lifted", flags: "--exclude-nodes old=true-"},
		{name: "a toleration that a node needs, dropped", flags: "--toleration team:NoExecute-", want: nodeEffects{"a": restarted, "b": lost}},
	})
}

func TestForecastOfPools(t *testing.T) {
	t.Parallel()
	nodes := []gpuNode{{name: "a", traits: []string{"pool=a"}}, {name: "b"}}
	startForecasts(t, "{}", "", nodes...).run([]driverChange{
		{name: "NVIDIADrivers on", values: "driver: {nvidiaDriverCRD: {enabled: true}}", want: nodeEffects{"a": evicted, "b": evicted}},
		{name: "a new pool", flags: "--driver pool=a:580.65.06", want: nodeEffects{"a": lost}},
		{name: "the pool's version", flags: "--driver pool=a:580.82.07", want: nodeEffects{"a": evicted}},
		{name: "the default's version", values: "driver: {version: 595.71.05}", want: nodeEffects{"b": evicted}},
		{name: "a value that the pool inherits", values: "driver: {env: [{name: A, value: a}]}", want: nodeEffects{"a": evicted, "b": evicted}},
		{name: "a toleration", flags: "--toleration spot:NoSchedule", want: nodeEffects{"a": restarted, "b": restarted}},
		{name: "imagePullPolicy, which no NVIDIADriver gets", values: "driver: {imagePullPolicy: Always}"},
		{name: "priorityClassName, which no NVIDIADriver gets", values: "daemonsets: {priorityClassName: system-cluster-critical}"},
		{name: "the version of a disabled gdrcopy", values: "gdrcopy: {version: v2.5.9}"},
		{name: "the pool removed", flags: "--driver pool=a-", want: nodeEffects{"a": lost}},
		{name: "manager.imagePullSecrets", values: "driver: {manager: {imagePullSecrets: [pull]}}",
			want: nodeEffects{"a": restarted, "b": restarted}},
		{name: "livenessProbe", values: "driver: {livenessProbe: {periodSeconds: 20}}"},
		{name: "usePrecompiled", values: "driver: {usePrecompiled: true, version: '595'}", immutable: values.Map{"usePrecompiled": true}},
		{name: "driverType", values: "driver: {nvidiaDriverCRD: {driverType: vgpu}}", immutable: values.Map{"driverType": "vgpu"}},
		{name: "a bump, and autoUpgrade off", values: "driver: {version: 595.91.07, upgradePolicy: {autoUpgrade: false}}",
			want: nodeEffects{"a": pending, "b": pending}},
		{name: "driver.enabled off", values: "driver: {enabled: false}", want: nodeEffects{"a": lost, "b": lost}},
	})
}
