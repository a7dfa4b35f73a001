package atomicfile

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"aicr.example/aicr/internal/test/testenv"
)

func TestReplaceDirLeavesExactlyTheNewFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.Write(t, "out/old", "")
	require.NoError(t, ReplaceDir("out", map[string][]byte{"sub/new": []byte("text")}))
	assert.NoFileExists(t, "out/old")
	assert.Equal(t, "text", testenv.Read(t, "out/sub/new"))
}

func TestAFailureLeavesTheOldContentAndNoTemporaryFile(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, Write("out/file", []byte("old"), 0o600))
	for _, tc := range []struct {
		name string
		err  error
	}{
		{"a file below a file", Write("out/file/below", nil, 0o600)},
		{"a file over a folder", Write("out", nil, 0o600)},
		{"a folder below a file", ReplaceDir("out/file/below", nil)},
		{"a name that is too long", ReplaceDir("out", map[string][]byte{strings.Repeat("n", 300): nil})},
		{"a folder that is too long", ReplaceDir("out", map[string][]byte{strings.Repeat("n", 300) + "/a": nil})},
		{"no room for a temporary file", Write(strings.Repeat("n", 250), nil, 0o600)},
		{"no room for a temporary folder", ReplaceDir(strings.Repeat("n", 250), nil)},
	} {
		t.Run(tc.name, func(t *testing.T) {
			assert.Error(t, tc.err)
		})
	}
	assert.Equal(t, "old", testenv.Read(t, "out/file"))
	entries, err := os.ReadDir(".")
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func names(t *testing.T, dir string) (out []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		out = append(out, entry.Name())
	}
	return out
}

func TestWriteFollowsLinksAndKeepsTheMode(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, Write("shared/private", []byte("old"), 0o600))
	require.NoError(t, os.Mkdir("out", 0o755))
	for _, name := range []string{"private", "new/absent"} {
		require.NoError(t, os.Symlink("../shared/"+name, "out/link"))
		require.NoError(t, Write("out/link", []byte("new"), 0o644))
		assert.Equal(t, "new", testenv.Read(t, "shared/"+name))
		require.NoError(t, os.Remove("out/link"))
	}
	info, err := os.Stat("shared/private")
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode().Perm())

	require.NoError(t, os.Symlink("absent/../loop", "loop"))
	assert.ErrorContains(t, Write("loop", nil, 0o644), "cannot write loop")
}

func TestAWriterRemovesOnlyItsOwnLeftovers(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{".file.tmp-1", ".out.tmp-2/next/a", "out/.next.tmp-3/a", ".other.tmp-4", ".file.tmp-notes"} {
		testenv.Write(t, name, "")
	}
	require.NoError(t, Write("file", nil, 0o644))
	require.NoError(t, ReplaceDir("out", map[string][]byte{"a": nil}))
	assert.Equal(t, []string{".file.tmp-notes", ".other.tmp-4", "file", "out"}, names(t, "."))
	assert.Equal(t, []string{"a"}, names(t, "out"))
}

func TestOverwriteGrowsAndShrinks(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, text := range []string{"a longer text", "a"} {
		testenv.Write(t, "file", "old")
		require.NoError(t, overwrite("file", []byte(text), 3))
		assert.Equal(t, text, testenv.Read(t, "file"))
	}
}

func TestAKilledReplacementFromWithinIsReadableAndFinishes(t *testing.T) {
	for moved := range 3 {
		t.Chdir(t.TempDir())
		for _, name := range []string{"a", "old/file", "lost+found/1"} {
			testenv.Write(t, "out/"+name, "first")
		}
		require.NoError(t, stagePending("out", map[string][]byte{"a": []byte("second"), "b/file": []byte("second")}))
		for _, name := range []string{"a", "b"}[:moved] {
			require.NoError(t, os.Rename("out/"+pendingName+"/"+partsName+"/"+name, "out/"+name))
		}
		assert.Equal(t, "second", testenv.Read(t, Current("out")+"/b/file"))
		assert.Equal(t, []string{"a", "old/file"}, Replaced("out"))

		require.NoError(t, replaceWithin("out", map[string][]byte{"a": []byte("third")}))
		assert.Equal(t, []string{"a", "lost+found"}, names(t, "out"))
		assert.Equal(t, "third", testenv.Read(t, Current("out")+"/a"))
	}
}
