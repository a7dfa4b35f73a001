package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/imageref"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/internal/render/images"
)

const (
	// NoImagePath is an image that --image-mirror would not repoint, or a pod that --pull-secret would not reach.
	NoImagePath finding.Kind = "no-image-path"
	// WrongImagePath is a registered path with which a site would pull an image that no mirror has.
	WrongImagePath finding.Kind = "wrong-image-path"
)

// checkImages renders with a mirror and a pull secret, and wants every image at the name that aicr mirror gives it.
// Each finding is only a warning, since a component may never go to a site with a mirror.
func (v variant) checkImages(ctx context.Context) error {
	paths := v.component.Traits.Images
	plain, err := images.Render(ctx, v.renderer, v.subject)
	if err != nil {
		return err
	}
	trial := v.subject
	trial.Tree = values.Merge(trial.Tree, imageref.Trial(trial.Tree, paths, trial.Manifests))
	mirrored, err := images.Render(ctx, v.renderer, trial)
	if err != nil {
		v.report(finding.Warningf(WrongImagePath, "the chart does not render with a mirror and a pull secret: %s", err), "images", "")
		return ctx.Err()
	}
	keys, merged, err := v.chartValues(ctx, v.subject.Tree)
	if err != nil {
		return err
	}
	v.checkImageDefaults(keys, merged, string(values.JSON(mirrored)))

	before := images.Names(images.In(plain))
	after := images.Names(images.In(mirrored))
	var outside []string
	for _, name := range before {
		switch want := imageref.Mirrored(imageref.TrialPrefix, name); {
		case slices.Contains(after, name):
			outside = append(outside, name)
		case !slices.Contains(after, want):
			v.report(finding.Warningf(WrongImagePath, "with a mirror, this image does not become PREFIX%s: each path must hold the start "+
				"of a name, with the chart's default", strings.TrimPrefix(want, imageref.TrialPrefix)), name, "")
		}
	}
	if len(outside) > 0 {
		v.proposeImages("--image-mirror would not repoint %s", outside, "paths", v.findImagePaths(ctx, merged, outside))
	}
	isAdmitted := func(name string) bool { return paths.NoPullSecret[name] != "" }
	if lacking := images.WithoutSecret(mirrored, imageref.TrialSecret); len(slices.DeleteFunc(slices.Clone(lacking), isAdmitted)) > 0 {
		v.proposeImages("--pull-secret would not reach %s", lacking, "pullSecrets", v.findSecretPaths(ctx, trial, keys, lacking))
	}
	return ctx.Err()
}

// proposeImages reports a gap with the lines that close it. Where the chart has no value for that, no entry can, and it is a note.
func (v variant) proposeImages(format string, names []string, field string, entries map[string]string) {
	if len(entries) > 0 {
		v.report(finding.Warningf(NoImagePath, format, names), "images."+field, imageLines(field, entries))
		return
	}
	v.report(finding.Notef(NoImagePath, "%s: "+format+", and lint found no value for that", v.subject.Name, names), "images."+field, "")
}

// checkImageDefaults holds each registered path against the chart's values. output is what the trial renders.
func (v variant) checkImageDefaults(keys, merged values.Map, output string) {
	paths := v.component.Traits.Images
	var unknown []string
	for _, path := range paths.All() {
		registered, isImage := paths.Paths[path.String()]
		_, known := values.Get(keys, path)
		_, isSet := values.Get(v.subject.Tree, path)
		actual, has := values.Get(merged, path)
		actualText, _ := actual.(string)
		switch {
		case !isImage:
		case !known && !has:
			unknown = append(unknown, path.String())
		case has && !isSet && actualText != registered:
			v.report(finding.Warningf(WrongImagePath, "the registry gives the default %q, and the chart has %q", registered, actualText),
				path.String(), imageLines("paths", map[string]string{path.String(): actualText}))
		case registered != "" && strings.Contains(output, imageref.Mirrored(imageref.TrialPrefix, registered)):
			v.provenImagePaths = append(v.provenImagePaths, v.subject.Name+":"+path.String())
		}
	}
	if len(unknown) > 0 {
		v.report(finding.Notef(WrongImagePath, "%s: the chart lacks the image paths %s", v.subject.Name, unknown), "images.paths", "")
	}
}

// findImagePaths gives each value that starts one of the names a mirror of its own, and sees which of those the images then come from.
func (v variant) findImagePaths(ctx context.Context, merged values.Map, names []string) map[string]string {
	subject := v.subject
	byMirror := map[string]values.Path{}
	subject.Tree = values.DeepCopy(subject.Tree)
	for _, path := range values.Leaves(merged) {
		start := values.At[string](merged, path...)
		starts := func(name string) bool {
			rest, found := strings.CutPrefix(name, start)
			return found && (rest == "" || strings.ContainsAny(rest[:1], "/:@"))
		}
		_, isListed := v.component.Traits.Images.Paths[path.String()]
		if isListed { // it has not moved those names, though it may start them, as a registry's name does
			continue
		}
		if start != "" && slices.ContainsFunc(names, starts) && !slices.Contains(path[1:], "global") { // Helm copies the globals down
			mirror := fmt.Sprintf("mirror-%d.invalid", len(byMirror))
			byMirror[mirror] = path
			values.Set(subject.Tree, path, imageref.Mirrored(mirror, start))
		}
	}
	objects, _ := images.Render(ctx, v.renderer, subject) // where the chart refuses, nothing is proposed
	found := map[string]string{}
	for _, image := range images.In(objects) {
		if mirror, _, _ := strings.Cut(image.Name, "/"); byMirror[mirror] != nil {
			found[byMirror[mirror].String()] = values.At[string](merged, byMirror[mirror]...)
		}
	}
	return found
}

// findSecretPaths tries each value that is named like a pull secret in each form, and keeps those that reach a further workload.
func (v variant) findSecretPaths(ctx context.Context, subject chart.Subject, keys values.Map, lacking []string) map[string]string {
	var candidates []values.Path
	values.Visit(keys, func(p values.Path, _ any) {
		if strings.Contains(strings.ToLower(p[len(p)-1]), "pullsecret") && !slices.Contains(p[1:], "global") {
			candidates = append(candidates, slices.Clone(p))
		}
	})
	slices.SortFunc(candidates, func(a, b values.Path) int { return cmp.Or(len(a)-len(b), slices.Compare(a, b)) })
	found := map[string]string{}
	for _, path := range candidates {
		for _, form := range []componentspec.SecretForm{componentspec.SecretObjects, componentspec.SecretNames, componentspec.SecretName} {
			if len(lacking) == 0 {
				return found
			}
			changed := subject
			changed.Tree = values.DeepCopy(subject.Tree)
			values.Set(changed.Tree, path, form.Add(nil, imageref.TrialSecret))
			objects, err := images.Render(ctx, v.renderer, changed)
			if still := images.WithoutSecret(objects, imageref.TrialSecret); err == nil && len(still) < len(lacking) {
				subject = changed
				lacking = still
				found[path.String()] = string(form)
				break
			}
		}
	}
	return found
}

func imageLines(field string, entries map[string]string) string {
	return strings.TrimSpace(string(yamlfile.Marshal(map[string]any{"images": map[string]any{field: entries}})))
}
