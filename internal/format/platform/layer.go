package platform

import (
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/values"
)

// Under returns own with a platform's values beneath it: the layer to put over defaults. Helm replaces a list whole,
// so a list of variables that the platform sets holds those of all three, by name. own keeps its order, since a change restarts pods.
func Under(own, platform, defaults values.Map) values.Map {
	out := values.Merge(platform, own)
	for _, leaf := range values.Leaves(platform) {
		needed := values.At[[]any](platform, leaf...)
		winning, _ := values.Get(out, leaf)
		if list, isList := winning.([]any); !isList || len(needed) == 0 || !IsVariables(needed) || !IsVariables(list) {
			continue
		}
		merged := slices.Clone(values.At[[]any](defaults, leaf...))
		for _, variable := range needed {
			if i := indexOf(merged, variable); i >= 0 {
				merged[i] = variable
			} else {
				merged = append(merged, variable)
			}
		}
		first := values.At[[]any](own, leaf...)
		merged = slices.DeleteFunc(merged, func(variable any) bool { return indexOf(first, variable) >= 0 })
		values.Set(out, leaf, values.Copy(slices.Concat(first, merged)))
	}
	return out
}

// IsVariables reports whether each entry of list is a map with a name, as in a container's env.
func IsVariables(list []any) bool {
	return !slices.ContainsFunc(list, func(entry any) bool { return NameOf(entry) == "" })
}

// NameOf returns a variable's name, or "".
func NameOf(variable any) string {
	fields, _ := variable.(values.Map)
	return values.At[string](fields, "name")
}

func indexOf(list []any, variable any) int {
	return slices.IndexFunc(list, func(entry any) bool { return NameOf(entry) == NameOf(variable) })
}

// Missing lists, as COMPONENT:PATH, the values that final lacks. What own sets is never missing, as it would win anyway.
func (v Values) Missing(final, own Values) (missing []string) {
	for _, component := range v.Components() {
		applied := Under(own[component], v[component], final[component])
		for _, leaf := range values.Leaves(v[component]) {
			have, _ := values.Get(final[component], leaf)
			want, _ := values.Get(applied, leaf)
			if !sameValue(have, want) {
				missing = append(missing, component+":"+leaf.String())
			}
		}
	}
	return missing
}

// sameValue ignores the order of variables.
func sameValue(have, want any) bool {
	haveList, _ := have.([]any)
	wantList, _ := want.([]any)
	if len(wantList) == 0 || !IsVariables(wantList) {
		return values.Equal(have, want)
	}
	return !slices.ContainsFunc(wantList, func(variable any) bool {
		i := indexOf(haveList, variable)
		return i < 0 || !values.Equal(haveList[i], variable)
	})
}

// Unset lists, as COMPONENT:PATH, the values for which final has none of its own: nothing at all, a switch that is the other way,
// or a list that lacks one of the variables.
func (v Values) Unset(final Values) (unset []string) {
	for _, component := range v.Components() {
		for _, leaf := range values.Leaves(v[component]) {
			have, _ := values.Get(final[component], leaf)
			want, _ := values.Get(v[component], leaf)
			if isUnset(have, want) {
				unset = append(unset, component+":"+leaf.String())
			}
		}
	}
	return unset
}

func isUnset(have, want any) bool {
	switch want := want.(type) {
	case bool:
		return have != want
	case []any:
		if list, isList := have.([]any); isList && IsVariables(want) {
			return slices.ContainsFunc(want, func(variable any) bool { return indexOf(list, variable) < 0 })
		}
	}
	return want != nil && (have == nil || have == "")
}

// Missing is Values.Missing for the platform's values, but for the components of an alternative that final has set.
func (p Platform) Missing(final, own Values) []string {
	needed := maps.Clone(p.Values)
	for _, alternative := range p.Alternatives {
		if len(alternative.Unset(final)) == 0 {
			maps.DeleteFunc(needed, func(component string, _ values.Map) bool { return alternative[component] != nil })
		}
	}
	return needed.Missing(final, own)
}
