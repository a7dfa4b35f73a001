package node

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/pkg/scheduling"
)

type transientTaints struct {
	Source  string `json:"source"`
	Keys    globs  `json:"keys"`
	Leaving bool   `json:"leaving"`
	Guess   bool   `json:"guess"`
}

var taintTable = Table[struct {
	Transient []transientTaints `json:"transient"`
}]("taints.yaml")

// entries has what entryFor has found, by the taint's key. A few keys are asked about for each of thousands of nodes.
var entries sync.Map

// entryFor returns the zero entry for a lasting taint.
func entryFor(t corev1.Taint) (found transientTaints) {
	if entry, isKnown := entries.Load(t.Key); isKnown {
		return entry.(transientTaints)
	}
	table := taintTable().Transient
	if i := slices.IndexFunc(table, func(entry transientTaints) bool { return entry.Keys.match(t.Key) }); i >= 0 {
		found = table[i]
	}
	entries.Store(t.Key, found)
	return found
}

// IsTransient reports whether Kubernetes, an autoscaler or a network or storage plugin set the taint for a while.
// No fix tolerates one: that would roll the driver, and keep an autoscaler from draining the node.
func IsTransient(t corev1.Taint) bool { return entryFor(t).Keys != nil }

// IsGuessedTransient reports whether only its name says that a taint is transient.
func IsGuessedTransient(t corev1.Taint) bool { return entryFor(t).Guess }

// IsLeaving reports whether the taint says that the node is about to be deleted.
func IsLeaving(t corev1.Taint) bool { return entryFor(t).Leaving }

// Untolerated returns the taints that none of the tolerations lets a pod past.
func Untolerated(taints []corev1.Taint, tolerations []scheduling.Toleration) (out []corev1.Taint) {
	for _, taint := range taints {
		if !slices.ContainsFunc(tolerations, func(t scheduling.Toleration) bool { return t.Tolerates(taint) }) {
			out = append(out, taint)
		}
	}
	return out
}
