package placement

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
)

// GuessedTransient is a taint that keeps pods off, and that only its name marks as transient.
const GuessedTransient finding.Kind = "guessed-transient"

func (e *evaluation) checkGuessedTaints() {
	for i, g := range e.groups {
		isWaiting := slices.ContainsFunc(e.rows, func(r *row) bool { return r.Daemon && r.cells[i].State == Waiting })
		for _, taint := range g.now.Taints {
			if g.now.HasGPU && isWaiting && node.IsGuessedTransient(taint) {
				f := finding.Warningf(GuessedTransient, "the taint %s is taken for transient by its name; if it stays, it keeps pods off", spell(taint))
				e.cause(taint.Key, f).affects(nil, g).Taint = spell(taint)
			}
		}
	}
}

// softenGuesses makes a warning of each finding that holds only if a guessed node has a GPU. It advises no toleration on a guess.
func (e *evaluation) softenGuesses() {
	guessed := sets.New[string]()
	anyKnown := false
	for i, g := range e.groups {
		anyKnown = anyKnown || g.now.HasGPU && !g.now.GPUIsGuess
		if !g.now.GPUIsGuess {
			continue
		}
		guessed.Insert(g.names...)
		for _, r := range e.rows {
			r.cells[i].Fault = r.cells[i].Fault && (!r.Daemon || r.cells[i].State == Lands)
		}
	}
	for _, c := range e.causes {
		onGuessedNodes := c.nodes.Len() > 0 && guessed.IsSuperset(c.nodes) || c.nodes.Len() == 0 && !anyKnown
		if c.needsGPU && onGuessedNodes {
			c.isGuess = true
		}
	}
}
