package siteedit

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/site"
)

// maxFiles is how many site files may make one site.
const maxFiles = 100

// readFiles lays each site file over those before it.
func (f *Flags) readFiles(b *bundle.Bundle) (site.Site, error) {
	if len(f.Files) > maxFiles {
		return site.Site{}, hint.Errorf("%d site files make this site, and the limit is %d", len(f.Files), maxFiles).WithHint("join some of them")
	}
	merged := values.Map{}
	for _, name := range f.Files {
		data, err := f.readFile(name)
		if err != nil {
			return site.Site{}, err
		}
		s, err := site.Parse(name, data)
		if err != nil {
			return s, err
		}
		CollectSecrets(f.Secrets, s)
		if len(f.Files) == 1 {
			return s, nil
		}
		s.ResolveAliases(b.Index)
		var written values.Map
		if err := (yamlfile.Reader{Name: name}).Decode(data, &written); err != nil {
			return s, err
		}
		clearWritten(merged, written)
		merged = layerSite(merged, s)
	}
	return parseTree(strings.Join(f.Files, " with "), merged)
}

func layerSite(earlier values.Map, later site.Site) values.Map {
	if later.Verify != (site.Signer{}) { // the parts of two signers make no third
		delete(earlier, "verify")
	}
	if later.Test != nil { // nor do those of two Jobs
		delete(earlier, "test")
	}
	return layer(nil, earlier, values.From(later)).(values.Map)
}

func parseTree(name string, tree values.Map) (site.Site, error) {
	return site.Parse(name, yamlfile.Marshal(values.Merge(tree, values.Map{"apiVersion": yamlfile.APIVersion, "kind": "Site"})))
}

// Layer returns the site that two files with these sites make.
func Layer(earlier, later site.Site) (site.Site, error) {
	return parseTree("the site", layerSite(values.From(earlier).(values.Map), later))
}

func (f *Flags) readFile(name string) ([]byte, error) {
	if data, read := f.fileData[name]; read {
		return data, nil
	}
	data, err := yamlfile.Read(name)
	if err != nil {
		return nil, err
	}
	if f.fileData == nil {
		f.fileData = map[string][]byte{}
	}
	f.fileData[name] = data
	return data, nil
}

// clearWritten removes from merged what a later file sets to false or "", which a parsed site cannot tell from leaving it out.
// A signer stays: an empty key is what a template leaves of an unset variable.
func clearWritten(merged, written values.Map) {
	for _, leaf := range values.Leaves(written) {
		if value, _ := values.Get(written, leaf); leaf[0] != "verify" && (value == false || value == "") {
			values.Delete(merged, leaf)
		}
	}
}

// layer returns later laid over earlier, both of which stand at path in a site: maps merge, lists add, and otherwise later wins.
func layer(path values.Path, earlier, later any) any {
	switch later := later.(type) {
	case values.Map:
		out, _ := earlier.(values.Map)
		out = values.DeepCopy(out)
		for key, value := range later {
			out[key] = layer(path.Child(key), out[key], value)
		}
		return out
	case []any:
		if out, isList := earlier.([]any); isList && !values.Covered(replacedWhole, path) {
			return addItems(path, slices.Clone(out), later)
		}
	}
	return later
}

// replacedWhole are where a site has Helm values, whose lists Helm replaces too.
var replacedWhole = []values.Path{{"values"}, {"tolerationLists"}, {"drivers", "spec"}}

// addItems appends items to list. One for the same nodes as an earlier one is laid over that.
func addItems(path values.Path, list, items []any) []any {
	nodesOf := func(item any) any {
		entry, _ := item.(values.Map)
		return entry["nodes"]
	}
	for _, item := range items {
		switch i := slices.IndexFunc(list, func(other any) bool { return nodesOf(item) != nil && nodesOf(other) == nodesOf(item) }); {
		case i < 0:
			list = append(list, item)
		case path.Equal(values.Path{"sharing"}): // a pool is shared in one way
			list[i] = item
		default:
			list[i] = layer(path, list[i], item)
		}
	}
	return list
}
