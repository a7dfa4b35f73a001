package ocirepo_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/base/ocirepo"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/oci"
)

// toRegistry is the request to copy an image to the same name on another host.
func toRegistry(image, host string, architectures ...string) ocirepo.Copy {
	rename := func(image string) string { return host + image[strings.Index(image, "/"):] }
	return ocirepo.Copy{Images: []string{image}, Rename: rename, Architectures: architectures}
}

func mustRun(t *testing.T, request ocirepo.Copy) *ocirepo.Copied {
	t.Helper()
	copied, err := run(t, request)
	require.NoError(t, err)
	return copied
}

func architecturesOf(index ocirepo.Manifest) (all []string) {
	for _, entry := range index.Manifests {
		all = append(all, entry.Platform.Architecture)
	}
	return all
}

func indexAt(t *testing.T, image string) ocirepo.Manifest {
	t.Helper()
	index, err := newClient(t).Manifest(t.Context(), oci.Scheme+image)
	require.NoError(t, err)
	return index
}

func TestTwoRunsIntoOneRegistryKeepBothArchitectures(t *testing.T) {
	t.Parallel()
	image := serve(t, nil) + "/a:1"
	testenv.PushImage(t, image, "amd64", "arm64", "ppc64le")
	for _, tc := range []struct {
		name string
		// before is in the path of the first run's PUT that waits until the second run has ended.
		before      string
		fromFolders bool
	}{
		{name: "during the upload", before: "/blobs/"},
		{name: "between the last look and the write", before: "/manifests/1"},
		{name: "from two folders", before: "/manifests/1", fromFolders: true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			var first, second ocirepo.Copy
			var overtaken atomic.Bool
			to := serve(t, func(_ http.ResponseWriter, r *http.Request) bool {
				if r.Method == http.MethodPut && strings.Contains(r.URL.Path, tc.before) && overtaken.CompareAndSwap(false, true) {
					_, err := run(t, second)
					assert.NoError(t, err)
				}
				return false
			})
			request := func(architecture string) ocirepo.Copy {
				if !tc.fromFolders {
					return toRegistry(image, to, architecture)
				}
				load := toRegistry(image, to)
				load.FromDir = t.TempDir()
				mustRun(t, ocirepo.Copy{Images: load.Images, ToDir: load.FromDir, Architectures: []string{architecture}})
				return load
			}
			first = request("amd64")
			second = request("arm64")
			copied := mustRun(t, first)
			require.True(t, overtaken.Load())
			index := indexAt(t, to+"/a:1")
			assert.ElementsMatch(t, []string{"amd64", "arm64"}, architecturesOf(index))
			assert.Equal(t, index.Descriptor.Digest.String(), copied.Images[0].Digest)
		})
	}
}

func TestTwoRunsIntoOneFolderKeepEverything(t *testing.T) {
	t.Parallel()
	from := serve(t, nil)
	for _, name := range []string{"/both:1", "/east:1", "/west:1"} {
		testenv.PushImage(t, from+name, "amd64", "arm64", "ppc64le")
	}
	dir := t.TempDir()
	request := func(own, architecture string) ocirepo.Copy {
		return ocirepo.Copy{Images: []string{from + "/both:1", from + own}, ToDir: dir, Architectures: []string{architecture}}
	}
	waiting, err := newClient(t).PlanCopy(t.Context(), request("/east:1", "amd64"))
	require.NoError(t, err)
	mustRun(t, request("/west:1", "arm64"))
	_, err = waiting.Run(t.Context(), func(int64, int64) {})
	require.NoError(t, err)

	layout, err := ocirepo.OpenLayout(dir)
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{from + "/both:1", from + "/east:1", from + "/west:1"}, layout.Tags())
	index, err := ocirepo.ResolveManifest(t.Context(), layout, from+"/both:1")
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"amd64", "arm64"}, architecturesOf(index))
}

func TestATagThatIsTakenDuringTheCopyStays(t *testing.T) {
	t.Parallel()
	image := serve(t, nil) + "/a:1"
	to := serve(t, nil)
	testenv.PushImage(t, image, "amd64")
	plan, err := newClient(t).PlanCopy(t.Context(), toRegistry(image, to))
	require.NoError(t, err)
	theirs := testenv.PushImage(t, to+"/a:1", "amd64")
	_, err = plan.Run(t.Context(), func(int64, int64) {})
	require.ErrorContains(t, err, "--force")
	assert.Equal(t, theirs, digestOf(t, to+"/a:1"))
}

func TestForceForOneArchitectureKeepsTheOther(t *testing.T) {
	t.Parallel()
	image := serve(t, nil) + "/a:1"
	to := serve(t, nil)
	testenv.PushImage(t, image, "amd64", "arm64")
	mustRun(t, toRegistry(image, to))
	before := indexAt(t, to+"/a:1")
	testenv.PushImage(t, image, "amd64", "arm64")
	request := toRegistry(image, to, "amd64")
	request.Force = true
	mustRun(t, request)
	after := indexAt(t, to+"/a:1").Manifests
	require.Len(t, after, 2)
	assert.Equal(t, indexAt(t, image).Manifests[0].Digest, after[0].Digest)
	assert.Equal(t, before.Manifests[1].Digest, after[1].Digest)
}
