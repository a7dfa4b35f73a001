package siteedit

import (
	"slices"
	"strings"

	"aicr.example/aicr/pkg/scheduling"
	"aicr.example/aicr/pkg/site"
)

func placementOf(s *site.Site, class scheduling.Class) *scheduling.Placement {
	if class == scheduling.System {
		return &s.System
	}
	return &s.Accelerated
}

func editTolerations(class scheduling.Class) editFunc {
	return entryEdit{
		split: scheduling.Split,
		add: func(e *editor, arg string) (string, error) {
			p := placementOf(&e.site, class)
			parsed, err := scheduling.ParseTolerations(arg)
			p.Tolerations = append(p.Tolerations, parsed...)
			return "", err
		},
		remove: func(e *editor, arg string) (bool, error) {
			inLists := e.removeFromLists(class, arg)
			return removeToleration(placementOf(&e.site, class), arg) || inLists, nil
		},
	}.apply
}

func removeToleration(p *scheduling.Placement, arg string) (found bool) {
	spellings := []string{arg}
	var parsed scheduling.Toleration
	if parsed.UnmarshalText([]byte(arg)) == nil {
		spellings = append(spellings, parsed.String())
	}
	before := len(p.Tolerations)
	p.Tolerations = slices.DeleteFunc(p.Tolerations, func(t scheduling.Toleration) bool {
		t.TolerationSeconds = nil
		// As in kubectl taint, a bare key stands for every entry with that key.
		return t.Key == arg || slices.Contains(spellings, t.String())
	})
	return len(p.Tolerations) < before
}

func listTolerations(class scheduling.Class) func(site.Site) []string {
	return func(s site.Site) []string {
		var out []string
		for _, t := range placementOf(&s, class).Tolerations {
			out = append(out, t.String())
		}
		return out
	}
}

func editNodeSelector(class scheduling.Class) editFunc {
	return entryEdit{
		split: func(arg string) []string { return strings.Split(arg, ",") },
		add:   func(e *editor, arg string) (string, error) { return addNodeLabel(placementOf(&e.site, class), arg) },
		remove: func(e *editor, arg string) (bool, error) {
			return removeNodeLabel(placementOf(&e.site, class), arg), nil
		},
	}.apply
}

func addNodeLabel(p *scheduling.Placement, arg string) (string, error) {
	if _, err := scheduling.ParseSelector(arg); err != nil {
		return "", err
	}
	if p.NodeSelector == nil {
		p.NodeSelector = scheduling.Selector{}
	}
	key, value, _ := cutLabel(arg)
	p.NodeSelector[key] = value
	return key, nil
}

func removeNodeLabel(p *scheduling.Placement, arg string) (found bool) {
	key, value, hasValue := cutLabel(arg)
	current, found := p.NodeSelector[key]
	if !found || hasValue && current != value {
		return false
	}
	delete(p.NodeSelector, key)
	return true
}

func cutLabel(arg string) (key, value string, hasValue bool) {
	key, value, hasValue = strings.Cut(arg, "=")
	return strings.TrimSpace(key), strings.TrimSpace(value), hasValue
}

func listNodeSelector(class scheduling.Class) func(site.Site) []string {
	return func(s site.Site) []string { return placementOf(&s, class).NodeSelector.Pairs() }
}
