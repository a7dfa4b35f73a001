package apply_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/admission"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
)

// slowServer still runs a deleted policy, which undoes the next patches of one kind.
type slowServer struct {
	*enginetest.Cluster
	kind   string
	undoes int
}

func (s *slowServer) Patch(ctx context.Context, ref object.Ref, patch values.Map) error {
	if ref.Kind == s.kind && s.undoes > 0 {
		s.undoes--
		return nil
	}
	return s.Cluster.Patch(ctx, ref, patch)
}

func TestAPatchThatAnOldPolicyUndoesIsSentAgain(t *testing.T) {
	client := object.DaemonSet.In("default", "health")
	for _, kind := range []string{"Node", "DaemonSet"} {
		for _, command := range []string{"install", "uninstall"} {
			for _, undoes := range []int{2, 100} {
				c := enginetest.NewCluster(t, "old pool=old", "new "+gpuoperator.PresentLabel+"=true "+gpuoperator.ClientLabel+"=true")
				c.Admission.APIVersion = admission.Stable
				c.Add(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: health, namespace: default}, spec: {template: {spec: {}}}}`)
				c.Install(enginetest.Bundle(t, fixture.Open()), "--enforce --exclude-nodes pool=old --gpu-client ds/default/health")
				applier := c.Applier()
				applier.Cluster = &slowServer{c, kind, undoes}
				var err error
				if command == "install" {
					_, err = applier.Install(t.Context(), c.Plan(nil, "--exclude-nodes pool=old- --gpu-client ds/default/health-").Plan)
				} else {
					err = applier.Uninstall(t.Context(), plan.Uninstall(c.Observed()), c.Nodes)
				}
				if undoes == 100 {
					assert.ErrorContains(t, err, "keeps undoing the change", "%s, %s", command, kind)
					continue
				}
				require.NoError(t, err)
				assert.Empty(t, c.Live(object.Node.In("", "old")).Label(gpuoperator.OperandsLabel), command)
				assert.Empty(t, c.Live(client).Text(gpuoperator.ClientPath(client)...), command)
			}
		}
	}
}
