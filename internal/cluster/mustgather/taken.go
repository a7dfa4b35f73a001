package mustgather

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/hint"
)

// readTime finds the latest time that the nodes and pods show. The script notes none, and the times of files do not survive every copy.
// The operands' logs do not count: they are gathered later, on a large cluster much later, and would make each pod's state seem older.
func (r *reader) readTime() error {
	for _, node := range r.saved.Nodes {
		r.advanceTaken(node.CreationTimestamp.Time)
		for _, condition := range node.Status.Conditions {
			r.advanceTaken(condition.LastHeartbeatTime.Time)
			r.advanceTaken(condition.LastTransitionTime.Time)
		}
	}
	for _, o := range r.saved.Objects {
		r.advanceTaken(o.Meta().CreationTimestamp.Time)
	}
	ages, err := r.readPodAges()
	for _, pod := range r.saved.Pods {
		if !pod.CreationTimestamp.IsZero() {
			r.advanceTaken(pod.CreationTimestamp.Add(ages[pod.Name]))
		}
		r.noteChanges(pod.Status)
	}
	if err == nil && r.saved.Taken.IsZero() {
		return hint.Errorf("%s: must-gather.sh saved no node, pod or policy", r.dir).WithHint("see its %s", errorsFile)
	}
	return err
}

func (r *reader) noteChanges(status corev1.PodStatus) {
	for _, condition := range status.Conditions {
		r.advanceTaken(condition.LastTransitionTime.Time)
	}
	for _, container := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		for _, state := range []corev1.ContainerState{container.State, container.LastTerminationState} {
			if state.Running != nil {
				r.advanceTaken(state.Running.StartedAt.Time)
			}
			if state.Terminated != nil {
				r.advanceTaken(state.Terminated.FinishedAt.Time)
			}
		}
	}
}

// podRow has the name and the age, from the columns NAME, READY, STATUS, RESTARTS and AGE.
var podRow = regexp.MustCompile(`^(\S+) +\d+/\d+ +\S+ +\d+(?: \(\S+ ago\))? +(\S+)`)

// readPodAges returns ages that are rounded down.
func (r *reader) readPodAges() (map[string]time.Duration, error) {
	ages := map[string]time.Duration{}
	err := r.eachLine(podTableFile, func(line string) {
		if row := podRow.FindStringSubmatch(line); row != nil {
			ages[row[1]], _ = parseAge(row[2])
		}
	})
	return ages, err
}

var (
	agePart  = regexp.MustCompile(`(\d{1,3})([smhdy])`)
	ageUnits = map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "y": 365 * 24 * time.Hour}
)

// parseAge reads an age as kubectl prints it, like 3m20s or 2d4h.
func parseAge(text string) (age time.Duration, isKnown bool) {
	for _, part := range agePart.FindAllStringSubmatch(text, -1) {
		count, _ := strconv.Atoi(part[1]) // it is a few digits
		age += time.Duration(count) * ageUnits[part[2]]
	}
	return age, age > 0 || strings.HasPrefix(text, "0")
}
