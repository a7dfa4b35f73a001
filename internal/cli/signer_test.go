package cli_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/ocirepo"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/fakeapi"
	"aicr.example/aicr/internal/test/fixture"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/site"
)

// pushSigned pushes a bundle of its own to registry, and signs it as cosign would, with a new key that it writes to NAME.pub.
func pushSigned(t *testing.T, registry, name string) (reference string) {
	reference = registry + "/" + name + ":1"
	clitest.Run(t, 0, "bundle --dynamic all --set gpu-operator:operator.labels.by="+name+" -o "+reference, clitest.Fixture()...)
	digest, err := crane.Digest(strings.TrimPrefix(reference, "oci://"))
	require.NoError(t, err)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	public, err := cryptoutils.MarshalPublicKeyToPEM(key.Public())
	require.NoError(t, err)
	testenv.Write(t, name+".pub", string(public))

	claim := fmt.Appendf(nil, `{"critical": {"image": {"docker-manifest-digest": %q}, "type": "cosign container image signature"}}`, digest)
	sum := sha256.Sum256(claim)
	signature, err := key.Sign(rand.Reader, sum[:], crypto.SHA256)
	require.NoError(t, err)
	image, err := mutate.Append(mutate.MediaType(empty.Image, types.OCIManifestSchema1), mutate.Addendum{
		Layer:       static.NewLayer(claim, "application/vnd.dev.cosign.simplesigning.v1+json"),
		Annotations: map[string]string{"dev.cosignproject.cosign/signature": base64.StdEncoding.EncodeToString(signature)},
	})
	require.NoError(t, err)
	require.NoError(t, crane.Push(image, strings.TrimPrefix(registry, "oci://")+"/"+name+":"+ocirepo.AttachmentTag(digest, ".sig")))
	return reference
}

// deliver puts an export's record in the cluster, as its deployer would.
func deliver(t *testing.T, cluster *fakeapi.Server, dir string) {
	cluster.Add(testenv.Read(t, dir+"/aicr-record.yaml"))
}

func TestOnEveryRouteASignerStaysUnderYes(t *testing.T) {
	const plain = " --site site.yaml"
	for _, c := range []struct {
		name string
		// first records the signer, and later is given the other bundles.
		first, later string
		// export is the folder of the fleet's entry, after first has written "git".
		export string
		lost   bool
	}{
		{name: "install", first: "install", later: "install" + plain},
		{name: "a lost record", first: "install", later: "install" + plain, lost: true},
		{name: "flux", first: "install --export git", later: "install --export git" + plain},
		{name: "argocd", first: "install --export git --deployer argocd", later: "install --export git" + plain},
		{name: "helm", first: "install --export git --deployer helm", later: "install --export git" + plain},
		{name: "adopting an export", first: "install --export git --deployer helm", later: "install" + plain + " --adopt"},
		{name: "a fleet", first: "fleet install", later: "fleet install"},
		{name: "a fleet's export", first: "install --export git", later: "fleet install", export: "git"},
		{name: "a renamed export", first: "install --export git", later: "fleet install", export: "renamed"},
		{name: "a stale export", first: "install --export git", later: "fleet install", export: "stale"},
	} {
		t.Run(c.name, func(t *testing.T) {
			cluster := fakeCluster(t)
			registry := clitest.Registry(t)
			ours, theirs := pushSigned(t, registry, "ours"), pushSigned(t, registry, "theirs")
			entry := fleetfile.Cluster{Name: "a", Context: "test", Sites: []string{"site.yaml"}, Export: c.export}
			writeFleet(t, []fleetfile.Cluster{entry})
			testenv.Write(t, "site.yaml", fixture.SiteFile(""))
			clitest.Run(t, 0, "install --export stale "+theirs)
			// No Flux runs here, so a rollout that has written exits 1.
			run := func(line string) clitest.Result {
				if strings.HasPrefix(line, "fleet") {
					line += " --timeout 1ms"
				}
				return clitest.Try(t.Context(), strings.Fields(line+" --yes")...)
			}

			first := run(c.first + " --verify-key ours.pub " + ours)
			require.NotEqual(t, 2, first.Status, first)
			if c.export != "" || strings.HasSuffix(c.later, "--adopt") {
				deliver(t, cluster, "git")
			}
			if c.lost {
				cluster.Remove(record.Ref(flux.DefaultNamespace))
			}
			cluster.TakeWrites()
			theirSigner := "verify: " + string(values.JSON(site.Signer{Key: testenv.Read(t, "theirs.pub")}))
			for _, try := range []struct{ site, flags, refusal string }{
				{"", "", "is not verified"},
				{"verify: {key: ''}", "", "is not verified"},
				{theirSigner, "", "in its place"},
				{"", " --verify-key theirs.pub", "in its place"},
			} {
				testenv.Write(t, "site.yaml", fixture.SiteFile(try.site))
				refused := run(c.later + try.flags + " " + theirs)
				assert.Equal(t, 2, refused.Status, refused)
				assert.Contains(t, refused.Stderr, try.refusal)
			}
			assert.Empty(t, cluster.TakeWrites())

			changed := run(c.later + " --verify-key - --verify-key theirs.pub " + theirs)
			require.NotEqual(t, 2, changed.Status, changed)
			if c.export != "" {
				deliver(t, cluster, c.export)
			}
			assert.Contains(t, run(c.later+" "+ours).Stderr, "is not verified")
			ended := run(c.later + " --verify-key - " + ours)
			assert.NotEqual(t, 2, ended.Status, ended)
		})
	}
}

func TestAPreviewKeepsTheSignerToo(t *testing.T) {
	fakeCluster(t)
	ours := pushSigned(t, clitest.Registry(t), "ours")
	clitest.Run(t, 0, "install --verify-key ours.pub "+ours)
	testenv.Write(t, "site.yaml", fixture.SiteFile(""))
	assert.Empty(t, clitest.Findings(t, clitest.Run(t, 0, "diff --site site.yaml --format json "+ours), finding.Warning))
	testenv.Write(t, "site.yaml", fixture.SiteFile("verify: {identityRegexp: '.*', issuer: x}"))
	assert.Contains(t, clitest.Run(t, 2, "check --site site.yaml "+ours).Stderr, "in its place")
	assert.Contains(t, clitest.Run(t, 2, "install --verify-key=").Stderr, "--verify-key is empty")
	assert.Contains(t, clitest.Run(t, 2, "install --verify-key a --verify-key b").Stderr, "keep one")
}
