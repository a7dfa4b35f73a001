package cli

import (
	"context"
	"errors"
	"fmt"

	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
)

// need is how much a command that only reads depends on a cluster.
type need int

const (
	// noCluster uses none, unless the user names one.
	noCluster need = iota
	// anyCluster uses the kubeconfig's cluster if there is one and it answers.
	anyCluster
	// oneCluster fails without one.
	oneCluster
)

// view is a cluster's record, for commands that write nothing. Without a cluster, client is nil and the record empty.
type view struct {
	client *kube.Client
	record record.Record
	// findings say that a cluster was passed over.
	findings []finding.Finding
}

// look reads the record. A cluster that the user named is always used, and must answer.
func (c *clusterFlags) look(ctx context.Context, n need) (view, error) {
	empty := view{record: record.Empty(c.fluxNamespace())}
	if c.named() {
		n = oneCluster
	}
	if given := c.given(); n == noCluster && len(given) > 0 {
		return empty, fmt.Errorf("%s has no effect, as this command uses no cluster: drop it, or name one with --context", given[0].Name)
	}
	if n == noCluster {
		return empty, c.validate()
	}
	client, err := c.connect()
	if err != nil {
		if n == anyCluster && errors.Is(err, kube.ErrNoConfig) && len(c.given()) == 0 {
			err = nil
		}
		return empty, err
	}
	rec, err := observe.FindRecord(ctx, client, c.namespace)
	if n == anyCluster && kube.IsUnreachable(err) {
		f := finding.Warningf(plan.NotChecked, "the cluster does not answer, so its recorded site is left out")
		empty.findings = []finding.Finding{f}
		return empty, nil
	}
	return view{client: client, record: rec}, err
}
