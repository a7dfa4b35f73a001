package observe

import (
	"context"
	"errors"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
)

const (
	// notEnded selects the pods that run, or are yet to.
	notEnded = "status.phase!=Succeeded,status.phase!=Failed"
	// fewNodes is up to how many nodes a list for each is cheaper than one of every pod.
	fewNodes = 8
)

// ResourceClaim is the kind by which a pod holds a GPU under DRA.
var ResourceClaim = object.Ref{APIVersion: "resource.k8s.io/v1", Kind: "ResourceClaim"}

// Evictees reads the pods of some nodes, or with nil of all, and the budgets that cover them. A refusal is noted in the result.
func Evictees(ctx context.Context, client *kube.Client, nodes []string) (*upgrade.Workloads, error) {
	selectors := []string{notEnded}
	if nodes = slices.Compact(slices.Sorted(slices.Values(nodes))); len(nodes) > 0 && len(nodes) <= fewNodes {
		selectors = nil
		for _, name := range nodes {
			selectors = append(selectors, notEnded+",spec.nodeName="+name)
		}
	}
	found, err := parallel.Map(ctx, fewNodes, selectors, func(ctx context.Context, fields string) ([]upgrade.Workload, error) {
		return kube.Pods(ctx, client, kube.Filter{Fields: fields}, upgrade.WorkloadFrom)
	})
	if kube.IsForbidden(err) {
		return &upgrade.Workloads{Unread: upgrade.UnreadPods}, nil
	}
	pods := slices.Concat(found...)
	if err == nil {
		err = keepGPUClaims(ctx, client, pods)
	}
	if err != nil {
		return nil, err
	}

	budgets, err := kube.ListAs[policyv1.PodDisruptionBudget](ctx, client, object.PodDisruptionBudget, kube.Filter{})
	workloads := upgrade.NewWorkloads(pods, budgets)
	if kube.IsForbidden(err) {
		workloads.Unread = upgrade.UnreadBudgets
		workloads.OnlyNames = errors.Is(err, kube.ErrNotSaved) // a snapshot without budgets has no more of a pod than its GPU
		return workloads, nil
	}
	return workloads, err
}

// keepGPUClaims drops from pods the claims that are seen to hold no GPU, as PodHasNVIDIAGPUClaim in the operator does.
func keepGPUClaims(ctx context.Context, client *kube.Client, pods []upgrade.Workload) error {
	if !slices.ContainsFunc(pods, func(pod upgrade.Workload) bool { return len(pod.Claims) > 0 }) {
		return nil
	}
	claims, err := kube.ListAs[resourcev1.ResourceClaim](ctx, client, ResourceClaim, kube.Filter{})
	if err != nil && !kube.IsForbidden(err) {
		return err
	}
	isGPU := func(device resourcev1.DeviceRequestAllocationResult) bool {
		return device.Driver == gpuoperator.DRADriver && (device.AdminAccess == nil || !*device.AdminAccess)
	}
	without := map[[2]string]bool{}
	for _, claim := range claims {
		allocation := claim.Status.Allocation
		without[[2]string{claim.Namespace, claim.Name}] = allocation == nil || !slices.ContainsFunc(allocation.Devices.Results, isGPU)
	}
	for i, pod := range pods {
		pods[i].Claims = slices.DeleteFunc(slices.Clone(pod.Claims), func(name string) bool { return without[[2]string{pod.Namespace, name}] })
	}
	return nil
}
