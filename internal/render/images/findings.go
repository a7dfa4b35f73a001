package images

import (
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/imageref"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/site"
)

const (
	// OutsideMirror is an image that a site with a mirror still pulls from elsewhere.
	OutsideMirror finding.Kind = "image-outside-mirror"
	// NoPullSecret is a pod that the site's pull secret does not reach.
	NoPullSecret finding.Kind = "no-pull-secret"
)

// Check holds a component's objects against the site's settings. The notes are the gaps that its registry entry admits.
func Check(c bundle.Component, objects []object.Object, settings site.Images) (findings []finding.Finding) {
	component := c.Name
	const fix = "list the value that %s under images in the registry, which aicr recipe lint proposes, and build the bundle again"
	outside := map[string][]string{}
	for _, image := range In(objects) {
		if settings.Mirror != "" && !imageref.IsUnder(settings.Mirror, image.Name) && !slices.Contains(outside[image.Name], image.Object) {
			outside[image.Name] = append(outside[image.Name], image.Object)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(outside)) {
		f := finding.Errorf(OutsideMirror, "%s in %s is not pulled from the mirror %s", name, outside[name], settings.Mirror)
		advice := finding.Advise(fix+"; or set that value to %s", "names it", imageref.Mirrored(settings.Mirror, name))
		findings = append(findings, f.About(component, name).WithFix(advice))
	}
	if settings.PullSecret == "" {
		return findings
	}
	var lacking []string
	for _, name := range WithoutSecret(objects, settings.PullSecret) {
		if way := c.Images.NoPullSecret[name]; way != "" {
			f := finding.Notef(NoPullSecret, "%s: the chart gives %s no pull secret: %s", component, name, way)
			findings = append(findings, f.About(component, name))
		} else {
			lacking = append(lacking, name)
		}
	}
	if len(lacking) > 0 {
		f := finding.Warningf(NoPullSecret, "the pull secret %s does not reach %s", settings.PullSecret, lacking)
		findings = append(findings, f.About(component, lacking...).WithFix(finding.Advise(fix, "takes it")))
	}
	return findings
}

// WithoutSecret names the workloads whose pods get secret neither by themselves nor from their service account.
func WithoutSecret(objects []object.Object, secret string) (lacking []string) {
	names := func(holder object.Object) bool {
		return slices.ContainsFunc(holder.Items(imageref.PullSecretsKey), func(ref object.Object) bool { return ref.Text("name") == secret })
	}
	accounts := map[string]bool{}
	for _, o := range objects {
		if o.Kind() == "ServiceAccount" {
			accounts[o.Name()] = names(o)
		}
	}
	for _, o := range objects {
		path := object.PodSpecPath(o.Ref())
		if path == nil || workload.IsTest(o) || slices.Contains(lacking, o.Key()) {
			continue
		}
		pod := object.Object(o.Map(path...))
		inherits := len(pod.Items(imageref.PullSecretsKey)) == 0 && accounts[pod.Text("serviceAccountName")]
		if !names(pod) && !inherits {
			lacking = append(lacking, o.Key())
		}
	}
	return lacking
}
