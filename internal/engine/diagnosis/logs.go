package diagnosis

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/gpuoperator"
)

const (
	// FirstLogs is how many logs a diagnosis reads, and MaxLogs how many if those of like nodes differ.
	FirstLogs = 64
	MaxLogs   = 256
	// enoughLogs is how many logs have to agree before nodes that fail in the same way are counted with them.
	enoughLogs = 3
	// eventsAfter is how long a pod may go without starting a container before its events are read.
	eventsAfter = time.Minute
)

// explainContainers finds the cause of each stop that is at a container, and makes a fault of those that are past waiting for.
func (c *cluster) explainContainers(stops []*stop) {
	var groups [][]*stop
	byLikeness := map[string]int{}
	for _, s := range stops {
		if s.pod.Name == "" || !s.pod.Deleted.IsZero() {
			continue
		}
		if !s.needsLog() {
			c.explain(s, Log{})
			continue
		}
		key := fmt.Sprint(s.symptomInWords(), s.container.Image, c.traitsOf(s.node))
		if _, seen := byLikeness[key]; !seen {
			byLikeness[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[byLikeness[key]] = append(groups[byLikeness[key]], s)
	}
	c.askForLogs(groups)
	for _, group := range groups {
		c.explainGroup(group)
	}
}

func (s *stop) needsLog() bool {
	return s.log != LogRef{} && (s.container.Crash != nil || s.overdue || s.state == Broken || s.link == GPUsLink)
}

// askForLogs takes one from each group of like nodes in turn, so that a rare fault is read beside a common one.
func (c *cluster) askForLogs(groups [][]*stop) {
	for turn := range FirstLogs {
		for _, group := range groups {
			if turn < len(group) && len(c.questions.Logs) < FirstLogs {
				c.questions.Logs = append(c.questions.Logs, group[turn].log)
			}
		}
	}
}

// explainGroup is for nodes that are alike and fail alike. Those whose logs were not asked for take the others' cause if all of those
// agree, and otherwise ask for their own.
func (c *cluster) explainGroup(group []*stop) {
	var read, rest []*stop
	for _, s := range group {
		if slices.Contains(c.questions.Logs, s.log) {
			c.explain(s, c.Logs[s.log])
			read = append(read, s)
		} else {
			rest = append(rest, s)
		}
	}
	differs := func(s *stop) bool { return s.cause != read[0].cause || s.variant != read[0].variant }
	agree := len(read) >= enoughLogs && !slices.ContainsFunc(read, differs)
	for _, s := range rest {
		switch {
		case agree:
			c.explain(s, c.Logs[read[0].log])
			s.likeOthers = true
			s.evidence = finding.Evidence{}
		case len(c.questions.Logs) < MaxLogs:
			c.questions.Logs = append(c.questions.Logs, s.log)
			c.explain(s, c.Logs[s.log])
		default:
			c.explain(s, Log{Err: fmt.Errorf("aicr reads at most %d logs", MaxLogs)})
		}
	}
}

func (c *cluster) explain(s *stop, log Log) {
	_, hasDriverPod := c.podOn(s.node, gpuoperator.DriverDaemonSet)
	messages := c.messagesAbout(s)
	match, found := Symptom{Container: s.container.Name, Messages: messages, Log: log.Text, HasDriverPod: hasDriverPod}.Match()
	fromLog := fmt.Sprintf("the log of %s/%s, container %s", s.pod.Namespace, s.pod.Name, s.container.Name)
	fromKubelet := fmt.Sprintf("the kubelet, of %s/%s", s.pod.Namespace, s.pod.Name)
	hasFailed := s.state == Broken || s.overdue || keepsFailing(s.container)
	switch {
	case found && (hasFailed || c.hasLasted(s.since, match.Wait)):
		s.fail(match.Name, "")
		s.evidence = finding.Evidence{From: fromKubelet, Lines: []string{match.Line}}
		if match.InLog {
			s.evidence.From = fromLog
		}
		s.certain = !s.container.Running || s.container.Crash == nil || hasFailed // or else the run under way may succeed
	case found:
		s.progress = match.Says
	case s.link == GPUsLink || s.state == Broken: // the objects have shown the cause, and the log may add to it
		c.quoteFor(s, log, fromLog)
	case hasFailed || s.container.isBlocked() && c.hasLasted(s.since, eventsAfter):
		s.failUnknown(log, messages, fromLog, fromKubelet)
	}
	s.certain = s.certain && !c.mayBeReplaced(s)
}

// OperatorDelay is how long a ready operator may take to update a DaemonSet.
const OperatorDelay = 30 * time.Second

// mayBeReplaced reports whether a change is on its way to the pod or to the driver below it, which may be the very fix.
func (c *cluster) mayBeReplaced(s *stop) bool {
	driver, _ := c.podOn(s.node, gpuoperator.DriverDaemonSet)
	return c.isOutdated(driver) || slices.Contains(gpuoperator.BeforeRestart, c.upgradeStateOf(s.node)) ||
		s.pod.Created.Before(c.policyChanged) && !c.hasLasted(c.policyChanged, OperatorDelay)
}

// digits are what two logs of one fault differ in: times, and the numbers of processes and devices.
var digits = regexp.MustCompile(`[0-9a-f]*\d[0-9a-f]*`)

func (s *stop) failUnknown(log Log, messages []string, fromLog, fromKubelet string) {
	tail := tailOf(log.Text)
	why := "no rule matches"
	switch {
	case log.Err != nil:
		why = "its log was not read"
		s.evidence = finding.Evidence{From: "in place of " + fromLog, Lines: []string{hint.Cause(log.Err)}}
	case len(tail) > 0:
		s.evidence = finding.Evidence{From: "the end of " + fromLog, Lines: tail}
		s.variant = digits.ReplaceAllString(strings.ReplaceAll(strings.Join(tail, "\n"), s.node.Name, ""), "")
	case len(messages) > 0:
		s.evidence = finding.Evidence{From: fromKubelet, Lines: messages}
	}
	s.fail(Unknown, s.symptomInWords()+", and "+why)
	s.certain = s.overdue && !s.container.Running || s.container.Restarts > hopelessRestarts
}

// messagesAbout returns what the kubelet says of a container, with the events where its status does not tell.
func (c *cluster) messagesAbout(s *stop) (messages []string) {
	if s.container.isBlocked() {
		messages = append(messages, s.container.Waiting)
	}
	if crash := s.container.Crash; crash != nil && crash.Message != "" {
		messages = append(messages, crash.Message)
	}
	if strings.HasPrefix(s.container.Waiting, "ImagePullBackOff") { // an older kubelet does not say why
		c.questions.Events = true
		isPull := func(e corev1.Event) bool { return strings.HasPrefix(e.Message, "Failed to pull image") }
		if event, found := c.lastWarning("Pod", s.pod.Name, isPull); found {
			messages = append(messages, "ErrImagePull: "+event.Message)
		}
	}
	if s.container.hasStarted() || s.container.isBlocked() || s.link == GPUsLink || !c.hasLasted(s.since, eventsAfter) {
		return messages
	}
	c.questions.Events = true
	if event, found := c.lastWarning("Pod", s.pod.Name, func(e corev1.Event) bool { return !timeOf(e).Before(s.since) }); found {
		messages = append(messages, reasonAndMessage(event.Reason, event.Message))
	}
	return messages
}

func (c *cluster) lastWarning(kind, name string, counts func(corev1.Event) bool) (last corev1.Event, found bool) {
	for _, event := range c.warnings[[2]string{kind, name}] {
		if counts(event) && !timeOf(event).Before(timeOf(last)) {
			last = event
			found = true
		}
	}
	return last, found
}

func timeOf(event corev1.Event) time.Time {
	if event.Series != nil {
		return event.Series.LastObservedTime.Time
	}
	return latest(event.LastTimestamp.Time, event.EventTime.Time)
}
