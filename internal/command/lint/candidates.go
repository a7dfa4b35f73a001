package lint

import (
	"context"
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/render/scan"
)

// chartValues returns the keys that the chart knows, and the values that it renders with.
func (v variant) chartValues(ctx context.Context, tree values.Map) (keys, merged values.Map, err error) {
	if v.subject.Chart.Name == "" {
		return values.Map{}, tree, nil
	}
	c, err := v.renderer.Finder.Find(ctx, v.subject.Chart)
	if err != nil {
		return nil, nil, err
	}
	merged, err = c.Defaults(tree)
	return c.Keys(), merged, err
}

// candidates returns the unregistered paths that are named like tolerations or a node selector, and that the chart lets be filled.
func (v variant) candidates(ctx context.Context) ([]values.Path, error) {
	keys, merged, err := v.chartValues(ctx, v.subject.Tree)
	if err != nil {
		return nil, err
	}
	for _, key := range v.subject.Manifests {
		if path := workload.TolerationsIn(values.At[values.Map](v.subject.Tree, key)); path != nil {
			values.Set(keys, append(values.Path{key}, path...), nil)
		}
	}
	var globals, others []values.Path
	add := func(p values.Path) {
		value, _ := values.Get(merged, p)
		_, isText := value.(string)
		_, isFlag := value.(bool)
		switch {
		case isText, isFlag, v.isListed(p), slices.ContainsFunc(slices.Concat(globals, others), p.Overlaps):
		case p[0] == "global":
			globals = append(globals, slices.Clone(p))
		case !slices.Contains(p, "global"): // Helm copies the globals into each subchart's values
			others = append(others, slices.Clone(p))
		}
	}
	var besideTolerations []values.Path
	values.Visit(keys, func(p values.Path, _ any) {
		key := p[len(p)-1]
		if values.IsTolerationsKey(key) || scan.IsNodeSelectorKey(key) || key == "selectors" {
			add(p)
		}
		if key == "tolerations" {
			besideTolerations = append(besideTolerations, p[:len(p)-1].Child("nodeSelector"))
		}
	})
	for _, t := range v.rules.Tolerations {
		if !componentspec.IsManifestPath(t.Path) { // a manifest takes any field, whether or not its kind has it
			besideTolerations = append(besideTolerations, t.Path[:len(t.Path)-1].Child("nodeSelector"))
		}
	}
	for _, p := range besideTolerations { // a template may read one that nothing declares
		add(p)
	}
	// Of two paths that reach one pod the later is taken, and a workload's own is the better.
	return v.fillable(ctx, nil, slices.Concat(globals, others)), ctx.Err()
}

// isListed reports whether the entry already says something about p.
func (v variant) isListed(p values.Path) bool {
	traits := v.component.Traits
	return slices.ContainsFunc(traits.Tolerations, func(t componentspec.TolerationPath) bool { return t.Path.Overlaps(p) }) ||
		slices.ContainsFunc(traits.Selectors, func(s componentspec.SelectorPath) bool { return s.Path.Overlaps(p) }) ||
		slices.ContainsFunc(traits.Refused, func(r componentspec.Refusal) bool { return r.Path.Equal(p) })
}

// fillable returns accepted, and those of paths that the chart's schema and templates let be marked as well.
func (v variant) fillable(ctx context.Context, accepted, paths []values.Path) []values.Path {
	if len(paths) == 0 || ctx.Err() != nil {
		return accepted
	}
	all := slices.Concat(accepted, paths)
	if _, err := scan.CustomResourcePaths(ctx, v.renderer, v.subject, withPaths(componentspec.Rules{}, all)); err == nil {
		return all
	}
	if len(paths) == 1 {
		return accepted
	}
	half := len(paths) / 2
	return v.fillable(ctx, v.fillable(ctx, accepted, paths[:half]), paths[half:])
}

func isTolerations(p values.Path) bool { return values.IsTolerationsKey(p[len(p)-1]) }

// withPaths returns r with paths, which get no class, before its own.
func withPaths(r componentspec.Rules, paths []values.Path) (out componentspec.Rules) {
	for _, p := range paths {
		if isTolerations(p) {
			out.Tolerations = append(out.Tolerations, componentspec.TolerationPath{Path: p})
		} else {
			out.Selectors = append(out.Selectors, componentspec.SelectorPath{Path: p})
		}
	}
	out.Tolerations = append(out.Tolerations, r.Tolerations...)
	out.Selectors = append(out.Selectors, r.Selectors...)
	return out
}
