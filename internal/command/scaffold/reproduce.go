package scaffold

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/importer"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/change"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/unmanaged"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/bundler"
	"aicr.example/aicr/pkg/recipe"
)

// attempt is one cluster's site on one bundle.
type attempt struct {
	*unmanaged.Imported
	// stack is nil where the site does not fill the bundle, and refusal then says why.
	stack   *desired.Stack
	refusal error
}

// reproduce gives each cluster the site that makes what it runs, and has the recipe leave open all that those sites need.
func reproduce(ctx context.Context, registry *recipe.Registry, draft *recipeFile, clusters []*cluster) error {
	attempts := make([]attempt, len(clusters))
	for opened := 0; opened != len(draft.Dynamic); { // an open path may show more that a site has to hold
		opened = len(draft.Dynamic)
		b, err := draft.build(registry)
		if err != nil {
			return err
		}
		for i, c := range clusters {
			if attempts[i], err = c.importOnto(b); err != nil {
				return fmt.Errorf("%s: %w", c.Name, err)
			}
			draft.Dynamic = append(draft.Dynamic, attempts[i].Closed...)
		}
		paths := slices.Compact(slices.Sorted(slices.Values(draft.Dynamic[1:]))) // "all" stays first
		draft.Dynamic = append(draft.Dynamic[:1], paths...)
	}
	for i, c := range clusters {
		if err := c.accept(ctx, attempts[i]); err != nil {
			return fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	return nil
}

func (r *recipeFile) build(registry *recipe.Registry) (*bundle.Bundle, error) {
	resolved, err := registry.Parse(recipePath, yamlfile.Marshal(r))
	if err != nil {
		return nil, err
	}
	built, err := bundler.Build(resolved, bundler.Options{})
	if err != nil {
		return nil, hint.Errorf("what the clusters run makes no bundle: %w", err)
	}
	return built.Bundle, nil
}

func (c *cluster) importOnto(b *bundle.Bundle) (a attempt, err error) {
	if a.Imported, err = c.releases.Import(b); err != nil {
		return a, err
	}
	recorded := c.recorded.Site
	recorded.Disabled = nil // the import has already disabled those that are in this bundle
	if a.Site, err = siteedit.Layer(a.Site, recorded); err != nil {
		return a, err
	}
	a.stack, a.refusal = desired.New(b, a.Site, c.recorded.StackNamespace())
	if baked, isBaked := errors.AsType[*bundlefiles.BakedError](a.refusal); isBaked && len(a.Closed) == 0 {
		for _, opening := range baked.Openings {
			if opening.Name == "--dynamic" {
				a.Closed = append(a.Closed, opening.Value)
			}
		}
	}
	return a, nil
}

// accept takes the attempt's site, and says where installing that would change the cluster.
func (c *cluster) accept(ctx context.Context, a attempt) error {
	c.site = a.Site
	c.absent = a.Absent
	c.findings = slices.Concat(c.findings, importer.Absent(a.Imported), a.Gaps)
	if len(a.Secrets) > 0 {
		const advice = "put each text in a Secret in Flux's namespace, and name it in %s, like secretValues: {COMPONENT: {PATH: SECRET/KEY}}; " +
			"a list such as env can only stand there in clear, under values and allowSecrets, and the entry then needs nodes in place of snapshot"
		c.findings = append(c.findings, importer.LeftOutSecrets(a.Imported).WithFix(finding.Advise(advice, sitePath(c.Name))))
	}
	if a.refusal != nil {
		if !slices.ContainsFunc(a.Gaps, finding.IsError) {
			c.findings = append(c.findings, command.Refusal(a.refusal))
		}
		return nil
	}
	before, err := observe.Before(ctx, c.reader, c.recorded, a.stack)
	if err != nil {
		return err
	}
	judgement, err := command.Target{Client: c.reader, Nodes: c.nodes}.Judge(ctx, change.Input{Before: before, After: a.stack})
	if err != nil {
		return err
	}
	if judgement.Refusal != nil {
		c.findings = append(c.findings, command.Refusal(judgement.Refusal))
	}
	for _, f := range finding.Select(judgement.Findings, change.IsEffect) {
		c.findings = append(c.findings, finding.Errorf(unmanaged.NotReproduced, "with these files, %s", f.Message).OnNodes(f.Nodes))
	}
	return nil
}
