package ocirepo_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"

	"aicr.example/aicr/internal/base/ocirepo"
	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/oci"
)

// sign attaches text to subject, under cosign's tag or as a referrer, and returns the new manifest.
func sign(t *testing.T, repository string, subject ocispec.Descriptor, text string, asReferrer bool) ocispec.Descriptor {
	t.Helper()
	repo, err := remote.NewRepository(repository)
	require.NoError(t, err)
	repo.PlainHTTP = true
	layer, err := oras.PushBytes(t.Context(), repo, "text/plain", []byte(text))
	require.NoError(t, err)
	options := oras.PackManifestOptions{Layers: []ocispec.Descriptor{layer}}
	if asReferrer {
		options.Subject = &subject
	}
	signature, err := oras.PackManifest(t.Context(), repo, oras.PackManifestVersion1_1, "application/vnd.example.signature", options)
	require.NoError(t, err)
	if !asReferrer {
		require.NoError(t, repo.Tag(t.Context(), signature, ocirepo.AttachmentTag(subject.Digest.String(), ".sig")))
	}
	return signature
}

func signaturesOf(t *testing.T, repository string, subject ocispec.Descriptor) (texts []string) {
	t.Helper()
	layers, err := newClient(t).Attached(t.Context(), oci.Scheme+repository, subject.Digest.String(), func(string) bool { return true })
	require.NoError(t, err)
	for _, layer := range layers {
		texts = append(texts, string(layer.Data))
	}
	return texts
}

func TestSignaturesTravelAndASignedIndexStaysWhole(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name                      string
		asReferrer, throughFolder bool
	}{
		{name: "a tag"},
		{name: "a referrer", asReferrer: true},
		{name: "a tag through a folder", throughFolder: true},
		{name: "a referrer through a folder", asReferrer: true, throughFolder: true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			from := serve(t, nil)
			to := serve(t, nil)
			image := from + "/a:1"
			testenv.PushImage(t, image, "amd64", "arm64")
			index := indexAt(t, image)
			request := toRegistry(image, to, "amd64")
			dir := t.TempDir()
			mirror := func() ocirepo.CopiedImage {
				if tc.throughFolder {
					mustRun(t, ocirepo.Copy{Images: request.Images, ToDir: dir, Architectures: request.Architectures})
					layout, err := ocirepo.OpenLayout(dir)
					require.NoError(t, err)
					require.Equal(t, request.Images, layout.Tags())
					request.FromDir = dir
				}
				return mustRun(t, request).Images[0]
			}

			sign(t, from+"/a", index.Manifests[0], "of one image", tc.asReferrer)
			assert.True(t, mirror().Narrowed, "nothing is attached to the index")
			assert.Equal(t, []string{"of one image"}, signaturesOf(t, to+"/a", index.Manifests[0]))

			signature := sign(t, from+"/a", index.Descriptor, "of the index", tc.asReferrer)
			assert.False(t, mirror().Narrowed)
			assert.Equal(t, index.Descriptor.Digest.String(), digestOf(t, to+"/a:1"))
			assert.Equal(t, []string{"of the index"}, signaturesOf(t, to+"/a", index.Descriptor))

			sign(t, from+"/a", index.Descriptor, "a later one", tc.asReferrer)
			if tc.asReferrer {
				sign(t, from+"/a", signature, "of a referrer", true)
			}
			assert.True(t, mirror().Present)
			assert.ElementsMatch(t, []string{"of the index", "a later one"}, signaturesOf(t, to+"/a", index.Descriptor))
			if tc.asReferrer {
				assert.Equal(t, []string{"of a referrer"}, signaturesOf(t, to+"/a", signature))
			}
		})
	}
}

func TestReferrersComeFromTagsWhereTheAPIIsRefused(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusFound} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			t.Parallel()
			host := serve(t, func(w http.ResponseWriter, r *http.Request) bool {
				switch {
				case r.URL.Path == "/unsupported":
					w.WriteHeader(http.StatusBadRequest)
				case strings.Contains(r.URL.Path, "/referrers/"):
					w.Header().Set("Location", "/unsupported") // which only a redirect follows
					w.WriteHeader(status)
				default:
					return false
				}
				return true
			})
			testenv.PushImage(t, host+"/a:1", "amd64")
			index := indexAt(t, host+"/a:1").Descriptor
			sign(t, host+"/a", index, "signed", true)
			assert.Equal(t, []string{"signed"}, signaturesOf(t, host+"/a", index))

			mustRun(t, ocirepo.Copy{Images: []string{host + "/a:1"}, Rename: func(string) string { return host + "/image:1" }})
			assert.Equal(t, []string{"signed"}, signaturesOf(t, host+"/image", index))

			asBundle := oci.Artifact{Repository: oci.Scheme + host + "/a", Digest: index.Digest.String()}
			_, err := new(oci.Client).Copy(t.Context(), asBundle, oci.Scheme+host+"/bundle:1", false)
			require.NoError(t, err)
			assert.Equal(t, []string{"signed"}, signaturesOf(t, host+"/bundle", index))
		})
	}
}

func TestAnIndexStaysWholeIfItsSignaturesAreDenied(t *testing.T) {
	t.Parallel()
	image := serve(t, func(w http.ResponseWriter, r *http.Request) bool {
		denied := strings.HasSuffix(r.URL.Path, ".sig")
		if denied {
			w.WriteHeader(http.StatusForbidden)
		}
		return denied
	}) + "/a:1"
	whole := testenv.PushImage(t, image, "amd64", "arm64")
	copied := mustRun(t, toRegistry(image, serve(t, nil), "amd64")).Images[0]
	assert.True(t, copied.SignaturesDenied)
	assert.Equal(t, whole, copied.Digest)
}

func TestWhatOnlyHasTheNameOfASignatureIsLeftOut(t *testing.T) {
	t.Parallel()
	from := serve(t, nil)
	digest := testenv.PushImage(t, from+"/a:1", "amd64", "arm64")
	for _, suffix := range []string{"", ".sig"} {
		testenv.PushImage(t, from+"/a:"+ocirepo.AttachmentTag(digest, suffix), "amd64")
	}
	copied := mustRun(t, toRegistry(from+"/a:1", serve(t, nil), "amd64")).Images[0]
	assert.Zero(t, copied.Attachments)
	assert.True(t, copied.Narrowed)
}
