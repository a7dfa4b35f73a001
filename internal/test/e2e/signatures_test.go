package e2e

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/format/imageref"
	"aicr.example/aicr/internal/test/testenv"
)

func TestEachKindOfKeyThatCosignSignsWith(t *testing.T) {
	t.Parallel()
	workspace(t)
	sign := useCosign(t)
	host := testenv.StartRegistry(t, true).Host
	build(t, "bundle", "")
	p384, err := ecdsa.GenerateKey(elliptic.P384(), rand.Reader)
	require.NoError(t, err)
	p521, err := ecdsa.GenerateKey(elliptic.P521(), rand.Reader)
	require.NoError(t, err)
	_, edwards, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	for i, key := range []any{p384, p521, edwards} {
		encoded, err := x509.MarshalPKCS8PrivateKey(key)
		require.NoError(t, err)
		testenv.Write(t, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})))
		testenv.Write(t, "other.pub", testenv.Read(t, "cosign.pub"))
		testenv.Run(t, "cosign", "import-key-pair", "--yes", "--key", "key.pem", "--output-key-prefix", "cosign")
		for _, newFormat := range []bool{false, true} {
			reference := fmt.Sprintf("oci://%s/key-%d-%t:1", host, i, newFormat)
			aicr(t, "push bundle "+reference)
			sign(reference, newFormat)
			aicr(t, "inspect "+reference+" --verify-key cosign.pub")
			exits(t, 2, words("inspect "+reference+" --verify-key other.pub"), "none of its signatures fits")
		}
	}
}

func TestCosignVerifiesAMirroredImage(t *testing.T) {
	t.Parallel()
	workspace(t)
	sign := useCosign(t)
	testenv.Run(t, "cosign", "trusted-root", "create", "--out", "root.json")
	from := testenv.StartRegistry(t, true).Host
	to := testenv.StartRegistry(t, true).Host
	image := from + "/agent:1"
	testenv.PushImage(t, image, "amd64", "arm64")
	sign(image, false)
	sign(image, true)
	testenv.Write(t, "pod.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: '"+image+"'}]}}")
	testenv.Write(t, "pod.recipe", "{apiVersion: aicr/v1, kind: Recipe, name: pod, components: [{name: tuning, manifests: [pod.yaml]}]}")
	testenv.Write(t, "nodes.yaml", "{kind: Node, metadata: {name: n, labels: {kubernetes.io/os: linux, kubernetes.io/arch: amd64}}}")
	aicr(t, "bundle --registry registry.yaml --recipe pod.recipe")
	verify := func(image, key string, flags ...string) {
		testenv.Run(t, "cosign", append([]string{"verify", "--key", key, "--insecure-ignore-tlog", image}, flags...)...)
	}
	const tagged = "--new-bundle-format=false"

	aicr(t, "mirror bundle oci://"+to+"/direct --images --nodes nodes.yaml")
	aicr(t, "mirror bundle carry --images --nodes nodes.yaml")
	aicr(t, "mirror carry oci://"+to+"/carried --images")
	for _, prefix := range []string{"/direct", "/carried"} {
		verify(imageref.Mirrored(to+prefix, image), "cosign.pub", tagged)
		verify(imageref.Mirrored(to+prefix, image), "cosign.pub", "--new-bundle-format=true", "--trusted-root", "root.json")
	}

	// The site signs its copy, the source adds a key, and the site signs again what aicr has joined.
	mirrored := imageref.Mirrored(to+"/direct", image)
	signWith := func(key, image string) {
		testenv.Run(t, "cosign", "generate-key-pair", "--output-key-prefix", key)
		testenv.Run(t, "cosign", "sign", "--yes", "--key", key+".key", "--tlog-upload=false", "--use-signing-config=false", tagged, image)
	}
	signWith("site", mirrored)
	signWith("rotated", image)
	aicr(t, "mirror bundle oci://"+to+"/direct --images --nodes nodes.yaml --force")
	signWith("later", mirrored)
	for key := range strings.FieldsSeq("cosign site rotated later") {
		verify(mirrored, key+".pub", tagged)
	}
}
