package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/recipe"
)

func TestOrasAndCosignTakeTheArtifact(t *testing.T) {
	t.Parallel()
	workspace(t)
	from := testenv.StartRegistry(t, false)
	to := testenv.StartRegistry(t, true)
	testenv.Setenv(t, "DOCKER_CONFIG", filepath.Dir(from.Config))
	testenv.Setenv(t, "COSIGN_PASSWORD", "")
	testenv.Setenv(t, "HOME", t.TempDir())
	testenv.Setenv(t, "TUF_MIRROR", "file://"+t.TempDir()) // keeps cosign from fetching Sigstore's public root
	build(t, "bundle", "")
	pushed := aicr(t, "push bundle oci://"+from.Host+"/gpu:1 --source https://git.example.com/gpu --revision abc123 --format json")
	reference := strings.TrimPrefix(field(t, pushed, "reference"), "oci://")

	testenv.Run(t, "oras", "pull", reference, "--output", "pulled")
	assert.Equal(t, field(t, pushed, "identity"), field(t, aicr(t, "inspect pulled/bundle.tgz --format json"), "identity"))
	assert.Contains(t, testenv.Run(t, "oras", "manifest", "fetch", reference), `"org.opencontainers.image.revision":"abc123"`)

	// Both of cosign's formats, with a local key and nothing sent to a transparency log.
	testenv.Run(t, "cosign", "generate-key-pair")
	testenv.Run(t, "cosign", "trusted-root", "create", "--out", "root.json")
	formats := []string{"--new-bundle-format=false", "--new-bundle-format=true"}
	for _, format := range formats {
		testenv.Run(t, "cosign", "sign", "--yes", "--key", "cosign.key", "--tlog-upload=false", "--use-signing-config=false", format, reference)
	}
	aicr(t, "mirror oci://"+reference+" carry")
	direct := aicr(t, "mirror oci://"+reference+" oci://"+to.Host+"/direct --format json")
	from.Stop()
	carried := aicr(t, "mirror carry oci://"+to.Host+"/carried --offline --format json")
	for _, mirrored := range []clitest.Result{direct, carried} {
		assert.Equal(t, field(t, pushed, "digest"), field(t, mirrored, "digest"))
		copied := strings.TrimPrefix(field(t, mirrored, "reference"), "oci://")
		testenv.Run(t, "cosign", "verify", "--key", "cosign.pub", "--insecure-ignore-tlog", formats[0], copied)
		testenv.Run(t, "cosign", "verify", "--key", "cosign.pub", "--insecure-ignore-tlog", formats[1], "--trusted-root", "root.json", copied)
	}
	aicr(t, "mirror carry oci://"+to.Host+"/carried --offline")
}

func TestTwoReleasesOfOneBundle(t *testing.T) {
	t.Parallel()
	workspace(t)
	host := "oci://" + testenv.StartRegistry(t, true).Host
	build(t, "bundle", "")
	for _, release := range []string{"1", "2"} {
		pushed := aicr(t, "push bundle "+host+"/gpu:"+release+" --format json --revision "+release)
		mirrored := aicr(t, "mirror "+host+"/gpu:"+release+" "+host+"/m --format json")
		assert.Equal(t, field(t, pushed, "digest"), field(t, mirrored, "digest"))
	}
	aicr(t, "mirror "+host+"/gpu:1 carry")
	exits(t, 2, words("mirror "+host+"/gpu:2 carry"), "the folder already holds another bundle")

	// The copy at ./bundle does not replace the registry as the export's source.
	aicr(t, "install "+host+"/gpu:1 --export git")
	assert.Contains(t, aicr(t, "install --export git").Out, "No file needed a change")
}

func TestChartVersionsSurviveAMirror(t *testing.T) {
	t.Parallel()
	workspace(t)
	registry := testenv.StartRegistry(t, true)
	prefix := "oci://" + registry.Host + "/m"
	testenv.Write(t, "site.yaml", "apiVersion: aicr/v1\nkind: Site\nflux: {chartMirror: '"+prefix+"'}\n")
	testenv.Write(t, "nodes.yaml", "{kind: Node, metadata: {name: n, labels: {kubernetes.io/os: linux}}}")
	for _, test := range []struct{ version, wantTag string }{{"v2.4.0", "v2.4.0"}, {"2.4.0+site.1", "2.4.0_site.1"}} {
		t.Run(test.version, func(t *testing.T) {
			build(t, "bundle", "{name: agent, version: '"+test.version+"', values: {faults: {bareVersion: true}}}")
			assert.Contains(t, aicr(t, "mirror bundle "+prefix).Out, prefix+"/agent:"+test.wantTag)
			testenv.Run(t, "helm", "pull", prefix+"/agent", "--version", test.version, "--plain-http")
			assert.Contains(t, aicr(t, "install --site site.yaml --dry-run=client").Out, "tag: "+test.wantTag+"\n")
			exits(t, 1, words("check --site site.yaml --nodes nodes.yaml"), "invalid label version=2.4.0+0123456789ab")
		})
	}
	build(t, "bundle", "{name: agent, version: v2.4.0, values: {faults: {bareVersion: true}}}")
	aicr(t, "check --nodes nodes.yaml")
	build(t, "next", "{name: agent, version: v2.4.0, values: {faults: {bareVersion: true}, settings: {a: b}}}")
	assert.NotContains(t, exits(t, 1, words("diff bundle next --site site.yaml")).Out, "0123456789ab")
}

func TestPlainHelmInstallsAMirroredBundle(t *testing.T) {
	t.Parallel()
	c := bareCluster(t)
	c.startKubernetes()
	c.startSimulatedOperator()
	c.addScenarioOneNodes()
	c.addNode("legacy", append(discovered, "legacy-gpu=true")...)
	from := testenv.StartRegistry(t, true)
	to := testenv.StartRegistry(t, true)
	build(t, "oci://"+from.Host+"/gpu:1", withTuning, "--accelerated-node-toleration", "dedicated=gpu:NoSchedule")
	aicr(t, "mirror oci://"+from.Host+"/gpu:1 carry")
	from.Stop()
	mirrored := aicr(t, "mirror carry oci://"+to.Host+"/site --offline --format json")

	require.NoError(t, installAicr())
	// The second install upgrades the first.
	for _, step := range []struct{ dir, flux string }{
		{"from registry", "{insecure: true, chartMirror: '" + field(t, mirrored, "chartMirror") + "'}"},
		{"from folder", "{chartMirror: carry}"},
	} {
		testenv.Write(t, "site.yaml", "apiVersion: aicr/v1\nkind: Site\nexcludeNodes: [legacy-gpu=true]\nflux: "+step.flux+"\n")
		aicr(t, "install "+field(t, mirrored, "reference")+" --site site.yaml "+
			"--toleration reserved-by:NoSchedule --deployer helm --export", step.dir)
		testenv.Run(t, "shellcheck", step.dir+"/install.sh")
		testenv.Run(t, "sh", step.dir+"/install.sh")
		assert.Equal(t, scenarioOne, c.operandTolerations())
		c.runsOn(operands, "plain", "reserved")
		assert.NotNil(t, c.get(object.Ref{APIVersion: "skyhook.nvidia.com/v1alpha1", Kind: "Skyhook", Name: "tuning"}))
		// Helm alone would leave this as it is.
		assert.NotContains(t, c.kubectl("get", "crd", "clusterpolicies.nvidia.com", "-o", "jsonpath={.spec.names.singular}"), "stale")
		c.kubectl("patch", "crd", "clusterpolicies.nvidia.com", "--type=merge", "-p", `{"spec": {"names": {"singular": "stale"}}}`)
	}
}

func TestTheHelmScriptWaitsForACRDThatHasNoConditionsYet(t *testing.T) {
	t.Parallel()
	c := bareCluster(t)
	build(t, "bundle", withTuning)
	aicr(t, "mirror bundle carry")
	testenv.Write(t, "site.yaml", "apiVersion: aicr/v1\nkind: Site\nflux: {chartMirror: carry}\n")
	aicr(t, "install bundle --site site.yaml --deployer helm --export out")
	// This kubectl loses the race with the API server once.
	wrapper := testenv.Write(t, filepath.Join(t.TempDir(), "kubectl"), fmt.Sprintf(`#!/bin/sh
if [ "$1" = wait ] && [ ! -e "$0.failed" ]; then
  echo "error: .status.conditions accessor error" | tee "$0.failed" >&2
  exit 1
fi
exec '%s' "$@"
`, testenv.Tool(t, "kubectl")))
	require.NoError(t, os.Chmod(wrapper, 0o755))
	testenv.Run(t, "env", "WAIT=false", "PATH="+filepath.Dir(wrapper)+":"+os.Getenv("PATH"), "sh", "out/install.sh")
	assert.FileExists(t, wrapper+".failed")
	assert.NotNil(t, c.get(object.Ref{APIVersion: "skyhook.nvidia.com/v1alpha1", Kind: "Skyhook", Name: "tuning"}))
}

func TestApplicationsPassArgoCDsSchema(t *testing.T) {
	t.Parallel()
	crd := testenv.External(t, "AICR_ARGO_CRD", "Argo CD's application-crd.yaml")
	c := bareCluster(t)
	c.installCRDs(crd)
	c.kubectl("create", "namespace", "argocd")
	for _, name := range recipe.Builtin() {
		aicr(t, "bundle --dynamic-tolerations all --recipe "+name)
		aicr(t, "install bundle --toleration reserved-by:NoSchedule --deployer argocd --export "+name)
		c.kubectl("kustomize", name)
		files, err := filepath.Glob(testenv.Abs(t, name+"/*/application.yaml"))
		require.NoError(t, err)
		require.NotEmpty(t, files)
		c.kubectl("apply", "--server-side", "--dry-run=server", "--validate=strict", "-f", strings.Join(files, ","))
	}
}
