package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gonvenience/ytbx"
	"github.com/homeport/dyff/pkg/dyff"
	"go.yaml.in/yaml/v3"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/render/chart"
)

// ObjectDiff is the field-level diff of one object.
type ObjectDiff struct {
	Component string      `json:"component"`
	Object    string      `json:"object"`
	Fields    []FieldDiff `json:"fields"`
}

// FieldDiff is one changed field. From and To are YAML, and "" where there is nothing on that side.
type FieldDiff struct {
	Path string `json:"path"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

func (d ObjectDiff) text() string {
	var out strings.Builder
	for _, f := range d.Fields {
		from, to := strings.Split(f.From, "\n"), strings.Split(f.To, "\n")
		fmt.Fprintf(&out, "  %s\n", f.Path)
		// Of a long text, only the lines that differ are worth reading.
		removed, added := minus(from, to), minus(to, from)
		if len(from) > 1 && len(to) > 1 && len(removed)+len(added) > 0 {
			from = removed
			to = added
		}
		writeSigned(&out, "-", from)
		writeSigned(&out, "+", to)
	}
	return out.String()
}

func writeSigned(out *strings.Builder, sign string, lines []string) {
	for _, line := range lines {
		if line != "" {
			fmt.Fprintf(out, "%s   %s\n", sign, line)
		}
	}
}

// fluxObjects returns the component's source and HelmRelease, without what the summary and the rendered objects show.
func (s side) fluxObjects() map[string]object.Object {
	out := map[string]object.Object{}
	if s.component == nil || !s.component.HasChart() {
		return out
	}
	for _, o := range []object.Object{s.component.Filled.Source.Copy(), s.component.Filled.Release.Copy()} {
		for _, path := range []string{"spec.values", "spec.valuesFrom", "spec.chart.spec.version", "spec.ref", "metadata.annotations"} {
			values.Delete(o, values.MustPath(path))
		}
		out[o.Key()] = o
	}
	return out
}

func (p *pair) compareFields() error {
	if paths := p.unhideable(); len(paths) > 0 {
		const format = "%s: its fields are not listed, as they would show what a Secret holds at %s"
		p.out.Add(finding.Notef(Compared, format, p.name, paths).About(p.name, paths...))
		return nil
	}
	before, after := p.old.fluxObjects(), p.new.fluxObjects()
	maps.Copy(before, p.old.objects)
	maps.Copy(after, p.new.objects)
	hider := newHider(p.secrets())
	for _, key := range slices.Sorted(maps.Keys(after)) {
		if before[key] == nil {
			continue
		}
		was, now := p.old.withoutNoise(before[key]), p.new.withoutNoise(after[key])
		if values.Equal(was, now) {
			continue
		}
		fields, err := fieldDiffs(hider.hideOld(was), hider.hideNew(now))
		if err != nil {
			return fmt.Errorf("%s: %s: %w", p.name, key, err)
		}
		for i, f := range fields { // a chart may also write a value as a key, or as a number
			fields[i] = FieldDiff{Path: p.runSecrets.Hide(f.Path), From: p.runSecrets.Hide(f.From), To: p.runSecrets.Hide(f.To)}
		}
		if len(fields) > 0 {
			p.out.Fields = append(p.out.Fields, ObjectDiff{p.name, key, fields})
		}
	}
	return nil
}

// withoutNoise drops the labels that only repeat the chart's version, and the digest that Flux adds to it.
func (s side) withoutNoise(o object.Object) object.Object {
	suffixes := strings.NewReplacer("+"+chart.VersionSuffix, "", "_"+chart.VersionSuffix, "")
	out := values.MapStrings(values.Map(o), suffixes.Replace).(values.Map)
	values.Visit(out, func(path values.Path, v any) {
		switch path[len(path)-1] {
		case "tolerations":
			dropEmptyValues(v)
		case "labels":
			labels, _ := v.(values.Map)
			maps.DeleteFunc(labels, s.isVersionLabel)
		}
	})
	return out
}

// dropEmptyValues removes value: "" from a list of tolerations, which mean the same without it.
func dropEmptyValues(tolerations any) {
	list, _ := tolerations.([]any)
	for _, item := range list {
		toleration, _ := item.(values.Map)
		if toleration["value"] == "" {
			delete(toleration, "value")
		}
	}
}

func (s side) isVersionLabel(key string, value any) bool {
	if key == "helm.sh/chart" || key == "chart" || key == "app.kubernetes.io/version" {
		return true
	}
	text, _ := value.(string)
	return slices.ContainsFunc(s.versions, func(version string) bool {
		return strings.TrimPrefix(text, "v") == strings.TrimPrefix(version, "v")
	})
}

func fieldDiffs(before, after any) (fields []FieldDiff, err error) {
	input := func(v any) ytbx.InputFile {
		return ytbx.InputFile{Documents: []*yaml.Node{{Kind: yaml.DocumentNode, Content: []*yaml.Node{yamlfile.Node(v)}}}}
	}
	result, err := dyff.CompareInputFiles(input(before), input(after), dyff.KubernetesEntityDetection(false))
	if err != nil {
		return nil, err
	}
	show := func(n *yaml.Node) string {
		if n == nil {
			return ""
		}
		return strings.TrimSuffix(string(yamlfile.MarshalNode(n)), "\n")
	}
	for _, d := range result.Diffs {
		for _, detail := range d.Details {
			field := FieldDiff{From: show(detail.From), To: show(detail.To)}
			if d.Path != nil {
				field.Path = d.Path.ToDotStyle()
			}
			if detail.Kind == dyff.ORDERCHANGE {
				field.Path += " (order)"
			}
			fields = append(fields, field)
		}
	}
	return fields, nil
}
