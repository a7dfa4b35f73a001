package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
)

// gitOps is a cluster whose real Flux applies the folder git, through the Kustomization "cluster" as a team would have it.
// A registry stands in for the Git server.
type gitOps struct {
	*cluster
	host string
}

var clusterKustomization = flux.Kustomization.In(flux.DefaultNamespace, "cluster")

func gitOpsCluster(t *testing.T) gitOps {
	testenv.External(t, "AICR_FLUX_DIR", "a folder with Flux's three controllers and their crds")
	c := liveCluster(t)
	c.startSimulatedOperator()
	c.addScenarioOneNodes()
	return gitOps{c, testenv.StartRegistry(t, true).Host}
}

func (g gitOps) reference() string { return "oci://" + g.host + "/gpu/stack:1" }

// commit hands the folder to Flux, and waits until the Kustomization has applied it or failed to.
func (g gitOps) commit() {
	g.t.Helper()
	testenv.Run(g.t, "tar", "-czf", "git.tgz", "-C", "git", ".")
	digest := strings.TrimSpace(testenv.Run(g.t, "oras", "push", "--plain-http", "--format", "go-template={{.digest}}",
		g.host+"/git:main", "git.tgz:application/vnd.oci.image.layer.v1.tar+gzip"))
	digest = regexp.MustCompile(`sha256:\w{64}`).FindString(digest)
	g.apply(fmt.Sprintf(`
{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: cluster, namespace: flux-system},
 spec: {url: "oci://%s/git", insecure: true, interval: 1h, ref: {digest: "%s"}}}
---
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: cluster, namespace: flux-system},
 spec: {interval: 1h, retryInterval: 2s, prune: true, sourceRef: {kind: OCIRepository, name: cluster}}}`, g.host, digest))
	testenv.Eventually(g.t, func() error {
		kustomization := g.get(clusterKustomization)
		if tried := kustomization.Text("status", "lastAttemptedRevision"); tried != digest {
			return fmt.Errorf("Flux is at %s", tried)
		}
		// Flux names the revision before it applies it, and Ready is Unknown until it has.
		if ready := flux.Read(kustomization).Ready(); ready.Status == metav1.ConditionUnknown {
			return fmt.Errorf("Flux is still applying: %s", ready.Message)
		}
		return nil
	})
}

// statusSays runs status from a folder of its own, until it exits so and prints want. It returns the output.
func (c *cluster) statusSays(exit int, want ...string) (out string) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		r := clitest.Exec(c.t, "status")
		out = r.Out + r.Stderr
		for _, text := range want {
			if !strings.Contains(strings.Join(strings.Fields(out), " "), text) {
				return fmt.Errorf("no %q in:\n%s", text, out)
			}
		}
		if r.Status != exit {
			return fmt.Errorf("exit %d:\n%s", r.Status, out)
		}
		return nil
	})
	return out
}

// fixesIn returns the printed commands that start with program.
func fixesIn(t testing.TB, out, program string) (commands []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(`(?m)fix: (`+program+` .*)$`).FindAllStringSubmatch(out, -1) {
		commands = append(commands, match[1])
	}
	require.NotEmpty(t, commands, out)
	return commands
}

func (g gitOps) podUIDs() (uids []string) {
	for _, pod := range g.list(object.Pod, "") {
		uids = append(uids, pod.Text("metadata", "uid"))
	}
	return uids
}

var bakedToleration = []string{"--accelerated-node-toleration", "dedicated=gpu:NoSchedule"}

func TestScenarioOneUnderGitOps(t *testing.T) {
	t.Parallel()
	g := gitOpsCluster(t)
	build(t, g.reference(), withTuning, bakedToleration...)
	aicr(t, "install --export git "+g.reference())
	g.commit()
	g.runsOn(operands, "plain")

	out := g.statusSays(1, "the taint reserved-by=team-a:NoSchedule keeps pods off", "Export git, for flux", "aicr-bundle Ready")
	fix := fixesIn(t, out, "aicr")[0]
	assert.Equal(t, "aicr install --export git --toleration reserved-by=team-a:NoSchedule", fix)
	exits(t, 1, words("check --context "+g.currentContext()), "fix: "+fix)
	assert.Contains(t, aicr(t, "inspect").Out, g.host+"/gpu/stack@sha256:")
	g.refuses("install --toleration x:NoSchedule", "aicr install --export git", "--adopt")
	g.refuses("uninstall --yes", "flux deploys this stack from git")

	aicr(t, strings.TrimPrefix(fix, "aicr "))
	g.commit()
	g.runsOn(operands, "plain", "reserved")
	g.statusSays(0, "--toleration reserved-by=team-a:NoSchedule")
	aicr(t, "check")
	assert.Empty(t, aicr(t, "diff "+g.reference()).Stderr)
	build(t, "next", withTuning+","+withAgent, bakedToleration...)
	exits(t, 1, words("diff next"), "agent")

	// An exclusion reaches the record through Git, and the nodes only through aicr label.
	aicr(t, "install --export git --exclude-nodes kubernetes.io/os=linux")
	g.commit()
	g.statusSays(1, "an exclusion covers the node", "fix: aicr label")

	testenv.Run(t, "env", "COSIGN_PASSWORD=", testenv.Tool(t, "cosign"), "generate-key-pair")
	g.kubectl("create", "secret", "generic", "cosign", "-n", flux.DefaultNamespace, "--from-file", "cosign.pub")
	testenv.Write(t, "git/site.yaml", fixture.SiteFile("flux: {verify: {provider: cosign, secretRef: {name: cosign}}}\n"))
	aicr(t, "install --export git --yes") // the file drops the toleration
	g.commit()
	g.statusSays(1, "OCIRepository/flux-system/aicr-bundle is Failed: the signature check failed")
}

func (c *cluster) currentContext() string {
	return strings.TrimSpace(c.kubectl("config", "current-context"))
}

func TestDirectThenGitThenDirectChangesNothing(t *testing.T) {
	t.Parallel()
	for _, route := range []string{"a pushed bundle", "files"} {
		t.Run(route, func(t *testing.T) {
			t.Parallel()
			g := gitOpsCluster(t)
			bundle := g.reference()
			if route == "files" {
				bundle = "stack"
			}
			build(t, bundle, withAgent, bakedToleration...)
			const site = " --toleration reserved-by:NoSchedule "
			aicr(t, "install --wait"+site+bundle)
			g.runsOn(operands, "plain", "reserved")
			g.statusSays(0)
			pods := g.podUIDs()
			unchanged := func() {
				t.Helper()
				for _, name := range []string{"gpu-operator", "skyhook-operator", "agent"} {
					assert.Equal(t, 1, g.revisions(name), name)
				}
				assert.ElementsMatch(t, pods, g.podUIDs())
			}

			aicr(t, "install --export git"+site+bundle)
			g.commit()
			assert.NotContains(t, g.statusSays(0, "Export git, for flux"), "aicr install")
			assert.GreaterOrEqual(t, g.release("gpu-operator").AppliedBy(object.GitManager), 0)
			assert.Negative(t, g.release("gpu-operator").AppliedBy(object.ApplyManager))
			unchanged()

			g.refuses("install --adopt", "flux suspend kustomization cluster -n flux-system")
			require.NoError(t, g.api.Patch(t.Context(), clusterKustomization, values.Map{"spec": values.Map{"suspend": true}}))
			aicr(t, "install --adopt --dry-run=server")
			aicr(t, "install --adopt --wait")
			g.statusSays(0)
			unchanged()

			// The Kustomization is resumed too early, and applies the old commit once more before the one without the export.
			require.NoError(t, g.api.Patch(t.Context(), clusterKustomization, values.Map{"spec": values.Map{"suspend": nil}}))
			g.statusSays(0, "Export git, for flux")
			testenv.Write(t, "git/kustomization.yaml", "resources: []\n")
			g.commit()
			g.reaches(clusterKustomization, "True")
			aicr(t, "install --adopt --wait")
			aicr(t, "install")
			assert.Empty(t, g.release("gpu-operator").Annotation(flux.PruneAnnotation))

			assert.NotContains(t, g.statusSays(0, "--toleration reserved-by:NoSchedule"), "Export")
			_, hasEarlierApplier := g.release("gpu-operator").EarlierApplier()
			assert.False(t, hasEarlierApplier)
			assert.Len(t, g.release("gpu-operator").Items("spec", "valuesFrom"), 2)
			assert.Len(t, g.list(flux.Kustomization, ""), 1)
			g.writesNothing("install")
			unchanged()
		})
	}
}

// renameApplier gives the stack's objects to the field manager "aicr".
func (c *cluster) renameApplier() {
	for _, kind := range []object.Ref{flux.HelmRelease, flux.HelmRepository, flux.OCIRepository, object.ConfigMap} {
		for _, o := range c.list(kind, flux.ManagedLabel) {
			if managers, i := o.Meta().ManagedFields, o.AppliedBy(object.ApplyManager); i >= 0 {
				managers[i].Manager = object.FieldManager
				require.NoError(c.t, c.api.Patch(c.t.Context(), o.Ref(), values.Map{"metadata": values.Map{"managedFields": managers}}))
			}
		}
	}
}

func TestNoBakedValueOutlivesAHandover(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name string
		// renamed gives the objects to the field manager "aicr", and reinstalled runs install after that.
		renamed, reinstalled bool
	}{
		{name: "from kubectl-aicr"},
		{name: "from aicr", renamed: true},
		{name: "from aicr, through kubectl-aicr", renamed: true, reinstalled: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			g := gitOpsCluster(t)
			aicr(t, "bundle --registry registry.yaml --output baked", bakedToleration...)
			exits(t, 1, words("install baked --wait"), "reserved-by")
			if test.renamed {
				g.renameApplier()
				g.statusSays(1, "reserved-by")
			}
			if test.reinstalled {
				assert.Contains(t, aicr(t, "install").Out, "No object needed a change")
			}
			build(t, g.reference(), "", bakedToleration...)
			aicr(t, "install --export git --toleration reserved-by:NoSchedule "+g.reference())
			g.commit()
			if test.renamed && !test.reinstalled {
				// One status may read the releases while Flux has applied only the first.
				out := g.statusSays(1, "aicr install left spec.values in", "wins over the site", "still shares the fields", "aicr-bundle Ready")
				for _, fix := range fixesIn(t, out, "kubectl") {
					testenv.Run(t, "sh", "-c", fix)
				}
			}
			g.runsOn(operands, "plain", "reserved")
			assert.NotContains(t, g.statusSays(0, "Export git"), "aicr install")

			aicr(t, "mirror "+g.reference()+" oci://"+g.host+"/mirror")
			testenv.Write(t, "git/site.yaml", testenv.Read(t, "git/site.yaml")+"flux: {insecure: true, chartMirror: 'oci://"+g.host+"/mirror'}\n")
			aicr(t, "install --export git")
			g.commit()
			g.statusSays(0, "chartMirror", "aicr-bundle Ready")
			assert.Nil(t, g.release("gpu-operator").Map("spec", "chart"))
		})
	}
}

func TestAHandoverThatAlsoChangesTheChartsSource(t *testing.T) {
	t.Parallel()
	g := gitOpsCluster(t)
	build(t, g.reference(), "", bakedToleration...)
	aicr(t, "install --wait --toleration reserved-by:NoSchedule "+g.reference())
	aicr(t, "mirror "+g.reference()+" oci://"+g.host+"/mirror")
	testenv.Write(t, "site.yaml", aicr(t, "status --print-site").Out+"flux: {insecure: true, chartMirror: 'oci://"+g.host+"/mirror'}\n")
	aicr(t, "install --site site.yaml --export git "+g.reference())
	g.commit()

	out := g.statusSays(1, "either chart or chartRef must be set", "left the chart's earlier source")
	for _, fix := range fixesIn(t, out, "kubectl") {
		testenv.Run(t, "sh", "-c", fix)
	}
	g.kubectl("annotate", "-n", flux.DefaultNamespace, "kustomization", flux.BundleName, flux.RequestedAt+"="+time.Now().String())
	g.statusSays(0, "aicr-bundle Ready")
}

// The dry run of a new applier still meets the fields of the one before.
func TestAnInstallByTheManagerAicrMovesToAMirror(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	build(t, "bundle", "")
	aicr(t, "install")
	c.renameApplier()
	testenv.Write(t, "site.yaml", fixture.SiteFile("flux: {chartMirror: 'oci://registry.example.com/mirror'}\n"))
	aicr(t, "install --site site.yaml")
	assert.Nil(t, c.release("gpu-operator").Map("spec", "chart"))
	_, hasEarlierApplier := c.release("gpu-operator").EarlierApplier()
	assert.False(t, hasEarlierApplier)
	c.writesNothing("install")
}

func TestStatusOfAnExportForPlainHelm(t *testing.T) {
	t.Parallel()
	c := bareCluster(t)
	c.startKubernetes()
	c.startSimulatedOperator()
	c.addScenarioOneNodes()
	build(t, "stack", "", bakedToleration...)
	aicr(t, "install stack --deployer helm --export helm")
	testenv.Run(t, "sh", "helm/install.sh")

	out := c.statusSays(1, "the taint reserved-by=team-a:NoSchedule keeps pods off", "Export helm, for helm", "v26.7.0 Ready")
	aicr(t, strings.TrimPrefix(fixesIn(t, out, "aicr")[0], "aicr "))
	c.kubectl("apply", "--server-side", "--force-conflicts", "--field-manager", "aicr", "-f", "helm/aicr-record.yaml")
	c.statusSays(1, "the release gpu-operator has other values than the record", "fix: sh helm/install.sh")
	picked := "--kubeconfig " + c.Kubeconfig + " --context " + c.currentContext()
	exits(t, 1, words("status "+picked), "fix: sh helm/install.sh "+picked)
	testenv.Run(t, "env", words("-u KUBECONFIG sh helm/install.sh "+picked)...)
	c.statusSays(0)
	aicr(t, "check")
	aicr(t, "diff stack")
	exits(t, 1, words("status --strict -n flux-system"), "no record in the namespace flux-system")
}
