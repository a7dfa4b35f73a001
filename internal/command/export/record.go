package export

import (
	"cmp"
	"context"
	"path/filepath"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/site"
)

const recordFile = "aicr-record.yaml"

// NoRecord is an export whose bundle is too large for a record.
const NoRecord finding.Kind = "no-record"

// readRecord returns an empty record where the folder has none that can be read: the next export writes it anew.
func readRecord(path string) record.Record {
	data, _ := yamlfile.Read(path)
	objects, _ := object.Read(yamlfile.Reader{Name: path, Exact: true}, data)
	for _, o := range objects {
		if recorded, err := record.Decode(o); err == nil {
			return recorded
		}
	}
	return record.Record{}
}

// BundleIn returns the bundle in the record of an export's folder, or nil if dir has no such record.
func BundleIn(dir string) *bundlesource.Source {
	if recorded := readRecord(filepath.Join(dir, recordFile)); recorded.Exists() {
		return recorded.Source()
	}
	return nil
}

// RecordIn returns what an export's folder says of the stack, for aicr label. given is needed only where the folder has no record.
func RecordIn(ctx context.Context, dir string, given *bundlesource.Source) (record.Record, error) {
	folder, err := readFolder(dir)
	if err != nil {
		return record.Record{}, err
	}
	if folder.state.Deployer == "" {
		return record.Record{}, hint.Errorf("%s holds no export", dir).WithHint("name the folder of an aicr install --export")
	}
	source := cmp.Or(given, folder.record.Source())
	if source == nil || source.Identity != folder.state.Bundle.Identity {
		return record.Record{}, hint.Errorf("%s was exported from %s, which is not at hand", dir, folder.state.Bundle).
			WithHint("name that bundle with --bundle")
	}
	recorded := folder.state.record(dir, source.Bundle, folder.state.Site)
	recorded.CollectSecrets(redact.From(ctx))
	return recorded, nil
}

// Exported returns what was last exported to dir, and whether anything was. Without a record in the folder, it has no Content.
func Exported(ctx context.Context, dir string) (recorded record.Record, found bool, err error) {
	f := &folder{dir: dir}
	if err := f.readState(); err != nil || f.state.Deployer == "" {
		return recorded, false, err
	}
	var content *bundle.Bundle
	if stored := readRecord(f.path(recordFile)); stored.Bundle == f.state.Bundle {
		content = stored.Content
	}
	recorded = f.state.record(dir, content, f.state.Site)
	recorded.CollectSecrets(redact.From(ctx))
	return recorded, true, nil
}

func (s state) record(dir string, content *bundle.Bundle, exported site.Site) record.Record {
	r := record.Empty(cmp.Or(s.Namespace, s.tool().Namespace))
	r.Content = content
	r.Site = exported
	r.Bundle = s.Bundle
	r.Removed = s.Removed
	r.Patched = s.Clients
	r.Objects = s.policyInventory()
	r.Export = record.Export{Deployer: s.Deployer, Folder: filepath.ToSlash(filepath.Clean(dir))}
	if path, found := pathInRepository(dir); found {
		r.Export.Folder = path
	}
	return r
}

// addRecord puts the bundle and the site in the cluster, so that status, check, diff and label need nothing but a kubeconfig.
func (e *export) addRecord(before *folder) {
	next := e.state.record(e.Dir, e.Bundle.Bundle, e.stack.Site)
	next.Previous = before.record.Previous.After(before.state.Bundle, next.Bundle, e.ReplacesFailing)
	next.SiteFile = e.SiteFile
	if next.IsSameStack(before.record) { // that alone is not worth a commit
		next.SiteFile = before.record.SiteFile
	}
	next.Previous.Overwritten = false // of a path, an export has only the last part
	if next.Deployer().MakesHelmReleases() {
		next.Objects = append(next.Objects, record.Inventory(e.stack)...)
	}
	o, err := next.Encode()
	if err != nil {
		const format = "the export has no record, so status cannot report on it, and check and diff need the bundle and --site: %s"
		e.report(finding.Warningf(NoRecord, format, hint.Cause(err)))
		return
	}
	if next.Deployer().FetchesBundle { // the stack outlives the folder, and so must its record
		flux.KeepFromPruning(o)
	}
	e.record = o
	e.files[recordFile] = yamlfile.Marshal(o)
}
