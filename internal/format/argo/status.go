// Package argo has the parts of Argo CD's Application that aicr writes and reads. It talks to no cluster.
package argo

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/flux"
)

// Application is Argo CD's kind for one release.
var Application = object.Ref{APIVersion: "argoproj.io/v1alpha1", Kind: "Application"}

// target is what Argo CD compares a cluster with. The sources stay trees, so that a change to any field counts.
type target struct {
	Source      values.Map   `json:"source"`
	Sources     []values.Map `json:"sources"`
	Destination struct {
		Namespace string `json:"namespace"`
	} `json:"destination"`
}

func (t target) hasSourcesOf(other target) bool {
	if len(t.Sources) > 0 { // Argo CD then ignores source
		return reflect.DeepEqual(t.Sources, other.Sources)
	}
	return reflect.DeepEqual(t.Source, other.Source)
}

type health struct {
	Status  string `json:"status"`
	Message string `json:"message"`
}

type resource struct {
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Status string `json:"status"`
	// Health is here only if Argo CD is set to keep it in the Application.
	Health health `json:"health"`
}

type operationState struct {
	Phase      string       `json:"phase"`
	Message    string       `json:"message"`
	RetryCount int          `json:"retryCount"`
	FinishedAt *metav1.Time `json:"finishedAt"`
	SyncResult *target      `json:"syncResult"`
}

type status struct {
	ReconciledAt *metav1.Time `json:"reconciledAt"`
	Conditions   []struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	} `json:"conditions"`
	Sync struct {
		Status     string `json:"status"`
		ComparedTo target `json:"comparedTo"`
	} `json:"sync"`
	Health         health         `json:"health"`
	OperationState operationState `json:"operationState"`
	Resources      []resource     `json:"resources"`
}

// StateOf is flux.StateOf for an Application. It is Ready once Argo CD has found it Synced and Healthy, for the spec that it has now.
// An Application has no observedGeneration, so the spec that Argo CD last compared tells whether the status is current.
func StateOf(application object.Object) (flux.State, string) {
	if application == nil {
		return flux.Missing, "there is no Application"
	}
	var live struct {
		Spec   target `json:"spec"`
		Status status `json:"status"`
	}
	_ = values.To(application, &live) // the API server has validated it
	spec := live.Spec
	s := live.Status
	operation := live.Status.OperationState
	fault := s.fault()
	compared := s.Sync.Status != "" && spec.hasSourcesOf(s.Sync.ComparedTo) && spec.Destination == s.Sync.ComparedTo.Destination
	unhealthy := cmp.Or(s.Health.Message, s.list(func(r resource) bool { return r.Health.Status == s.Health.Status }))
	const unhandled = "Argo CD has not handled the latest change yet"
	switch {
	case application.Meta().DeletionTimestamp != nil:
		return flux.Failed, "the Application is being deleted"
	case fault != "" && (compared || strings.HasPrefix(fault, "InvalidSpecError")): // an invalid spec is never compared
		return flux.Failed, fault
	case fault != "":
		return flux.Progressing, unhandled + "; it last said: " + fault
	case !compared:
		return flux.Progressing, unhandled
	case operation.isRunning() && operation.RetryCount > 0 && !operation.isFor(spec):
		return flux.Failed, fmt.Sprintf("Argo CD is retrying an earlier spec, and syncs this one only after that "+
			"(argocd app terminate-op %s ends it): %s", application.Name(), operation.Message)
	case operation.isRunning() && operation.RetryCount > 0:
		return flux.Failed, explain("the sync failed, and Argo CD is retrying", operation.Message)
	case operation.isRunning() || application["operation"] != nil:
		return flux.Progressing, explain("Argo CD is syncing", operation.progress())
	case operation.failedFor(spec):
		return flux.Failed, explain("the sync failed", operation.Message)
	case s.ReconciledAt.Before(operation.FinishedAt):
		return flux.Progressing, "Argo CD has not looked at the result of its sync yet"
	case s.Sync.Status != "Synced":
		return flux.Progressing, explain(s.Sync.Status, s.list(func(r resource) bool { return r.Status == "OutOfSync" }))
	case s.Health.Status == "Degraded":
		return flux.Failed, explain(s.Health.Status, unhealthy)
	case s.Health.Status != "Healthy":
		return flux.Progressing, explain(cmp.Or(s.Health.Status, "its health is unknown"), unhealthy)
	}
	return flux.Ready, "Synced and Healthy"
}

// fault returns the first condition that is an error. The others are warnings.
func (s status) fault() string {
	for _, c := range s.Conditions {
		if strings.HasSuffix(c.Type, "Error") {
			return explain(c.Type, c.Message)
		}
	}
	return ""
}

// list names the first few resources that match.
func (s status) list(matches func(resource) bool) string {
	var names []string
	for _, r := range s.Resources {
		if matches(r) {
			names = append(names, r.Kind+"/"+r.Name)
		}
	}
	return report.Some(names, 3)
}

func (o operationState) isRunning() bool { return o.Phase == "Running" || o.Phase == "Terminating" }

// progress leaves out the last words of a sync that has ended.
func (o operationState) progress() string {
	if o.isRunning() {
		return o.Message
	}
	return ""
}

// failedFor ignores a failure under an earlier spec. Argo CD keeps that in the status when a revert leaves nothing to sync.
func (o operationState) failedFor(spec target) bool {
	return (o.Phase == "Failed" || o.Phase == "Error") && o.isFor(spec)
}

func (o operationState) isFor(spec target) bool {
	return o.SyncResult == nil || spec.hasSourcesOf(*o.SyncResult)
}

func explain(what, why string) string {
	if why == "" {
		return what
	}
	return what + ": " + why
}
