package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/simulator"
	"aicr.example/aicr/internal/test/testenv"
)

// cluster is a control plane that KUBECONFIG points at.
type cluster struct {
	testenv.ControlPlane
	t          testing.TB
	repository string
	api        *kube.Client
	ctrl       client.Client
	// startKubernetes sets these two.
	simulator *simulator.Cluster
	kubelet   *simulator.Kubelet
	// stopHelmController is set for a live cluster.
	stopHelmController func()
	// operatorMetrics is the address of the real GPU Operator's metrics, once it runs.
	operatorMetrics string
}

// bareCluster is an API server with nothing on it, in a new workspace.
func bareCluster(t testing.TB, flags ...string) *cluster {
	t.Helper()
	c := &cluster{t: t, repository: workspace(t), ControlPlane: testenv.StartAPIServer(t, flags...)}
	testenv.Setenv(t, "KUBECONFIG", c.Kubeconfig)
	var err error
	c.ctrl, err = client.New(c.Config(), client.Options{})
	require.NoError(t, err)
	c.api, err = kube.Connect(kube.Options{Kubeconfig: c.Kubeconfig})
	require.NoError(t, err)
	return c
}

// generateFluxCRDs makes them from Flux's Go types.
var generateFluxCRDs = sync.OnceValue(func() error {
	generate := exec.Command("controller-gen", "crd:maxDescLen=0", "output:crd:dir="+filepath.Join(shared, "crds"),
		"paths=github.com/fluxcd/helm-controller/api/v2", "paths=github.com/fluxcd/source-controller/api/v1",
		"paths=github.com/fluxcd/kustomize-controller/api/v1")
	if out, err := generate.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// fluxCRDs returns a folder with those of the real controllers if the tests have them, and otherwise with generated ones.
func fluxCRDs(t testing.TB) string {
	t.Helper()
	if dir := os.Getenv("AICR_FLUX_DIR"); dir != "" {
		return filepath.Join(dir, "crds")
	}
	testenv.Tool(t, "controller-gen")
	require.NoError(t, generateFluxCRDs())
	return filepath.Join(shared, "crds")
}

// quietCluster has Flux's CRDs and namespace, and no controller of any kind.
func quietCluster(t testing.TB, flags ...string) *cluster {
	t.Helper()
	crds := fluxCRDs(t)
	c := bareCluster(t, flags...)
	c.create([]object.Object{{"apiVersion": "v1", "kind": "Namespace", "metadata": values.Map{"name": flux.DefaultNamespace}}})
	c.installCRDs(crds)
	return c
}

// liveCluster also has Kubernetes' controllers, a simulated kubelet, and Flux.
func liveCluster(t testing.TB, flags ...string) *cluster {
	t.Helper()
	c := quietCluster(t, flags...)
	c.startKubernetes()
	c.startFlux()
	return c
}

// startFlux starts the real controllers if the tests have them, and otherwise the simulated helm-controller.
func (c *cluster) startFlux() {
	if dir := os.Getenv("AICR_FLUX_DIR"); dir != "" {
		c.stopHelmController = c.startRealFlux(dir)["helm-controller"]
	} else {
		c.stopHelmController = c.every((&simulatedFlux{cluster: c, applied: map[types.UID]string{}}).reconcile)
	}
}

// in returns the cluster for use in a subtest.
func (c *cluster) in(t testing.TB) *cluster {
	own := *c
	own.t = t
	return &own
}

// subtest runs test on a quiet cluster's API server, which is slow to start. The test gets a workspace of its own,
// and finds no node, workload or install. Only namespaces outlive a test, as no controller is there to finish deleting them.
func (c *cluster) subtest(name string, test func(t *testing.T, c *cluster)) {
	c.t.(*testing.T).Run(name, func(t *testing.T) {
		own := c.in(t)
		own.repository = workspace(t)
		testenv.Setenv(t, "KUBECONFIG", c.Kubeconfig)
		own.deleteAll("", object.Node)
		own.deleteAll("default", object.Pod, deploymentKind, object.Ref{APIVersion: "batch/v1", Kind: "Job"},
			object.Ref{APIVersion: "batch/v1", Kind: "CronJob"})
		own.deleteAll(flux.DefaultNamespace, object.ConfigMap, flux.HelmRelease,
			object.Ref{APIVersion: "source.toolkit.fluxcd.io/v1", Kind: "HelmRepository"})
		own.deleteAll("gpu-operator", object.Ref{APIVersion: "v1", Kind: "ResourceQuota"})
		test(t, own)
	})
}

var deploymentKind = object.Ref{APIVersion: "apps/v1", Kind: "Deployment"}

func (c *cluster) deleteAll(namespace string, kinds ...object.Ref) {
	c.t.Helper()
	for _, kind := range kinds {
		all := &unstructured.Unstructured{Object: values.Map{"apiVersion": kind.APIVersion, "kind": kind.Kind}}
		require.NoError(c.t, c.ctrl.DeleteAllOf(c.t.Context(), all,
			client.InNamespace(namespace), client.GracePeriodSeconds(0), client.PropagationPolicy("Background")))
	}
}

func (c *cluster) kubectl(args ...string) string {
	c.t.Helper()
	return testenv.Run(c.t, "kubectl", args...)
}

func (c *cluster) installCRDs(path string) {
	c.t.Helper()
	c.kubectl("apply", "--server-side", "-f", path)
	testenv.Eventually(c.t, func() error {
		for _, crd := range c.list(object.Ref{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}, "") {
			if crd.Condition("Established").Text("status") != "True" {
				return fmt.Errorf("%s is not established", crd.Name())
			}
		}
		return nil
	})
}

// every repeats a simulator's step until the test ends.
// A step ignores errors, since it races with the test and the next round makes up for it.
func (c *cluster) every(step func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var done sync.WaitGroup
	done.Go(func() {
		for ctx.Err() == nil {
			step(ctx)
			time.Sleep(150 * time.Millisecond)
		}
	})
	stop = func() {
		cancel()
		done.Wait()
	}
	c.t.Cleanup(stop)
	return stop
}

func (c *cluster) apply(text string) {
	c.t.Helper()
	objects, err := object.Read(yamlfile.Reader{Name: "test"}, []byte(text))
	require.NoError(c.t, err)
	for _, o := range objects {
		err := c.api.Apply(c.t.Context(), o)
		require.NoError(c.t, err)
	}
}

func (c *cluster) get(ref object.Ref) object.Object {
	c.t.Helper()
	o, err := c.api.Get(c.t.Context(), ref)
	require.NoError(c.t, err)
	return o
}

func (c *cluster) list(kind object.Ref, labels string) []object.Object {
	c.t.Helper()
	items, err := c.api.List(c.t.Context(), kind, kube.Filter{Labels: labels})
	require.NoError(c.t, err)
	return items
}

func (c *cluster) release(name string) object.Object {
	c.t.Helper()
	return c.get(flux.HelmRelease.In(flux.DefaultNamespace, name))
}

func (c *cluster) setStatus(ctx context.Context, o object.Object, status values.Map) error {
	patch := client.RawPatch(types.MergePatchType, values.JSON(values.Map{"status": status}))
	return c.ctrl.Status().Patch(ctx, &unstructured.Unstructured{Object: o.Copy()}, patch)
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

func tolerationStrings(t testing.TB, list any) (out []string) {
	t.Helper()
	tolerations, err := componentspec.ReadTolerations(list)
	require.NoError(t, err)
	for _, toleration := range tolerations {
		out = append(out, toleration.String())
	}
	return out
}

func (c *cluster) operandTolerations() []string {
	c.t.Helper()
	return tolerationStrings(c.t, c.get(gpuoperator.ClusterPolicy.In("", "cluster-policy")).Map("spec", "daemonsets")["tolerations"])
}

func (c *cluster) siteValues(component string) string {
	c.t.Helper()
	return fmt.Sprint(c.get(object.ConfigMap.In(flux.DefaultNamespace, flux.SiteName(component)))["data"])
}

func (c *cluster) selectorOf(ref object.Ref) values.Map {
	c.t.Helper()
	return c.get(ref).Map(object.PodSpecPath(ref).Child("nodeSelector")...)
}

func (c *cluster) create(objects []object.Object) {
	c.t.Helper()
	var group errgroup.Group
	group.SetLimit(16)
	for _, o := range objects {
		group.Go(func() error { _, err := c.api.Put(c.t.Context(), o); return err })
	}
	require.NoError(c.t, group.Wait())
}

// setCondition gives a release one condition, as Flux would after handling its latest change.
func (c *cluster) setCondition(release object.Object, kind, reason, message string) {
	c.t.Helper()
	condition := values.Map{"type": kind, "status": "True", "reason": reason, "message": message, "lastTransitionTime": "2026-01-01T00:00:00Z"}
	require.NoError(c.t, c.setStatus(c.t.Context(), release, values.Map{
		"observedGeneration":     release.Int("metadata", "generation"),
		"lastHandledReconcileAt": release.Annotation(flux.RequestedAt),
		"conditions":             []any{condition},
	}))
}
