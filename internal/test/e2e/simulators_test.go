package e2e

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/simulator"
	"aicr.example/aicr/internal/test/testenv"
)

// This file starts Flux and the GPU Operator: the real ones with AICR_FLUX_DIR and AICR_GPU_OPERATOR, and otherwise simulated ones.

// startKubernetes starts Kubernetes' controllers and the simulated kubelet, with which pods come to run.
func (c *cluster) startKubernetes() {
	c.StartControllers(c.t)
	c.simulator = simulator.Connect(c.t, c.Config())
	c.kubelet = c.simulator.StartKubelet()
}

func (c *cluster) startSimulatedOperator() (stop func()) {
	c.simulator.StartNFD()
	return c.simulator.StartOperator()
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
		chart = []string{src.Text("spec", "url"), "--version", src.Text("spec", "ref", "tag"), plainHTTPFlag(src)}
		if digest := src.Text("spec", "ref", "digest"); digest != "" {
			chart = []string{src.Text("spec", "url") + "@" + digest, plainHTTPFlag(src)}
		}
	} else {
		src, _ := f.api.Get(ctx, flux.HelmRepository.In(hr.Namespace, hr.Spec.Chart.Spec.SourceRef.Name))
		chart = []string{hr.Spec.Chart.Spec.Chart, "--version", hr.Spec.Chart.Spec.Version, "--repo", src.Text("spec", "url")}
		if src.Text("spec", "type") == "oci" {
			chart = []string{src.Text("spec", "url") + "/" + hr.Spec.Chart.Spec.Chart, "--version", hr.Spec.Chart.Spec.Version, plainHTTPFlag(src)}
		}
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

// plainHTTPFlag follows source-controller, where an OCIRepository, unlike a HelmRepository, needs no TLS on localhost.
func plainHTTPFlag(source object.Object) string {
	isLocal := source.Kind() == flux.OCIRepository.Kind && strings.HasPrefix(source.Text("spec", "url"), "oci://localhost:")
	return fmt.Sprint("--plain-http=", isLocal || source.Map("spec")["insecure"] == true)
}

// startRealFlux runs the controllers in dir, with every listener on loopback. It returns what stops each.
func (c *cluster) startRealFlux(dir string, applierFlags ...string) (stop map[string]func()) {
	stop = map[string]func(){}
	storage := testenv.Address(c.t)
	for name, flags := range map[string][]string{
		"source-controller": {"--storage-path", c.t.TempDir(), "--storage-addr", storage, "--storage-adv-addr", storage},
		"helm-controller":   applierFlags,
		// Commits follow each other within a minute here, so one can meet Flux's retry of the one before. See docs/guides/exports.md.
		"kustomize-controller": append([]string{"--feature-gates=CancelHealthCheckOnNewRevision=true"}, applierFlags...),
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
	if realOperator == "" {
		c.startSimulatedOperator()
		return func() { c.awaitOperatorDeployment() }
	}
	c.useRealOperatorChart()
	c.simulator.StartNFD()
	return func() {
		var env []string
		for _, variable := range c.awaitOperatorDeployment().Items("spec", "template", "spec", "containers")[0].Items("env") {
			env = append(env, variable.Text("name")+"="+variable.Text("value"))
		}
		c.operatorMetrics = testenv.Address(c.t)
		testenv.Start(c.t, append(env, "OPERATOR_NAMESPACE=gpu-operator"), realOperator,
			"--metrics-bind-address", c.operatorMetrics, "--health-probe-bind-address", testenv.Address(c.t))
	}
}

// operatorWork reads from the operator's metrics whether a controller has work, and how often the upgrade controller has run.
func (c *cluster) operatorWork() (busy bool, upgradeRuns float64) {
	response, err := http.Get("http://" + c.operatorMetrics + "/metrics")
	require.NoError(c.t, err)
	defer func() { require.NoError(c.t, response.Body.Close()) }()
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		name, text, _ := strings.Cut(lines.Text(), "} ")
		value, _ := strconv.ParseFloat(text, 64) // other lines count as 0
		switch {
		case strings.HasPrefix(name, "workqueue_depth{"), strings.HasPrefix(name, "controller_runtime_active_workers{"):
			busy = busy || value > 0
		case strings.HasPrefix(name, `controller_runtime_reconcile_total{controller="upgrade-controller"`):
			upgradeRuns += value
		}
	}
	return busy, upgradeRuns
}

func (c *cluster) awaitOperatorDeployment() (deployment object.Object) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		deployment = c.get(deploymentKind.In("gpu-operator", "gpu-operator"))
		if deployment == nil {
			return fmt.Errorf("Flux has not installed the operator: %v", c.release("gpu-operator")["status"])
		}
		return nil
	})
	return deployment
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
