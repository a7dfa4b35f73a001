package fleet

import (
	"strings"

	"aicr.example/aicr/internal/base/report"
)

// ByCluster collects texts from many clusters, to show each text once.
type ByCluster struct {
	order    []string
	clusters map[string][]string
	// seen has each pair of a cluster and a text.
	seen map[[2]string]bool
}

// Add notes that a cluster has a text. With "" for the cluster, the text is about none.
func (b *ByCluster) Add(cluster, text string) {
	if b.clusters == nil {
		b.clusters = map[string][]string{}
		b.seen = map[[2]string]bool{}
	}
	if b.clusters[text] == nil {
		b.order = append(b.order, text)
	}
	if pair := [2]string{cluster, text}; !b.seen[pair] {
		b.seen[pair] = true
		b.clusters[text] = append(b.clusters[text], cluster)
	}
}

// Lines starts each text with its clusters.
func (b *ByCluster) Lines() (lines []string) {
	for _, text := range b.order {
		lines = append(lines, strings.TrimPrefix(report.Some(b.clusters[text], 3)+": ", ": ")+text)
	}
	return lines
}
