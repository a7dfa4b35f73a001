package siteedit

import (
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/site"
)

var (
	// neverShared belongs to one cluster, even where all have the same: a cluster that joins must not get it.
	neverShared = []values.Path{{"releaseNames"}}
	// sharedWhole are the fields whose parts make no sense apart.
	sharedWhole = []values.Path{{"verify"}, {"test"}, {"flux"}, {"images"}}
)

// Split returns what all sites share, and the rest of each. Layer makes each site again of the two. One site alone shares nothing.
func Split(sites []site.Site) (shared site.Site, rests []site.Site, err error) {
	if len(sites) < 2 {
		return shared, sites, nil
	}
	trees := make([]values.Map, len(sites))
	for i, s := range sites {
		trees[i] = values.From(s).(values.Map)
	}
	if shared, err = parseTree("the shared site", takeShared(nil, trees)); err != nil {
		return shared, nil, err
	}
	for _, tree := range trees {
		rest, err := parseTree("a cluster's site", tree)
		if err != nil {
			return shared, nil, err
		}
		rests = append(rests, rest)
	}
	return shared, rests, nil
}

// takeShared moves what all trees have into a new one. They stand at path in their sites.
func takeShared(path values.Path, trees []values.Map) values.Map {
	shared := values.Map{}
	for _, key := range slices.Sorted(maps.Keys(trees[0])) {
		at, first := path.Child(key), trees[0][key]
		differs := func(tree values.Map) bool {
			value, has := tree[key]
			return !has || !values.Equal(value, first)
		}
		switch {
		case values.Covered(neverShared, at):
		case !slices.ContainsFunc(trees, differs):
			shared[key] = first
			for _, tree := range trees {
				delete(tree, key)
			}
		case values.Covered(sharedWhole, at):
		default:
			takeSharedPart(at, trees, shared)
		}
	}
	return shared
}

// takeSharedPart is for a field in which the trees differ: maps share some entries, and lists that add up some items.
func takeSharedPart(at values.Path, trees []values.Map, shared values.Map) {
	key := at[len(at)-1]
	if children, areMaps := fieldOfEach[values.Map](trees, key); areMaps {
		if part := takeShared(at, children); len(part) > 0 {
			shared[key] = part
			for i, tree := range trees {
				if len(children[i]) == 0 {
					delete(tree, key)
				}
			}
		}
	}
	lists, areLists := fieldOfEach[[]any](trees, key)
	if !areLists || values.Covered(replacedWhole, at) {
		return
	}
	isShared := func(item any) bool {
		isItem := func(other any) bool { return values.Equal(item, other) }
		return !slices.ContainsFunc(lists, func(list []any) bool { return !slices.ContainsFunc(list, isItem) })
	}
	shared[key] = slices.DeleteFunc(slices.Clone(lists[0]), func(item any) bool { return !isShared(item) })
	for i, tree := range trees {
		tree[key] = slices.DeleteFunc(slices.Clone(lists[i]), isShared)
	}
}

// fieldOfEach returns each tree's field, if it is a T in all.
func fieldOfEach[T any](trees []values.Map, key string) (fields []T, isInAll bool) {
	for _, tree := range trees {
		field, isT := tree[key].(T)
		if !isT {
			return nil, false
		}
		fields = append(fields, field)
	}
	return fields, true
}
