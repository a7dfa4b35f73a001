package observe

import (
	"cmp"
	"context"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/format/helm"
)

// stackReader is one run of GPUStack.
type stackReader struct {
	client *kube.Client
	mu     sync.Mutex
	seen   diagnosis.Observed
}

// GPUStack reads the nodes, and the GPU Operator's work on them, whoever installed it. What the user may not read is noted as Unread.
// namespace, unless "", is where to look if the cluster does not show the operator's. Where there is none, the result's is "".
func GPUStack(ctx context.Context, client *kube.Client, namespace string) (diagnosis.Observed, error) {
	r := &stackReader{client: client, seen: diagnosis.Observed{Now: client.Now()}}
	err := parallel.All(ctx,
		func(ctx context.Context) (err error) {
			r.seen.Nodes, err = Nodes(ctx, client)
			return r.noteIfForbidden(diagnosis.UnreadNodes, err)
		},
		func(ctx context.Context) error {
			if err := r.findOperator(ctx, namespace); err != nil || r.seen.Namespace == "" {
				return err
			}
			return parallel.All(ctx, r.readDrivers, r.readPods)
		})
	if err == nil && r.seen.Namespace != "" && r.seen.NeedsSlices() {
		err = r.readSlices(ctx)
	}
	slices.Sort(r.seen.Unread)
	return r.seen, err
}

// noteIfForbidden notes what a refusal has kept from being read. It returns any other error.
func (r *stackReader) noteIfForbidden(what string, err error) error {
	if !kube.IsForbidden(err) {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.seen.Unread, what) {
		r.seen.Unread = append(slices.Clip(r.seen.Unread), what)
	}
	return nil
}

func (r *stackReader) findOperator(ctx context.Context, fallback string) error {
	var refusal error
	for _, kind := range []object.Ref{gpuoperator.ClusterPolicy, gpuoperator.GPUCluster} {
		policies, err := r.client.List(ctx, kind, kube.Filter{})
		if err != nil && !kube.IsForbidden(err) {
			return err
		}
		refusal = cmp.Or(refusal, err)
		for _, policy := range policies {
			if r.seen.Policy == nil || r.seen.Policy.Text("status", "state") == "ignored" { // the operator acts on one
				r.seen.Policy = policy
			}
		}
		if r.seen.Policy != nil {
			refusal = nil
			break
		}
	}
	_ = r.noteIfForbidden(diagnosis.UnreadPolicy, refusal) // it is nil or a refusal
	r.seen.Namespace = cmp.Or(r.seen.Policy.Text("status", "namespace"), r.seen.Policy.Annotation(helm.NamespaceAnnotation))
	if r.seen.Namespace != "" {
		return nil
	}
	own, err := kube.Pods(ctx, r.client, kube.Filter{Labels: "app=" + gpuoperator.OperatorApp}, diagnosis.PodFrom)
	switch {
	case err != nil && !kube.IsForbidden(err):
		return err
	case len(own) > 0:
		r.seen.Namespace = own[0].Namespace
	case r.seen.Policy != nil || refusal != nil:
		r.seen.Namespace = cmp.Or(fallback, gpuoperator.UsualNamespace)
	}
	return nil
}

func (r *stackReader) readDrivers(ctx context.Context) (err error) {
	r.seen.Drivers, err = r.client.List(ctx, gpuoperator.NVIDIADriver, kube.Filter{})
	if r.seen.Policy != nil && !gpuoperator.FromPolicy(r.seen.Policy, nil, "").UsesDriverPools() && kube.IsForbidden(err) {
		return nil
	}
	return r.noteIfForbidden(diagnosis.UnreadDrivers, err)
}

// readPods reads all of the operator's namespace, and elsewhere only the pods of the DaemonSets that the chain has.
func (r *stackReader) readPods(ctx context.Context) error {
	own := r.seen.Namespace
	sets, err := kube.ListAs[appsv1.DaemonSet](ctx, r.client, object.DaemonSet, kube.Filter{})
	if kube.IsForbidden(err) {
		r.seen.OnlyOwnNamespace = true
		sets, err = kube.ListAs[appsv1.DaemonSet](ctx, r.client, object.DaemonSet.In(own, ""), kube.Filter{})
	}
	if err := r.noteIfForbidden(diagnosis.UnreadDaemonSets, err); err != nil {
		return err
	}
	r.seen.Pods, err = kube.Pods(ctx, r.client, kube.Filter{Namespace: own}, diagnosis.PodFrom)
	if err := r.noteIfForbidden(diagnosis.UnreadPods, err); err != nil {
		return err
	}
	for _, ds := range sets {
		if !diagnosis.IsPartOfStack(ds, own) {
			continue
		}
		if ds.Namespace != own {
			filter := kube.Filter{Namespace: ds.Namespace, Labels: metav1.FormatLabelSelector(ds.Spec.Selector)}
			pods, err := kube.Pods(ctx, r.client, filter, diagnosis.PodFrom)
			if err != nil {
				if err := r.noteIfForbidden("pods in "+ds.Namespace, err); err != nil {
					return err
				}
				continue
			}
			r.seen.Pods = append(r.seen.Pods, pods...)
		}
		r.seen.DaemonSets = append(r.seen.DaemonSets, ds)
	}
	return nil
}

var (
	// SliceKinds are ResourceSlice in each of its API versions, the latest first.
	SliceKinds = []object.Ref{
		{APIVersion: "resource.k8s.io/v1", Kind: "ResourceSlice"},
		{APIVersion: "resource.k8s.io/v1beta2", Kind: "ResourceSlice"},
		{APIVersion: "resource.k8s.io/v1beta1", Kind: "ResourceSlice"},
	}
	// GPUSlices picks those of NVIDIA's DRA driver.
	GPUSlices = kube.Filter{Fields: "spec.driver=" + gpuoperator.DRADriver}
)

// readSlices takes the first API version that has any. With none, no DRA driver offers anything.
func (r *stackReader) readSlices(ctx context.Context) error {
	found := map[string]bool{}
	for _, kind := range SliceKinds {
		published, err := r.client.List(ctx, kind, GPUSlices)
		if err != nil {
			return r.noteIfForbidden("ResourceSlices", err)
		}
		for _, slice := range published {
			name := slice.Text("spec", "nodeName")
			found[name] = found[name] || len(slice.Items("spec", "devices")) > 0
		}
		if len(published) > 0 {
			break
		}
	}
	r.seen.NodesWithSlices = found
	return nil
}
