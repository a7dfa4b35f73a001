package scan

import (
	"context"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/render/chart"
)

// CustomResourcePaths maps each of r's paths that fills the tolerations or node selector of a custom resource to its KIND/NAME.
// Run does not see a resource that shows no sign of making pods until the path is filled.
func CustomResourcePaths(ctx context.Context, renderer chart.Renderer, s chart.Subject, r componentspec.Rules) (map[string]string, error) {
	docs, err := renderer.Render(ctx, mark(s, r))
	if err != nil {
		return nil, err
	}
	tolerations := map[string]values.Path{}
	selectors := map[string]values.Path{}
	for i, t := range r.Tolerations {
		tolerations[tolerationMarker(i)] = t.Path
	}
	for i, selector := range r.Selectors {
		selectors[selectorMarker(i)] = selector.Path
	}
	resources := map[string]string{}
	for _, doc := range docs {
		if !strings.Contains(doc.Text, markerPrefix) {
			continue
		}
		objects, err := doc.Objects()
		if err != nil {
			return nil, err
		}
		for _, o := range slices.DeleteFunc(objects, isUnderstood) {
			values.Visit(o.Map("spec"), func(p values.Path, v any) {
				text, _ := v.(string)
				if path := tolerations[text]; path != nil && slices.ContainsFunc(p, values.IsTolerationsKey) {
					resources[path.String()] = o.Key()
				}
				if path := selectors[p[len(p)-1]]; path != nil && slices.ContainsFunc(p, IsNodeSelectorKey) {
					resources[path.String()] = o.Key()
				}
			})
		}
	}
	return resources, nil
}

// isUnderstood reports whether Run knows all there is to know of o's pods.
func isUnderstood(o object.Object) bool {
	return !o.Ref().IsCustom() || workload.IsTest(o) || gpuoperator.IsPolicy(o.Ref())
}

// IsNodeSelectorKey reports whether a key of that name holds a node selector, as nodeSelector and systemNodeSelector do.
func IsNodeSelectorKey(key string) bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(key), "s"), "nodeselector")
}

// SelectorsOf returns all of r's selector paths that reach w, which Run made from r. A chart may merge several.
func SelectorsOf(w workload.Workload, r componentspec.Rules) (paths []values.Path) {
	for i, selector := range r.Selectors {
		if _, marked := w.Marked.NodeSelector[selectorMarker(i)]; marked {
			paths = append(paths, selector.Path)
		}
	}
	return paths
}
