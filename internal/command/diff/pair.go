package diff

import (
	"context"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/scan"
)

// side is one component before or after. Its component is nil where that side lacks it.
type side struct {
	component *desired.Component
	renderer  chart.Renderer

	docs []*chart.Doc
	// objects and crds are those whose text differs from the other side's. rbac is every role and binding.
	objects map[string]object.Object
	crds    map[string]*apiextensionsv1.CustomResourceDefinition
	rbac    []object.Object
	// shared are the documents, other than CRDs, that both sides have.
	shared []*chart.Doc
	// versions are what the side's version labels hold.
	versions []string
}

// pair is the comparison of one component.
type pair struct {
	name     string
	old, new side
	out      Report
	rendered bool
	// runSecrets are those that the run has read.
	runSecrets *redact.Secrets
}

func (p *pair) add(kind Kind, format string, args ...any) {
	p.out.Changes = append(p.out.Changes, Change{Kind: kind, Component: p.name, Text: p.runSecrets.Sprintf(format, args...)})
}

func (p *pair) uninstalls(format string) {
	p.out.Add(finding.Warningf(change.Uninstalls, format+"; aicr install does so only with --prune", p.name).About(p.name).Asking())
}

func (p *pair) immutable(key, field string) {
	f := finding.Errorf(ImmutableField, "%s: %s changes %s, which is immutable, so the upgrade fails", p.name, key, field)
	p.out.Add(f.About(p.name, key).WithFix(finding.Advise("delete the object before the upgrade; " +
		"that is an outage for what it runs or serves, and a claim takes its data along")))
}

func (p *pair) compare(ctx context.Context) error {
	p.runSecrets = redact.From(ctx)
	old, next := p.old.component, p.new.component
	switch {
	case next == nil:
		p.uninstalls("this uninstalls %s, which leaves the bundle")
		return nil
	case old == nil:
		p.add(Components, "%s", strings.TrimSpace("added "+next.Chart.Name+" "+next.Chart.Version))
	case old.HasChart() && !next.HasChart():
		p.uninstalls("this uninstalls the release %s, which loses its chart")
	case old.HasChart():
		if f, reinstalls := change.Reinstall(*next, old.Installed()); reinstalls {
			p.out.Add(f)
		}
		if old.Chart.Version != next.Chart.Version {
			p.add(Components, "chart %s → %s", old.Chart.Version, next.Chart.Version)
		}
	}
	p.rendered = !rendersAlike(old, next)
	if p.rendered {
		if err := p.render(ctx); err != nil {
			return err
		}
		if err := p.summarize(ctx); err != nil {
			return err
		}
	}
	return p.compareFields()
}

func (s *side) subject() chart.Subject {
	subject := scan.Subject(*s.component)
	subject.Upgrade = true
	return subject
}

func (s *side) render(ctx context.Context) error {
	if s.component == nil {
		return nil
	}
	docs, err := s.renderer.Render(ctx, s.subject())
	if err != nil {
		return err
	}
	s.docs = docs
	if !s.component.HasChart() {
		return nil
	}
	c, err := s.renderer.Finder.Find(ctx, s.component.Chart)
	if err != nil {
		return err
	}
	s.versions = c.Versions()
	return nil
}

func (p *pair) render(ctx context.Context) error {
	if err := parallel.All(ctx, p.old.render, p.new.render); err != nil {
		return err
	}
	err := parallel.All(ctx,
		func(context.Context) error { return p.old.parse(&p.new) },
		func(context.Context) error { return p.new.parse(&p.old) })
	if err != nil {
		return err
	}
	return p.maskRandom(ctx)
}

var rbacKinds = []string{"Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"}

// parse reads only what can matter: text that the other side lacks, and RBAC, where a permission needs both role and binding.
func (s *side) parse(other *side) error {
	s.objects = map[string]object.Object{}
	s.crds = map[string]*apiextensionsv1.CustomResourceDefinition{}
	unchanged := map[string]bool{}
	if s.component != nil && other.component != nil && s.component.Namespace == other.component.Namespace {
		for _, doc := range other.docs {
			unchanged[doc.Text] = true
		}
	}
	for _, doc := range s.docs {
		if doc.IsCRD() {
			if !unchanged[doc.Text] {
				crd, err := doc.CRD()
				if err != nil {
					return err
				}
				s.crds[crd.Name] = crd
			}
			continue
		}
		if unchanged[doc.Text] && !slices.Contains(rbacKinds, doc.Kind) {
			s.shared = append(s.shared, doc)
			continue
		}
		objects, err := s.objectsOf(doc)
		if err != nil {
			return err
		}
		for _, o := range objects {
			if slices.Contains(rbacKinds, o.Kind()) {
				s.rbac = append(s.rbac, o)
			}
			if !unchanged[doc.Text] {
				s.objects[s.key(o)] = o
			}
		}
	}
	return nil
}

func (s *side) objectsOf(doc *chart.Doc) ([]object.Object, error) {
	objects, err := doc.Objects()
	for _, o := range objects {
		o.DefaultNamespace(s.component.Namespace)
	}
	return slices.DeleteFunc(slices.Clone(objects), workload.IsTest), err
}

// key names an object, with its namespace only where that is not the component's.
func (s *side) key(o object.Object) string {
	ref := o.Ref()
	if ref.Namespace == s.component.Namespace {
		ref.Namespace = ""
	}
	return ref.String() + o.Text("metadata", "generateName")
}

// common returns the keys of the objects that both sides have.
func (p *pair) common() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.new.objects)), func(key string) bool { return p.old.objects[key] == nil })
}
