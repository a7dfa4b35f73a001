package sitetest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/engine/finding"
)

const (
	noPodYet    = "it has no pod yet"
	tailLines   = 20
	longestLine = 400
)

var (
	// cannotStart are the reasons for which a container waits until someone helps it. The Job controller would wait for ever.
	cannotStart = []string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError"}
	// refused matches admission's answers, and mayPass those of them that end by themselves, as when another canary's test frees a quota.
	refused = regexp.MustCompile(`is forbidden|is invalid|denied`)
	mayPass = regexp.MustCompile(`exceeded quota|status unknown for quota`)
)

// observed is what the cluster has of one run.
type observed struct {
	job  batchv1.Job
	pods []corev1.Pod
	// refusals are the Job's FailedCreate events.
	refusals        []corev1.Event
	eventsForbidden bool
}

// judge also names the log that explains a failure, if there is one.
func (o observed) judge() (Result, kube.LogRef) {
	if _, passed := o.condition(batchv1.JobComplete, batchv1.JobSuccessCriteriaMet); passed {
		return Result{Passed: true, Says: "it has passed"}, kube.LogRef{}
	}
	slices.SortStableFunc(o.pods, func(a, b corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	var result Result
	var log kube.LogRef
	switch failure, failed := o.condition(batchv1.JobFailed, batchv1.JobFailureTarget); {
	case failed:
		result, log = o.explainFailure(failure)
	case len(o.pods) == 0:
		result = o.withoutPod()
	default:
		result = judgePod(o.pods[0])
	}
	result.Says = quote(result.Says)
	return result, log
}

func (o observed) condition(types ...batchv1.JobConditionType) (batchv1.JobCondition, bool) {
	for _, c := range o.job.Status.Conditions {
		if slices.Contains(types, c.Type) && c.Status == corev1.ConditionTrue {
			return c, true
		}
	}
	return batchv1.JobCondition{}, false
}

// explainFailure goes by the latest pod that tells more than the Job does.
func (o observed) explainFailure(failure batchv1.JobCondition) (Result, kube.LogRef) {
	result := Result{Failed: true, Says: "it has failed: " + cmp.Or(failure.Message, failure.Reason)}
	for _, pod := range o.pods {
		for _, c := range containersOf(pod) {
			log := kube.LogRef{Namespace: pod.Namespace, Pod: pod.Name, Container: c.Name, Previous: c.State.Waiting != nil}
			exit := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
			switch hasEnded := exit != nil && exit.ExitCode != 0; {
			case failure.Reason == batchv1.JobReasonDeadlineExceeded && (hasEnded || c.State.Running != nil):
				return result, log
			case hasEnded:
				result.Says = fmt.Sprintf("its container %s exited with %d", c.Name, exit.ExitCode)
				if why := strings.TrimSpace(strings.TrimPrefix(exit.Reason, "Error") + " " + exit.Message); why != "" {
					result.Says += ": " + why
				}
				return result, log
			}
		}
		if pod.Status.Message != "" { // the kubelet has rejected or evicted it
			result.Says = "its pod has failed: " + pod.Status.Message
			result.Evidence = inPlaceOfLog("no container has failed by itself")
			return result, kube.LogRef{}
		}
	}
	result.Evidence = inPlaceOfLog("no failed pod is left; Kubernetes deletes it after activeDeadlineSeconds, or with restartPolicy OnFailure")
	return result, kube.LogRef{}
}

func (o observed) withoutPod() Result {
	if o.eventsForbidden {
		return Result{Says: noPodYet + ", and you may not list the events that would say why"}
	}
	if len(o.refusals) == 0 {
		return Result{Says: noPodYet}
	}
	last := slices.MaxFunc(o.refusals, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	why := strings.TrimPrefix(last.Message, "Error creating: ")
	if refused.MatchString(why) && !mayPass.MatchString(why) {
		return Result{Failed: true, Says: "its pod is refused: " + why, Evidence: inPlaceOfLog("no pod was created")}
	}
	return Result{Says: "its pod cannot be created yet: " + why}
}

func judgePod(pod corev1.Pod) Result {
	for _, c := range containersOf(pod) {
		if waiting := c.State.Waiting; waiting != nil && slices.Contains(cannotStart, waiting.Reason) {
			says := fmt.Sprintf("its container %s cannot start: %s: %s", c.Name, waiting.Reason, waiting.Message)
			return Result{Failed: true, Says: says, Evidence: inPlaceOfLog("the container has not run")}
		}
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			why, _, _ := strings.Cut(c.Message, " preemption: ")
			return Result{Says: "its pod cannot be scheduled: " + strings.TrimRight(cmp.Or(why, c.Reason), ".,")}
		}
	}
	if pod.Status.Phase == corev1.PodPending {
		return Result{Says: "its pod is starting"}
	}
	return Result{Says: "it runs"}
}

func containersOf(pod corev1.Pod) []corev1.ContainerStatus {
	// Those that do the work come first: a sidecar is killed when they end.
	return slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses)
}

func inPlaceOfLog(why string) finding.Evidence {
	return finding.Evidence{From: "in place of the test's log", Lines: []string{quote(why)}}
}

func quoteLog(ref kube.LogRef, text string, err error) finding.Evidence {
	if err != nil {
		return inPlaceOfLog(hint.Cause(err))
	}
	lines := slices.DeleteFunc(strings.Split(redact.Log(text), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(lines) == 0 {
		return inPlaceOfLog("the container printed nothing")
	}
	evidence := finding.Evidence{From: fmt.Sprintf("the end of the log of %s/%s, container %s", ref.Namespace, ref.Pod, ref.Container)}
	for _, line := range lines[max(0, len(lines)-tailLines):] {
		evidence.Lines = append(evidence.Lines, quote(line))
	}
	return evidence
}

// quote makes one line of others' text. It hides before it cuts, as half a credential would not be found.
func quote(text string) string {
	line := []rune(redact.Text(strings.ReplaceAll(redact.Log(text), "\n", " ")))
	if len(line) > longestLine {
		return string(line[:longestLine]) + "…"
	}
	return string(line)
}
