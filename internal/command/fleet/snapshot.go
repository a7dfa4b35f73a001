package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/atomicfile"
	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/command/snapshot"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/trim"
	"aicr.example/aicr/internal/format/fleetfile"
)

// maxSnapshots is how many snapshots are taken at once. Each holds a cluster's pods in memory.
const maxSnapshots = 4

// Snapshot saves each cluster again in the file that its entry names. One that fails keeps its earlier file, and stops no other.
func (f *Fleet) Snapshot(ctx context.Context, options snapshot.Options) (*Outcomes, error) {
	if err := checkSavedFiles(f.Clusters); err != nil {
		return nil, err
	}
	out, err := f.newOutcomes(ctx, isSavable)
	if err != nil {
		return nil, err
	}
	save := func(ctx context.Context, o *Outcome) error {
		data, err := o.take(ctx, options)
		if err != nil {
			return err
		}
		if err := atomicfile.Write(o.member.Saved(), data, 0o644); err != nil {
			return err
		}
		o.State = Saved
		o.File = o.member.Saved()
		return nil
	}
	parallel.Regardless(maxSnapshots, out.Clusters, func(_ int, o *Outcome) {
		if isSavable(o.member.Cluster) {
			o.run(ctx, save)
			return
		}
		o.State = Unchanged
		if file := o.member.Saved(); file != "" {
			o.findings = []finding.Finding{finding.Notef(snapshot.NotSaved, "%s stays as it is: %s", file, errNoContext)}
		}
	})
	return out.finish(ctx)
}

// TakeSnapshots returns one of each cluster, in their order. It fails unless it gets them all.
func (f *Fleet) TakeSnapshots(ctx context.Context, options snapshot.Options) ([]*snapshot.Report, error) {
	members, err := f.connect(ctx, everyCluster)
	for _, m := range members {
		if m.unreachable != nil {
			err = errors.Join(err, fmt.Errorf("the context %s: %w", m.Context, m.unreachable))
		}
	}
	if err != nil {
		return nil, err
	}
	return parallel.Map(ctx, maxSnapshots, members, func(ctx context.Context, m *member) (*snapshot.Report, error) {
		taken, err := snapshot.Take(ctx, m.cluster(), options)
		if err != nil {
			return nil, fmt.Errorf("the context %s: %w", m.Context, err)
		}
		return taken, nil
	})
}

// take returns the content of the entry's file.
func (o *Outcome) take(ctx context.Context, options snapshot.Options) ([]byte, error) {
	if o.member.Snapshot == "" {
		return listOfNodes(ctx, o.member.client)
	}
	taken, err := snapshot.Take(ctx, o.member.cluster(), options)
	if err != nil {
		return nil, err
	}
	o.findings = taken.Findings
	return taken.Snapshot.Encode(o.member.Snapshot), nil
}

func isSavable(c fleetfile.Cluster) bool { return c.IsConnectable() && c.Saved() != "" }

// checkSavedFiles refuses a run in which no entry names a file, or two name the same.
func checkSavedFiles(clusters []fleetfile.Cluster) error {
	owners := map[string]string{}
	for _, c := range clusters {
		if !isSavable(c) {
			continue
		}
		file := filepath.Clean(c.Saved())
		if other, taken := owners[file]; taken {
			return fmt.Errorf("%s and %s would both be saved to %s; give each its own file", other, c.Name, file)
		}
		owners[file] = c.Name
	}
	if !slices.ContainsFunc(clusters, func(c fleetfile.Cluster) bool { return c.Saved() != "" || c.IsUnwatched() }) {
		return hint.Errorf("none of the clusters has a file to be saved to").
			WithHint("give each entry one, like: snapshot: snapshots/%s.json", clusters[0].Name)
	}
	return nil
}

// listOfNodes has as much of each node as a snapshot would, and the heartbeat that tells the file's age.
func listOfNodes(ctx context.Context, client *kube.Client) ([]byte, error) {
	nodes, err := kube.Nodes(ctx, client, func(whole *corev1.Node) corev1.Node {
		n := trim.Node(whole)
		n.TypeMeta = metav1.TypeMeta{APIVersion: object.Node.APIVersion, Kind: object.Node.Kind}
		n.ManagedFields = nil
		n.Status.Conditions = nil
		for _, c := range whole.Status.Conditions {
			if c.Type == corev1.NodeReady {
				n.Status.Conditions = []corev1.NodeCondition{{Type: c.Type, Status: c.Status, LastHeartbeatTime: c.LastHeartbeatTime}}
			}
		}
		return n
	})
	if err != nil {
		return nil, err
	}
	return json.MarshalIndent(values.Map{"apiVersion": "v1", "kind": "List", "items": nodes}, "", "  ")
}
