package mustgather

import (
	"bytes"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// The names of a pod's files start like this. Those of an operand go on with the pod's name.
const (
	operatorFiles = "gpu_operator_pod"
	operandFiles  = "gpu_operand_pod_"
)

// timestamp is the kubelet's, which the script asks for since v26.3. It always has nine decimals.
var timestamp = regexp.MustCompile(`^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{9}(?:Z|[+-]\d\d:\d\d)) `)

func (r *reader) readLogs() error {
	for _, pod := range r.saved.Pods {
		for suffix, previous := range map[string]bool{".log": false, ".previous.log": true} {
			ref := kube.LogRef{Namespace: pod.Namespace, Pod: pod.Name, Previous: previous}
			file := operandFiles + pod.Name + suffix
			if pod.Labels[operatorLabel] == gpuoperator.OperatorApp && len(pod.Spec.Containers) > 0 && !r.exists(file) {
				file = operatorFiles + suffix
				ref.Container = pod.Spec.Containers[0].Name
			}
			if err := r.readLog(file, ref); err != nil {
				return err
			}
		}
		for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if hasOneRunToShow(status) {
				r.fillMissingLog(kube.LogRef{Namespace: pod.Namespace, Pod: pod.Name, Container: status.Name})
			}
		}
	}
	return nil
}

// readLog splits a file by its prefixes, "[pod/NAME/CONTAINER] ". The operator's has none, and ref then names the container.
func (r *reader) readLog(file string, ref kube.LogRef) error {
	isOperators := ref.Container != ""
	prefix := []byte("[pod/" + ref.Pod + "/")
	tails := map[string]*kube.LogTail{}
	container := ref.Container
	startsLine := true
	err := r.eachPiece(file, func(piece []byte, endsLine bool) error {
		// A log that ends without a newline has the next one's prefix in its last line.
		for i, part := range bytes.Split(piece, prefix) {
			if name, text, isPrefixed := bytes.Cut(part, []byte("] ")); i > 0 && isPrefixed {
				container = string(name)
				part = text
				startsLine = true
			} else if len(part) == 0 && len(piece) > 0 {
				continue
			}
			if stamp := timestamp.FindSubmatch(part); startsLine && stamp != nil {
				part = part[len(stamp[0]):]
				if written, err := time.Parse(time.RFC3339, string(stamp[1])); isOperators && err == nil { // it is gathered before the pods
					r.advanceTaken(written)
				}
			}
			if tails[container] == nil {
				tails[container] = &kube.LogTail{}
			}
			_, _ = tails[container].Write(part)
		}
		if endsLine && tails[container] != nil {
			_, _ = tails[container].Write([]byte("\n"))
		}
		startsLine = endsLine
		return nil
	})
	delete(tails, "")
	for name, tail := range tails {
		ref.Container = name
		r.saved.Logs[ref] = tail.String()
	}
	return err
}

// hasOneRunToShow reports whether the current and the previous log are of the same run. For a container that has just ended
// after an earlier run, the kubelet shows that earlier one as the previous.
func hasOneRunToShow(status corev1.ContainerStatus) bool {
	if waiting := status.State.Waiting; waiting != nil {
		return waiting.Reason == "CrashLoopBackOff"
	}
	ended := status.State.Terminated
	before := status.LastTerminationState.Terminated
	return ended != nil && (before == nil || before.ContainerID == ended.ContainerID)
}

// fillMissingLog lets each of a container's two logs stand in for the other. kubectl stops at the first container that has none to show,
// so either is often missing.
func (r *reader) fillMissingLog(current kube.LogRef) {
	previous := current
	previous.Previous = true
	currentText, hasCurrent := r.saved.Logs[current]
	previousText, hasPrevious := r.saved.Logs[previous]
	switch {
	case hasCurrent && !hasPrevious:
		r.saved.Logs[previous] = currentText
	case hasPrevious && !hasCurrent:
		r.saved.Logs[current] = previousText
	}
}
