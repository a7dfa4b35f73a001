package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"aicr.example/aicr/internal/test/clitest"
	"aicr.example/aicr/internal/test/testenv"
)

// canMount is true in a mount namespace of the test's own. Outside, it runs the test in one, and returns false.
func canMount(t *testing.T) bool {
	const inside = "AICR_TEST_OWN_MOUNTS"
	if os.Getenv(inside) != "" {
		return true
	}
	if _, err := testenv.Try(t, "unshare", "--map-root-user", "--mount", "true"); err != nil {
		t.Skipf("this needs user namespaces: %v", err)
	}
	t.Setenv(inside, "true")
	self, err := os.Executable()
	require.NoError(t, err)
	testenv.Run(t, "unshare", "--map-root-user", "--mount", self, "-test.run=^"+t.Name()+"$")
	return false
}

func mount(t *testing.T, source, target, kind string, flags uintptr) {
	require.NoError(t, unix.Mount(source, target, kind, flags, ""))
	t.Cleanup(func() { assert.NoError(t, unix.Unmount(target, unix.MNT_DETACH)) })
}

func mountDisk(t *testing.T, dir string) {
	require.NoError(t, os.MkdirAll(dir, 0o755))
	mount(t, "tmpfs", dir, "tmpfs", 0)
}

func TestAMountPointServesAsOutput(t *testing.T) {
	if !canMount(t) {
		return
	}
	twoBundles(t)
	for _, parent := range []string{"writable", "read-only"} {
		mountDisk(t, parent)
		for _, name := range []string{"bundle", "mirror", "export"} {
			mountDisk(t, parent+"/"+name)
			require.NoError(t, os.Mkdir(parent+"/"+name+"/lost+found", 0o700))
		}
		mount(t, testenv.Write(t, parent+".tgz", ""), testenv.Write(t, parent+"/bundle.tgz", ""), "", unix.MS_BIND)
		if parent == "read-only" {
			require.NoError(t, unix.Mount("", parent, "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))
		}
		for _, out := range []string{parent + "/bundle", parent + "/bundle.tgz"} {
			clitest.Run(t, 0, "bundle -o "+out, clitest.Fixture()...)
			clitest.Run(t, 0, "bundle --dynamic-tolerations all --dynamic-selectors all -o "+out)
			clitest.Run(t, 0, "diff two "+out)
		}
		assert.Equal(t, treeOf(t, "two"), treeOf(t, parent+"/bundle"))
		assert.DirExists(t, parent+"/bundle/lost+found")
		clitest.Run(t, 0, "mirror one "+parent+"/mirror")
		clitest.Run(t, 0, "install one --export "+parent+"/export")
	}
}

func TestAFullDiskAtEachPointLosesNothing(t *testing.T) {
	if !canMount(t) {
		return
	}
	twoBundles(t)
	mountDisk(t, "disk")
	resize := func(bytes int64) {
		require.NoError(t, unix.Mount("", "disk", "", unix.MS_REMOUNT, fmt.Sprint("size=", bytes)))
	}
	for _, c := range []struct {
		before, line string
		keepsAll     bool
	}{
		{"bundle -o disk/out", "bundle --dynamic-tolerations all -o disk/out", true},
		{"bundle -o disk", "bundle --dynamic-tolerations all -o disk", true},
		{"bundle -o disk/out.tgz", "bundle --dynamic-tolerations all -o disk/out.tgz", true},
		{"bundle -o disk/other.tgz", "mirror one disk/out", false},
		{"mirror two disk/out", "mirror one disk/out --force", false},
		{"bundle -o disk/other.tgz", "install two --toleration a:NoSchedule --export disk/out", false},
		{"install two --toleration a:NoSchedule --export disk/out", "install one --toleration b:NoSchedule --export disk/out", false},
	} {
		start := func() {
			entries, err := os.ReadDir("disk")
			require.NoError(t, err)
			for _, entry := range entries {
				require.NoError(t, os.RemoveAll("disk/"+entry.Name()))
			}
			clitest.Run(t, 0, c.before)
		}
		start()
		before := treeOf(t, "disk")
		clitest.Run(t, 0, c.line)
		want := treeOf(t, "disk")
		for free := int64(0); ; free++ {
			start()
			var disk unix.Statfs_t
			require.NoError(t, unix.Statfs("disk", &disk))
			resize((int64(disk.Blocks-disk.Bfree) + free) * int64(os.Getpagesize()))
			r := clitest.Try(t.Context(), strings.Fields(c.line)...)
			resize(1 << 30)
			if r.Status == 0 {
				assert.Positive(t, free, c.line)
				break
			}
			require.Contains(t, r.Stderr, "make room", c.line)
			if c.keepsAll {
				require.Equal(t, before, treeOf(t, "disk"), c.line)
			}
			clitest.Run(t, 0, c.line)
			require.Equal(t, want, treeOf(t, "disk"), "%s, with %d pages free", c.line, free)
		}
	}
}
