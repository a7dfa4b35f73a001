package e2e

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"aicr.example/aicr/internal/base/values"
)

// seededCluster is what the dice decide of a cluster, and of the change to it.
type seededCluster struct {
	nodes []seededNode
	// pools has "" for the default driver, and a key for each value of the label "pool" that has an NVIDIADriver.
	pools   map[string]seededPool
	budgets []seededBudget
	// tolerates is a taint's key that the change adds a toleration for, which restarts every driver pod.
	tolerates string
}

type seededPool struct {
	version string
	policy  seededPolicy
}

type seededNode struct {
	name, pool string
	// trait is one of nodeTraits, or empty.
	trait string
	pods  []seededPod
}

var nodeTraits = []string{
	"cordoned", "cordoned", "cordoned", "skipped", "skipped", "failed", "failed", "not ready", "not ready", "unreachable",
	"late taint", "late taint", "early taint", "mild taint",
}

type seededPod struct {
	// resource is what it asks for, if anything, and owner its controller's kind.
	resource, owner string
	// state is "ready", "unready" or a phase.
	state    string
	emptyDir bool
	labels   map[string]string
}

type seededBudget struct {
	selector                  map[string]string
	allowed, healthy, desired int32
	evictsUnready             bool
}

type seededPolicy struct {
	parallel    int
	unavailable intstr.IntOrString
	// deletion and drain are as the operator's kinds spell them.
	deletion, drain, wait values.Map
}

// The versions before and after a change that evicts.
const (
	seededVersion     = "580.65.06"
	nextSeededVersion = "580.82.07"
)

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) seededCluster(seed int, pools []string) seededCluster {
	s := seededCluster{pools: map[string]seededPool{}}
	restartsOnly := d.oneIn(6)
	if restartsOnly || d.oneIn(6) {
		s.tolerates = pick(d, "early", "other")
	}
	for i, pool := range pools {
		version := nextSeededVersion
		if restartsOnly || i > 0 && d.oneIn(4) {
			version = seededVersion
		}
		s.pools[pool] = seededPool{version, d.seededPolicy()}
	}
	// Some clusters have much that is odd, and some have little: a node that is never reached shows nothing of its pods.
	oddNodes := pick(d, 3, 4, 12)
	oddPods := pick(d, 3, 4, 8)
	for i := range 2 + d.IntN(3) + len(pools)/2 {
		n := seededNode{name: fmt.Sprint("gpu-", i), pool: pick(d, pools...)}
		if d.oneIn(oddNodes) {
			n.trait = pick(d, nodeTraits...)
		}
		for range pick(d, 0, 1, 1, 2, 2, 3) {
			n.pods = append(n.pods, d.seededPod(oddPods))
		}
		if n.trait == "late taint" && d.oneIn(2) {
			s.tolerates = "late"
		}
		s.nodes = append(s.nodes, n)
	}
	for _, selector := range []map[string]string{{"app": "serve"}, {"tier": "gold"}} {
		budget := seededBudget{selector: selector, allowed: pick[int32](d, 0, 0, 1, 1, 5), desired: 2, evictsUnready: d.oneIn(4)}
		budget.healthy = budget.desired + budget.allowed
		if budget.allowed == 0 && d.oneIn(2) {
			budget.healthy--
		}
		if !d.oneIn(4) {
			s.budgets = append(s.budgets, budget)
		}
	}
	if i := seed % (2 * len(singleOddities)); i < len(singleOddities) {
		s.nodes[0].pods = []seededPod{singleOddities[i]}
	}
	return s
}

func (d dice) seededPod(odd int) seededPod {
	p := seededPod{
		resource: pick(d, "nvidia.com/gpu", "nvidia.com/gpu", "nvidia.com/gpu", "nvidia.com/mig-1g.10gb", ""),
		owner:    "ReplicaSet", state: "ready", emptyDir: d.oneIn(odd + 2),
		labels: map[string]string{"app": pick(d, "train", "train", "serve")},
	}
	if d.oneIn(odd) {
		p.owner = pick(d, "", "", "DaemonSet", "Node", "Job")
	}
	if d.oneIn(4) {
		p.state = pick(d, "unready", "unready", "Pending", "Succeeded", "Failed")
	}
	if d.oneIn(2 * odd) {
		p.labels["tier"] = "gold"
	}
	if d.oneIn(5) {
		p.labels["job"] = "long"
	}
	if d.oneIn(8) {
		p.labels["nvidia.com/gpu-driver-upgrade-drain.skip"] = "true"
	}
	return p
}

// singleOddities show each cause by itself, which chance seldom does. Half of the seeds have one of them alone on a node.
var singleOddities = []seededPod{
	{resource: "nvidia.com/gpu", state: "ready"},
	{resource: "nvidia.com/gpu", state: "ready", owner: "DaemonSet"},
	{resource: "nvidia.com/gpu", state: "ready", owner: "Node"},
	{resource: "nvidia.com/gpu", state: "ready", owner: "ReplicaSet", emptyDir: true},
	{resource: "nvidia.com/gpu", state: "ready", owner: "ReplicaSet", labels: map[string]string{"app": "serve", "tier": "gold"}},
}

func (d dice) seededPolicy() seededPolicy {
	p := seededPolicy{
		parallel:    pick(d, 0, 0, 1, 1, 2, 3),
		unavailable: intstr.Parse(pick(d, "25%", "25%", "50%", "60%", "100%", "100%", "100%", "1", "2", "3", "9")),
		deletion:    values.Map{"force": d.oneIn(4), "deleteEmptyDir": d.oneIn(4), "timeoutSeconds": 300},
		drain: values.Map{"enable": d.oneIn(4), "force": d.oneIn(2), "deleteEmptyDir": d.oneIn(2), "timeoutSeconds": 300,
			"podSelector": pick(d, "", "", "app=train", "app!=train")},
		wait: values.Map{"podSelector": pick(d, "", "", "job=long"), "timeoutSeconds": pick(d, 0, 0, 600)},
	}
	if d.oneIn(25) {
		p.unavailable = intstr.FromString("0%")
	}
	return p
}

// spelled returns the policy with the given key for the deletion of pods: the chart has another than the operator's kinds.
func (p seededPolicy) spelled(deletion string) values.Map {
	return values.Map{"autoUpgrade": true, "maxParallelUpgrades": p.parallel, "maxUnavailable": values.From(p.unavailable),
		deletion: p.deletion, "drain": p.drain, "waitForCompletion": p.wait}
}

// site returns the site file that makes the change.
func (s seededCluster) site() string {
	driver := values.Map{"version": s.pools[""].version, "upgradePolicy": s.pools[""].policy.spelled("gpuPodDeletion")}
	site := values.Map{"apiVersion": "aicr/v1", "kind": "Site", "values": values.Map{"gpu-operator": values.Map{"driver": driver}}}
	var drivers []any
	for name, pool := range s.pools {
		if name != "" {
			spec := values.Map{"upgradePolicy": pool.policy.spelled("podDeletion")}
			drivers = append(drivers, values.Map{"nodes": "pool=" + name, "version": pool.version, "spec": spec})
		}
	}
	if drivers != nil {
		site["drivers"] = drivers
	}
	if s.tolerates != "" {
		site["accelerated"] = values.Map{"tolerations": []any{s.tolerates + ":NoSchedule"}}
	}
	return string(values.JSON(site))
}

func (p seededPod) object(name, node string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, Labels: p.labels}, Spec: corev1.PodSpec{
		NodeName: node, TerminationGracePeriodSeconds: new(int64(0)),
		Containers: []corev1.Container{{Name: "main", Image: "registry.example.com/job"}},
	}}
	if p.resource != "" {
		pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceName(p.resource): resource.MustParse("1")}
	}
	if p.emptyDir {
		pod.Spec.Volumes = []corev1.Volume{{Name: "shm", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	}
	switch p.owner {
	case "ReplicaSet", "DaemonSet":
		pod.OwnerReferences = ownedBy("apps/v1", p.owner, "work")
	case "Job":
		pod.OwnerReferences = ownedBy("batch/v1", p.owner, "work")
		pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	case "Node":
		pod.OwnerReferences = ownedBy("v1", p.owner, node)
		pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "static"}
	}
	return pod
}

func (p seededPod) status() corev1.PodStatus {
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse}
	phase := corev1.PodRunning
	if p.state == "ready" {
		ready.Status = corev1.ConditionTrue
	} else if p.state != "unready" {
		phase = corev1.PodPhase(p.state)
	}
	return corev1.PodStatus{Phase: phase, Conditions: []corev1.PodCondition{ready}}
}

func (b seededBudget) object(name string) *policyv1.PodDisruptionBudget {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
	budget.Spec.Selector = &metav1.LabelSelector{MatchLabels: b.selector}
	budget.Spec.MinAvailable = new(intstr.FromInt32(b.desired))
	if b.evictsUnready {
		budget.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
	}
	return budget
}

func (b seededBudget) status() policyv1.PodDisruptionBudgetStatus {
	return policyv1.PodDisruptionBudgetStatus{
		ObservedGeneration: 1, DisruptionsAllowed: b.allowed, CurrentHealthy: b.healthy, DesiredHealthy: b.desired, ExpectedPods: 8,
	}
}

// oddities names what is special about a node's GPU pods. It only serves to show what the seeds have covered.
func (s seededCluster) oddities(n seededNode) string {
	var found []string
	for _, p := range n.pods {
		if p.resource == "" || p.state == "Succeeded" || p.state == "Failed" {
			continue
		}
		budgets := 0
		for _, b := range s.budgets {
			if b.selector["app"] == p.labels["app"] || b.selector["tier"] == "gold" && p.labels["tier"] == "gold" {
				budgets++
			}
		}
		found = append(found, []string{"", "budget", "two budgets"}[budgets])
		found = append(found, map[string]string{"": "no controller", "DaemonSet": "DaemonSet", "Node": "mirror"}[p.owner])
		if p.emptyDir {
			found = append(found, "emptyDir")
		}
	}
	slices.Sort(found)
	return strings.TrimPrefix(strings.Join(slices.Compact(found), "+"), "+")
}
