package bundle_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/testenv"
	"aicr.example/aicr/pkg/bundle"
)

func TestOpenRefusesAnEditedFolder(t *testing.T) {
	for _, tc := range []struct {
		want string
		edit func()
	}{
		{"a.yaml is missing", func() { require.NoError(t, os.Remove("b/a.yaml")) }},
		{"does not match its digest in", func() { testenv.Write(t, "b/a.yaml", "a: 2\n") }},
		{"changed to CRLF", func() { testenv.Write(t, "b/a.yaml", "a: 1\r\n") }},
		{"extra.yaml is not listed", func() { testenv.Write(t, "b/extra.yaml", "") }},
		{"it is not a bundle", func() { require.NoError(t, os.Remove("b/bundle.yaml")) }},
		{"name a folder", func() { require.NoError(t, os.RemoveAll("b")) }},
	} {
		t.Run(tc.want, func(t *testing.T) {
			t.Chdir(t.TempDir())
			require.NoError(t, bundle.New(bundle.Index{Name: "b"}, map[string][]byte{"a.yaml": []byte("a: 1\n")}).Save("b"))
			tc.edit()
			_, err := bundle.Open("b")
			assert.ErrorContains(t, err, tc.want)
		})
	}
}

func TestSaveReplacesOnlyABundle(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, file := range []string{"notes/todo.txt", "other.tgz", "folder.tgz/a"} {
		testenv.Write(t, file, "text")
	}
	for _, tc := range []struct{ path, want string }{
		{"notes", "it holds todo.txt"},
		{"notes/todo.txt", "it is a file"},
		{"other.tgz", "something other than a bundle"},
		{"folder.tgz", "it is a folder"},
		{".", "the current folder"},
	} {
		t.Run(tc.path, func(t *testing.T) {
			assert.ErrorContains(t, sample("one").Save(tc.path), tc.want)
		})
	}
}
