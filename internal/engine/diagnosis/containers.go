package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// judgePod returns where a link's pod is stuck. Whether that is a fault is for explainContainers to say, once it has the log.
func (w *walk) judgePod(l link, pod Pod) *stop {
	if pod.Ready {
		w.ready = latest(w.ready, pod.Since)
		return nil
	}
	if !pod.Deleted.IsZero() {
		s := w.pending(l.name(), pod.Deleted, l.name()+" is being replaced", podNotDeleted, "")
		s.pod = pod
		return s
	}
	stuck := pod.stuckAt()
	if l.UpTo != "" && w.hasReached(pod, l.UpTo) {
		return nil
	}
	since := latest(w.ready, pod.Since)
	if workload, found := w.podOn(w.node, chain().Workloads[stuck.Name]); found && chain().Workloads[stuck.Name] != "" && !workload.Ready {
		if failing := workload.stuckAt(); failing.Crash != nil || failing.isBlocked() {
			failing.Restarts = max(failing.Restarts, stuck.Restarts) // each run of the validator makes a new pod
			pod = workload
			stuck = failing
		}
	}
	s := w.stopAt(l.name(), Starting, since)
	s.setContainer(pod, stuck, w.ready)
	if w.hasLasted(pod.Created, usualLimit) && pod.Created.Before(w.ready) && !w.hasLasted(w.ready, threeRestarts) {
		s.container.Restarts = 0 // they are those of its whole life, with every reboot
	}
	s.overdue = w.hasLasted(since, l.Limit.Duration)
	return s
}

// hasReached reports whether all the containers before one are done, and notes when that was.
func (w *walk) hasReached(pod Pod, container string) bool {
	i := slices.IndexFunc(pod.Containers, func(c Container) bool { return c.Name == container })
	if i < 0 || slices.ContainsFunc(pod.Containers[:i], func(c Container) bool { return !c.Done }) {
		return false
	}
	for _, done := range pod.Containers[:i] {
		w.ready = latest(w.ready, done.Finished)
	}
	return true
}

// setContainer notes the container that s is about. Its restarts say nothing if they came before its turn did.
func (s *stop) setContainer(pod Pod, c Container, turn time.Time) {
	s.pod = pod
	s.log = logOf(pod, c)
	if c.Crash != nil && !c.Crash.At.IsZero() && c.Crash.At.Before(turn) {
		c.Restarts = 0
		if c.Running {
			c.Crash = nil
			s.log.Previous = false
		}
	}
	s.container = c
	s.progress = cmp.Or(c.Name, s.link) + " is starting"
	if c.Crash != nil {
		s.progress = c.Name + " has failed, and is tried again"
	}
}

func logOf(pod Pod, c Container) LogRef {
	if !c.hasStarted() || c.isBlocked() {
		return LogRef{}
	}
	return LogRef{Namespace: pod.Namespace, Pod: pod.Name, Container: c.Name, Previous: c.Crash != nil && c.Crash.IsPrevious, Run: c.Restarts}
}

// operatorStop judges the operator's own pods, of which one is enough. Its stop has no node.
func (c *cluster) operatorStop() *stop {
	s := &stop{link: "operator", state: Working}
	for _, pod := range c.Pods {
		if pod.App != gpuoperator.OperatorApp || pod.Namespace != c.Namespace || pod.Ended || !pod.Deleted.IsZero() {
			continue
		}
		stuck := pod.stuckAt()
		if pod.Ready { // between two kills, it is ready for a while
			i := slices.IndexFunc(pod.Containers, func(k Container) bool { return keepsFailing(k) && !c.hasLasted(k.Crash.At, usualLimit) })
			if i < 0 {
				return &stop{link: "operator", state: Working}
			}
			stuck = pod.Containers[i]
		}
		if s.container.Crash == nil {
			s = &stop{link: "operator", state: Starting, since: pod.Since, overdue: c.hasLasted(pod.Since, usualLimit)}
			s.setContainer(pod, stuck, time.Time{})
		}
	}
	return s
}

const (
	// threeRestarts is about how long the kubelet takes for more than upgrade.UsualRestarts.
	threeRestarts = 2 * time.Minute
	// hopelessRestarts is where the operator gives a driver up.
	hopelessRestarts = 10
)

func keepsFailing(c Container) bool { return c.Crash != nil && c.Restarts > upgrade.UsualRestarts }

// symptomInWords says what a container does, for one whose cause is not known.
func (s *stop) symptomInWords() string {
	switch c := s.container; {
	case c.Name == "":
		return "the pod for " + s.link + " has not started"
	case c.Crash != nil && c.Crash.ExitCode != 0 && !c.isBlocked():
		return fmt.Sprintf("the container %s fails with exit code %d", c.Name, c.Crash.ExitCode)
	case c.Crash != nil && !c.isBlocked():
		return "the container " + c.Name + " keeps restarting"
	case c.Running:
		return "the container " + c.Name + " has run for too long without getting done"
	}
	return "the container " + s.container.Name + " does not start"
}
