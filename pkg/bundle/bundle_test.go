package bundle_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/pkg/bundle"
)

func ExampleOpen() {
	b, err := bundle.Open("../../testdata/formats/v1/bundle")
	if err != nil {
		log.Fatal(err)
	}
	agent, _ := b.Component("agent")
	fmt.Println(b.Name, agent.Chart.Version)
	// Output: fleet 1.0.0
}

func sample(text string) *bundle.Bundle {
	return bundle.New(bundle.Index{Name: "sample"}, map[string][]byte{"a/one.yaml": []byte(text)})
}

type entry struct {
	tar.Header
	text string
}

func archive(t testing.TB, entries ...entry) *bytes.Buffer {
	var buf bytes.Buffer
	zw := gzip.NewWriter(&buf)
	tw := tar.NewWriter(zw)
	for _, e := range entries {
		e.Size = int64(len(e.text))
		require.NoError(t, tw.WriteHeader(&e.Header))
		_, err := tw.Write([]byte(e.text))
		require.NoError(t, err)
	}
	require.NoError(t, tw.Close())
	require.NoError(t, zw.Close())
	return &buf
}

func file(name, text string) entry { return entry{tar.Header{Name: name}, text} }

func TestArchives(t *testing.T) {
	t.Parallel()
	b := sample("a: 1\n")
	index := string(b.File(bundle.IndexFile))
	byHand, err := bundle.ReadArchive(archive(t, entry{Header: tar.Header{Name: "./bundle/", Typeflag: tar.TypeDir}},
		file("./bundle/bundle.yaml", index), file("./bundle/a/one.yaml", "a: 1\n"), file("./bundle/a/._one.yaml", "Finder")))
	require.NoError(t, err)
	assert.Equal(t, b.Archive(), byHand.Archive())

	many := make([]entry, bundle.MaxFiles+1)
	for i := range many {
		many[i] = file(fmt.Sprint(i), "")
	}
	for _, tc := range []struct {
		want    string
		entries []entry
	}{
		{`"../evil" leaves the bundle's folder`, []entry{file("../evil", "")}},
		{`"/etc/evil" leaves the bundle's folder`, []entry{file("/etc/evil", "")}},
		{`"a\\..\\..\\evil" leaves the bundle's`, []entry{file(`a\..\..\evil`, "")}},
		{"is a link or a device", []entry{{Header: tar.Header{Name: "a", Typeflag: tar.TypeSymlink, Linkname: "/"}}}},
		{"is there twice", []entry{file("a", ""), file("a", "")}},
		{"a/one.yaml is missing", []entry{file("bundle.yaml", index)}},
		{"a/one.yaml does not match its digest in", []entry{file("bundle.yaml", index), file("a/one.yaml", "a: 2\n")}},
		{"line endings were changed to CRLF", []entry{file("bundle.yaml", index), file("a/one.yaml", "a: 1\r\n")}},
		{"lies outside the bundle", []entry{file("bundle.yaml", strings.Replace(index, "a/one", "../one", 1))}},
		{"upgrade aicr", []entry{file("bundle.yaml", strings.Replace(index, "aicr/v1", "aicr/v2", 1))}},
		{"more than the limit of 32 MiB", []entry{file("a", strings.Repeat("0", bundle.MaxSize+1))}},
		{"more than the limit of 10000 entries", many},
	} {
		t.Run(tc.want, func(t *testing.T) {
			_, err := bundle.ReadArchive(archive(t, tc.entries...))
			assert.ErrorContains(t, err, tc.want)
		})
	}
	_, err = bundle.ReadArchive(bytes.NewReader(b.Archive()[:100]))
	assert.ErrorContains(t, err, "not a whole .tgz")
}

// If a new compressor fails this, every rebuilt bundle would get another digest: keep the old one.
func TestTheArchiveIsTheSameInEveryRelease(t *testing.T) {
	t.Parallel()
	b, err := bundle.Open("../../testdata/formats/v1/bundle")
	require.NoError(t, err)
	frozen, err := os.ReadFile("../../testdata/formats/v1/bundle.tgz")
	require.NoError(t, err)
	assert.True(t, bytes.Equal(frozen, b.Archive()))
}

func TestAFailedSaveLeavesThePreviousBundle(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	dir := filepath.Join(parent, "bundle")
	require.NoError(t, sample("old").Save(dir))
	unwritable := bundle.New(bundle.Index{Name: "sample"}, map[string][]byte{"a": nil, "a/one.yaml": []byte("new")})
	require.Error(t, unwritable.Save(dir))

	b, err := bundle.Open(dir)
	require.NoError(t, err)
	assert.Equal(t, "old", string(b.File("a/one.yaml")))
	entries, err := os.ReadDir(parent)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func FuzzReadArchive(f *testing.F) {
	f.Add("a/one.yaml", string(sample("a").File(bundle.IndexFile)))
	f.Fuzz(func(t *testing.T, name, index string) {
		if len(name) > 90 || strings.ContainsRune(name, 0) || strings.HasSuffix(name, "/") {
			return // tar cannot write it
		}
		if b, err := bundle.ReadArchive(archive(t, file("bundle.yaml", index), file(name, "a"))); err == nil {
			for _, name := range b.FileNames() {
				require.True(t, filepath.IsLocal(name), name)
			}
		}
	})
}
