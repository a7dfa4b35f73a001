package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/test/testenv"
)

// With AICR_GPU_OPERATOR, these run against the real operator and its real chart.

// ownValues have their tolerations in an order, and a spelling, that no site flag gives.
const ownValues = `{driver: {version: 580.82.07},
  devicePlugin: {config: {create: true, name: slicing, default: any,
    data: {any: "version: v1\nsharing:\n  timeSlicing:\n    resources: [{name: nvidia.com/gpu, replicas: 4}]"}}},
  daemonsets: {tolerations: [
    {key: team, value: ml, effect: NoSchedule}, {key: reserved-by, operator: Exists}, {key: nvidia.com/gpu, operator: Exists}]},
  node-feature-discovery: {worker: {tolerations: [{key: team, value: ml, effect: NoSchedule}]}}}`

// clusterToAdopt has two GPU nodes, and ./bundle with nothing open. repository has the operator's chart.
func clusterToAdopt(t *testing.T) (c *cluster, repository string, installed func()) {
	c = liveCluster(t)
	installed = c.startOperator()
	c.addNode("system")
	c.addNode("gpu-1", "gpu")
	c.addNode("gpu-2", "gpu", "team=ml:NoSchedule")
	aicr(t, "bundle --registry registry.yaml")
	return c, regexp.MustCompile(`url: (\S+)`).FindStringSubmatch(testenv.Read(t, "bundle/gpu-operator/source.yaml"))[1], installed
}

// drivers describes all that a restart would change. An OnDelete DaemonSet shows a new template before any pod is replaced.
func (c *cluster) drivers() string {
	c.t.Helper()
	c.runsOn([]string{"nvidia-driver-daemonset"}, "gpu-1", "gpu-2")
	var uids []string
	for _, pod := range c.list(object.Pod.In("gpu-operator", ""), "app=nvidia-driver-daemonset") {
		uids = append(uids, pod.Text("metadata", "uid"))
	}
	require.Len(c.t, uids, 2)
	policy := c.get(gpuoperator.ClusterPolicy.In("", "cluster-policy"))
	template := c.get(object.DaemonSet.In("gpu-operator", "nvidia-driver-daemonset")).Map("spec", "template")
	return fmt.Sprintln(uids, policy.Text("metadata", "uid"), values.Digest(policy["spec"]), values.Digest(template))
}

// importSite writes site.yaml, and makes the bundle that it needs. It returns all that import printed.
func importSite(t *testing.T) string {
	r := exits(t, 1, words("import"), "aicr bundle --from ")
	testenv.Write(t, "site.yaml", r.Out)
	_, rest, _ := strings.Cut(r.Stderr, "aicr bundle --from ")
	flags, _, _ := strings.Cut(rest, "\n")
	aicr(t, "bundle --from "+flags)
	return r.Out + r.Stderr
}

func TestImportingAReleaseOfPlainHelms(t *testing.T) {
	t.Parallel()
	c, repository, installed := clusterToAdopt(t)
	testenv.Run(t, "helm", append(words("install gpu-operator gpu-operator --version v26.7.0 -n gpu-operator --create-namespace"),
		"--repo", repository, "--values", testenv.Write(t, "own.yaml", ownValues))...)
	installed()
	before := c.drivers()

	exits(t, 1, words("diff bundle"), "580.82.07", "the driver upgrade cannot start")
	assert.Contains(t, importSite(t), "timeSlicing")
	assert.Equal(t, testenv.Read(t, "site.yaml"), aicr(t, "import bundle-open").Out)
	assert.NotContains(t, exits(t, 1, words("diff bundle-open --site site.yaml"), "skyhook-operator: added").Out, "gpu-operator:")

	r := aicr(t, "install bundle-open --site site.yaml --adopt --wait --timeout 120s")
	assert.Contains(t, r.Stderr, "it loses none of its values")
	assert.NotContains(t, r.Stderr, "restarts")
	assert.Equal(t, 2, c.revisions("gpu-operator"))
	assert.Equal(t, before, c.drivers())

	aicr(t, "install bundle-open --set gpu-operator:devicePlugin.config.name=shares --wait --timeout 120s")
	assert.Equal(t, []string{"team=ml:NoSchedule", "reserved-by:*", "nvidia.com/gpu:*"}, c.operandTolerations())
	assert.Equal(t, words(before)[:2], words(c.drivers())[:2], "a later install keeps the pods too")
}

func TestImportingAHelmRelease(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name   string
		theirs object.Ref
	}{
		{"beside its release", flux.HelmRelease.In("gpu-operator", "theirs")},
		{"with the name that is ours", flux.HelmRelease.In(flux.DefaultNamespace, "gpu-operator")},
	} {
		theirs := test.theirs
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			if theirs.Namespace == flux.DefaultNamespace { // only Flux itself keeps Helm's history apart from the release
				testenv.External(t, "AICR_FLUX_DIR", "Flux's controllers")
			}
			c, repository, installed := clusterToAdopt(t)
			const private = "{dcgmExporter: {env: [{name: TENANT, value: kept-private}]}}"
			c.kubectl("create", "namespace", "gpu-operator")
			c.kubectl("create", "configmap", "own", "-n", theirs.Namespace, "--from-literal", "values.yaml="+ownValues)
			c.kubectl("create", "secret", "generic", "own", "-n", theirs.Namespace, "--from-literal", "values.yaml="+private)
			c.kubectl("apply", "-f", testenv.Write(t, "theirs.yaml", fmt.Sprintf(`
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: %[1]s, namespace: %[2]s}
spec: {url: %[3]q, interval: 1h}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %[1]s, namespace: %[2]s}
spec:
  interval: 1h
  releaseName: gpu-operator
  targetNamespace: gpu-operator
  install: {disableWait: true}
  chart: {spec: {chart: gpu-operator, version: v26.7.0, sourceRef: {kind: HelmRepository, name: %[1]s}}}
  valuesFrom: [{kind: ConfigMap, name: own}, {kind: Secret, name: own}]
  values: {mig: {strategy: mixed}}
`, theirs.Name, theirs.Namespace, repository)))
			installed()
			before := c.drivers()
			uid := c.get(theirs).Text("metadata", "uid")

			printed := importSite(t)
			assert.Contains(t, printed, "look like secrets: gpu-operator:dcgmExporter.env")
			printed += exits(t, 1, words("diff bundle-open --site site.yaml"), "dcgmExporter.env").String()
			printed += exits(t, 2, words("install bundle-open --site site.yaml"), "dcgmExporter.env  (hidden)", "add --adopt").String()
			assert.NotContains(t, printed, "kept-private")

			adopt := "install bundle-open --site site.yaml --adopt --values gpu-operator:" + testenv.Write(t, "private.yaml", private)
			assert.Contains(t, aicr(t, adopt+" --dry-run=server").Stderr, "it loses none of its values")
			assert.Equal(t, uid, c.get(theirs).Text("metadata", "uid"))
			assert.False(t, flux.Read(c.get(theirs)).Spec.Suspend)

			aicr(t, adopt+" --wait --timeout 120s")
			assert.NotEqual(t, uid, c.get(theirs).Text("metadata", "uid"))
			assert.Equal(t, before, c.drivers())
			assert.Contains(t, aicr(t, adopt).Out, "No object needed a change")
		})
	}
}

func TestImportingAStackThatHasLostItsRecord(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	c.startSimulatedOperator()
	c.addNode("gpu-1", "gpu")
	c.addNode("old", "gpu", "pool=old")
	build(t, "bundle", "")
	aicr(t, "install --wait --toleration reserved-by:NoSchedule --exclude-nodes pool=old")
	c.kubectl("delete", "configmap", "-n", "flux-system", "aicr-record", "aicr-record-copy")
	c.refuses("install --yes", "aicr import BUNDLE -n flux-system > site.yaml", "aicr install BUNDLE -n flux-system --site site.yaml")

	testenv.Write(t, "site.yaml", aicr(t, "import bundle -n flux-system").Out)
	c.refuses("install bundle -n flux-system --site site.yaml", "aicr import cannot find", "lets the driver back onto old")
	aicr(t, "install bundle -n flux-system --site site.yaml --exclude-nodes pool=old --yes --wait")
	assert.Equal(t, 1, c.revisions("gpu-operator"))
	assert.Contains(t, aicr(t, "status --print-site").Out, "reserved-by")
}
