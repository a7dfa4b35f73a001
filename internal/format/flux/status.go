package flux

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
)

// The annotations that ask helm-controller to act now, and to forget earlier failures.
const (
	RequestedAt = meta.ReconcileRequestAnnotation
	ResetAt     = helmv2.ResetRequestAnnotation
)

// State is how a release stands.
type State string

// The states of a release.
const (
	Ready       State = "Ready"
	Progressing State = "Progressing"
	Failed      State = "Failed"
	Suspended   State = "Suspended"
	Missing     State = "Missing"
)

// Reconciled is what all of Flux's kinds have in common.
type Reconciled struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Suspend bool `json:"suspend"`
	} `json:"spec"`
	Status struct {
		meta.ReconcileRequestStatus
		ObservedGeneration int64              `json:"observedGeneration"`
		Conditions         []metav1.Condition `json:"conditions"`
		// Failures counts a HelmRelease's failed tries since its last change.
		Failures int64 `json:"failures"`
	} `json:"status"`
}

// Read returns the common part of a live object of Flux's. For nil it is empty.
func Read(o object.Object) (r Reconciled) {
	_ = values.To(o, &r) // the API server has validated it
	for i, condition := range r.Status.Conditions {
		r.Status.Conditions[i].Message = withoutSecretText(condition.Message)
	}
	return r
}

// ReadRelease returns a live HelmRelease in its Go type. For nil it is empty.
func ReadRelease(o object.Object) (release helmv2.HelmRelease) {
	_ = values.To(o, &release) // the API server has validated it
	return release
}

// Condition returns the condition of that type, which is empty if there is none.
func (r Reconciled) Condition(conditionType string) metav1.Condition {
	return *cmp.Or(apimeta.FindStatusCondition(r.Status.Conditions, conditionType), &metav1.Condition{})
}

// Ready returns the Ready condition.
func (r Reconciled) Ready() metav1.Condition { return r.Condition(meta.ReadyCondition) }

// handledLatestChange also looks at the request, since a change to the site's ConfigMap leaves the generation as it was.
// While helm-controller retries, status.observedGeneration stays behind, and only the Ready condition has the current one.
func (r Reconciled) handledLatestChange() bool {
	requested := r.Annotations[RequestedAt]
	ready := r.Ready()
	retrying := ready.Status == metav1.ConditionFalse && ready.ObservedGeneration >= r.Generation
	return (retrying || r.Status.ObservedGeneration >= r.Generation) && (requested == "" || requested == r.Status.LastHandledReconcileAt)
}

// StateOf reads a HelmRelease, which is nil if it does not exist, and gives Flux's reason.
func StateOf(release object.Object) (State, string) {
	const unhandled = "Flux has not handled the latest change yet"
	r := Read(release)
	ready := r.Ready()
	stalled := r.Condition(meta.StalledCondition)
	reconciling := r.Condition(meta.ReconcilingCondition)
	switch handled := r.handledLatestChange() && !missesEarlierKey(release, ready); {
	case release == nil:
		return Missing, "there is no HelmRelease"
	case r.Spec.Suspend:
		return Suspended, "Flux leaves it alone until it is resumed"
	case !handled && ready.Status == metav1.ConditionUnknown:
		return Progressing, ready.Message
	case !handled && ready.Status == metav1.ConditionFalse:
		return Progressing, unhandled + "; it last said: " + ready.Message
	case !handled && reconciling.Status == metav1.ConditionTrue:
		return Progressing, unhandled + "; it last said: " + reconciling.Message
	case !handled:
		return Progressing, unhandled
	case stalled.Status == metav1.ConditionTrue:
		return Failed, stalled.Message
	case ready.Status == metav1.ConditionTrue:
		return Ready, ready.Message
	case ready.Status == metav1.ConditionFalse && slices.Contains(failureReasons, ready.Reason) && !AwaitsCRD(release):
		return Failed, ready.Message
	}
	return Progressing, cmp.Or(ready.Message, "Flux has reported nothing yet")
}

var missingKey = regexp.MustCompile(`ConfigMap chart values reference '[^']*' with key '([^']*)': key not found`)

// missesEarlierKey reports whether Flux misses a key that the release no longer names. Git applies the ConfigMap a moment before
// the release, and helm-controller may then give the failure of the old spec the generation of the new one.
func missesEarlierKey(release object.Object, ready metav1.Condition) bool {
	match := missingKey.FindStringSubmatch(ready.Message)
	namesKey := func(from helmv2.ValuesReference) bool { return from.GetValuesKey() == match[1] }
	return match != nil && !slices.ContainsFunc(ReadRelease(release).Spec.ValuesFrom, namesKey)
}

var failureReasons = []string{
	helmv2.InstallFailedReason, helmv2.UpgradeFailedReason, helmv2.UninstallFailedReason, helmv2.RollbackFailedReason, "ValuesError",
}

// crdAttempts is how often a release fails on a kind that the cluster does not serve, before it counts as failed.
const crdAttempts = 3

// AwaitsCRD reports whether a release has just failed on a kind that the cluster does not serve, so that Flux's next try may pass.
// With disableWait, Flux 2.8 and later render a chart right after they create its CRDs, and do not wait until those are served.
func AwaitsCRD(release object.Object) bool {
	r := Read(release)
	return r.handledLatestChange() && strings.Contains(r.Ready().Message, "no matches for kind") && r.Status.Failures < crdAttempts
}

// Observed reports whether a controller has seen the object's current spec.
func Observed(o object.Object) bool {
	r := Read(o)
	return r.Status.ObservedGeneration >= r.Generation
}

// IsSuspended reports whether Flux has been told to leave the object alone.
func IsSuspended(o object.Object) bool { return Read(o).Spec.Suspend }
