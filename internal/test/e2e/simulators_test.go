package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/testenv"
)

// This file holds simulators for what cannot run without hardware or another project's source:
// the kubelet, NFD, the GPU Operator and helm-controller. With AICR_FLUX_DIR and AICR_GPU_OPERATOR,
// the same tests run against the real controllers instead.

// brokenNode is a node on which no pod ever starts.
const brokenNode = "broken"

// simulateKubelet makes each bound pod ready, or for a Job finished, and lets a deleted one go.
func (c *cluster) simulateKubelet(ctx context.Context) {
	pods, _ := c.api.List(ctx, object.Pod, kube.Filter{Fields: "spec.nodeName!="})
	for _, pod := range pods {
		switch {
		case pod.Text("metadata", "deletionTimestamp") != "":
			_ = c.ctrl.Delete(ctx, &unstructured.Unstructured{Object: pod}, client.GracePeriodSeconds(0))
		case pod.Text("status", "phase") != "Pending", pod.Text("spec", "nodeName") == brokenNode:
		case pod.Text("spec", "restartPolicy") != "Always":
			_ = c.setStatus(ctx, pod, values.Map{"phase": "Succeeded"})
		default:
			var containers []any // the operator's upgrade flow reads these
			for _, container := range pod.Items("spec", "containers") {
				containers = append(containers, values.Map{"name": container["name"], "image": container["image"], "ready": true})
			}
			ready := []any{values.Map{"type": "Ready", "status": "True"}}
			_ = c.setStatus(ctx, pod, values.Map{"phase": "Running", "conditions": ready, "containerStatuses": containers})
		}
	}
}

// simulateNFD labels the GPU of each node that has a worker pod.
func (c *cluster) simulateNFD(ctx context.Context) {
	placed := c.placed(ctx)
	for _, name := range slices.Concat(placed["nfd-worker"], placed["gpu-operator-node-feature-discovery-worker"]) {
		n, _ := c.api.Get(ctx, object.Node.In("", name))
		if n.Annotation(hardware) != "" && n.Label("feature.node.kubernetes.io/kernel-version.full") == "" {
			_ = c.api.Patch(ctx, n.Ref(), values.Map{"metadata": values.Map{"labels": values.Map{
				gpuoperator.DiscoveredLabel:                               "true",
				"feature.node.kubernetes.io/kernel-version.full":          "6.8.0",
				"feature.node.kubernetes.io/system-os_release.ID":         "ubuntu",
				"feature.node.kubernetes.io/system-os_release.VERSION_ID": "24.04",
			}}})
		}
	}
}

// operandLabels gives the deploy label of each DaemonSet that runs on an ordinary GPU node.
var operandLabels = map[string]string{
	"nvidia-driver-daemonset": "driver", "nvidia-container-toolkit-daemonset": "container-toolkit",
	"nvidia-device-plugin-daemonset": "device-plugin", "gpu-feature-discovery": "gpu-feature-discovery",
	"nvidia-dcgm-exporter": "dcgm-exporter", "nvidia-operator-validator": "operator-validator",
}

var operands = func() (names []string) {
	for name := range operandLabels {
		names = append(names, name)
	}
	return names
}()

// simulateOperator labels nodes and makes the operands, by the rules in the GPU Operator's source.
// It shares no code with internal/gpu, which it checks.
func (c *cluster) simulateOperator(ctx context.Context) {
	policy, _ := c.api.Get(ctx, gpuoperator.ClusterPolicy.In("", "cluster-policy"))
	if policy == nil {
		return
	}
	nodes, _ := c.api.List(ctx, object.Node, kube.Filter{})
	for _, n := range nodes {
		changes := values.Map{}
		present := n.Label(gpuoperator.DiscoveredLabel) == "true"
		if present && n.Label(gpuoperator.PresentLabel) != "true" {
			changes[gpuoperator.PresentLabel] = "true"
		}
		for _, name := range []string{"driver", "container-toolkit", "device-plugin", "gpu-feature-discovery",
			"dcgm", "dcgm-exporter", "operator-validator", "client"} {
			switch have, wanted := n.Label(gpuoperator.DeployPrefix+name) != "", present && n.Label(gpuoperator.OperandsLabel) != "false"; {
			case wanted && !have:
				changes[gpuoperator.DeployPrefix+name] = "true"
			case have && !wanted:
				changes[gpuoperator.DeployPrefix+name] = nil
			}
		}
		if len(changes) > 0 {
			metadata := values.Map{"labels": changes, "resourceVersion": n.Text("metadata", "resourceVersion")}
			_ = c.api.Patch(ctx, n.Ref(), values.Map{"metadata": metadata})
		}
	}
	version := fmt.Sprint(policy.Text("metadata", "uid"), policy.Int("metadata", "generation"))
	if policy.Text("status", "version") == version {
		return
	}
	for name, label := range operandLabels {
		ds := daemonSet("gpu-operator", name, values.Map{
			"tolerations": policy.Map("spec", "daemonsets")["tolerations"], "nodeSelector": values.Map{gpuoperator.DeployPrefix + label: "true"},
			"containers": []any{values.Map{"name": "main",
				"image": policy.Text("spec", "driver", "repository") + "/" + label + ":" + policy.Text("spec", "driver", "version")}},
		})
		if label == "driver" && policy.Map("spec", "driver", "upgradePolicy")["autoUpgrade"] == false {
			ds.Set("OnDelete", "spec", "updateStrategy", "type")
		}
		if err := c.api.Apply(ctx, ds); err != nil {
			return
		}
	}
	_ = c.setStatus(ctx, policy, values.Map{"state": "ready", "version": version})
}

func daemonSet(namespace, name string, pod values.Map) object.Object {
	labels := values.Map{"app": name}
	pod = values.Merge(values.Map{"containers": []any{values.Map{"name": "main", "image": "registry.example.com/" + name}}}, pod)
	return object.Object{
		"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": values.Map{"name": name, "namespace": namespace},
		"spec": values.Map{"selector": values.Map{"matchLabels": labels},
			"template": values.Map{"metadata": values.Map{"labels": labels}, "spec": pod}},
	}
}

func (c *cluster) startSimulatedOperator() {
	c.every(c.simulateNFD)
	c.every(c.simulateOperator)
}

// simulatedFlux does helm-controller's part, with Flux's own values merge and the real Helm.
type simulatedFlux struct {
	*cluster
	// applied holds the chart and values that each release last got.
	applied map[types.UID]string
	// fixturesOnly takes a fixture in place of a chart from any repository.
	fixturesOnly bool
}

const fluxFinalizer = "finalizers.fluxcd.io"

func (f *simulatedFlux) reconcile(ctx context.Context) {
	releases, _ := f.api.List(ctx, flux.HelmRelease, kube.Filter{})
	for _, listed := range releases {
		o, _ := f.api.Get(ctx, listed.Ref())
		var hr helmv2.HelmRelease
		if o == nil || values.To(o, &hr) != nil {
			continue
		}
		setFinalizers := func(finalizers ...string) {
			_ = f.api.Patch(ctx, o.Ref(), values.Map{"metadata": values.Map{"finalizers": finalizers}})
		}
		switch {
		case hr.DeletionTimestamp != nil && hr.Spec.Suspend:
			setFinalizers()
		case hr.DeletionTimestamp != nil:
			_, err := testenv.Try(f.t, "helm", "uninstall", hr.Spec.ReleaseName, "-n", hr.Spec.StorageNamespace,
				"--wait", "--timeout=20s", "--ignore-not-found", "--kubeconfig", f.Kubeconfig)
			if err == nil {
				setFinalizers()
			}
		case len(hr.Finalizers) == 0:
			setFinalizers(fluxFinalizer)
		case !hr.Spec.Suspend:
			status, reason, message := f.upgrade(ctx, &hr)
			next := values.Map{"observedGeneration": hr.Generation, "lastHandledReconcileAt": hr.Annotations[flux.RequestedAt],
				"conditions": []any{values.Map{
					"type": "Ready", "status": status, "reason": reason, "message": message, "lastTransitionTime": "2026-01-01T00:00:00Z",
				}}}
			if !values.Equal(o["status"], next) {
				_ = f.setStatus(ctx, o, next)
			}
		}
	}
}

func (f *simulatedFlux) upgrade(ctx context.Context, hr *helmv2.HelmRelease) (status, reason, message string) {
	for _, dependency := range hr.Spec.DependsOn {
		other, _ := f.api.Get(ctx, flux.HelmRelease.In(hr.Namespace, dependency.Name))
		if other == nil || !flux.Observed(other) || other.Condition("Ready")["status"] != "True" {
			return "False", "DependencyNotReady", "dependency " + dependency.Name + " is not ready"
		}
	}
	merged, err := chartutil.ChartValuesFromReferences(ctx, logr.Discard(), f.ctrl, hr.Namespace, hr.GetValues(), hr.Spec.ValuesFrom...)
	if err != nil {
		return "False", "ValuesError", err.Error()
	}
	var chart []string
	if spec := hr.Spec.Chart; spec != nil && f.fixturesOnly {
		chart = []string{filepath.Join(shared, "charts", spec.Spec.Chart+"-"+spec.Spec.Version+".tgz")}
	} else if hr.Spec.ChartRef != nil {
		src, _ := f.api.Get(ctx, flux.OCIRepository.In(hr.Namespace, hr.Spec.ChartRef.Name))
		chart = []string{src.Text("spec", "url"), "--version", src.Text("spec", "ref", "tag"), "--plain-http"}
		if digest := src.Text("spec", "ref", "digest"); digest != "" {
			chart = []string{src.Text("spec", "url") + "@" + digest, "--plain-http"}
		}
	} else {
		src, _ := f.api.Get(ctx, flux.HelmRepository.In(hr.Namespace, hr.Spec.Chart.Spec.SourceRef.Name))
		chart = []string{hr.Spec.Chart.Spec.Chart, "--version", hr.Spec.Chart.Spec.Version, "--repo", src.Text("spec", "url")}
	}
	if wanted := fmt.Sprint(chart, string(values.JSON(merged))); f.applied[hr.UID] != wanted {
		file := filepath.Join(shared, string(hr.UID)+".json")
		err := os.WriteFile(file, values.JSON(merged), 0o644)
		if err == nil {
			_, err = testenv.Try(f.t, "helm", slices.Concat([]string{"upgrade", "--install", hr.Spec.ReleaseName}, chart,
				[]string{"-n", hr.Spec.TargetNamespace, "--create-namespace", "--reset-values", "--values", file, "--kubeconfig", f.Kubeconfig})...)
		}
		if err != nil {
			return "False", helmv2.UpgradeFailedReason, err.Error()
		}
		f.applied[hr.UID] = wanted
	}
	return "True", helmv2.UpgradeSucceededReason, "Helm upgrade succeeded"
}

// startRealFlux runs the controllers in dir, with every listener on loopback. It returns what stops each.
func (c *cluster) startRealFlux(dir string, applierFlags ...string) (stop map[string]func()) {
	stop = map[string]func(){}
	storage := testenv.Address(c.t)
	for name, flags := range map[string][]string{
		"source-controller":    {"--storage-path", c.t.TempDir(), "--storage-addr", storage, "--storage-adv-addr", storage},
		"helm-controller":      applierFlags,
		"kustomize-controller": applierFlags,
	} {
		stop[name] = testenv.Start(c.t, []string{"RUNTIME_NAMESPACE=" + flux.DefaultNamespace}, filepath.Join(dir, name),
			append(flags, "--metrics-addr", testenv.Address(c.t), "--health-addr", testenv.Address(c.t),
				"--requeue-dependency=1s", "--min-retry-delay=200ms", "--max-retry-delay=2s")...)
	}
	return stop
}

// startOperator runs the real GPU Operator if the tests have it, with its real chart, and otherwise the simulator.
// Call it before building a bundle, and call what it returns after the first install.
func (c *cluster) startOperator() (installed func()) {
	binary := os.Getenv("AICR_GPU_OPERATOR")
	if binary == "" {
		c.startSimulatedOperator()
		return func() {}
	}
	c.useRealOperatorChart()
	c.every(c.simulateNFD)
	return func() {
		var env []string
		testenv.Eventually(c.t, func() error {
			deployment := c.get(object.Ref{APIVersion: "apps/v1", Kind: "Deployment"}.In("gpu-operator", "gpu-operator"))
			if deployment == nil {
				return fmt.Errorf("Flux has not installed the operator: %v", c.release("gpu-operator")["status"])
			}
			for _, variable := range deployment.Items("spec", "template", "spec", "containers")[0].Items("env") {
				env = append(env, variable.Text("name")+"="+variable.Text("value"))
			}
			return nil
		})
		c.operatorMetrics = testenv.Address(c.t)
		testenv.Start(c.t, append(env, "OPERATOR_NAMESPACE=gpu-operator"), binary,
			"--metrics-bind-address", c.operatorMetrics, "--health-probe-bind-address", testenv.Address(c.t))
	}
}

// useRealOperatorChart points registry.yaml at a repository in which the real gpu-operator v26.7.0 replaces the fixture.
func (c *cluster) useRealOperatorChart() {
	const name = "gpu-operator-v26.7.0.tgz"
	if realCharts == "" {
		c.t.Skip("set AICR_CHART_DIR to a folder with " + name)
	}
	dir := c.t.TempDir()
	require.NoError(c.t, os.CopyFS(dir, os.DirFS(filepath.Join(shared, "charts"))))
	testenv.Write(c.t, filepath.Join(dir, name), testenv.Read(c.t, filepath.Join(realCharts, name)))
	testenv.Run(c.t, "helm", "repo", "index", dir)
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	c.t.Cleanup(server.Close)
	useRepository(c.t, server.URL)
}

// revisions counts a release's Helm revisions.
func (c *cluster) revisions(name string) int {
	c.t.Helper()
	return len(c.list(object.Ref{APIVersion: "v1", Kind: "Secret"}, "owner=helm,name="+name))
}

func hasPrefix(prefix string) func(string) bool {
	return func(s string) bool { return strings.HasPrefix(s, prefix) }
}
