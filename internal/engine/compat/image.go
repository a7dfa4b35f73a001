package compat

import (
	"cmp"
	"strings"

	"aicr.example/aicr/internal/engine/finding"
)

// NoDriverImage is one exact image that a node would pull, and that does not exist. It is a warning where aicr can only guess.
const NoDriverImage finding.Kind = "no-driver-image"

// driverImage is what one node pulls. What the node does not tell is "".
type driverImage struct {
	Version, System, Architecture string
	// Kernel is set only for a precompiled driver.
	Kernel      string
	Precompiled bool
}

func (r *review) imageOf(t target) driverImage {
	image := driverImage{Version: t.driver.Version, Architecture: t.Architecture, Precompiled: t.driver.Precompiled}
	image.System, _ = OSTag(t.Node, r.operator)
	if image.Precompiled {
		image.Kernel = t.Kernel()
	}
	return image
}

// tag has KERNEL and OS for what is not known.
func (i driverImage) tag() string {
	parts := []string{cmp.Or(i.Version, "VERSION")}
	if i.Precompiled {
		parts = append(parts, cmp.Or(i.Kernel, "KERNEL"))
	}
	return strings.Join(append(parts, cmp.Or(i.System, "OS")), "-")
}

// checkImage says whether the image exists that the node would pull: by its registry's answer, or else by the table of builds.
func (r *review) checkImage(t target) {
	reply, asked := r.answerFor(t)
	if asked && reply.Unanswered == "" {
		r.checkAnswer(t, reply)
		return
	}
	if asked {
		r.add(t, notChecked("no registry has confirmed the driver images, as %s", reply.Unanswered), nil)
	}
	noteUnchecked := func(why string) {
		if !asked && !r.hasPulled(t) {
			r.add(t, notChecked("whether there is a driver image was not checked, as %s", why), nil)
		}
	}
	if !r.usesNVIDIAsImage(t) {
		noteUnchecked("the image is not NVIDIA's or is named by digest")
		return
	}
	image := r.imageOf(t)
	name := builds().Name + ":" + image.tag()
	if t.driver.Name != "" && !t.driver.FromChart {
		name += " of " + t.driver.String()
	}
	switch answer := image.lookUp(); answer.state {
	case notBuilt:
		r.add(t, finding.Errorf(NoDriverImage, "the driver pod cannot pull %s, as %s", name, answer.reason), r.fixVersion)
	case doubtful:
		r.add(t, finding.Warningf(NoDriverImage, "there may be no image %s, as %s", name, answer.reason), r.fixVersion)
	case notKnown:
		noteUnchecked(answer.reason)
	case built:
		r.checkSystemIsSupported(t)
	}
}

func (r *review) usesNVIDIAsImage(t target) bool {
	own := builds()
	d := t.driver
	repository := strings.TrimPrefix(cmp.Or(d.Repository, own.Repository), r.stack.Site.Images.Mirror+"/")
	return repository == own.Repository && cmp.Or(d.Image, own.Name) == own.Name && !strings.HasPrefix(d.Version, "sha256:")
}
