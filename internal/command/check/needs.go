package check

import (
	"context"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/render/validate"
)

// checkNeeds finds what the pods name and nothing will create. It asks the cluster, if there is one.
func (o Options) checkNeeds(ctx context.Context, components []validate.Rendered) (findings []finding.Finding, err error) {
	rendered := compat.Rendered{Objects: map[string][]object.Object{}}
	for _, c := range components {
		for _, doc := range c.Docs {
			for kind := range doc.Definitions() {
				rendered.Kinds = append(rendered.Kinds, kind)
			}
			if doc.IsCRD() {
				continue
			}
			objects, _ := doc.Objects() // the scan reports what does not parse
			for _, made := range objects {
				if !workload.IsTest(made) {
					rendered.Objects[c.Name] = append(rendered.Objects[c.Name], made)
				}
			}
		}
	}
	needs := compat.Needs(o.Stack, rendered)
	var cluster map[object.Ref]compat.Presence
	if o.Client != nil {
		if cluster, err = observe.Needs(ctx, o.Client, needs); err != nil {
			return nil, err
		}
	}
	return compat.CheckNeeds(o.Stack, needs, cluster, len(components) < len(o.Stack.Components)), nil
}
