package change

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/node"
)

// inNoPool names the imagined node that no pool selects.
const inNoPool = "the GPU nodes in no pool"

// imagineNodes returns one GPU node for each pool of the stacks, and one in none. Each is named as a sentence would have it.
func imagineNodes(stacks ...*desired.Stack) (nodes []node.Node) {
	for _, st := range stacks {
		for _, driver := range st.Drivers() {
			name := "the GPU nodes with " + labels.Set(driver.Selector).String()
			if len(driver.Selector) > 0 && !slices.ContainsFunc(nodes, func(n node.Node) bool { return n.Name == name }) {
				nodes = append(nodes, node.Node{Name: name, Labels: driver.Selector, HasGPU: true})
			}
		}
	}
	return append(nodes, node.Node{Name: inNoPool, HasGPU: true})
}

// withoutNodeRules is for imagined nodes. A rule like pool!=a would match one by the labels that it lacks, and hide its effect.
func withoutNodeRules(st *desired.Stack) *desired.Stack {
	if st == nil {
		return nil
	}
	bare := *st
	bare.Site.ExcludeNodes = nil
	bare.Site.DeployLabels = nil
	return &bare
}
