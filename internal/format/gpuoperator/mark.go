package gpuoperator

import (
	"encoding/json"
	"time"

	"aicr.example/aicr/internal/base/values"
)

// MarkAnnotation holds a node's Mark, as JSON.
const MarkAnnotation = "aicr/rollout"

// Step is how far aicr has let a node go in a guarded upgrade.
type Step string

// The steps. A node goes from Held to Canary or Released, and then to Proven.
const (
	// Held has the skip label.
	Held Step = "held"
	// Canary is the first of its kind. No other node is released until it is Proven.
	Canary   Step = "canary"
	Released Step = "released"
	// Proven works with its new driver. It loses its mark when no node is left.
	Proven Step = "proven"
)

// IsUnproven reports whether a node at this step has been let go, and has yet to show that its new driver works.
func (s Step) IsUnproven() bool { return s == Canary || s == Released }

// Mark is all that aicr remembers of a guarded upgrade. It also tells aicr's skip label from anyone else's.
type Mark struct {
	Step Step `json:"step"`
	// Paused has the skip label too, until aicr rollout resume.
	Paused bool `json:"paused,omitempty"`
	// GPUs is how many the node offered before the upgrade, and Sharing how they were shared then.
	GPUs    int64  `json:"gpus,omitempty"`
	Sharing string `json:"sharing,omitempty"`
	// Product is the GPU that GFD had named. GFD is stopped for the upgrade, and may take its labels with it.
	Product string `json:"product,omitempty"`
	// Tried says that it has been released before, and was not proven.
	Tried bool `json:"tried,omitempty"`
	// OperatorsCordon says that the operator had cordoned it for an earlier try, and so has to uncordon it.
	OperatorsCordon bool `json:"operatorsCordon,omitempty"`
	// Skip is the value, other than "true", that the skip label had before.
	Skip string `json:"skip,omitempty"`
	// Replaces is NAME/GENERATION of the driver's DaemonSet, which a change that began at Since is about to update.
	Replaces string    `json:"replaces,omitempty"`
	Since    time.Time `json:"since,omitzero"`
	// Pod is the driver pod that was proven.
	Pod string `json:"pod,omitempty"`
}

// ReadMark returns the zero Mark for a node without one. One that has been damaged counts as a hold.
func ReadMark(annotations map[string]string) (m Mark) {
	text, found := annotations[MarkAnnotation]
	if found && (json.Unmarshal([]byte(text), &m) != nil || m.Step == "") {
		return Mark{Step: Held}
	}
	return m
}

// String is the annotation's value.
func (m Mark) String() string { return string(values.JSON(m)) }

// Holds reports whether the mark goes with the skip label.
func (m Mark) Holds() bool { return m.Step == Held || m.Paused }
