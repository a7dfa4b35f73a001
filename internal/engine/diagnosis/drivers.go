package diagnosis

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Driver is how one GPU node stands in a driver upgrade. One without a driver pod has no Pod, and needs nothing.
type Driver struct {
	upgrade.Node
	// Namespace is its pod's.
	Namespace string
	// DaemonSet is NAME/GENERATION of its pod's, or "". Tolerations are those of that DaemonSet.
	DaemonSet   string
	Tolerations []corev1.Toleration
	// Validated says that the driver's pod is ready, and that a validator has passed since that pod was made.
	Validated   bool
	ValidatedAt time.Time
	// Settled says that its DaemonSet's current revision is known, so that Need is exact.
	Settled bool
	// AwaitsPod says that an upgrade has taken its driver pod, and that a DaemonSet is about to make the next.
	AwaitsPod bool
}

// DriverNodes returns one for each GPU node, in the order of a diagnosis's Nodes.
func DriverNodes(observed Observed) (drivers []Driver) {
	c := index(observed)
	for _, n := range c.gpuNodes {
		drivers = append(drivers, c.driverOn(n))
	}
	return drivers
}

func (c *cluster) driverOn(n node.Node) Driver {
	pod := c.driverPods[n.Name]
	d := Driver{Node: upgrade.Node{Node: n, Policy: c.upgradePolicyOn(n), Pod: pod.Name, PodReady: pod.Ready}, Settled: true}
	d.Namespace = pod.Namespace
	d.PodFails = pod.Fails
	d.AwaitsPod = pod.Name == "" && d.HasBegun() && !d.HasFailed() && c.getsDriverPod(n)
	for _, l := range chain().Links {
		validator, _ := c.podOn(n, l.DaemonSet)
		isNew := !validator.Created.Before(pod.Created) || !validator.Since.Before(pod.Since)
		if strings.HasSuffix(l.DaemonSet, "-validator") && pod.Ready && validator.Ready && isNew {
			d.Validated = true
			d.ValidatedAt = validator.Since
		}
	}

	set := c.setOf(pod)
	if set == nil {
		if pod.Name != "" && pod.Owner == "" { // NVIDIADrivers have taken over from its DaemonSet
			d.Need = upgrade.Eviction
		}
		d.Settled = pod.Owner == "" || !pod.Deleted.IsZero() // or else it is about to lose its owner, or to go with it
		return d
	}
	d.DaemonSet = fmt.Sprintf("%s/%d", set.Name, set.Generation)
	d.Tolerations = set.Spec.Template.Spec.Tolerations
	d.Settled = set.revision != "" && set.DeletionTimestamp == nil
	_, d.Untolerated = set.matcher.Match(n)
	if c.isOutdated(pod) {
		d.Need = upgrade.Eviction
		if digest := pod.Driver.ConfigDigest; digest != "" && digest == gpuoperator.ConfigDigestIn(set.Spec.Template.Spec) &&
			!c.operator.RestartEvicts() {
			d.Need = upgrade.Restart
		}
	}
	return d
}

func (c *cluster) getsDriverPod(n node.Node) bool {
	return slices.ContainsFunc(c.sets[gpuoperator.DriverDaemonSet], func(set *daemonSet) bool {
		selected, blocking := set.matcher.Match(n)
		return selected && len(blocking) == 0
	})
}

// upgradePolicyOn goes by the node's NVIDIADriver, if it has one.
func (c *cluster) upgradePolicyOn(n node.Node) gpuoperator.UpgradePolicy {
	pool := n.Labels[gpuoperator.OwnerLabel]
	if own := c.poolOf(c.driverPods[n.Name]); own != nil {
		pool = own.Name()
	}
	if policy, found := c.policies[pool]; found && c.operator.UsesDriverPools() {
		return policy
	}
	return c.policies[""]
}

// currentRevision returns the hash of a DaemonSet's latest revision, once that has its template.
func currentRevision(ds appsv1.DaemonSet, revisions []appsv1.ControllerRevision) string {
	var last appsv1.ControllerRevision
	for _, revision := range revisions {
		if metav1.IsControlledBy(&revision, &ds) && revision.Revision > last.Revision {
			last = revision
		}
	}
	var stored appsv1.DaemonSet
	if json.Unmarshal(last.Data.Raw, &stored) != nil || !equality.Semantic.DeepEqual(stored.Spec.Template, ds.Spec.Template) {
		return ""
	}
	return last.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
}

// isOutdated reports whether a driver's pod is seen to differ from its DaemonSet. Without that one's revision it goes by the tag
// and the digest, as admission may change the rest.
func (c *cluster) isOutdated(pod Pod) bool {
	set := c.setOf(pod)
	if set == nil {
		return false
	}
	if set.revision != "" {
		return pod.Revision != set.revision
	}
	wanted := driverOf(set.Spec.Template.Spec)
	has, wants := tagOf(pod.Driver.Image), tagOf(wanted.Image)
	return has != wants && has != "" && wants != "" || pod.Driver.ConfigDigest != wanted.ConfigDigest
}
