package diagnosis

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// link is one DaemonSet of the chain. recipes/nodes/chain.yaml describes the fields.
type link struct {
	DaemonSet string         `json:"daemonSet"`
	Also      *regexp.Regexp `json:"also"`
	Limit     duration       `json:"limit"`
	UpTo      string         `json:"upTo"`
	Offers    bool           `json:"offers"`
}

var chain = node.Table[struct {
	Links     []link            `json:"links"`
	Discovery link              `json:"discovery"`
	Workloads map[string]string `json:"workloads"`
	Sharing   []string          `json:"sharing"`
}]("chain.yaml")

// name is what a report calls the link.
func (l link) name() string {
	if operand := gpuoperator.OperandOf(l.DaemonSet); operand != nil {
		return operand.Label
	}
	return "discovery"
}

// roleOf returns the name that chain.yaml or operands.yaml has for a live DaemonSet, or "". Only its own namespace has the operator's.
func roleOf(daemonSet string, inOperatorsNamespace bool) string {
	if operand := gpuoperator.OperandOf(daemonSet); operand != nil && inOperatorsNamespace {
		return operand.DaemonSet
	}
	for _, l := range append([]link{chain().Discovery}, chain().Links...) {
		if l.Also != nil && l.Also.MatchString(daemonSet) {
			return l.DaemonSet
		}
	}
	return ""
}

// IsPartOfStack reports whether the diagnosis has a use for a DaemonSet and its pods.
func IsPartOfStack(ds appsv1.DaemonSet, operatorNamespace string) bool {
	return roleOf(ds.Name, ds.Namespace == operatorNamespace) != ""
}

// cluster is an Observed with what the walk along each node's chain looks up.
type cluster struct {
	Observed
	operator gpuoperator.Operator
	// exclusion are the deploy labels that are all false on a node that is to have no operand.
	exclusion []string
	drivers   []gpuoperator.Driver
	gates     scheduling.Gates
	gpuNodes  []node.Node
	// policyChanged is when the policy or an NVIDIADriver was last written.
	policyChanged time.Time
	// sets and pods go by role. A pod without a DaemonSet has its label "app" for one.
	sets map[string][]*daemonSet
	pods map[placeOfPod]Pod
	// companions are the operands that no GPU depends on.
	companions []link
	// driverPods has each node's oldest that is scheduled. Another may be waiting for it to go.
	driverPods map[string]Pod
	// policies go by NVIDIADriver, and warnings by the kind and name of what they are about.
	policies map[string]gpuoperator.UpgradePolicy
	warnings map[[2]string][]corev1.Event
	// found has the kinds of Found by what they name.
	found map[string]finding.Kind

	questions Questions
}

type placeOfPod struct{ node, role string }

type daemonSet struct {
	*appsv1.DaemonSet
	matcher placement.Matcher
	// lastPod is when it was made, or last made a pod.
	lastPod time.Time
	// revision is the hash that its current pods have, or "" where that is not known.
	revision string
}

func index(observed Observed) *cluster {
	c := &cluster{Observed: observed, sets: map[string][]*daemonSet{}, pods: map[placeOfPod]Pod{}}
	c.operator = gpuoperator.FromPolicy(c.Policy, c.Drivers, c.Namespace)
	c.policies = map[string]gpuoperator.UpgradePolicy{"": c.operator.UpgradePolicy(gpuoperator.Driver{})}
	c.exclusion = c.operator.ExclusionLabels()
	c.policyChanged = c.Policy.LastWrite()
	for _, o := range c.Drivers {
		c.policyChanged = latest(c.policyChanged, o.LastWrite())
		driver := gpuoperator.ReadDriver(o.Name(), o.Map("spec"))
		driver.Spec = o.Map("spec")
		c.drivers = append(c.drivers, driver)
		c.policies[driver.Name] = c.operator.UpgradePolicy(driver)
	}
	if c.Stack != nil {
		c.gates = c.Stack.Gates
	}
	byOwner := map[string]*daemonSet{}
	for i, ds := range c.DaemonSets {
		pod := ds.Spec.Template.Spec
		spec := workload.Spec{Tolerations: pod.Tolerations, NodeSelector: pod.NodeSelector, Affinity: pod.Affinity, HostNetwork: pod.HostNetwork}
		set := &daemonSet{DaemonSet: &c.DaemonSets[i], matcher: placement.NewMatcher(spec, true), lastPod: ds.CreationTimestamp.Time}
		set.revision = currentRevision(ds, c.Revisions)
		role := roleOf(ds.Name, ds.Namespace == c.Namespace)
		c.sets[role] = append(c.sets[role], set)
		byOwner["DaemonSet/"+ds.Name] = set
	}
	c.indexPods(byOwner)
	c.findGPUNodes()
	c.warnings = map[[2]string][]corev1.Event{}
	for _, event := range c.Events {
		about := [2]string{event.InvolvedObject.Kind, event.InvolvedObject.Name}
		c.warnings[about] = append(c.warnings[about], event)
	}
	for _, name := range gpuoperator.DaemonSetNames() {
		if !slices.ContainsFunc(chain().Links, func(l link) bool { return l.DaemonSet == name }) {
			c.companions = append(c.companions, link{DaemonSet: name, Limit: duration{usualLimit}})
		}
	}
	return c
}

// usualLimit is how long a pod may take to start where chain.yaml does not say.
const usualLimit = 10 * time.Minute

func (c *cluster) indexPods(byOwner map[string]*daemonSet) {
	roles := map[[2]string]string{}
	c.driverPods = map[string]Pod{}
	for _, pod := range c.Pods {
		name, ofDaemonSet := strings.CutPrefix(pod.Owner, "DaemonSet/")
		if !ofDaemonSet {
			name = pod.App
		}
		key := [2]string{pod.Namespace, name}
		if _, known := roles[key]; !known {
			roles[key] = cmp.Or(roleOf(name, pod.Namespace == c.Namespace), name)
		}
		place := placeOfPod{pod.Node, roles[key]}
		if other, taken := c.pods[place]; !taken || pod.Created.After(other.Created) {
			c.pods[place] = pod
		}
		if place.role == gpuoperator.DriverDaemonSet && !pod.Unscheduled {
			if other, taken := c.driverPods[pod.Node]; !taken || pod.Created.Before(other.Created) {
				c.driverPods[pod.Node] = pod
			}
		}
		if set := byOwner[pod.Owner]; set != nil {
			set.lastPod = latest(set.lastPod, pod.Created)
		}
	}
}

// findGPUNodes goes by the operands' pods where the nodes could not be read.
func (c *cluster) findGPUNodes() {
	for _, n := range c.Nodes {
		if n.HasGPU && !n.GPUIsGuess {
			c.gpuNodes = append(c.gpuNodes, n)
		}
	}
	seen := map[string]bool{"": true}
	for place := range c.pods {
		if !c.saw(UnreadNodes) && !seen[place.node] && gpuoperator.OperandOf(place.role) != nil {
			seen[place.node] = true
			c.gpuNodes = append(c.gpuNodes, node.Node{Name: place.node})
		}
	}
	slices.SortFunc(c.gpuNodes, func(a, b node.Node) int { return strings.Compare(a.Name, b.Name) })
}

func (c *cluster) saw(what string) bool { return !slices.Contains(c.Unread, what) }

func (c *cluster) podOn(n node.Node, role string) (Pod, bool) {
	pod, found := c.pods[placeOfPod{n.Name, role}]
	return pod, found
}

// hasLasted takes a time that is not known for long ago.
func (c *cluster) hasLasted(since time.Time, limit time.Duration) bool {
	return c.Now.Sub(since) >= limit
}

// setOf returns the DaemonSet of a driver's pod, or nil.
func (c *cluster) setOf(pod Pod) *daemonSet {
	for _, set := range c.sets[gpuoperator.DriverDaemonSet] {
		if pod.Owner == "DaemonSet/"+set.Name {
			return set
		}
	}
	return nil
}

func tagOf(image string) string {
	name, _, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], "@")
	_, tag, _ := strings.Cut(name, ":")
	return tag
}

func (c *cluster) lastChange() time.Time {
	if !c.saw(UnreadPods) {
		return time.Time{}
	}
	last := c.policyChanged
	for _, ds := range c.DaemonSets {
		last = latest(last, ds.CreationTimestamp.Time)
	}
	for _, pod := range c.Pods {
		if pod.Ready { // one that crashes again and again is no progress
			last = latest(last, pod.Since)
		}
	}
	return last
}

func (c *cluster) operatorTold(operator *stop) time.Time {
	if operator.state != Working {
		return c.Now
	}
	told := c.policyChanged
	for _, pod := range c.Pods {
		if pod.App == gpuoperator.OperatorApp && pod.Ready {
			told = latest(told, pod.Since)
		}
	}
	return told
}
