package snapshot

import (
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/pkg/bundle"
)

// tree is some values, and the name under which a message calls them.
type tree struct {
	name   string
	values values.Map
}

// learnSecrets notes those in the trees of one bundle or record, and returns where they are. If there is none, all in them may be saved.
func (t *taker) learnSecrets(trees []tree) (secrets []redact.Location) {
	found := findSecrets(trees)
	for _, tree := range trees {
		if len(found) > 0 {
			t.standIns.Learn(tree.values)
		} else {
			t.standIns.Keep(tree.values)
		}
	}
	return redact.Unallowed(found, nil, nil)
}

func findSecrets(trees []tree) (found []redact.InClear) {
	for _, tree := range trees {
		found = append(found, redact.Find(tree.name, tree.values)...)
	}
	return found
}

// treesOfBundle fails for a component that cannot be read, as a secret in it would not be found.
func treesOfBundle(b *bundle.Bundle) (trees []tree, err error) {
	for _, c := range b.Components {
		objects, err := bundlefiles.Read(b, c)
		if err != nil {
			return nil, err
		}
		whole, err := objects.Tree()
		if err != nil {
			return nil, err
		}
		trees = append(trees, tree{c.Name, whole}, tree{c.Name, values.Map{"repository": c.Chart.Repository}})
	}
	for _, p := range b.Catalog.Platforms {
		for _, component := range slices.Sorted(maps.Keys(p.Values)) {
			trees = append(trees, tree{component, p.Values[component]})
		}
	}
	return trees, nil
}

// decodeRecord returns a record with its trees, and those of its bundle.
func decodeRecord(live object.Object) (record.Record, []tree, error) {
	r, err := record.Decode(live)
	if err != nil {
		return r, nil, err
	}
	bundled, err := treesOfBundle(r.Content)
	trees := []tree{
		{"flux", values.Map{"chartMirror": r.Site.Flux.ChartMirror}},
		{"record", values.Map{"bundle": r.Bundle.Reference, "previous": r.Previous.Reference}},
		{siteedit.TestComponent, siteedit.TestTree(r.Site)},
	}
	for _, pool := range r.Site.Drivers {
		trees = append(trees, tree{"drivers", values.Map{"spec": pool.Spec}})
	}
	for _, component := range slices.Sorted(maps.Keys(r.Site.Values)) {
		trees = append(trees, tree{component, r.Site.Values[component]})
	}
	return r, append(bundled, trees...), err
}
