package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
)

// A folder that cannot be swapped is replaced from within. Meanwhile its subfolder pendingName holds the new files twice:
// wholeName stays complete, for readers, and the entries of partsName move up one by one. oldName lists the files that they replace.
const (
	pendingName = ".aicr-pending"
	wholeName   = "whole"
	partsName   = "parts"
	oldName     = "old"
)

// ReplaceDir makes dir, which Lock has made, hold exactly files. Their names are relative and use forward slashes.
func ReplaceDir(dir string, files map[string][]byte) error {
	dir, err := Resolve(dir)
	if err != nil {
		return err
	}
	Tidy(dir)
	TidyDir(dir)
	if swap(dir, files) == nil {
		return nil
	}
	// dir is a mount point, its parent is read-only, or the system has no swap. Any other cause shows again here.
	return failed(dir, replaceWithin(dir, files))
}

// Current returns the folder from which to read dir's files: dir itself, unless a ReplaceDir was killed halfway.
func Current(dir string) string {
	whole := filepath.Join(dir, pendingName, wholeName)
	if _, err := os.Stat(whole); err == nil {
		return whole
	}
	return dir
}

// Replaced lists the files that dir held before a ReplaceDir that was killed halfway. Some of them may still be there.
func Replaced(dir string) []string {
	list, _ := os.ReadFile(filepath.Join(dir, pendingName, oldName)) // there is none unless one was killed
	return strings.Split(string(list), "\n")
}

// swap writes a new folder beside dir, and exchanges the two in one step.
func swap(dir string, files map[string][]byte) error {
	old, err := os.Stat(dir)
	if err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), temporaryPrefix(dir))
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	next := filepath.Join(work, "next")
	if err := writeTree(next, files); err != nil {
		return err
	}
	if err := os.Chmod(next, old.Mode()|0o700); err != nil {
		return err
	}
	if err := exchange(next, dir); err != nil {
		return err
	}
	syncDir(filepath.Dir(dir))
	return nil
}

// replaceWithin changes nothing until all the new files are on the disk.
func replaceWithin(dir string, files map[string][]byte) error {
	if err := finishPending(dir); err != nil {
		return err
	}
	if err := stagePending(dir, files); err != nil {
		return err
	}
	return finishPending(dir)
}

func stagePending(dir string, files map[string][]byte) error {
	work, err := os.MkdirTemp(dir, temporaryPrefix("next"))
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	for _, name := range []string{wholeName, partsName} {
		if err := writeTree(filepath.Join(work, name), files); err != nil {
			return err
		}
	}
	if err := Write(filepath.Join(work, oldName), []byte(strings.Join(listFiles(dir), "\n")), 0o644); err != nil {
		return err
	}
	if err := os.Chmod(work, 0o755); err != nil {
		return err
	}
	if err := os.Rename(work, filepath.Join(dir, pendingName)); err != nil {
		return err
	}
	syncDir(dir)
	return nil
}

func listFiles(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			names = append(names, name)
		case !IsContent(name):
			return fs.SkipDir
		}
		return nil
	})
	return names
}

// finishPending moves the pending files, if there are any, into place. It can be repeated after a kill at any point.
func finishPending(dir string) error {
	pending := filepath.Join(dir, pendingName)
	parts, err := os.ReadDir(filepath.Join(pending, partsName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, part := range parts {
		target := filepath.Join(dir, part.Name())
		if err := os.RemoveAll(target); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(pending, partsName, part.Name()), target); err != nil {
			return err
		}
	}
	if err := removeAllBut(dir, filepath.Join(pending, wholeName)); err != nil {
		return err
	}
	syncDir(dir)
	// The rename comes first, so that no reader finds half of the whole copy.
	done := filepath.Join(dir, temporaryPrefix("done")+"0")
	if err := os.Rename(pending, done); err != nil {
		return err
	}
	return os.RemoveAll(done)
}

// removeAllBut removes the entries of dir that model lacks.
func removeAllBut(dir, model string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if _, err := os.Lstat(filepath.Join(model, entry.Name())); errors.Is(err, fs.ErrNotExist) && IsContent(entry.Name()) {
			if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeTree makes a new folder of files. It syncs only once all are written, since syncs that wait together cost little more than one.
func writeTree(root string, files map[string][]byte) error {
	if err := os.Mkdir(root, 0o755); err != nil {
		return err
	}
	for name, data := range files {
		path := filepath.Join(root, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o644); err != nil {
			return err
		}
	}
	return syncTree(root)
}

func syncTree(root string) error {
	var group errgroup.Group
	group.SetLimit(64)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		group.Go(func() error {
			if entry.IsDir() {
				syncDir(path)
				return nil
			}
			return syncFile(path)
		})
		return nil
	})
	return errors.Join(err, group.Wait())
}

func syncFile(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0) // Windows syncs no file that is open only for reading
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
