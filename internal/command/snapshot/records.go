package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/trim"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/recipe"
	"aicr.example/aicr/pkg/site"
)

// readRecords reads the record in namespace, and any that is where a deployer keeps one by default.
func (t *taker) readRecords(ctx context.Context, namespace string) error {
	namespaces := []string{namespace}
	for _, tool := range deployer.All {
		namespaces = append(namespaces, tool.Namespace)
	}
	for _, in := range distinct(namespaces) {
		if err := t.readRecord(ctx, in, in == namespace); err != nil {
			return err
		}
	}
	return nil
}

// readRecord saves the record or else its copy. Of a copy that is not read, it saves the name.
func (t *taker) readRecord(ctx context.Context, namespace string, isNamed bool) error {
	var found bool
	for _, ref := range []object.Ref{record.Ref(namespace), record.CopyRef(namespace)} {
		live, err := t.client.Get(ctx, ref)
		note := t.noteRead
		if isNamed { // elsewhere, one that may not be read counts as absent
			note = t.noteRequiredRead
		}
		if err := note(ref, err); err != nil {
			return err
		}
		if found || kube.IsForbidden(err) {
			t.keep(live)
		} else if live != nil {
			t.addRecord(ctx, live)
		}
		found = live != nil || err != nil
	}
	return nil
}

func (t *taker) addRecord(ctx context.Context, live object.Object) {
	leaveOut := func(why string) {
		t.addGap(live.Ref(), fmt.Sprintf("the snapshot leaves it out, as it %s", why))
		const format = "%s is left out with the objects that repeat it, as it %s; so check, diff and import cannot use this snapshot"
		t.Add(finding.Warningf(NotSaved, format, live.Ref(), why).About("", live.Ref().String()))
	}
	recorded, err := record.Decode(live)
	if err != nil {
		leaveOut("cannot be searched for secrets: " + redact.Text(hint.Cause(err)))
		return
	}
	recorded.CollectSecrets(redact.From(ctx))
	t.components = append(t.components, recorded.Content.Components...)
	stack, _ := recorded.Stack() // each command that needs it reports the error
	if stack != nil {
		t.stacks = append(t.stacks, stack)
	}
	if secrets := t.learnSecrets(treesOfRecord(recorded)); len(secrets) > 0 {
		leaveOut(fmt.Sprintf("holds a secret in clear at %s", secrets[0]))
		t.withheld = append(t.withheld, recorded)
		return
	}
	for _, c := range recorded.Content.Components {
		if stack != nil && stack.Component(c.Name) != nil { // a mirror or a pool makes values that neither has
			t.standIns.Keep(stack.Component(c.Name).Tree())
		}
	}
	t.objects[live.Ref()] = &item{live: live, role: trim.Installed, isRecord: true}
	t.records = append(t.records, recorded)
}

// tree is some values, and the name under which a message calls them.
type tree struct {
	name   string
	values values.Map
}

// learnSecrets learns the secrets in the trees of one bundle or record, and returns where they are. If there is none, all in them may be saved.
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

// addComponents adds those of the given bundle and of the built-in registry.
func (t *taker) addComponents(context.Context) error {
	if given := t.options.Bundle; given != nil {
		stack, err := desired.New(given.Bundle, site.Site{}, deployer.Direct.Namespace)
		if err != nil {
			return err
		}
		t.stacks = append(t.stacks, stack)
		t.components = append(t.components, given.Bundle.Components...)
		t.learnSecrets(treesOfBundle(given.Bundle))
	}
	known, err := KnownComponents(t.options.Registry)
	if err != nil {
		return err
	}
	for _, c := range known {
		t.components = append(t.components, Outline(c))
		t.standIns.Keep(c.Values)
	}
	for _, c := range t.components {
		t.standIns.Public(c.Name, c.Namespace, c.Chart.Name)
	}
	return nil
}

// KnownComponents returns each built-in component with its defaults, and those of own that have a chart. own may be nil.
func KnownComponents(own *recipe.Registry) (components []recipe.Component, err error) {
	builtin, err := recipe.LoadRegistry("")
	if err != nil {
		return nil, err
	}
	registry := cmp.Or(own, builtin)
	for _, name := range slices.Concat(builtin.Names(), registry.Names()) {
		alone, err := registry.Alone(name)
		if err != nil { // it has no chart, or no version, so no release can be known for it
			continue
		}
		if c := alone.Components[0]; !slices.ContainsFunc(components, func(other recipe.Component) bool { return other.Name == c.Name }) {
			components = append(components, c)
		}
	}
	return components, nil
}

// Outline returns as much of c as it takes to find its release.
func Outline(c recipe.Component) bundle.Component {
	return bundle.Component{Name: c.Name, Namespace: c.Namespace, Chart: c.Chart, Singleton: c.Traits.Singleton}
}

// recordedNamespaces are those of the recorded stacks' components.
func (t *taker) recordedNamespaces() (namespaces []string) {
	for _, r := range t.records {
		for _, c := range r.Content.Components {
			namespaces = append(namespaces, c.Namespace)
		}
	}
	return distinct(namespaces)
}
