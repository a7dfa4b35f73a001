package node

import (
	"regexp"
	"sync"
)

// The labels in which NFD repeats a node's os-release.
const (
	SystemIDLabel      = NFDPrefix + "system-os_release.ID"
	SystemVersionLabel = NFDPrefix + "system-os_release.VERSION_ID"
)

// System is the ID and VERSION_ID of os-release, like ubuntu and 24.04.
type System struct{ ID, Version string }

var systems = Table[struct {
	OSImages []struct {
		ID      string `json:"id"`
		Pattern string `json:"pattern"`
	} `json:"osImages"`
}]("systems.yaml")

var osImagePatterns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, row := range systems().OSImages {
		patterns = append(patterns, regexp.MustCompile(row.Pattern))
	}
	return patterns
})

// System goes by NFD's labels, as the operator does, and before there are any by OSImage. Not every OSImage tells the version.
func (n Node) System() (system System, known bool) {
	if id := n.Labels[SystemIDLabel]; id != "" {
		return System{id, n.Labels[SystemVersionLabel]}, true
	}
	for i, pattern := range osImagePatterns() {
		if match := pattern.FindStringSubmatch(n.OSImage); match != nil {
			return System{systems().OSImages[i].ID, match[1]}, true
		}
	}
	return System{}, false
}
