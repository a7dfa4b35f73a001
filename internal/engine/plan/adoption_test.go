package plan_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/internal/test/enginetest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

// clusterRunning has the operator with config, from a HelmRelease with the fields of manager unless that is "".
func clusterRunning(t *testing.T, config, manager string) *enginetest.Cluster {
	cluster := enginetest.NewCluster(t, "gpu "+enginetest.GPU)
	cluster.Helm.Releases = []helm.Release{enginetest.As[helm.Release](t, enginetest.Object(t,
		"{name: gpu-operator, namespace: gpu-operator, chart: {metadata: {name: gpu-operator, version: v26.7.0}}, config: {"+config+"}}"))}
	if manager != "" {
		live := values.Merge(enginetest.Object(t, `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease,
			metadata: {name: theirs, namespace: flux-system}, spec: {releaseName: gpu-operator, storageNamespace: gpu-operator}}`),
			enginetest.Object(t, "{"+manager+"}"))
		cluster.Add(string(values.JSON(live)))
		cluster.Helm.Managers = append(cluster.Helm.Managers, enginetest.As[helmv2.HelmRelease](t, live))
	}
	return cluster
}

func TestAdoptingAHelmRelease(t *testing.T) {
	source := enginetest.Bundle(t, fixture.Open())
	for name, c := range map[string]struct {
		manager, refusal, retired string
		consequences              []string
	}{
		"of another name":     {manager: "spec: {}", retired: "theirs"},
		"of the same name":    {manager: "metadata: {name: gpu-operator}, spec: {values: {a: 1}}", retired: "gpu-operator"},
		"for another cluster": {manager: "spec: {kubeConfig: {}}"},
		"with postRenderers":  {manager: "spec: {postRenderers: [{}]}", retired: "theirs", consequences: []string{"drops-settings gpu-operator"}},
		"from Git":            {manager: "metadata: {labels: {" + flux.OwnerLabel + ": apps}}", refusal: "would bring back"},
		"of aicr's":           {manager: "metadata: {labels: {" + flux.ManagedLabel + ": 'true'}}", refusal: "name that namespace with -n"},
		"on its way out":      {manager: "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}", refusal: "is uninstalling"},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := clusterRunning(t, "", c.manager)
			p := cluster.Plan(source, "--adopt")
			if c.refusal != "" {
				assert.ErrorContains(t, p.Refusal, c.refusal)
				return
			}
			assert.Equal(t, c.consequences, brief(p.Consequences))
			assert.ErrorContains(t, cluster.Plan(source, "").Refusal, "add --adopt")
			require.NoError(t, cluster.TryInstall(source, "--adopt"))
			writes := slices.DeleteFunc(cluster.Writes, func(w string) bool { return !strings.Contains(w, "HelmRelease/") })
			if c.retired == "" {
				assert.Len(t, writes, 2)
				return
			}
			theirs := flux.HelmRelease.In("flux-system", c.retired).String()
			assert.Equal(t, []string{"patch " + theirs, "delete " + theirs}, writes[:2])
			assert.Nil(t, cluster.Live(flux.HelmRelease.In("flux-system", "gpu-operator")).Map("spec", "values")["a"])
		})
	}
}

func TestAdoptingKeepsTheOrderOfTolerations(t *testing.T) {
	source := enginetest.Bundle(t, fixture.Open())
	const list = "[{key: b, value: x, effect: NoSchedule}, {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}, " +
		"{key: a, operator: Exists, effect: NoSchedule}]"
	cluster := clusterRunning(t, "daemonsets: {tolerations: "+list+"}", "")
	file := " --site " + testenv.Write(t, filepath.Join(t.TempDir(), "site.yaml"),
		fixture.SiteFile("accelerated: {tolerations: [a:NoSchedule, b=x:NoSchedule]}"))
	operands := func(p *enginetest.Judged) []any {
		return values.At[[]any](p.Stack.Operator.Values, "daemonsets", "tolerations")
	}
	want := enginetest.Object(t, "list: "+list)["list"].([]any)

	assert.Equal(t, []string{"adopts gpu-operator"}, brief(cluster.Plan(source, "--adopt"+file).Findings))
	for _, change := range cluster.Plan(source, "--adopt"+file).Changes {
		assert.NotEqual(t, "daemonsets.tolerations", change.Path, "the changes are those from the running release")
	}
	cluster.Install(source, "--adopt"+file)
	for _, flags := range []string{"", file} {
		p := cluster.Plan(source, flags)
		assert.Equal(t, want, operands(p), flags)
		assert.Empty(t, p.Consequences, flags)
	}
	assert.Equal(t, want, operands(cluster.Plan(source, "--toleration 0:NoSchedule"))[:3], "a new one comes last")
	assert.Equal(t, want[1:], operands(cluster.Plan(source, "--toleration b-")))
	assert.Equal(t, want[1:], operands(cluster.Plan(source, "--unset gpu-operator:daemonsets.tolerations"))[:2])
	assert.Len(t, operands(cluster.Plan(source, "--unset gpu-operator:daemonsets.tolerations")), 3)
}
