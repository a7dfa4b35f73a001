package images

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
)

// List is what a cluster pulls.
type List struct {
	// Images can be pulled as they stand.
	Images []string `json:"images"`
	// Incomplete are those whose tag depends on something that is not known.
	Incomplete []Incomplete `json:"incomplete"`

	finding.Report
}

// IncompleteTag is the kind of finding for an Incomplete.
const IncompleteTag finding.Kind = "incomplete-tag"

// Incomplete is an image whose tag still lacks its end.
type Incomplete struct {
	Image string `json:"image"`
	// Suffix is -OS or -KERNEL-OS.
	Suffix string `json:"suffix"`
	// Nodes are those that do not tell. It is empty where no node is known to get the image.
	Nodes []string `json:"nodes"`
}

// NeedsKernel reports whether the image is built for each kernel.
func (i Incomplete) NeedsKernel() bool { return i.Suffix == kernelSuffix }

const systemSuffix, kernelSuffix = "-OS", "-KERNEL-OS"

func (i Incomplete) String() string {
	what := "OS, like ubuntu24.04"
	if i.NeedsKernel() {
		what = "kernel and OS"
	}
	why := "no node is known to get it"
	if len(i.Nodes) > 0 {
		why = "that is not known for " + report.Some(i.Nodes, 3)
	}
	return fmt.Sprintf("%s%s ends in each node's %s, and %s", i.Image, i.Suffix, what, why)
}

// Finding warns that the image is left out. consequence opens the message.
func (i Incomplete) Finding(consequence string) finding.Finding {
	return finding.Warningf(IncompleteTag, consequence+": %s", i).About("", i.Image)
}

// AddStack puts in a stack's images, with the tags that the nodes will pull.
func (l *List) AddStack(st *desired.Stack, found []Image, nodes []node.Node) {
	byDriver := nodesByDriver(st, nodes)
	for _, image := range found {
		if image.Driver == nil {
			l.Images = append(l.Images, image.Name)
			continue
		}
		missing := Incomplete{Image: image.Name, Suffix: systemSuffix}
		if image.Driver.Precompiled {
			missing.Suffix = kernelSuffix
		}
		for _, n := range byDriver[image.Driver.Pool] {
			if suffix, known := compat.TagSuffix(n, *st.Operator, image.Driver.Precompiled); known {
				l.Images = append(l.Images, image.Name+suffix)
			} else {
				missing.Nodes = append(missing.Nodes, n.Name)
			}
		}
		isListed := slices.ContainsFunc(l.Incomplete, func(other Incomplete) bool { return reflect.DeepEqual(other, missing) })
		if (len(missing.Nodes) > 0 || len(byDriver[image.Driver.Pool]) == 0) && !isListed {
			l.Incomplete = append(l.Incomplete, missing)
		}
	}
	slices.Sort(l.Images)
	l.Images = slices.Compact(l.Images)
}

// Describe lays the list out, one image a line.
func (l *List) Describe(doc *report.Doc) { doc.Code(strings.Join(l.Images, "\n")) }

// nodesByDriver goes by the NVIDIADriver's name, or by "" for the ClusterPolicy's driver. Where no node shows a GPU yet,
// any worker may have one.
func nodesByDriver(st *desired.Stack, nodes []node.Node) map[string][]node.Node {
	nodes, _ = node.WithGPUsSettled(nodes, nil, true)
	claims := node.Claims(st, nodes)
	byDriver := map[string][]node.Node{}
	for _, n := range nodes {
		if driver, found := claims[n.Name].Driver(); found {
			byDriver[driver.Name] = append(byDriver[driver.Name], n)
		}
	}
	return byDriver
}
