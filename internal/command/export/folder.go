package export

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"aicr.example/aicr/internal/base/atomicfile"
	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/pkg/site"
)

const (
	siteFile  = "site.yaml"
	stateFile = ".aicr-export.yaml"
)

// folder is an export's folder as it was found.
type folder struct {
	dir      string
	state    state
	site     site.Site
	siteData []byte
	record   record.Record
}

// lockFolder makes exports take turns, from reading the site to writing it. That includes those of other folders
// whose site.yaml is a link to the same file.
func lockFolder(ctx context.Context, dir string) (unlock func(), err error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("--export %s is a file: name a folder", dir)
	}
	unlockOwn, err := atomicfile.Lock(ctx, dir)
	if err != nil {
		return nil, err
	}
	shared := linkedSiteFolder(dir)
	if shared == "" {
		return unlockOwn, nil
	}
	unlockShared, err := atomicfile.Lock(ctx, shared)
	if err != nil {
		unlockOwn()
		return nil, err
	}
	return func() {
		unlockShared()
		unlockOwn()
	}, nil
}

// linkedSiteFolder returns the other folder that dir's site.yaml is a link into, or "".
func linkedSiteFolder(dir string) string {
	target, err := filepath.EvalSymlinks(filepath.Join(dir, siteFile))
	if err != nil {
		return ""
	}
	own, ownErr := os.Stat(dir)
	other, otherErr := os.Stat(filepath.Dir(target))
	if ownErr != nil || otherErr != nil || os.SameFile(own, other) {
		return ""
	}
	return filepath.Dir(target)
}

func readFolder(dir string) (*folder, error) {
	f := &folder{dir: dir}
	if err := f.readState(); err != nil {
		return nil, err
	}
	if err := f.readSite(); err != nil {
		return nil, err
	}
	f.record = readRecord(f.path(recordFile))
	return f, nil
}

func (f *folder) readState() error {
	path := f.path(stateFile)
	data, err := yamlfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := (yamlfile.Reader{Name: path}).DecodeKind(data, "Export", &f.state); err != nil {
		return err
	}
	leavesFolder := slices.ContainsFunc(f.state.Files, func(name string) bool { return !filepath.IsLocal(name) })
	unknownDeployer := (f.state.Deployer != "" || len(f.state.Releases) > 0) && !slices.Contains(deployer.Names(), f.state.Deployer)
	if leavesFolder || unknownDeployer {
		return hint.Errorf("%s names a file outside the folder, or an unknown deployer", path).WithHint("restore it from Git")
	}
	return nil
}

func (f *folder) readSite() error {
	path := f.path(siteFile)
	data, err := yamlfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		if !slices.Contains(f.state.Files, siteFile) {
			return nil
		}
		return hint.Errorf("%s is missing, and exporting without it would drop the site", path).
			WithHint("restore it from Git, or export to an empty folder")
	}
	if err != nil {
		return err
	}
	f.siteData = data
	f.site, err = site.Parse(path, data)
	return err
}

func (f *folder) recorded() siteedit.Recorded {
	recorded := siteedit.Recorded{Site: f.site, Removed: f.state.Removed, OtherGates: f.state.Gates}
	if f.state.Deployer != "" { // without the state, the site file is all that tells
		recorded.InForce = &f.state.Site
	}
	recorded.Site.Gates = slices.Concat(f.site.Gates, f.state.Site.Gates)
	return recorded
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

// addSiteFile keeps the file as its author wrote it for as long as it says the same, and after that keeps its comments.
func (e *export) addSiteFile(f *folder) {
	next := e.stack.Site.Marshal()
	if f.siteData != nil && bytes.Equal(f.site.Marshal(), next) {
		e.files[siteFile] = f.siteData
	} else {
		e.files[siteFile] = yamlfile.KeepComments(f.siteData, next)
	}
}

// write brings the folder in line with files, and leaves every other file alone.
func (f *folder) write(files map[string][]byte, next state) ([]File, error) {
	next.Files = slices.Sorted(maps.Keys(files))
	result, changed, err := f.compare(files)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(f.state.Files, []string{stateFile, siteFile}) {
		atomicfile.Tidy(f.path(name))
	}
	if len(changed) > 0 {
		if err := f.writeState(f.stateWhileWriting(changed, next)); err != nil {
			return nil, err
		}
	}
	for _, name := range changed {
		mode := fs.FileMode(0o644)
		if filepath.Ext(name) == ".sh" {
			mode = 0o755
		}
		if err := atomicfile.Write(f.path(name), files[name], mode); err != nil {
			return nil, err
		}
	}
	for _, name := range f.state.Files {
		if files[name] != nil {
			continue
		}
		removed, err := f.remove(name)
		if err != nil {
			return nil, err
		}
		if removed {
			result = append(result, File{Path: f.path(name), Action: "removed"})
		}
	}
	if len(changed) == 0 && bytes.Equal(yamlfile.Marshal(next), yamlfile.Marshal(f.state)) {
		return result, nil
	}
	return result, f.writeState(next)
}

// needsWrite reports whether a file lacks content. It refuses to replace a file that no export wrote.
func (f *folder) needsWrite(name string, content []byte) (bool, error) {
	existing, err := os.ReadFile(f.path(name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return true, nil
	case err != nil:
		return false, err
	case bytes.Equal(existing, content):
		return false, nil
	case name == siteFile || slices.Contains(f.state.Files, name):
		return true, nil
	default:
		return false, hint.Errorf("will not overwrite %s, which no export wrote", f.path(name)).
			WithHint("move it away, or export to a folder of its own")
	}
}

// stateWhileWriting is stored before any other file, so that the same command completes an interrupted export.
// It is the earlier state, with this run's removals and the files that are about to be written.
func (f *folder) stateWhileWriting(changed []string, next state) state {
	s := f.state
	s.Header = next.Header
	s.Removed = next.Removed
	s.Labelled = next.Labelled
	s.Clients = next.Clients
	s.Files = slices.Clone(s.Files)
	for _, name := range changed {
		if name != siteFile { // listing it before it exists would make the next run refuse the folder
			s.Files = append(s.Files, name)
		}
	}
	return s
}

func (f *folder) writeState(s state) error {
	return atomicfile.Write(f.path(stateFile), yamlfile.Marshal(s), 0o644)
}

// remove deletes a file and the folders that this leaves empty. It reports whether the file was there.
func (f *folder) remove(name string) (bool, error) {
	err := os.Remove(f.path(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		// Remove leaves a folder that holds other files, but would take a link to one.
		if info, err := os.Lstat(f.path(dir)); err == nil && info.IsDir() {
			_ = os.Remove(f.path(dir))
		}
	}
	return err == nil, nil
}

// compare says what writing files would do to each, and names those that change.
func (f *folder) compare(files map[string][]byte) (result []File, changed []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		needed, err := f.needsWrite(name, files[name])
		if err != nil {
			return nil, nil, err
		}
		action := "unchanged"
		if needed {
			action = "written"
			changed = append(changed, name)
		}
		result = append(result, File{Path: f.path(name), Action: action})
	}
	return result, changed, nil
}
