package export

import (
	"cmp"
	"path/filepath"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/flux"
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

// addRecord puts the bundle and the site in the cluster, so that status, check and diff need nothing but a kubeconfig.
func (e *export) addRecord(before *folder) {
	next := record.Empty(cmp.Or(e.state.Namespace, e.state.tool().Namespace))
	next.Content = e.Bundle.Bundle
	next.Site = e.stack.Site
	next.Bundle = e.state.Bundle
	next.Previous = before.record.Previous
	if before.state.Bundle.Identity != next.Bundle.Identity {
		next.Previous = record.Previous{Origin: before.state.Bundle}
	}
	next.Export = record.Export{Deployer: e.state.Deployer, Folder: filepath.ToSlash(filepath.Clean(e.Dir))}
	if path, found := pathInRepository(e.Dir); found {
		next.Export.Folder = path
	}
	if next.Deployer().MakesHelmReleases() {
		next.Objects = record.Inventory(e.stack)
	}
	next.Objects = append(e.policyInventory(), next.Objects...)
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
