package observe

import (
	"cmp"
	"context"
	"time"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/format/flux"
)

// ClusterID returns what tells a cluster from others, by whatever address it is reached: the UID of kube-system.
// Where that may not be read, it is the address.
func ClusterID(ctx context.Context, client *kube.Client) (string, error) {
	system, err := client.Get(ctx, object.Namespace.In("", "kube-system"))
	if kube.IsForbidden(err) {
		err = nil
	}
	return cmp.Or(system.Text("metadata", "uid"), client.Host()), err
}

// LastChange returns when the record was last written, or a release or one of the operator's pods last became ready.
// A stack that is healthy now has been so since then.
func LastChange(ctx context.Context, client *kube.Client, recorded record.Record) (last time.Time, err error) {
	note := func(text string) {
		if at, err := time.Parse(time.RFC3339, text); err == nil && at.After(last) {
			last = at
		}
	}
	objects := []object.Object{recorded.Stored()}
	for _, write := range recorded.Stored().Items("metadata", "managedFields") {
		note(write.Text("time"))
	}
	if recorded.Deployer().MakesHelmReleases() {
		releases, err := client.List(ctx, flux.HelmRelease.In(recorded.Namespace, ""), kube.Filter{Labels: flux.ManagedLabel})
		if err != nil {
			return last, err
		}
		objects = append(objects, releases...)
	}
	if operator, found := recorded.Operator(); found {
		pods, err := client.List(ctx, object.Pod.In(operator.Namespace, ""), kube.Filter{})
		if err != nil {
			return last, err
		}
		objects = append(objects, pods...)
	}
	for _, o := range objects {
		note(o.Text("metadata", "creationTimestamp"))
		note(o.Condition("Ready").Text("lastTransitionTime"))
	}
	return last.Add(time.Second), nil // these times are rounded down
}
