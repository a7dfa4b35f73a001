package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/nodefile"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/cluster/snapshotfile"
	"aicr.example/aicr/internal/command/mirror"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/format/flux"
)

// sight is what shows of a cluster: through its connection, or else in its files.
type sight struct {
	// reader is the cluster's client or its snapshot's. It is nil for an entry with only nodes or an export.
	reader   *kube.Client
	recorded record.Record
	// nodes are nil where nothing shows them.
	nodes []node.Node
}

func (s sight) showsNodes() bool { return s.reader != nil || s.nodes != nil }

var errNoNodes = errors.New("nothing shows its nodes; give its entry a snapshot, a context or nodes")

// needsCluster reports whether the files leave out the nodes, or a site that the cluster has on record.
func needsCluster(c fleetfile.Cluster) bool {
	return c.IsConnectable() && c.Snapshot == "" && (c.Nodes == "" || len(siteFiles(c)) == 0)
}

// look reads the record and the nodes. A snapshot is large, so only the caller holds on to it.
func (m *member) look(ctx context.Context) (sight, error) {
	if m.unreachable != nil {
		return sight{}, m.unreachable
	}
	if m.client != nil {
		return lookThrough(ctx, m.client, m.Namespace)
	}
	return m.lookAtFiles(ctx)
}

func (m *member) lookAtFiles(ctx context.Context) (s sight, err error) {
	if m.Snapshot == "" {
		s.recorded = record.Empty(cmp.Or(m.Namespace, flux.DefaultNamespace))
		if m.Nodes != "" {
			s.nodes, err = nodefile.Read(m.Nodes)
		}
		return s, err
	}
	taken, err := snapshotfile.Read(m.Snapshot)
	if errors.Is(err, snapshotfile.ErrOnlyNodes) {
		return s, fmt.Errorf("%s %w: name it under nodes, or replace it with aicr fleet snapshot", m.Snapshot, snapshotfile.ErrOnlyNodes)
	}
	if err != nil {
		return s, err
	}
	taken.ForForecast()
	taken.CollectSecrets(redact.From(ctx))
	s, err = lookThrough(ctx, taken.Client(m.Snapshot), m.Namespace)
	if errors.Is(err, kube.ErrNotSaved) {
		err = hint.Wrap(err).WithHint("if no snapshot can have that, give its entry nodes in place of snapshot, and run aicr fleet snapshot")
	}
	return s, err
}

func lookThrough(ctx context.Context, reader *kube.Client, namespace string) (s sight, err error) {
	s.reader = reader
	if s.recorded, err = observe.FindRecord(ctx, reader, namespace); err != nil {
		return s, err
	}
	s.nodes, err = observe.Nodes(ctx, reader)
	return s, err
}

// ToMirror returns each cluster's site and nodes.
func (f *Fleet) ToMirror(ctx context.Context, source *bundlesource.Source) ([]mirror.Cluster, error) {
	members, err := f.connect(ctx, needsCluster)
	if err != nil {
		return nil, err
	}
	return parallel.Map(ctx, readersOf(members), members, func(ctx context.Context, m *member) (mirror.Cluster, error) {
		seen, err := m.look(ctx)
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
