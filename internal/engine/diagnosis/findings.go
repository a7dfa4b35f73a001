package diagnosis

import (
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/plan"
)

// StillStarting are nodes, or operands, that are on their way up.
const StillStarting finding.Kind = "starting"

// IsProgress picks the warnings that say that the cluster is not where it is going yet.
var IsProgress = finding.OfKind(StillStarting, Upgrading, UpgradeHeld)

// unknownsShown is how many different logs of one container get a finding each. The rest share one.
const unknownsShown = 3

func (s *stop) sentence() string {
	text := strings.TrimSuffix(s.cause.Says+": "+s.detail, ": ")
	if s.gpusWork {
		return "the GPUs work, and " + s.link + " does not: " + text
	}
	return text
}

// byCause groups the faults, the commonest first.
func byCause(stops []*stop) (groups [][]*stop) {
	indexOf := map[string]int{}
	variants := map[string]int{}
	for _, s := range stops {
		if s.state != Broken || s.follows != "" {
			continue
		}
		cause := fmt.Sprintln(s.sentence(), s.doubtful, s.node.Name == "")
		if _, seen := indexOf[cause+s.variant]; !seen && variants[cause] >= unknownsShown {
			s.variant = "other"
			s.detail += "; their logs are not all alike"
		}
		key := cause + s.variant
		if _, seen := indexOf[key]; !seen {
			indexOf[key] = len(groups)
			variants[cause]++
			groups = append(groups, nil)
		}
		groups[indexOf[key]] = append(groups[indexOf[key]], s)
	}
	slices.SortStableFunc(groups, func(a, b []*stop) int { return len(b) - len(a) })
	return groups
}

func (c *cluster) faultOf(group []*stop, contrast Contrast) Fault {
	example := group[max(0, slices.IndexFunc(group, func(s *stop) bool { return len(s.evidence.Lines) > 0 }))]
	fault := Fault{Says: example.sentence(), Key: fmt.Sprintln(example.sentence(), example.doubtful, example.variant)}
	var names, blockers []string
	for _, s := range group {
		names = append(names, s.node.Name)
		blockers = append(blockers, s.blockers...)
		if s.link != UpgradeLink { // a pod that is in the way has nothing to do with its node
			fault.Traits = append(fault.Traits, c.traitsOf(s.node))
		}
		if s.likeOthers {
			fault.Unread++
		}
		if s.certain {
			fault.Certain = true
			fault.NewestPod = latest(fault.NewestPod, s.pod.Created)
		}
	}
	text := fault.Sentence(contrast.Shared(fault.Traits))
	f := finding.Errorf(example.cause.Name, "%s: %s", names, text).OnNodes(names)
	if len(blockers) > 0 {
		f.Message = finding.Messagef("%s: %s: %s", names, text, blockers)
	}
	if example.node.Name == "" {
		f = finding.Errorf(example.cause.Name, "the GPU Operator: %s", text).About("", example.pod.Ref().String())
	}
	if example.doubtful {
		f.Severity = finding.Warning
	}
	if c.Stack != nil && c.Stack.Operator != nil {
		f.Component = c.Stack.Operator.Component
	}
	f.Workloads = blockers
	f.Evidence = finding.Evidence{From: example.evidence.From, Lines: quoted(example.evidence.Lines...)}
	fault.Finding = f.WithFix(c.fixFor(example, group))
	return fault
}

// Sentence says the cause, and what sets its nodes apart.
func (f Fault) Sentence(shared []string) string {
	text := f.Says
	if len(shared) > 0 {
		text += "; no working node has the same " + strings.Join(shared, ", ")
	}
	if f.Unread > 0 {
		text += fmt.Sprintf(" (%d of the logs were not read: those nodes are like the others, and fail in the same way)", f.Unread)
	}
	return text
}

// startingFindings says what the nodes that are on their way are at.
func (c *cluster) startingFindings(stops []*stop) (findings []finding.Finding) {
	for _, state := range []State{Starting, Waiting} {
		var names, steps []string
		for _, s := range stops {
			if s.state == state {
				names = append(names, s.node.Name)
				steps = append(steps, s.progress)
			}
		}
		slices.Sort(steps)
		switch at := report.Some(slices.Compact(steps), 3); {
		case len(names) == 0:
		case state == Starting:
			findings = append(findings, finding.Warningf(StillStarting, "%s: still on the way: %s", names, at).OnNodes(names))
		default:
			findings = append(findings, finding.Notef(placement.Held, "%s: %s", names, at).OnNodes(names))
		}
	}
	return findings
}

// unreadFindings says what the diagnosis went without.
func (c *cluster) unreadFindings(nodes []Node) (findings []finding.Finding) {
	if len(c.Unread) > 0 {
		const format = "these could not be read, so what only they show was not checked: %s"
		findings = append(findings, finding.Warningf(plan.NotChecked, format, strings.Join(c.Unread, ", ")).About("", c.Unread...))
	}
	var unchecked []string
	for _, n := range nodes {
		if n.State == Unchecked && len(c.Unread) == 0 {
			unchecked = append(unchecked, n.Name)
		}
	}
	if len(unchecked) > 0 {
		const format = "%s: no GPU is allocatable, and no plugin that aicr knows is meant to offer one"
		findings = append(findings, finding.Notef(plan.NotChecked, format, unchecked).OnNodes(unchecked))
	}
	isElsewhere := func(n Node) bool { return n.Link == "discovery" || n.Link == GPUsLink && n.Pod == "" }
	if c.OnlyOwnNamespace && slices.ContainsFunc(nodes, isElsewhere) {
		const format = "DaemonSets could be read only in %s, so NFD or a DRA driver in another namespace was not checked"
		findings = append(findings, finding.Notef(plan.NotChecked, format, c.Namespace))
	}
	return findings
}
