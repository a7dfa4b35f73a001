package ocirepo_test

import (
	"bytes"
	"cmp"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"oras.land/oras-go/v2/content"

	"aicr.example/aicr/internal/base/ocirepo"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/oci"
)

// serve starts a registry in memory. fault sees each request first, and reports whether it has answered.
func serve(t *testing.T, fault func(http.ResponseWriter, *http.Request) bool) string {
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault == nil || !fault(w, r) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "http://127.0.0.1", "localhost", 1)
}

func newClient(t *testing.T) ocirepo.Client {
	return (&oci.Client{RegistryConfig: testenv.Write(t, filepath.Join(t.TempDir(), "config.json"), "{}")}).Remote()
}

func run(t *testing.T, request ocirepo.Copy) (*ocirepo.Copied, error) {
	plan, err := newClient(t).PlanCopy(t.Context(), request)
	if err != nil {
		return nil, err
	}
	return plan.Run(t.Context(), func(int64, int64) {})
}

func digestOf(t *testing.T, image string) string {
	digest, err := crane.Digest(image)
	require.NoError(t, err)
	return digest
}

func TestArchitecturesAndTakenTags(t *testing.T) {
	t.Parallel()
	from := serve(t, nil)
	to := serve(t, nil)
	whole := testenv.PushImage(t, from+"/a:1", "amd64", "arm64", "ppc64le")
	copyFor := func(image string, force bool, architectures ...string) (*ocirepo.Copied, error) {
		rename := func(image string) string { return strings.Replace(image, from, to, 1) }
		return run(t, ocirepo.Copy{Images: []string{image}, Rename: rename, Architectures: architectures, Force: force})
	}
	copied, err := copyFor(from+"/a:1", false, "arm64")
	require.NoError(t, err)
	assert.True(t, copied.Images[0].Narrowed)
	assert.EqualValues(t, 2, copied.Blobs)
	ref, err := name.ParseReference(to + "/a:1")
	require.NoError(t, err)
	_, err = remote.Image(ref, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: "arm64"}))
	require.NoError(t, err)

	copied, err = copyFor(from+"/a:1", false, "amd64", "riscv64")
	require.NoError(t, err)
	assert.Equal(t, []string{"riscv64"}, copied.Images[0].Lacks)
	_, err = remote.Image(ref, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: "arm64"}))
	require.NoError(t, err, "the first cluster keeps its architecture")

	for _, architectures := range [][]string{nil, {"amd64"}} { // the index grows, and never shrinks
		_, err = copyFor(from+"/a:1", false, architectures...)
		require.NoError(t, err)
		assert.Equal(t, whole, digestOf(t, to+"/a:1"))
	}
	_, err = copyFor(from+"/a:1", false, "s390x")
	require.ErrorContains(t, err, "not built for s390x")

	moved := testenv.PushImage(t, from+"/a:1", "amd64", "arm64")
	_, err = copyFor(from+"/a:1", false)
	require.ErrorContains(t, err, "--force")
	_, err = copyFor(from+"/a:1@"+moved, false, "amd64")
	require.NoError(t, err)
	assert.Equal(t, moved, digestOf(t, to+"/a@"+moved), "one that is named by its digest stays whole")
	assert.Equal(t, whole, digestOf(t, to+"/a:1"))
	_, err = copyFor(from+"/a:1", true)
	require.NoError(t, err)
	assert.Equal(t, moved, digestOf(t, to+"/a:1"))
}

func TestAFolderResumesAndRepairs(t *testing.T) {
	t.Parallel()
	var refuse atomic.Bool
	from := serve(t, func(w http.ResponseWriter, r *http.Request) bool {
		if refuse.Load() && strings.Contains(r.URL.Path, "/b/blobs/") {
			w.WriteHeader(http.StatusForbidden)
			return true
		}
		return false
	})
	testenv.PushImage(t, from+"/a:1", "amd64")
	testenv.PushImage(t, from+"/b:1", "amd64")
	dir := t.TempDir()
	request := ocirepo.Copy{Images: []string{from + "/a:1", from + "/b:1"}, ToDir: dir}
	refuse.Store(true)
	_, err := run(t, request)
	require.Error(t, err)
	layout, err := ocirepo.OpenLayout(dir)
	require.NoError(t, err)
	assert.Empty(t, layout.Tags())

	refuse.Store(false)
	_, err = run(t, request)
	require.NoError(t, err)
	copied, err := run(t, request)
	require.NoError(t, err)
	assert.Zero(t, copied.Blobs)

	image, err := crane.Pull(from + "/a:1")
	require.NoError(t, err)
	manifest, err := image.Manifest()
	require.NoError(t, err)
	layer := filepath.Join("blobs", "sha256", manifest.Layers[0].Digest.Hex)
	content := testenv.Read(t, filepath.Join(dir, layer))
	testenv.Write(t, filepath.Join(dir, layer), strings.Repeat("x", len(content)))
	copied, err = run(t, request)
	require.NoError(t, err)
	assert.EqualValues(t, 1, copied.Blobs)

	next := t.TempDir()
	testenv.Write(t, filepath.Join(next, layer+".partial"), content[:100])
	copied, err = run(t, ocirepo.Copy{Images: request.Images[:1], FromDir: dir, ToDir: next})
	require.NoError(t, err)
	assert.Equal(t, manifest.Config.Size+int64(len(content))-100, copied.Bytes)
	assert.Equal(t, content, testenv.Read(t, filepath.Join(next, layer)))
}

func TestASharedLayerIsSentOnce(t *testing.T) {
	t.Parallel()
	from := serve(t, nil)
	testenv.PushImage(t, from+"/a:1", "amd64")
	require.NoError(t, crane.Copy(from+"/a:1", from+"/b:1"))
	to := testenv.StartRegistry(t, true).Host // unlike the one in memory, it keeps each repository's blobs apart
	rename := func(image string) string { return strings.Replace(image, from, to, 1) }
	copied, err := run(t, ocirepo.Copy{Images: []string{from + "/a:1", from + "/b:1"}, Rename: rename})
	require.NoError(t, err)
	image, err := crane.Pull(to + "/b:1")
	require.NoError(t, err)
	manifest, err := image.Manifest()
	require.NoError(t, err)
	assert.Equal(t, manifest.Config.Size+manifest.Layers[0].Size, copied.Bytes)
}

func TestAPartialBlobStartsAgainIfItsSourceCannotSeek(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	desc := content.NewDescriptorFromBytes("text/plain", []byte("whole"))
	path := filepath.Join(dir, "blobs", "sha256", desc.Digest.Encoded())
	testenv.Write(t, path+".partial", "wh")
	require.NoError(t, ocirepo.NewLayout(dir).Push(t.Context(), desc, io.MultiReader(strings.NewReader("whole"))))
	assert.Equal(t, "whole", testenv.Read(t, path))
}

// blobsOf returns the paths in a layout of the manifest and the layer of an index's first image.
func blobsOf(t *testing.T, image string) (manifest, layer string) {
	entry := indexAt(t, image).Manifests[0].Digest
	layers := indexAt(t, image+"@"+entry.String()).Layers
	return filepath.Join("blobs", "sha256", entry.Encoded()), filepath.Join("blobs", "sha256", layers[0].Digest.Encoded())
}

func TestOneRerunFinishesWithASourceThatIgnoresRanges(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusOK, http.StatusPartialContent} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			t.Parallel()
			origin := serve(t, nil)
			testenv.PushImage(t, origin+"/a:1", "amd64")
			_, layer := blobsOf(t, origin+"/a:1")
			var ranges atomic.Int32
			proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: origin})
			from := serve(t, func(w http.ResponseWriter, r *http.Request) bool {
				ranged := r.Header.Get("Range") != ""
				r.Header.Del("Range")
				ignoring := *proxy
				ignoring.ModifyResponse = func(response *http.Response) error {
					response.Header.Set("Accept-Ranges", "bytes")
					if ranged {
						ranges.Add(1)
						response.StatusCode = status
					}
					return nil
				}
				ignoring.ServeHTTP(w, r)
				return true
			})
			whole := t.TempDir()
			mustRun(t, ocirepo.Copy{Images: []string{origin + "/a:1"}, ToDir: whole})
			want := testenv.Read(t, filepath.Join(whole, layer))

			dir := t.TempDir()
			testenv.Write(t, filepath.Join(dir, layer+".partial"), want[:100])
			mustRun(t, ocirepo.Copy{Images: []string{from + "/a:1"}, ToDir: dir})
			assert.EqualValues(t, 1, ranges.Load())
			assert.Equal(t, want, testenv.Read(t, filepath.Join(dir, layer)))
		})
	}
}

func TestADamagedFileInAFolderIsNamed(t *testing.T) {
	t.Parallel()
	image := serve(t, nil) + "/a:1"
	testenv.PushImage(t, image, "amd64")
	manifest, layer := blobsOf(t, image)
	overwrite := func(path string) error {
		data, err := os.ReadFile(path)
		return cmp.Or(err, os.WriteFile(path, make([]byte, len(data)), 0o644))
	}
	for _, tc := range []struct {
		name, file string
		damage     func(path string) error
		toFolder   bool
	}{
		{name: "a changed layer", file: layer, damage: overwrite},
		{name: "a changed layer, to a folder", file: layer, damage: overwrite, toFolder: true},
		{name: "half a layer", file: layer, damage: func(path string) error { return os.Truncate(path, 100) }},
		{name: "no layer", file: layer, damage: os.Remove},
		{name: "a changed manifest", file: manifest, damage: overwrite},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			load := toRegistry(image, serve(t, nil))
			load.FromDir = t.TempDir()
			if tc.toFolder {
				load.ToDir = t.TempDir()
			}
			save := ocirepo.Copy{Images: load.Images, ToDir: load.FromDir}
			mustRun(t, save)
			path := filepath.Join(load.FromDir, tc.file)
			require.NoError(t, tc.damage(path))
			_, err := run(t, load)
			require.ErrorIs(t, err, ocirepo.ErrDamaged)
			require.ErrorContains(t, err, path)

			mustRun(t, save)
			mustRun(t, load)
		})
	}
}

func TestASingleImageTellsItsArchitecture(t *testing.T) {
	t.Parallel()
	image := serve(t, nil) + "/a:1"
	single, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: "amd64"})
	require.NoError(t, err)
	require.NoError(t, crane.Push(single, image))
	assert.Equal(t, []string{"arm64"}, mustRun(t, toRegistry(image, serve(t, nil), "amd64", "arm64")).Images[0].Lacks)
}

func TestACopyWaitsForASlowCommit(t *testing.T) {
	t.Parallel()
	image := serve(t, nil) + "/a:1"
	testenv.PushImage(t, image, "amd64")
	client := &oci.Client{IdleTimeout: time.Second, RegistryConfig: testenv.Write(t, filepath.Join(t.TempDir(), "config.json"), "{}")}
	to := serve(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/blobs/") {
			body, err := io.ReadAll(r.Body)
			assert.NoError(t, err)
			r.Body = io.NopCloser(bytes.NewReader(body))
			time.Sleep(client.IdleTimeout * 3 / 2)
		}
		return r.Context().Err() != nil // a registry drops an upload whose client has left
	})
	plan, err := client.Remote().PlanCopy(t.Context(), toRegistry(image, to))
	require.NoError(t, err)
	_, err = plan.Run(t.Context(), func(int64, int64) {})
	require.NoError(t, err)
}
