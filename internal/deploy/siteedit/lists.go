package siteedit

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/scheduling"
	"aicr.example/aicr/pkg/site"
)

// SetList makes list the one that a component's toleration path starts from. It edits s in place.
func SetList(s *site.Site, component string, path values.Path, list []scheduling.Toleration) {
	written := make([]corev1.Toleration, len(list))
	for i, t := range list {
		written[i] = corev1.Toleration(t)
	}
	values.Put(&s.TolerationLists, component, path, written)
}

// SameList reports whether two lists make the same pod spec, down to their order and an operator that is left out.
func SameList(a, b []scheduling.Toleration) bool {
	return values.Equal(componentspec.TolerationValues(a), componentspec.TolerationValues(b))
}

// KeepOrder returns s with each earlier list that the site would only reorder or respell, since that alone restarts pods.
// earlier has values by component. A site that does not fit the bundle comes back as it is, for site.Fill to refuse.
func KeepOrder(b *bundle.Bundle, s site.Site, earlier map[string]values.Map) site.Site {
	if len(earlier) == 0 {
		return s
	}
	filled, err := site.Fill(b, s)
	if err != nil {
		return s
	}
	kept, _ := s.Normalized() // Fill has done the same
	for i, c := range bundlefiles.Without(b, s.Disabled).Components {
		for _, t := range c.Scheduling.Tolerations {
			_, hasOwn := s.TolerationLists[c.Name][t.Path.String()]
			if _, had := values.Get(earlier[c.Name], t.Path); !had || hasOwn || !values.Covered(c.Placeholders, t.Path) {
				continue
			}
			was, wasErr := t.List(earlier[c.Name])
			now, nowErr := t.List(filled.Components[i].Values)
			sameEntries := len(scheduling.Additions(was, now))+len(scheduling.Additions(now, was)) == 0
			if wasErr == nil && nowErr == nil && sameEntries && !SameList(was, now) {
				SetList(&kept, c.Name, t.Path, was)
			}
		}
	}
	return kept
}

// listsInForce returns what a site's own lists come to, as values by component.
func listsInForce(b *bundle.Bundle, s site.Site) map[string]values.Map {
	trees := map[string]values.Map{}
	for _, c := range b.Components {
		for _, t := range c.Scheduling.Tolerations {
			if _, hasOwn := s.TolerationLists[c.Name][t.Path.String()]; hasOwn {
				list, _ := s.TolerationsAt(c.Name, t, nil) // a stored site has passed site.Fill
				trees[c.Name] = values.DeepCopy(trees[c.Name])
				values.Set(trees[c.Name], t.Path, list)
			}
		}
	}
	return trees
}

// removeFromLists removes the tolerations that arg names from the site's own lists for pods of class.
func (e *editor) removeFromLists(class scheduling.Class, arg string) (found bool) {
	for _, c := range e.bundle.Components {
		for _, t := range c.Scheduling.Tolerations {
			var list scheduling.Placement
			for _, toleration := range e.site.TolerationLists[c.Name][t.Path.String()] {
				list.Tolerations = append(list.Tolerations, scheduling.Toleration(toleration))
			}
			if t.Class.Takes(class) && removeToleration(&list, arg) {
				SetList(&e.site, c.Name, t.Path, list.Tolerations)
				found = true
			}
		}
	}
	return found
}

// listEntries has an entry for each toleration in the site's own lists, and for each list that is empty.
func listEntries(s site.Site) (out []Entry) {
	const field = "tolerationLists"
	for _, component := range slices.Sorted(maps.Keys(s.TolerationLists)) {
		for _, path := range slices.Sorted(maps.Keys(s.TolerationLists[component])) {
			name := component + ":" + path
			list := s.TolerationLists[component][path]
			if len(list) == 0 {
				out = append(out, Entry{Flag: field, Value: name})
			}
			for _, t := range list {
				out = append(out, Entry{Flag: field, Value: name + " " + scheduling.Toleration(t).String()})
			}
		}
	}
	return out
}
