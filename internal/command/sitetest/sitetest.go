// Package sitetest runs the site's test on a node. The Job is all the state there is, so any aicr can take over, or run beside another.
package sitetest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/pkg/site"
)

var jobKind = object.Ref{APIVersion: "batch/v1", Kind: "Job"}

// Run is one test of one driver pod. Another pod on the same node is tested anew.
type Run struct{ Node, DriverPod string }

// Result is how a run stands. It is under way while it has neither passed nor failed.
type Result struct {
	Passed, Failed bool
	// Says is one clause, like "it runs". It may quote others' text.
	Says string
	// Evidence is the end of a failed pod's log, or why that was not read.
	Evidence finding.Evidence
}

// Runner runs a site's test.
type Runner struct {
	Client *kube.Client
	Site   site.Site
	// Tolerations are the driver's. The test gets them beside its own, but for any that passes every taint or a gate.
	Tolerations []corev1.Toleration
	// Namespace is the GPU Operator's. The test runs there unless its Job names another.
	Namespace string
}

// Poll starts the run unless that has been done, and says how it stands. A site without a test passes.
// A run that has failed is tried again only after Remove.
func (r Runner) Poll(ctx context.Context, run Run) (Result, error) {
	if r.Site.Test == nil {
		return Result{Passed: true, Says: "the site has no test"}, nil
	}
	want := object.From(r.job(run))
	live, err := r.Client.Get(ctx, want.Ref())
	if err != nil {
		return Result{}, r.explain(err)
	}
	if live == nil {
		return Result{Says: noPodYet}, r.create(ctx, r.Client, want)
	}
	var seen observed
	if err := values.To(live, &seen.job); err != nil {
		return Result{}, err
	}
	if err := r.readPods(ctx, &seen); err != nil {
		return Result{}, r.explain(err)
	}
	result, log := seen.judge()
	if log != (kube.LogRef{}) {
		text, err := r.Client.Log(ctx, log)
		result.Evidence = quoteLog(log, text, err)
	}
	return result, nil
}

// readPods also reads the Job's events while it has no pod, as only those say why.
func (r Runner) readPods(ctx context.Context, seen *observed) (err error) {
	job := &seen.job
	pods, err := kube.ListAs[corev1.Pod](ctx, r.Client, object.Pod.In(job.Namespace, ""), kube.Filter{Labels: label})
	if err != nil {
		return err
	}
	seen.pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, job) })
	if len(seen.pods) > 0 {
		return nil
	}
	filter := kube.Filter{Fields: "reason=FailedCreate,involvedObject.uid=" + string(job.UID)}
	seen.refusals, err = kube.ListAs[corev1.Event](ctx, r.Client, object.Event.In(job.Namespace, ""), filter)
	if kube.IsForbidden(err) {
		seen.eventsForbidden = true
		return nil
	}
	return err
}

// DryRun asks the API server whether it would take the test's Job for a node.
func (r Runner) DryRun(ctx context.Context, node string) error {
	if r.Site.Test == nil {
		return nil
	}
	return r.create(ctx, r.Client.DryRun(), object.From(r.job(Run{Node: node})))
}

func (r Runner) create(ctx context.Context, client *kube.Client, job object.Object) error {
	if _, err := client.Put(ctx, job); err != nil && !kube.IsConflict(err) {
		return r.explain(err)
	}
	return nil
}

func (r Runner) explain(err error) error {
	refusal := hint.Errorf("the site's test %s cannot run: %w", r.Site.TestName(), err)
	switch {
	case kube.IsAbsent(err):
		refusal = refusal.WithHint("create its namespace: %s", report.Command("kubectl", "create", "namespace", r.namespace()))
	case kube.IsForbidden(err):
		refusal = refusal.WithHint("it needs to create, get, list and delete Jobs in %s, and to list pods there", r.namespace())
	case kube.IsInvalid(err):
		refusal = refusal.WithHint("correct the Job, and give it again with --test FILE")
	default:
		return refusal
	}
	return refusal.WithHint("to do without it, install with --test %s", report.Shell(r.Site.TestName()+"-"))
}

// Namespaces returns those to give to Remove. The operator's is always one, as an earlier test may have run there.
func (r Runner) Namespaces() []string {
	return slices.DeleteFunc(slices.Compact([]string{r.Namespace, r.namespace()}), func(name string) bool { return name == "" })
}

// Remove deletes aicr's test Jobs with their pods.
func Remove(ctx context.Context, client *kube.Client, namespaces []string) error {
	var errs []error
	for _, namespace := range namespaces {
		jobs, err := kube.ListAs[batchv1.Job](ctx, client, jobKind.In(namespace, ""), kube.Filter{Labels: label})
		errs = append(errs, err)
		for _, job := range jobs {
			errs = append(errs, client.Delete(ctx, jobKind.In(job.Namespace, job.Name)))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("cannot remove the Jobs of the site's test: %w", err)
	}
	return nil
}
