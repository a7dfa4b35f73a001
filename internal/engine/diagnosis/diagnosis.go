// Package diagnosis says why a node has no working GPU. It follows each node's chain, from NFD's label to allocatable GPUs, as far as
// the first link that is not ready, and names that link's cause by recipes/nodes/causes.yaml. It does no I/O.
package diagnosis

import (
	"slices"
	"time"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
)

// State is how a GPU node stands.
type State string

// The states.
const (
	Working State = "working"
	// Starting is a node whose first unready link has not failed, and has not taken too long.
	Starting State = "starting"
	// Waiting is a node that a gate or a transient taint keeps pods off for now.
	Waiting State = "waiting"
	Broken  State = "broken"
	// Degraded is a node whose GPUs work, and on which another operand is broken.
	Degraded State = "degraded"
	// Excluded is a node that the deploy labels keep every operand off, or that is about to be deleted.
	Excluded State = "excluded"
	// Unchecked is a node of which too little could be seen.
	Unchecked State = "unchecked"
)

// States lists them in the order in which a report counts them.
var States = []State{Working, Starting, Waiting, Degraded, Broken, Excluded, Unchecked}

// Node is the verdict on one GPU node.
type Node struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// Link is the first that is not ready: node, discovery, labels, an operand's name, mig, gpus or upgrade.
	Link string `json:"link,omitempty"`
	// Cause is the kind of the finding that names a broken node.
	Cause     finding.Kind `json:"cause,omitempty"`
	Pod       string       `json:"pod,omitempty"`
	Container string       `json:"container,omitempty"`
	// Since is when the link's turn came.
	Since  time.Time `json:"since,omitzero"`
	Traits Traits    `json:"-"`
}

// Diagnosis is the verdict on a cluster.
type Diagnosis struct {
	// Nodes are all the GPU nodes.
	Nodes    []Node
	Upgrade  *Upgrade
	Findings []finding.Finding
	// Faults are those among them that have a cause.
	Faults []Fault
	// Workloads has, as KIND/NAME, those that have unready pods and need no finding besides these.
	Workloads map[string]bool
	// LastChange is when the operator or one of its pods was last seen to move. Without the pods it is zero.
	LastChange time.Time
	// OperatorTold is when its settings were last written, or its pod became ready. While it has none that is, this is now.
	OperatorTold time.Time
	Questions    Questions
}

// Fault is the finding for one cause, with what it takes to wait on it, or to join it with another cluster's.
type Fault struct {
	finding.Finding
	// Says is the cause in words. Faults with the same Key have the same cause.
	Says, Key string
	// Traits are those of each node, unless the cause has nothing to do with what they are.
	Traits []Traits
	// Unread counts the nodes that are only taken to have it.
	Unread int
	// Certain says that no waiting cures it. NewestPod is when the latest of the pods that show so was made.
	Certain   bool
	NewestPod time.Time
}

// Count returns how many nodes are in a state.
func (d Diagnosis) Count(state State) (count int) {
	for _, n := range d.Nodes {
		if n.State == state {
			count++
		}
	}
	return count
}

// Diagnose judges every GPU node. Where it has Questions, another call with their Answers says more, and may ask for more logs.
func Diagnose(observed Observed) Diagnosis {
	c := index(observed)
	operator := c.operatorStop()
	var stops []*stop
	for _, n := range c.gpuNodes {
		stops = append(stops, c.follow(n))
	}
	c.explainContainers(append([]*stop{operator}, stops...))
	for _, s := range stops {
		c.judgeFailedUpgrade(s)
	}
	c.compareGPUCounts(stops)
	upgrade := c.upgrade(stops)

	d := Diagnosis{Upgrade: upgrade, LastChange: c.lastChange(), OperatorTold: c.operatorTold(operator)}
	for _, s := range stops {
		c.leaveToOthers(s, operator)
		d.Nodes = append(d.Nodes, s.verdict(c.traitsOf(s.node)))
	}
	d.Workloads = c.coveredWorkloads(operator, stops)
	var contrast Contrast
	contrast.Add(d.Nodes)
	for _, group := range byCause(append([]*stop{operator}, stops...)) {
		fault := c.faultOf(group, contrast)
		d.Faults = append(d.Faults, fault)
		d.Findings = append(d.Findings, fault.Finding)
	}
	d.Findings = slices.Concat(d.Findings, c.upgradeFindings(upgrade, operator), c.holdFindings())
	d.Findings = slices.Concat(d.Findings, c.startingFindings(stops), c.unreadFindings(d.Nodes))
	d.Questions = c.questions
	return d
}

// stop is where a node's chain ends, and why.
type stop struct {
	node  node.Node
	state State
	link  string
	since time.Time
	// progress says what a node that is starting or waiting is at.
	progress string

	pod       Pod
	container Container
	// log is the one that may say why, or zero. overdue says that the link has taken too long.
	log     LogRef
	overdue bool

	cause *Cause
	// detail ends the cause's sentence. Nodes are one finding if they have the same cause, detail and variant.
	detail, variant string
	evidence        finding.Evidence
	// blockers are the user's pods that are in the way.
	blockers []string
	// certain says that no waiting cures it, doubtful that it rests on a guess, and likeOthers that its log was not read.
	certain, doubtful, likeOthers bool
	// gpusWork says that the link is one that no GPU depends on.
	gpusWork bool
	// follows is the kind of another finding that says it already.
	follows finding.Kind
}

func (s *stop) verdict(traits Traits) Node {
	n := Node{Name: s.node.Name, State: s.state, Traits: traits}
	if s.state == Working {
		return n
	}
	n.Link = s.link
	n.Since = s.since.UTC()
	n.Container = s.container.Name
	if s.pod.Name != "" {
		n.Pod = s.pod.Namespace + "/" + s.pod.Name
	}
	if s.state == Broken {
		n.Cause = s.cause.Name
	}
	if s.state == Broken && s.gpusWork {
		n.State = Degraded
	}
	if s.follows != "" {
		n.Cause = s.follows
	}
	return n
}

// fail makes s a fault.
func (s *stop) fail(cause finding.Kind, detail string) *stop {
	s.state = Broken
	s.cause = causeNamed(cause)
	s.detail = detail
	return s
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
