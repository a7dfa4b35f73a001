package site

import (
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/pkg/bundle"
)

// noteBaked notes an entry of the site that has nowhere to go. undo is the flag that drops it, and opening the one that makes room.
// The error names the first such entry, and Fill goes on to find the others, so that one new bundle is enough.
func (f *filler) noteBaked(message, undo string, opening bundlefiles.Opening) {
	if f.baked == nil {
		f.baked = &bundlefiles.BakedError{Message: message}
		f.undoBaked = undo
	}
	if !slices.Contains(f.baked.Openings, opening) {
		f.baked.Openings = append(f.baked.Openings, opening)
	}
}

func dynamic(pathOrSet string) bundlefiles.Opening {
	return bundlefiles.Opening{Name: "--dynamic", Value: pathOrSet}
}

// refuseBaked comes last, so that nobody builds a new bundle for a site that it would refuse too.
func (f *filler) refuseBaked() error {
	if f.baked == nil {
		return nil
	}
	return hint.Wrap(f.baked).WithHint("to do without it: %s", f.undoBaked)
}

// checkValue refuses a site's value that no bundle could take, and notes one that has no placeholder.
func (f *filler) checkValue(c bundle.Component, leaf values.Path) error {
	if err := checkSettable(c, leaf); err != nil || values.Covered(c.Placeholders, leaf) {
		return err
	}
	name := c.Name + ":" + leaf.String()
	message := "the value " + name + " has nowhere to go: this bundle has no placeholder there"
	known := values.Strings(c.Placeholders)
	for _, p := range c.Parameters {
		known = append(known, p.Name)
	}
	if nearest, found := suggest.Nearest(leaf.String(), known, 3); found {
		message += " (the nearest is " + nearest + ")"
	}
	f.noteBaked(message, "--unset "+report.Shell(name), dynamic(name))
	return nil
}
