package fleet

import (
	"context"
	"fmt"

	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/command/mirror"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
)

// ToMirror returns each cluster's site and nodes.
func (f *Fleet) ToMirror(ctx context.Context, source *bundlesource.Source) ([]mirror.Cluster, error) {
	members, err := f.connect(ctx, needsCluster)
	if err != nil {
		return nil, err
	}
	return parallel.Map(ctx, readersFor(members), members, func(ctx context.Context, m *member) (mirror.Cluster, error) {
		seen, err := m.readFacts(ctx)
		if err == nil && !seen.showsNodes() {
			err = errNoNodes
		}
		var filled record.Filled
		if err == nil {
			filled, err = seen.recorded.Fill(source, m.siteFlags(siteFiles(m.Cluster)))
		}
		if err != nil {
			return mirror.Cluster{}, fmt.Errorf("%s: %w", m.Name, err)
		}
		return mirror.Cluster{Site: filled.Edit.Site, Nodes: seen.nodes}, nil
	})
}
