package unmanaged

import (
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// tolerationList is one registered path: what the bundle has there, and what the site must make of that.
type tolerationList struct {
	componentspec.TolerationPath
	of              match
	bundled, wanted []scheduling.Toleration
	// isKnown is false where nothing says what the chart has at the path, so that there is no list to add to.
	isKnown bool
}

// addTolerations gives each class what all its pods tolerate, and spells out each list that this does not reproduce exactly.
func (im *importer) addTolerations(matches []match) {
	var lists []tolerationList
	for _, m := range matches {
		for _, t := range m.Scheduling.Tolerations {
			if !componentspec.IsManifestPath(t.Path) {
				lists = append(lists, im.readList(m, t))
			}
		}
	}
	im.Site.Accelerated.Tolerations = sharedBy(scheduling.Accelerated, lists)
	im.Site.System.Tolerations = sharedBy(scheduling.System, lists)
	for _, l := range lists {
		added := scheduling.Additions(l.bundled, l.For(im.Site.Accelerated, im.Site.System))
		isExact := siteedit.SameList(slices.Concat(l.bundled, added), l.wanted) && (l.isKnown || len(l.wanted) == 0)
		if !isExact {
			siteedit.SetList(&im.Site, l.of.Name, l.Path, l.wanted)
		}
		if !isExact || len(added) > 0 {
			im.open(l.of, l.Path)
		}
	}
}

// readList wants the bundle's list where the release's cannot be had.
func (im *importer) readList(m match, t componentspec.TolerationPath) tolerationList {
	bundled, err := t.List(m.bundled)
	l := tolerationList{TolerationPath: t, of: m, bundled: bundled, wanted: bundled, isKnown: err == nil}
	running, err := t.List(m.running)
	if err == nil && len(running) == 0 && gpuoperator.IsOperator(m.Name, m.Chart.Name) && t.Path.Equal(gpuoperator.TolerationsPath) {
		running, err = t.List(nil) // the operator takes an empty list for none, and keeps its own
	}
	_, isSet := values.Get(m.running, t.Path)
	switch {
	case err != nil && !isSet, err == nil && siteedit.SameList(running, bundled):
	case values.Covered(m.release.FromSecrets, t.Path):
		im.addGap(m, "%s comes from a Secret and is left out; give each entry with %s, and --adopt keeps their order",
			t.Path, t.Class.TolerationFlag())
		im.open(m, t.Path)
	case err != nil:
		im.addGap(m, "%s is left out: %s", t.Path, hint.Cause(err))
	case t.GateExempt == "" && im.gates.Check(running...) != nil:
		im.addGap(m, "%s changes, which restarts its pods: %s; give each taint that they need with %s KEY:EFFECT",
			t.Path, hint.Cause(im.gates.Check(running...)), t.Class.TolerationFlag())
		l.wanted = slices.Concat(bundled, scheduling.Additions(bundled, componentspec.Safe(running, im.gates)))
		if isSet {
			im.open(m, t.Path)
		}
	default:
		l.wanted = running
	}
	return l
}

// sharedBy returns what some list of the class adds to the bundle's, and every list that takes the class's tolerations has.
func sharedBy(class scheduling.Class, lists []tolerationList) (shared []scheduling.Toleration) {
	for _, l := range lists {
		if l.Class == class && l.GateExempt == "" {
			shared = append(shared, scheduling.Additions(l.bundled, l.wanted)...)
		}
	}
	return slices.DeleteFunc(scheduling.Additions(nil, shared), func(t scheduling.Toleration) bool {
		return slices.ContainsFunc(lists, func(l tolerationList) bool {
			return l.Class.Takes(class) && len(scheduling.Additions(l.wanted, []scheduling.Toleration{t})) > 0
		})
	})
}
