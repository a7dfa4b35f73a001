package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/ocirepo"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/command/lock"
	"aicr.example/aicr/internal/command/mirror"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/internal/format/imageref"
	"aicr.example/aicr/internal/render/images"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/recipe"
	"aicr.example/aicr/pkg/site"
)

// useCosign makes a key pair in the current folder, and returns what signs with it in one of cosign's formats.
func useCosign(t testing.TB) (sign func(reference string, newFormat bool)) {
	testenv.Setenv(t, "COSIGN_PASSWORD", "")
	testenv.Setenv(t, "TUF_ROOT", t.TempDir())
	testenv.Setenv(t, "TUF_MIRROR", "file://"+t.TempDir()) // keeps cosign from fetching Sigstore's public root
	testenv.Run(t, "cosign", "generate-key-pair")
	return func(reference string, newFormat bool) {
		testenv.Run(t, "cosign", "sign", "--yes", "--key", "cosign.key", "--tlog-upload=false", "--use-signing-config=false",
			fmt.Sprint("--new-bundle-format=", newFormat), strings.TrimPrefix(reference, "oci://"))
	}
}

func TestOnlyASignedBundleIsWritten(t *testing.T) {
	t.Parallel()
	c := quietCluster(t)
	sign := useCosign(t)
	testenv.Run(t, "cosign", "generate-key-pair", "--output-key-prefix", "other")
	testenv.Run(t, "cosign", "trusted-root", "create", "--out", "root.json")
	host := testenv.StartRegistry(t, true).Host
	push := func(tag string, flags ...string) (reference, digest string) {
		reference = "oci://" + host + "/gpu:" + tag
		build(t, reference, "", append(flags, "--force", "--set", "gpu-operator:operator.labels.tag="+tag)...)
		return reference, field(t, aicr(t, "inspect --format json "+reference), "digest")
	}
	refused := func(reference, flags, why string) {
		t.Helper()
		for _, command := range []string{"install %s", "install %s --export out", "pull %s -o out", "mirror %s out", "inspect %s"} {
			exits(t, 2, words(fmt.Sprintf(command, reference)+" "+flags), "is not verified", why)
			assert.NoDirExists(t, testenv.Abs(t, "out"))
		}
		assert.Empty(t, c.list(object.ConfigMap, "aicr/managed"))
	}
	const key = "--verify-key cosign.pub"
	signed := map[bool]string{}
	for _, newFormat := range []bool{false, true} {
		tag := fmt.Sprint("format-", newFormat)
		reference, digest := push(tag)
		refused(reference, key, "it has no signature")
		sign(reference, newFormat)
		aicr(t, "mirror "+reference+" "+tag+" "+key)
		for _, place := range []string{reference, tag} {
			assert.Contains(t, aicr(t, "inspect "+place+" "+key).Stderr, "verified: signed by the key")
			refused(place, "--verify-key other.pub", "none of its signatures fits")
			refused(place, "--certificate-identity a --certificate-oidc-issuer b --trusted-root root.json", "none of its signatures fits")
		}
		signed[newFormat] = "oci://" + host + "/gpu@" + digest

		_, moved := push(tag, "--set", "gpu-operator:driver.version=1.2.3")
		refused(reference, key, "it has no signature")
		if !newFormat {
			require.NoError(t, crane.Tag(host+"/gpu:"+ocirepo.AttachmentTag(digest, ".sig"), ocirepo.AttachmentTag(moved, ".sig")))
			refused(reference, key, "for another digest")
		}
	}

	unsigned, _ := push("unsigned")
	for _, where := range []string{"", " --export git"} {
		aicr(t, "install "+signed[true]+" "+key+where)
		exits(t, 2, words("install "+unsigned+where), "it has no signature")
		aicr(t, "install --toleration a:NoSchedule"+where)
		aicr(t, "install "+signed[false]+where)
		exits(t, 2, words("install --verify-key other.pub --yes"+where), "in its place", "--verify-key -")
		exits(t, 2, words("install --verify-key - --verify-key other.pub --yes"+where), "none of its signatures fits")
		exits(t, 2, words("install "+unsigned+" --verify-key -"+where), "accepts any bundle", "--yes")
		aicr(t, "install "+unsigned+" --verify-key - --yes"+where)
	}

	plain := testenv.Read(t, "git/site.yaml")
	testenv.Write(t, "git/site.yaml", plain+"verify: "+string(values.JSON(site.Signer{Key: testenv.Read(t, "cosign.pub")})))
	exits(t, 2, words("install --export git"), "it has no signature")
	exits(t, 2, words("mirror "+unsigned+" out --images --site git/site.yaml"), "it has no signature")
	aicr(t, "install --export git "+signed[true])
	testenv.Write(t, "git/site.yaml", plain)
	exits(t, 2, words("install --export git --yes "+unsigned), "it has no signature")
	const endsInDash = " --certificate-identity-regexp gpu- --certificate-oidc-issuer b --trusted-root root.json"
	exits(t, 2, words("install --export new "+unsigned+endsInDash), "it has no signature")
}

func TestALockedChartIsPinnedAndAChangedOneRefused(t *testing.T) {
	t.Parallel()
	c := liveCluster(t)
	c.startSimulatedOperator()
	c.addNode("gpu", discovered...)
	origin := "oci://" + testenv.StartRegistry(t, true).Host
	publish := func(archive string) { testenv.Run(t, "helm", "push", archive, origin+"/charts", "--plain-http") }
	publish(filepath.Join(shared, "charts", "agent-1.0.0.tgz"))
	registry := testenv.Read(t, "registry.yaml")
	registry = strings.Replace(registry, c.repository+", defaultChart: agent", origin+"/charts, defaultChart: agent", 1)
	testenv.Write(t, "registry.yaml", registry)
	build(t, "unlocked", withAgent)
	const lockIt = "recipe lock --registry registry.yaml --recipe next.yaml"
	locked := clitest.JSON[lock.Report](t, aicr(t, lockIt+" --format json")).Charts
	build(t, "bundle", withAgent)
	pinned := locked[2].Lock.Manifest
	require.NotEmpty(t, pinned)
	printed := aicr(t, "install --dry-run=client").Out
	assert.Contains(t, printed, "digest: "+pinned)

	// The mirror's tags are taken by the same charts with no lock.
	aicr(t, "mirror unlocked "+origin+"/mirror")
	aicr(t, "mirror bundle "+origin+"/mirror")

	changed := filepath.Join(testenv.Charts(t), "agent-1.0.0")
	testenv.Write(t, filepath.Join(changed, "templates", "more.yaml"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: smuggled}}")
	testenv.Run(t, "helm", "package", changed, "--destination", "changed")
	publish("changed/agent-1.0.0.tgz")
	testenv.Setenv(t, "AICR_CACHE_DIR", t.TempDir())
	for _, command := range []string{"check", "inspect bundle --images", "mirror bundle out", "diff unlocked bundle", lockIt} {
		for _, from := range []string{"", " --chart-dir changed"} {
			exits(t, 2, words(command+from), "has changed since it was locked")
		}
	}
	assert.NoDirExists(t, testenv.Abs(t, "out"))

	testenv.Run(t, "oras", "push", strings.TrimPrefix(origin, "oci://")+"/mirror/agent:1.0.0", "changed/agent-1.0.0.tgz:"+helm.LayerType)
	testenv.Write(t, "site.yaml", fixture.SiteFile("flux: {insecure: true, chartMirror: '"+origin+"/mirror'}"))
	assert.NotContains(t, aicr(t, "install --site site.yaml --wait --timeout 2m").Out, "by version")
	assert.Nil(t, c.get(object.ConfigMap.In("agent", "smuggled")), "Flux follows the digest, and not the moved tag")
}

func TestAnAirGapFromTheLockToThePods(t *testing.T) {
	t.Parallel()
	testenv.External(t, "AICR_GPU_OPERATOR", "the operator's binary")
	c := liveCluster(t)
	installed := c.startOperator()
	system := []string{node.NFDPrefix + "kernel-version.full=6.8.0", node.SystemIDLabel + "=ubuntu", "kubernetes.io/arch=amd64"}
	c.addNode("system", "kubernetes.io/arch=amd64")
	c.addNode("a", slices.Concat(discovered, system, []string{node.SystemVersionLabel + "=24.04"})...)
	c.addNode("b", slices.Concat(discovered, system, []string{node.SystemVersionLabel + "=22.04", "pool=old"})...)
	testenv.Write(t, "nodes.yaml", c.kubectl("get", "nodes", "-o", "yaml"))
	const pools = "drivers: [{nodes: pool=old, version: 580.173.02}]\n"
	testenv.Write(t, "site.yaml", fixture.SiteFile(pools))

	from := testenv.StartRegistry(t, true)
	to := testenv.StartRegistry(t, true)
	const components = "{name: skyhook-operator, enabled: false}, " +
		"{name: gpu-operator, values: {gdrcopy: {enabled: true}, dcgm: {enabled: true}}}"
	reference := "oci://" + from.Host + "/gpu:1"
	build(t, "unlocked", components)
	aicr(t, "recipe lock --registry registry.yaml --recipe next.yaml")
	build(t, reference, components, "--dynamic", "all")
	useCosign(t)(reference, true)
	listed := words(aicr(t, "inspect --images --site site.yaml --nodes nodes.yaml "+reference).Out)
	for _, image := range listed {
		testenv.PushImage(t, from.Host+"/"+image, "amd64", "arm64")
	}
	outside := from.ServeAs(t, "nvcr.io", "registry.k8s.io")
	testenv.Run(t, "env", append(outside, words("aicr mirror "+reference+" carry --images --site site.yaml --nodes nodes.yaml")...)...)
	from.Stop()

	const load = "mirror carry oci://%s/site --images --offline --verify-key cosign.pub --format json"
	mirrored := clitest.JSON[mirror.Report](t, aicr(t, fmt.Sprintf(load, to.Host)))
	assert.Zero(t, clitest.JSON[mirror.Report](t, aicr(t, fmt.Sprintf(load, to.Host))).Copied.Blobs)
	testenv.Write(t, "site.yaml", fixture.SiteFile(pools+"flux: {insecure: true, chartMirror: '"+mirrored.ChartMirror+"'}"))
	flags := " --site site.yaml --image-mirror " + mirrored.ImageMirror + " --pull-secret pull"
	exits(t, 0, words("install "+mirrored.Reference+flags+" --verify-key cosign.pub"), "the pull secret pull is not in gpu-operator")
	installed()
	c.runsOn([]string{"nvidia-device-plugin-daemonset", "nvidia-dcgm", "gpu-feature-discovery"}, "a", "b")
	testenv.Eventually(t, func() error {
		if drivers := c.list(object.Pod, "app.kubernetes.io/component=nvidia-driver"); len(drivers) != 2 {
			return fmt.Errorf("there are %d driver pods: %s", len(drivers), c.kubectl("get", "nvidiadrivers", "-o", "jsonpath={..message}"))
		}
		return nil
	})
	pulled := map[string]bool{}
	for _, pod := range c.list(object.Pod, "") {
		assert.Contains(t, fmt.Sprint(pod.Items("spec", "imagePullSecrets")), "pull", pod.Name())
		for _, image := range images.Names(images.Of(pod)) { // these are also the images that a pod is told to start
			pulled[image] = true
		}
	}
	for image := range pulled {
		require.True(t, strings.HasPrefix(image, mirrored.ImageMirror+"/"), image)
		_, err := crane.Config(image)
		assert.NoError(t, err, image)
	}
	for _, driver := range []string{"595.91.07-ubuntu24.04", "580.173.02-ubuntu22.04"} {
		assert.Contains(t, pulled, mirrored.ImageMirror+"/nvcr.io/nvidia/driver:"+driver)
	}
	t.Log(len(listed), "images were listed, and pods name", len(pulled))
	aicr(t, "check")
}

func TestWithoutNodesTheDriverIsMirroredForEverySystem(t *testing.T) {
	t.Parallel()
	workspace(t)
	from := testenv.StartRegistry(t, true)
	build(t, "bundle", "")
	const driver = "nvcr.io/nvidia/driver:580.1.0"
	for _, image := range append(words(aicr(t, "inspect --images").Out), driver+"-rhel9", driver+"-ubuntu24.04", driver+"-6.8.0-ubuntu24.04") {
		testenv.PushImage(t, from.Host+"/"+image, "amd64", "arm64")
	}
	outside := from.ServeAs(t, "registry.example.com", "nvcr.io")
	printed := testenv.Run(t, "env", append(outside, words("aicr mirror bundle carry --images")...)...)
	assert.Equal(t, 2, strings.Count(printed, driver), printed)
	assert.NotContains(t, printed, "architectures")

	build(t, "next", withAgent)
	aicr(t, "mirror next carry --force")
	exits(t, 2, words("mirror carry oci://"+from.Host+"/site --images"), "not complete for its bundle")
}

func TestNoBuiltinRecipeLeavesAnImageOutsideTheMirror(t *testing.T) {
	t.Parallel()
	workspace(t)
	useRealCharts(t)
	testenv.Write(t, "site.yaml", fixture.SiteFile("images: {mirror: m.example/p, pullSecret: pull}"))
	testenv.Write(t, "nodes.yaml", string(values.JSON(nodeObject(t, "a", append(labelled, node.SystemIDLabel+"=ubuntu")...))))
	for _, name := range recipe.Builtin() {
		aicr(t, "bundle --dynamic images --recipe "+name)
		var want []string
		for _, image := range words(aicr(t, "inspect --images --nodes nodes.yaml").Out) {
			want = append(want, imageref.Mirrored("m.example/p", image))
		}
		assert.ElementsMatch(t, want, words(aicr(t, "inspect --images --nodes nodes.yaml --site site.yaml").Out), name)
		checked := clitest.Exec(t, words("check --nodes nodes.yaml --site site.yaml --format json")...)
		for _, f := range clitest.Findings(t, checked, finding.Error, finding.Warning) { // a note is a gap that the registry admits
			assert.NotContains(t, []finding.Kind{images.OutsideMirror, images.NoPullSecret}, f.Kind, "%s: %s", name, f.Message)
		}
	}
}
