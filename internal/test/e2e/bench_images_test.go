package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/command/mirror"
	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

// The 20 images have 2 GiB of distinct layers: each has 96 MiB of its own, and one of two bases of 64 MiB.
func BenchmarkMirrorImages(b *testing.B) {
	workspace(b)
	testenv.Tool(b, "crane")
	from := testenv.StartRegistry(b, true)
	to := testenv.StartRegistry(b, true)
	noise := rand.NewChaCha8([32]byte{})
	layer := func(mib int) v1.Layer {
		data := make([]byte, mib<<20)
		_, _ = noise.Read(data) // it never fails
		return static.NewLayer(data, types.DockerLayer)
	}
	bases := []v1.Layer{layer(64), layer(64)}
	var containers, pairs string
	for i := range 20 {
		image, err := mutate.AppendLayers(empty.Image, bases[i%2], layer(96))
		require.NoError(b, err)
		name := fmt.Sprintf("%s/image-%d:1", from.Host, i)
		require.NoError(b, crane.Push(image, name))
		containers += fmt.Sprintf("{name: c%d, image: '%s'},", i, name)
		pairs += fmt.Sprintf("%s %s/peer/image-%d:1\n", name, to.Host, i)
	}
	testenv.Write(b, "pairs", pairs)
	testenv.Write(b, "pod.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: all}, spec: {containers: ["+containers+"]}}")
	testenv.Write(b, "pod.recipe", "{apiVersion: aicr/v1, kind: Recipe, name: pod, components: [{name: tuning, manifests: [pod.yaml]}]}")
	aicr(b, "bundle --registry registry.yaml --recipe pod.recipe")
	ours := "aicr mirror bundle oci://" + to.Host + "/ours --images"
	emptied := "rm -rf " + filepath.Join(to.Dir, "docker")
	const peer = "xargs -L1 -P%d crane copy <pairs"
	compare(b, "beside crane copy", emptied, ours, fmt.Sprintf(peer, 1), 0)
	compare(b, "beside four crane copies at once", emptied, ours, fmt.Sprintf(peer, 4), 0)
	require.Zero(b, clitest.JSON[mirror.Report](b, aicr(b, strings.TrimPrefix(ours, "aicr ")+" --format json")).Copied.Blobs)
	compare(b, "a rerun beside crane's", "", ours, fmt.Sprintf(peer, 1), 0)
}
