package compat

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/format/imageref"
)

// ImageAnswers are by the image's whole name. A registry's answer overrules the table of builds.
type ImageAnswers map[string]ImageAnswer

// ImageAnswer is what a registry has said of one image.
type ImageAnswer struct {
	// Unanswered, unless "", is why there is no answer.
	Unanswered string
	Found      bool
	// Architectures is nil where the image does not say.
	Architectures []string
}

// lacks reports whether the registry has said that a node of that architecture, which may be "", cannot pull the image.
func (a ImageAnswer) lacks(architecture string) bool {
	isOther := architecture != "" && a.Architectures != nil && !slices.Contains(a.Architectures, architecture)
	return a.Unanswered == "" && (!a.Found || isOther)
}

// ImagesToLookUp lists the driver images that a node would newly pull, and those that the table speaks against although a node has them.
func ImagesToLookUp(in Input) (images []string) {
	if in.Stack.Operator == nil {
		return nil
	}
	r := newReview(in)
	for _, t := range r.targets {
		image, known := r.referenceOf(t)
		if known && (!r.hasPulled(t) || r.usesNVIDIAsImage(t) && r.imageOf(t).lookUp().state < notKnown) {
			images = append(images, image)
		}
	}
	slices.Sort(images)
	return slices.Compact(images)
}

// MissingImages returns an error for each driver image that the change brings, and that is certain to be missing: the registry has
// said so or, without its answer, NVIDIA's image is given something that is no version. Where Images is nil, nobody looked.
func MissingImages(in Input) []finding.Finding {
	if in.Stack.Operator == nil || in.Images == nil {
		return nil
	}
	r := newReview(in)
	for _, t := range r.targets {
		answer, asked := r.answerFor(t)
		isCertain := asked && answer.Unanswered == "" || r.hasKnownImage(t.driver) && isNoVersion(t.driver.Version)
		if isCertain && !r.keepsImage(t) {
			r.checkImage(t)
		}
	}
	missing := finding.Select(r.findings(), finding.IsError)
	for _, d := range in.Stack.Drivers() { // a pool may come before its nodes, and an export may know none
		isOld := in.Before != nil && slices.ContainsFunc(in.Before.Drivers(), func(old gpuoperator.Driver) bool {
			return old.Name == d.Name && old.Version == d.Version && old.Precompiled == d.Precompiled
		})
		if isOld || len(r.targetsWith(d)) > 0 || !r.hasKnownImage(d) {
			continue
		}
		// With no system, the table can only tell that a tag has the wrong form.
		answer := driverImage{Version: r.withDefaults(d).Version, Precompiled: d.Precompiled}.lookUp()
		isWord := isNoVersion(d.Version) && strings.ContainsFunc(d.Version, unicode.IsLetter)
		if isWord || answer.state == notBuilt && !isNoVersion(d.Version) && (d.FromSite || len(in.Nodes) == 0) {
			f := finding.Errorf(NoDriverImage, "no node can pull %s, as %s", target{driver: d}.describe(), answer.reason)
			fix := finding.Advise("give a version like 580.173.02, or for a precompiled driver a branch like 580")
			missing = append(missing, f.About(r.operator.Component, d.Name).WithFix(fix))
		}
	}
	return missing
}

func (r *review) hasKnownImage(d gpuoperator.Driver) bool {
	isKnown := (d.FromChart || d.FromSite) && d.Type != "vgpu-host-manager" // any other may have a template for its version
	return isKnown && r.usesNVIDIAsImage(target{driver: d})
}

// referenceOf returns the whole name of the image that a node pulls, as GetImagePath and resolveDriverTag in the operator's source make it.
func (r *review) referenceOf(t target) (image string, known bool) {
	d := t.driver
	if d.FromChart || d.FromSite {
		d.Repository = cmp.Or(d.Repository, builds().Repository)
		d.Image = cmp.Or(d.Image, builds().Name)
	}
	if d.Repository == "" || d.Image == "" || d.Version == "" {
		return "", false
	}
	if strings.HasPrefix(d.Version, "sha256:") {
		return d.Repository + "/" + d.Image + "@" + d.Version, true
	}
	suffix, known := TagSuffix(t.Node, r.operator, d.Precompiled)
	return d.Repository + "/" + d.Image + ":" + d.Version + suffix, known
}

func (r *review) answerFor(t target) (answer ImageAnswer, asked bool) {
	image, _ := r.referenceOf(t)
	answer, asked = r.answers[image]
	return answer, asked
}

// keepsImage reports whether the node has the same image under the stack before.
func (r *review) keepsImage(t target) bool {
	image, _ := r.referenceOf(t)
	earlier, had := r.earlierImages()[t.Name]
	return had && earlier == image
}

// hasPulled goes by GFD's labels, which a node gets only once a driver has worked there.
func (r *review) hasPulled(t target) bool { return t.HasRunADriver() && r.keepsImage(t) }

// imagesByNode returns what the nodes pull under a stack, which may be nil.
func imagesByNode(in Input) map[string]string {
	if in.Stack == nil || in.Stack.Operator == nil {
		return nil
	}
	r := newReview(in)
	images := map[string]string{}
	for _, t := range r.targets {
		images[t.Name], _ = r.referenceOf(t)
	}
	return images
}

// checkAnswer judges a node's image by what its registry has said.
func (r *review) checkAnswer(t target, answer ImageAnswer) {
	if !answer.lacks(t.Architecture) {
		if r.usesNVIDIAsImage(t) {
			r.checkSystemIsSupported(t)
		}
		return
	}
	image, _ := r.referenceOf(t)
	f := finding.Errorf(NoDriverImage, "the driver pod cannot pull %s, as the registry does not have it", image)
	if answer.Found {
		f = finding.Errorf(NoDriverImage, "the driver pod cannot pull %s, as the registry does not have it for %s", image, t.Architecture)
	}
	mirror := r.stack.Site.Images.Mirror
	isNVIDIAs := r.usesNVIDIAsImage(t)
	switch {
	case isNVIDIAs && r.imageOf(t).lookUp().state == notBuilt:
		r.add(t, f, r.fixVersion)
	case mirror != "" && imageref.IsUnder(mirror, image):
		r.add(t, f.WithFix(finding.Advise("copy it to the mirror: run aicr mirror --images with this site and these nodes")), nil)
	case !isNVIDIAs:
		r.add(t, f.WithFix(finding.Advise("push that image, or correct the driver's repository, image or version")), nil)
	case t.driver.Precompiled:
		r.add(t, f.WithFix(finding.Advise("use a kernel that NVIDIA has precompiled this branch for, or turn usePrecompiled off")), nil)
	default:
		r.add(t, f, r.fixVersion)
	}
}
