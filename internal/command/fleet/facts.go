package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/nodefile"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/cluster/snapshotfile"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/format/flux"
)

// facts are a cluster's record and nodes: from its API server, or else from the files that its entry names.
type facts struct {
	// reader is the cluster's client or its snapshot's. It is nil for an entry with only nodes or an export.
	reader   *kube.Client
	recorded record.Record
	// nodes are nil where nothing shows them.
	nodes []node.Node
}

func (seen facts) showsNodes() bool { return seen.reader != nil || seen.nodes != nil }

var errNoNodes = errors.New("nothing shows its nodes; give its entry a snapshot, a context or nodes")

// needsCluster reports whether the files leave out the nodes, or a site that the cluster has on record.
func needsCluster(c fleetfile.Cluster) bool {
	return c.IsConnectable() && c.Snapshot == "" && (c.Nodes == "" || len(siteFiles(c)) == 0)
}

// readFacts reads the record and the nodes. A snapshot is large, so only the caller holds on to it.
func (m *member) readFacts(ctx context.Context) (facts, error) {
	if m.unreachable != nil {
		return facts{}, m.unreachable
	}
	if m.client != nil {
		return factsFrom(ctx, m.client, m.Namespace)
	}
	return m.factsFromFiles(ctx)
}

func (m *member) factsFromFiles(ctx context.Context) (seen facts, err error) {
	if m.Snapshot == "" {
		seen.recorded = record.Empty(cmp.Or(m.Namespace, flux.DefaultNamespace))
		if m.Nodes != "" {
			seen.nodes, err = nodefile.Read(m.Nodes)
		}
		return seen, err
	}
	taken, err := snapshotfile.Read(m.Snapshot)
	if errors.Is(err, snapshotfile.ErrOnlyNodes) {
		return seen, fmt.Errorf("%s %w: name it under nodes, or replace it with aicr fleet snapshot", m.Snapshot, snapshotfile.ErrOnlyNodes)
	}
	if err != nil {
		return seen, err
	}
	taken.ForForecast()
	taken.CollectSecrets(redact.From(ctx))
	seen, err = factsFrom(ctx, taken.Client(m.Snapshot), m.Namespace)
	if errors.Is(err, kube.ErrNotSaved) {
		err = hint.Wrap(err).WithHint("if no snapshot can have that, give its entry nodes in place of snapshot, and run aicr fleet snapshot")
	}
	return seen, err
}

func factsFrom(ctx context.Context, reader *kube.Client, namespace string) (seen facts, err error) {
	seen.reader = reader
	if seen.recorded, err = observe.FindRecord(ctx, reader, namespace); err != nil {
		return seen, err
	}
	seen.nodes, err = observe.Nodes(ctx, reader)
	return seen, err
}
