package validate

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/scan"
)

// The kinds of finding about what a cluster refuses.
const (
	// Refused is a field that the API server refuses.
	Refused finding.Kind = "refused"
	// APINotServed is an object of an API version that the cluster lacks.
	APINotServed finding.Kind = "api-not-served"
	// InvalidImage is an image reference that no kubelet can parse.
	InvalidImage finding.Kind = "invalid-image"
	// KubeVersion is a chart whose kubeVersion excludes the cluster.
	KubeVersion finding.Kind = "kube-version"
	// ChartURL is a chart that Flux cannot fetch from where its repository's index points.
	ChartURL finding.Kind = "chart-url"
	// NotValidated is a kind of object that could not be validated in full.
	NotValidated finding.Kind = "not-validated"
)

// Rendered is a component with what its rendering showed.
type Rendered struct {
	desired.Component
	*scan.Scan
}

// problem is a refusal of one rendered object.
type problem struct {
	Refusal
	object object.Object
	doc    *chart.Doc
}

// id is the same for a problem in every rendering that has it.
func (p problem) id() string { return fmt.Sprint(nameOf(p.object), " ", p.Field, " ", p.Reason) }

// outcome is the verdict on a rendering.
type outcome struct {
	problems []problem
	// unchecked has the kinds that were not validated, as "KIND (API-VERSION)", each with the reason.
	unchecked map[string]string
	// unparsed says that some text is not YAML, which the scan reports.
	unparsed bool
}

// Stack validates all that the components render. The notes say what could not be validated.
func Stack(ctx context.Context, renderer chart.Renderer, target Target, all []Rendered) ([]finding.Finding, error) {
	var docs []*chart.Doc
	for _, c := range all {
		docs = append(docs, c.Docs...)
	}
	v := New(target, docs)
	found, err := parallel.Map(ctx, runtime.GOMAXPROCS(0), all, func(ctx context.Context, c Rendered) ([]finding.Finding, error) {
		out, err := v.docs(ctx, c.Docs)
		if err != nil {
			return nil, err
		}
		t := &tracer{validator: v, renderer: renderer, component: c.Component, before: out.problems}
		findings := append(chartURL(ctx, renderer, c.Component), findingsOf(ctx, t, c.Scan)...)
		for _, kind := range slices.Sorted(maps.Keys(out.unchecked)) {
			f := finding.Notef(NotValidated, "%s: %s was not fully validated: %s", c.Name, kind, out.unchecked[kind])
			findings = append(findings, f.About(c.Name, kind))
		}
		return findings, ctx.Err()
	})
	return slices.Concat(found...), err
}

func (v *Validator) docs(ctx context.Context, docs []*chart.Doc) (outcome, error) {
	out := outcome{unchecked: map[string]string{}}
	for _, doc := range docs {
		if doc.IsCRD() {
			continue
		}
		objects, err := doc.Objects()
		out.unparsed = out.unparsed || err != nil
		for _, o := range objects {
			if workload.IsTest(o) {
				continue
			}
			verdict, err := v.Object(ctx, o)
			if err != nil {
				return out, err
			}
			for _, refusal := range verdict.Refusals {
				out.problems = append(out.problems, problem{refusal, o, doc})
			}
			if verdict.Unchecked != "" {
				out.unchecked[fmt.Sprintf("%s (%s)", o.Kind(), o.Ref().APIVersion)] = verdict.Unchecked
			}
		}
	}
	return out, nil
}

// findingsOf gives one finding for the objects that have the same thing wrong, as one value can spoil many.
func findingsOf(ctx context.Context, t *tracer, scanned *scan.Scan) (findings []finding.Finding) {
	var distinct []problem
	objects := map[string][]string{}
	key := func(p problem) string { return fmt.Sprint(p.Field, p.Detail, p.doc.IsManifest()) }
	for _, p := range t.before {
		if scanned.HasProblem(p.doc, p.object, p.Field.String()) {
			continue
		}
		if objects[key(p)] == nil {
			distinct = append(distinct, p)
		}
		objects[key(p)] = append(objects[key(p)], nameOf(p.object))
	}
	for _, p := range distinct {
		kind := Refused
		consequence := "; the API server refuses it"
		switch {
		case p.Reason == BadImage:
			kind = InvalidImage
			consequence = ""
		case p.Reason == NotServed:
			kind = APINotServed
			consequence = ""
		case (p.Reason == Null || p.Reason == UnknownField) && !p.doc.IsManifest():
			consequence = "; Flux 2.8 and later, and Helm 4, apply server-side, which refuses it"
		}
		cause, fix := t.trace(ctx, p)
		if cause != nil {
			consequence += ". It comes from the value " + cause.String()
		}
		what := strings.TrimSpace(p.Field.String() + " " + p.Detail)
		f := finding.Errorf(kind, "%s: %s: %s%s", t.component.Name, objects[key(p)], what, consequence)
		findings = append(findings, f.About(t.component.Name, nameOf(p.object)).WithFix(fix))
	}
	return findings
}

// WrongVersion is the finding for a chart that Helm refuses to install on the cluster.
func WrongVersion(c desired.Component, err *chart.VersionError) finding.Finding {
	fix := finding.Advise("use a version of the chart that supports this Kubernetes, or upgrade the cluster")
	if err.OnlySuffix() {
		fix = finding.Advise("Helm takes the vendor's suffix for a pre-release: use a version of the chart whose kubeVersion allows those, " +
			"with -0 after each version in it")
	}
	return finding.Errorf(KubeVersion, "%s: Helm refuses the chart %s %s: %s", c.Name, c.Chart.Name, c.Chart.Version, err).
		About(c.Name, c.Chart.Name).WithFix(fix)
}

func chartURL(ctx context.Context, renderer chart.Renderer, c desired.Component) []finding.Finding {
	if !c.HasChart() {
		return nil
	}
	found, err := renderer.Finder.Find(ctx, c.Chart)
	if err != nil || found.RegistryURL == "" {
		return nil
	}
	repository := found.RegistryURL[:strings.LastIndex(found.RegistryURL, "/")]
	return []finding.Finding{
		finding.Errorf(ChartURL, "%s: the index of %s points to %s, and Flux's source-controller does not follow an oci:// URL in an index",
			c.Name, c.Chart.Repository, found.RegistryURL).
			About(c.Name, c.Chart.Name).WithFix(finding.Advise("make %s the component's repository, and build the bundle again", repository)),
	}
}
