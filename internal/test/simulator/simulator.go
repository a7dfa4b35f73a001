// Package simulator plays, against a real API server, the parts of a cluster that need hardware: the kubelet, NFD and the GPU Operator.
// The operator's driver upgrades are not simulated: they run NVIDIA's own state machine.
//
// It shares no code with aicr, whose model of the operator it checks.
package simulator

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Cluster is the simulators' connection to one API server. What is started on it runs until the test ends.
type Cluster struct {
	t      testing.TB
	config *rest.Config
	// api asks the API server. cached has its nodes, pods and DaemonSets, a moment late.
	api    client.Client
	cached client.Reader
	// changes counts the events that cached has had.
	changes atomic.Int64
}

func init() { log.SetLogger(logr.Discard()) }

// Connect starts to watch a cluster, and simulates nothing yet.
func Connect(t testing.TB, config *rest.Config) *Cluster {
	t.Helper()
	api, err := client.New(config, client.Options{})
	require.NoError(t, err)
	informers, err := cache.New(config, cache.Options{DefaultTransform: cache.TransformStripManagedFields()})
	require.NoError(t, err)
	c := &Cluster{t: t, config: config, api: api, cached: informers}
	for _, kind := range []client.Object{&corev1.Node{}, &corev1.Pod{}, &appsv1.DaemonSet{}} {
		informer, err := informers.GetInformer(t.Context(), kind)
		require.NoError(t, err)
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { c.changes.Add(1) },
			UpdateFunc: func(_, _ any) { c.changes.Add(1) },
			DeleteFunc: func(any) { c.changes.Add(1) },
		})
		require.NoError(t, err)
	}
	go func() { _ = informers.Start(t.Context()) }() // it fails only if it is started twice
	require.True(t, informers.WaitForCacheSync(t.Context()))
	return c
}

// pause is the least time between two rounds of a simulator.
const pause = 100 * time.Millisecond

// run calls reconcile whenever a node, a pod or a DaemonSet has changed, and at least once in each period.
// A round races with the test, so an error only leads to another round. A test that fails shows the last one.
func (c *Cluster) run(name string, period time.Duration, reconcile func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(c.t.Context())
	var done sync.WaitGroup
	var lastErr error
	done.Go(func() {
		var seen int64
		var due time.Time
		for ; ctx.Err() == nil; time.Sleep(pause) {
			if c.changes.Load() == seen && time.Now().Before(due) {
				continue
			}
			seen = c.changes.Load()
			due = time.Now().Add(period)
			if err := reconcile(ctx); ctx.Err() == nil {
				lastErr = err
			}
		}
	})
	stop = func() {
		cancel()
		done.Wait()
	}
	c.t.Cleanup(func() {
		stop()
		if c.t.Failed() && lastErr != nil {
			c.t.Logf("the last round of the simulated %s failed: %v", name, lastErr)
		}
	})
	return stop
}

func (c *Cluster) nodes(ctx context.Context) ([]corev1.Node, error) {
	var list corev1.NodeList
	err := c.cached.List(ctx, &list)
	return list.Items, err
}

func (c *Cluster) pods(ctx context.Context) ([]corev1.Pod, error) {
	var list corev1.PodList
	err := c.cached.List(ctx, &list)
	return list.Items, err
}

// relabel writes what edit does to a node's labels, unless the node has changed since it was read.
func (c *Cluster) relabel(ctx context.Context, node *corev1.Node, edit func(labels map[string]string)) error {
	before := node.DeepCopy()
	if node.Labels == nil {
		node.Labels = map[string]string{}
	}
	edit(node.Labels)
	if maps.Equal(before.Labels, node.Labels) {
		return nil
	}
	return c.api.Patch(ctx, node, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
