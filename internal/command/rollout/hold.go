package rollout

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/sitetest"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/guard"
)

// Hold holds the nodes whose driver a change replaces. It comes before the change is written.
func Hold(ctx context.Context, cluster command.Cluster, drivers *change.Drivers) error {
	if drivers == nil || len(drivers.ToHold) == 0 {
		return nil
	}
	now := time.Now()
	_, err := editAll(ctx, cluster, nil, func(nodes []diagnosis.Driver) []guard.Edit { return guard.Hold(nodes, drivers.ToHold, now) })
	return err
}

// CheckGuard returns an error if the cluster would refuse what guarding a change takes. It writes nothing.
func CheckGuard(ctx context.Context, cluster command.Cluster, stack *desired.Stack, drivers *change.Drivers) error {
	if drivers == nil || len(drivers.ToHold) == 0 || stack.Operator == nil {
		return nil
	}
	first := drivers.ToHold[0]
	_, err := pickedNodes(ctx, cluster, nil)
	if err == nil {
		err = cluster.Client.DryRun().Patch(ctx, object.Node.In("", first), values.Map{})
	}
	if kube.IsForbidden(err) {
		return hint.Errorf("aicr may not guard the driver upgrade: %w", err).
			WithHint("ask for the permissions in docs/reference/permissions.md, or leave out --wait for an unguarded upgrade")
	}
	if err != nil && !kube.IsAbsent(err) {
		return err
	}
	return sitetest.Runner{Client: cluster.Client, Site: stack.Site, Namespace: stack.Operator.Namespace}.DryRun(ctx, first)
}

// Pause holds the GPU nodes that selector picks, or with nil all, until Resume.
func Pause(ctx context.Context, cluster command.Cluster, selector labels.Selector) (*Report, error) {
	if err := checkOperator(ctx, cluster); err != nil {
		return nil, err
	}
	drivers, err := editAll(ctx, cluster, selector, guard.Pause)
	if err != nil {
		return nil, err
	}
	report := &Report{}
	var others, begun, manual []string
	for _, d := range drivers {
		switch {
		case d.IsHeldByOthers():
			others = append(others, d.Name)
			continue
		case d.HasBegun() && !d.HasFailed():
			begun = append(begun, d.Name)
		case d.Pod != "" && !d.Policy.Automatic:
			manual = append(manual, d.Name)
		}
		report.Held = append(report.Held, d.Name)
	}
	note := func(format string, nodes []string) {
		if len(nodes) > 0 {
			report.Add(finding.Notef(diagnosis.UpgradePaused, format, nodes).OnNodes(nodes))
		}
	}
	note("someone else holds %s already, and aicr rollout resume will leave that so", others)
	note("the upgrade of %s has begun, and goes on to its end", begun)
	note("the operator does not upgrade %s by itself anyway", manual)
	slices.SortFunc(report.Findings, func(a, b finding.Finding) int { return slices.Compare(a.Nodes, b.Nodes) })

	_, err = Prove(ctx, cluster) // a change may come through Git now, and undo needs what ran before it
	return report, err
}

// checkOperator keeps a command that was given the wrong cluster from passing.
func checkOperator(ctx context.Context, cluster command.Cluster) error {
	namespace, err := observe.OperatorNamespace(ctx, cluster.Client, "")
	if err == nil && namespace == "" {
		return hint.Wrap(status.ErrNothingInstalled).WithHint("check --context")
	}
	return err
}

// editTries bounds how often the nodes are read again because someone else keeps changing them.
const editTries = 10

// editAll makes the edits that plan returns for the picked nodes until it has none left, and returns those nodes as they are then.
func editAll(
	ctx context.Context, cluster command.Cluster, selector labels.Selector, plan func([]diagnosis.Driver) []guard.Edit,
) ([]diagnosis.Driver, error) {
	for range editTries {
		drivers, err := pickedNodes(ctx, cluster, selector)
		if err != nil {
			return nil, err
		}
		edits := plan(drivers)
		if len(edits) == 0 {
			return drivers, nil
		}
		if _, err := write(ctx, cluster.Client, edits); err != nil {
			return nil, err
		}
	}
	return nil, hint.Errorf("something keeps changing the nodes' holds, perhaps another aicr").
		WithHint("wait for it to end, and run this again")
}

func pickedNodes(ctx context.Context, cluster command.Cluster, selector labels.Selector) ([]diagnosis.Driver, error) {
	seen, err := observe.GPUStack(ctx, cluster.Client, "")
	if err == nil {
		err = seen.CheckShowsDrivers()
	}
	if err != nil {
		return nil, err
	}
	if seen.Revisions, err = observe.Revisions(ctx, cluster.Client, seen.Namespace); err != nil {
		return nil, err
	}
	drivers := diagnosis.DriverNodes(seen)
	if selector == nil {
		return drivers, nil
	}
	drivers = slices.DeleteFunc(drivers, func(d diagnosis.Driver) bool { return !selector.Matches(labels.Set(d.Labels)) })
	if len(drivers) == 0 {
		return nil, hint.Errorf("-l %s matches no GPU node", selector).WithHint("kubectl get nodes --show-labels lists their labels")
	}
	return drivers, nil
}

// write returns the edits that it has made. One whose node has changed or gone since it was read is left for the next look.
func write(ctx context.Context, client *kube.Client, edits []guard.Edit) (written []guard.Edit, err error) {
	var mu sync.Mutex
	err = parallel.Each(ctx, edits, func(ctx context.Context, e guard.Edit) error {
		err := client.Patch(ctx, e.Ref(), e.Patch())
		if kube.IsConflict(err) || kube.IsAbsent(err) {
			return nil
		}
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			written = append(written, e)
		}
		return err
	})
	return written, err
}
