package siteedit

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/pkg/site"
)

// setValues returns the edit of one of the --set flags. assignments says how that flag's arguments are read.
func setValues(assignments func(args []string) values.Assignments) editFunc {
	return func(e *editor, _ string, args []string) error {
		for _, arg := range args {
			if err := e.checkListIndex(arg); err != nil {
				return err
			}
		}
		return assignments(args).Apply(e.valuesOf)
	}
}

// valuesOf returns the site's values for a component, to be edited in place.
func (e *editor) valuesOf(name string) (values.Map, error) {
	c, err := e.bundle.Component(name)
	if err != nil {
		return nil, err
	}
	if e.site.Values[c.Name] == nil {
		e.site.Values[c.Name] = values.Map{}
	}
	return e.site.Values[c.Name], nil
}

// checkListIndex refuses to set one entry of a list that the bundle holds. The site's list would replace that one whole.
func (e *editor) checkListIndex(arg string) error {
	name, assignment, _ := values.CutComponent(arg)
	target, _, _ := strings.Cut(assignment, "=")
	list, _, indexed := strings.Cut(target, "[")
	path, pathErr := values.ParsePath(list)
	c, componentErr := e.bundle.Component(name)
	if !indexed || pathErr != nil || componentErr != nil {
		return nil //nolint:nilerr // the assignment itself reports both errors
	}
	objects, err := bundlefiles.Read(e.bundle, c)
	if err != nil {
		return err
	}
	defaults, err := objects.Tree()
	if err != nil {
		return err
	}
	_, isTolerations := c.Scheduling.TolerationAt(path)
	bundleHasList := len(values.At[[]any](defaults, path...)) > 0
	siteHasList := values.At[[]any](e.site.Values[c.Name], path...) != nil
	if bundleHasList && !siteHasList && !isTolerations {
		return hint.Errorf("%s:%s: an index would drop the bundle's other entries, as a site's list replaces it whole", c.Name, path).
			WithHint("give the whole list with --set-json")
	}
	return nil
}

// unsetValues takes each argument as a removal, with no trailing "-".
func unsetValues(e *editor, flag string, args []string) error {
	for _, arg := range args {
		arg = strings.TrimSpace(arg)
		if err := e.remove(Entry{Flag: flag, Value: arg}, arg, removeValue); err != nil {
			return err
		}
	}
	return nil
}

func removeValue(e *editor, arg string) (bool, error) {
	name, text, ok := values.CutComponent(arg)
	if !ok {
		return false, errors.New("write it as COMPONENT:PATH")
	}
	path, err := values.ParsePath(text)
	if err != nil {
		return false, err
	}
	lists := e.site.TolerationLists[e.bundle.NameOf(name)]
	_, isList := lists[path.String()]
	delete(lists, path.String())
	return values.Delete(e.site.Values[e.bundle.NameOf(name)], path) || isList, nil
}

func listValues(s site.Site) []string {
	var out []string
	for _, component := range slices.Sorted(maps.Keys(s.Values)) {
		for _, leaf := range values.Leaves(s.Values[component]) {
			out = append(out, component+":"+leaf.String())
		}
	}
	return out
}
