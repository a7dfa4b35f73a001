package simulator

import (
	"context"

	upgradeapi "github.com/NVIDIA/k8s-operator-libs/api/upgrade/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	clusterPolicyKind = schema.GroupVersionKind{Group: "nvidia.com", Version: "v1", Kind: "ClusterPolicy"}
	nvidiaDriverKind  = schema.GroupVersionKind{Group: "nvidia.com", Version: "v1alpha1", Kind: "NVIDIADriver"}
)

// resource is what the operator's two kinds have in common.
type resource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Status            resourceStatus `json:"status"`
}

type resourceStatus struct {
	State      string             `json:"state"`
	Conditions []metav1.Condition `json:"conditions"`
}

type clusterPolicy struct {
	resource
	Spec struct {
		DaemonSets podSettings `json:"daemonsets"`
		Driver     struct {
			driverSpec
			toggle
			UseNVIDIADrivers bool `json:"useNvidiaDriverCRD"`
		} `json:"driver"`
		extraModules
		Toolkit          toggle `json:"toolkit"`
		DevicePlugin     toggle `json:"devicePlugin"`
		SandboxWorkloads struct {
			Enabled bool `json:"enabled"`
		} `json:"sandboxWorkloads"`
		HostPaths struct {
			RootFS string `json:"rootFS"`
		} `json:"hostPaths"`
	} `json:"spec"`
}

type nvidiaDriver struct {
	resource
	Spec struct {
		driverSpec
		podSettings
		extraModules
		Default      bool              `json:"default"`
		NodeSelector map[string]string `json:"nodeSelector"`
	} `json:"spec"`
}

// toggle is on unless it is turned off.
type toggle struct {
	Enabled *bool `json:"enabled"`
}

func (t toggle) isOn() bool { return t.Enabled == nil || *t.Enabled }

type podSettings struct {
	Labels            map[string]string   `json:"labels"`
	Annotations       map[string]string   `json:"annotations"`
	Tolerations       []corev1.Toleration `json:"tolerations"`
	PriorityClassName string              `json:"priorityClassName"`
}

// driverSpec is a driver under either kind. A change to a field outside installConfig restarts its pod, and evicts nothing.
type driverSpec struct {
	installConfig
	ImagePullPolicy  corev1.PullPolicy                   `json:"imagePullPolicy"`
	ImagePullSecrets []string                            `json:"imagePullSecrets"`
	Resources        corev1.ResourceRequirements         `json:"resources"`
	StartupProbe     *corev1.Probe                       `json:"startupProbe"`
	HostNetwork      bool                                `json:"hostNetwork"`
	UpgradePolicy    *upgradeapi.DriverUpgradePolicySpec `json:"upgradePolicy"`
}

// installConfig holds the fields of a driver that go into DRIVER_CONFIG_DIGEST.
type installConfig struct {
	component
	Manager               component      `json:"manager"`
	Args                  []string       `json:"args,omitempty"`
	UsePrecompiled        bool           `json:"usePrecompiled"`
	KernelModuleType      string         `json:"kernelModuleType"`
	SecretEnv             string         `json:"secretEnv"`
	RDMA                  map[string]any `json:"rdma,omitempty"`
	RepoConfig            map[string]any `json:"repoConfig,omitempty"`
	CertConfig            map[string]any `json:"certConfig,omitempty"`
	LicensingConfig       map[string]any `json:"licensingConfig,omitempty"`
	KernelModuleConfig    map[string]any `json:"kernelModuleConfig,omitempty"`
	VirtualTopology       map[string]any `json:"virtualTopology,omitempty"`
	VirtualTopologyConfig map[string]any `json:"virtualTopologyConfig,omitempty"`
}

type component struct {
	Repository string          `json:"repository"`
	Image      string          `json:"image"`
	Version    string          `json:"version"`
	Env        []corev1.EnvVar `json:"env,omitempty"`
}

// extraModules are the kernel modules that a driver pod can load besides the driver.
type extraModules struct {
	GDS     module `json:"gds"`
	GDRCopy module `json:"gdrcopy"`
}

type module struct {
	component
	Enabled bool `json:"enabled"`
}

// list reads every object of one of the operator's kinds. Until the chart has brought its CRD, there are none.
func list[T any](ctx context.Context, api client.Client, kind schema.GroupVersionKind) ([]T, error) {
	var found unstructured.UnstructuredList
	found.SetGroupVersionKind(kind)
	err := api.List(ctx, &found)
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	data, err := json.Marshal(found.Items)
	if err != nil {
		return nil, err
	}
	var items []T
	err = json.Unmarshal(data, &items)
	return items, err
}
