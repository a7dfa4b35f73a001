package snapshot

import (
	"maps"
	"slices"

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

func treesOfBundle(b *bundle.Bundle) (trees []tree) {
	for _, c := range b.Components {
		objects, _ := bundlefiles.Read(b, c) // filling the bundle reports files that cannot be read
		whole, _ := objects.Tree()
		trees = append(trees, tree{c.Name, whole}, tree{c.Name, values.Map{"repository": c.Chart.Repository}})
	}
	for _, p := range b.Catalog.Platforms {
		for _, component := range slices.Sorted(maps.Keys(p.Values)) {
			trees = append(trees, tree{component, p.Values[component]})
		}
	}
	return trees
}

// treesOfRecord returns those of the recorded bundle too.
func treesOfRecord(r record.Record) []tree {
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
	return append(treesOfBundle(r.Content), trees...)
}
