package node

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// State is how a GPU node is doing. A time that is not known is zero.
type State struct {
	Created time.Time
	// Down says that its Ready condition is not true, and ReadyChanged when that last changed.
	Down         bool
	ReadyChanged time.Time
	// Capacity and Allocatable are its GPU resources, by name. An unhealthy GPU counts only towards the capacity.
	Capacity, Allocatable map[string]int64
	// Labelled is when NFD, the operator or an operand last wrote to it. UpgradeStateSet and SkipSet are the same for those labels.
	Labelled, UpgradeStateSet, SkipSet time.Time

	// Mark is aicr's, or zero. SkipIsOthers says that someone else has written the skip label, whatever the mark says.
	Mark         gpuoperator.Mark
	SkipIsOthers bool
	// StaysCordoned says that the operator will not uncordon it at the end of its upgrade.
	StaysCordoned bool
}

// IsHeld reports whether the node has the skip label, whoever has set it.
func (n Node) IsHeld() bool { return n.Labels[gpuoperator.SkipLabel] == "true" }

// IsHeldByAicr reports whether the node has the skip label from a guarded upgrade, or from aicr rollout pause.
func (n Node) IsHeldByAicr() bool { return n.IsHeld() && n.Mark.Holds() && !n.SkipIsOthers }

// IsHeldByOthers reports whether the node has a skip label that aicr must leave alone.
func (n Node) IsHeldByOthers() bool { return n.IsHeld() && !n.IsHeldByAicr() }

// AwaitsGuard reports whether the node has a mark of aicr's that is more than a pause with no upgrade behind it.
func (n Node) AwaitsGuard() bool {
	return n.Mark.Step != "" && (!n.Mark.Paused || n.Labels[gpuoperator.UpgradeStateLabel] == gpuoperator.UpgradeRequired)
}

// Remark returns the change that gives the node a mark, and the skip label that goes with it. The zero Mark removes both.
// A skip label that someone else has set stays.
func (n Node) Remark(m gpuoperator.Mark) gpuoperator.NodeChange {
	change := gpuoperator.NodeChange{Labels: map[string]*string{}, Annotations: map[string]*string{gpuoperator.MarkAnnotation: nil}}
	if m.Step != "" {
		change.Annotations[gpuoperator.MarkAnnotation] = new(m.String())
	}
	switch earlier := cmp.Or(m.Skip, n.Mark.Skip); {
	case n.IsHeldByOthers():
	case m.Holds():
		change.Labels[gpuoperator.SkipLabel] = new("true")
	case earlier != "":
		change.Labels[gpuoperator.SkipLabel] = &earlier
	default:
		change.Labels[gpuoperator.SkipLabel] = nil
	}
	return change
}

// GPUs is how many the node has: by GFD's label, or else as many as it offers.
func (n Node) GPUs() int64 { return cmp.Or(n.CountedGPUs(), n.OfferedGPUs()) }

// CountedGPUs is how many GFD has counted, or 0. Under the MIG strategy single, it counts MIG devices.
func (n Node) CountedGPUs() int64 {
	count, _ := strconv.ParseInt(n.Labels["nvidia.com/gpu.count"], 10, 64)
	return count
}

// MarkedGPUs is how many the node offered before a guarded upgrade. It is 0 where that says nothing, as they are shared in another way now.
func (n Node) MarkedGPUs() int64 {
	if n.Mark.Sharing != gpuoperator.SharingOf(n.Labels) {
		return 0
	}
	return n.Mark.GPUs
}

// OfferedGPUs counts the allocatable ones. A GPU that is shared counts once, and each MIG device as one.
func (n Node) OfferedGPUs() (sum int64) {
	for _, count := range n.Allocatable {
		sum += count
	}
	replicas, _ := strconv.ParseInt(n.Labels["nvidia.com/gpu.replicas"], 10, 64)
	return sum / max(replicas, 1)
}

// TimedLabels are the starts of the label keys whose entries in managedFields State reads.
var TimedLabels = []string{
	gpuoperator.UpgradeStateLabel, gpuoperator.SkipLabel, gpuoperator.PresentLabel, gpuoperator.DeployPrefix,
	NFDPrefix + "pci-", gpuoperator.MIGConfigLabel, gpuoperator.PluginConfigLabel,
}

func stateOf(whole *corev1.Node) State {
	s := State{Created: whole.CreationTimestamp.Time, Capacity: gpusIn(whole.Status.Capacity), Allocatable: gpusIn(whole.Status.Allocatable)}
	for _, condition := range whole.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			s.Down = condition.Status != corev1.ConditionTrue
			s.ReadyChanged = condition.LastTransitionTime.Time
		}
	}
	s.Labelled, _ = lastWrite(whole, TimedLabels...)
	s.UpgradeStateSet, _ = lastWrite(whole, gpuoperator.UpgradeStateLabel)
	var skipWriter string
	s.SkipSet, skipWriter = lastWrite(whole, gpuoperator.SkipLabel)

	s.Mark = gpuoperator.ReadMark(whole.Annotations)
	s.SkipIsOthers = s.Mark.Holds() && skipWriter != "" && skipWriter != object.FieldManager
	_, s.StaysCordoned = whole.Annotations[gpuoperator.StaysCordonedAnnotation]
	return s
}

// gpuResource matches the device plugin's names, and the sandbox plugin's, which has the model in capitals.
// The Network Operator's, like nvidia.com/hostdev, are no GPUs.
var gpuResource = regexp.MustCompile(`^nvidia\.com/(p?gpu|mig-|.*[A-Z])`)

func gpusIn(resources corev1.ResourceList) (gpus map[string]int64) {
	for name, quantity := range resources {
		if gpuResource.MatchString(string(name)) && !quantity.IsZero() {
			if gpus == nil {
				gpus = map[string]int64{}
			}
			gpus[string(name)] = quantity.Value()
		}
	}
	return gpus
}

// lastWrite returns when which owner of some labels last wrote to the node. A label has no time of its own, and is at least that old.
func lastWrite(whole *corev1.Node, keys ...string) (last time.Time, manager string) {
	for _, entry := range whole.ManagedFields {
		if entry.Time == nil || entry.FieldsV1 == nil || !entry.Time.After(last) {
			continue
		}
		owned := entry.FieldsV1.GetRawBytes()
		for _, key := range keys {
			if bytes.Contains(owned, []byte(`"f:`+key)) {
				last = entry.Time.Time
				manager = entry.Manager
			}
		}
	}
	return last, manager
}
