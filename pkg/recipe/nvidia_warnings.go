package recipe

import (
	"slices"
	"strings"
)

// warnings collects those of a recipe. Most components of NVIDIA's earn the same few, each of which then takes one line.
type warnings struct {
	texts []string
	// notActedOn are fields of NVIDIA's files. notRegistered and renderedOnce are components.
	notActedOn, notRegistered, renderedOnce []string
}

func (w *warnings) lines() []string {
	lines := w.texts
	add := func(opening string, names []string) {
		if len(names) > 0 {
			lines = append(lines, opening+strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", "))
		}
	}
	add("not acted on in NVIDIA's files: ", w.notActedOn)
	add("no scheduling flag reaches these until a --registry file lists them: ", w.notRegistered)
	add("manifests are rendered once, so --set takes COMPONENT:KIND/NAME.FIELD for those of: ", w.renderedOnce)
	return lines
}

// ignore notes each of the fields that is set.
func (w *warnings) ignore(fields map[string]bool) {
	for name, set := range fields {
		if set {
			w.notActedOn = append(w.notActedOn, name)
		}
	}
}

// ignoreIn notes what the entry asks for and aicr does not do.
func (w *warnings) ignoreIn(e entry) {
	s := e.NodeScheduling
	const paths = "some nodeScheduling paths (aicr recipe lint says why)"
	w.ignore(map[string]bool{
		"healthCheck":   e.HealthCheck != nil,
		"podScheduling": e.PodScheduling != nil && e.Helm.DefaultRepository != "",
		"validations":   e.Validations != nil,
		"taintPaths":    len(s.Accelerated.TaintPaths)+len(s.System.TaintPaths) > 0,
		paths:           len(e.switchedOff)+len(e.dead) > 0,
	})
}
