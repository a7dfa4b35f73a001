package siteedit

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/site"
)

// findShare reads the selector of SELECTOR:MODE, and finds that pool in the site. Its index is -1 for a new one.
func findShare(e *editor, arg string) (nodes, mode string, index int, err error) {
	nodes, mode, _ = strings.Cut(arg, ":")
	selector, err := gpuoperator.ParseSharingSelector(nodes)
	if err != nil {
		return "", "", -1, err
	}
	nodes = selector.String()
	return nodes, strings.TrimSpace(mode), slices.IndexFunc(e.site.Sharing, func(s site.Share) bool { return s.Nodes == nodes }), nil
}

// addShare replaces the way in which the pool was shared before.
func addShare(e *editor, arg string) (string, error) {
	nodes, mode, i, err := findShare(e, arg)
	if err != nil {
		return "", err
	}
	sharing, err := gpuoperator.ParseSharing(mode)
	if err != nil {
		return "", err
	}
	if i >= 0 {
		e.site.Sharing = slices.Delete(e.site.Sharing, i, i+1)
	}
	e.site.Sharing = append(e.site.Sharing, site.Share{Nodes: nodes, TimeSlicing: sharing.TimeSlicing, MIG: sharing.MIG})
	return nodes, nil
}

func removeShare(e *editor, arg string) (bool, error) {
	nodes, mode, i, err := findShare(e, arg)
	if i < 0 || mode != "" && nodes+":"+mode != e.site.Sharing[i].String() {
		return false, err
	}
	e.site.Sharing = slices.Delete(e.site.Sharing, i, i+1)
	return true, nil
}

func listSharing(s site.Site) (out []string) {
	for _, share := range s.Sharing {
		out = append(out, share.String())
	}
	return out
}
