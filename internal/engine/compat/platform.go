package compat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/format/platform"
	"aicr.example/aicr/pkg/recipe"
)

// All three are warnings, as a node's marks are only a sign of its platform.
const (
	// UnnamedPlatform is one that the nodes show, and whose values the stack lacks.
	UnnamedPlatform finding.Kind = "unnamed-platform"
	// WrongPlatform is a named one that the nodes contradict.
	WrongPlatform finding.Kind = "wrong-platform"
	// UnsupportedPlatform is one that aicr recognises and does not offer.
	UnsupportedPlatform finding.Kind = "unsupported-platform"
)

// platformGroup is the nodes that show the same platforms. Several platforms cannot be told apart, and none is a plain node.
type platformGroup struct {
	shown []platform.Platform
	nodes []node.Node
}

func (g platformGroup) nodeNames() (names []string) {
	for _, n := range g.nodes {
		names = append(names, n.Name)
	}
	return names
}

func (g platformGroup) platformNames() string {
	var names []string
	for _, p := range g.shown {
		names = append(names, p.Name)
	}
	return strings.Join(names, " or ")
}

// platformCheck compares the platform that a stack names with those that the nodes show.
type platformCheck struct {
	stack *desired.Stack
	// named is the zero value where neither the site nor the bundle names one.
	named  platform.Platform
	groups []platformGroup
	// byGPUNodes says that the groups hold GPU nodes. Where none is known, they hold the others.
	byGPUNodes bool
}

func catalogOf(st *desired.Stack) platform.Catalog {
	return st.Bundle.Catalog.Over(recipe.BuiltinPlatforms()).For(st.Bundle.Charts())
}

func finalValues(st *desired.Stack) platform.Values {
	final := platform.Values{}
	for _, c := range st.Components {
		final[c.Name] = c.Values
	}
	return final
}

func checkPlatform(in Input) (findings []finding.Finding) {
	catalog := catalogOf(in.Stack)
	c := platformCheck{stack: in.Stack}
	if name := cmp.Or(in.Stack.Site.Platform, in.Stack.Bundle.Platform); name != "" {
		c.named, _ = catalog.Find(name) // site.Fill has checked it
	}
	var nodes []node.Node
	nodes, c.byGPUNodes = platformNodes(in)
	for _, n := range nodes {
		shown := catalog.ShownBy(n.KubeletVersion, n.OSImage, n.Labels)
		if c.named.Nodes.Match(n.KubeletVersion, n.OSImage, n.Labels) {
			shown = []platform.Platform{c.named}
		}
		group := platformGroup{shown: shown}
		i := slices.IndexFunc(c.groups, func(g platformGroup) bool { return g.platformNames() == group.platformNames() })
		if i < 0 {
			i = len(c.groups)
			c.groups = append(c.groups, group)
		}
		c.groups[i].nodes = append(c.groups[i].nodes, n)
	}
	for _, g := range c.groups {
		findings = append(findings, c.judge(g)...)
	}
	if len(c.named.Notes) > 0 {
		findings = append(findings, finding.Notef(NotChecked, "on %s, beyond what aicr checks: %s",
			c.named.Name, strings.Join(c.named.Notes, "; ")))
	}
	return findings
}

// platformNodes returns the GPU nodes that get operands. Before a first install nothing may show a GPU, and then it returns the others.
func platformNodes(in Input) (nodes []node.Node, haveGPUs bool) {
	rules := in.Stack.NodeRules()
	var others []node.Node
	for _, n := range in.Nodes {
		excludes := func(r gpuoperator.NodeRule) bool { return r.Operand == "" && r.Selector.Matches(labels.Set(n.Labels)) }
		switch {
		case n.IsWindows() || slices.ContainsFunc(rules, excludes):
		case n.HasGPU:
			nodes = append(nodes, n)
		default:
			others = append(others, n)
		}
	}
	if len(nodes) == 0 {
		return others, false
	}
	return nodes, true
}

func (c platformCheck) judge(g platformGroup) []finding.Finding {
	namedHasMarks := c.named.Nodes != platform.Marks{}
	switch {
	case len(g.shown) == 0 && namedHasMarks:
		return c.unmarked(g)
	case len(g.shown) == 0 || g.shown[0].Name == c.named.Name:
		return nil
	case g.shown[0].Unsupported != "":
		f := finding.Warningf(UnsupportedPlatform, "the nodes show %s, which aicr does not offer: %s", g.shown[0].Name, g.shown[0].Unsupported)
		return []finding.Finding{f.OnNodes(g.nodeNames())}
	case namedHasMarks:
		return c.contradicted(g)
	default:
		return c.unnamed(g)
	}
}

// unmarked reports nodes that show no platform, although the named one has marks. A node file may leave out the facts that would.
func (c platformCheck) unmarked(g platformGroup) []finding.Finding {
	if !c.byGPUNodes && (c.named.Family != "" || len(c.groups) > 1) {
		return nil // the GPU nodes to come may have another image
	}
	lacksFacts := func(n node.Node) bool {
		return n.KubeletVersion == "" || c.named.Nodes.OSImage != "" && n.OSImage == ""
	}
	if g.nodes = slices.DeleteFunc(slices.Clone(g.nodes), lacksFacts); len(g.nodes) == 0 {
		return []finding.Finding{finding.Notef(NotChecked, "some nodes have too little of status.nodeInfo to confirm the platform %s",
			c.named.Name)}
	}
	f := finding.Warningf(WrongPlatform, "the platform is named as %s, and these nodes do not have %s", c.named.Name, c.named.Nodes.String())
	fix := finding.Advise("if they are not %s, drop it with --platform %[1]s-, or name another; see aicr platform list", c.named.Name)
	if c.stack.Bundle.Platform != "" {
		fix = c.rebuild()
	}
	return []finding.Finding{f.OnNodes(g.nodeNames()).WithFix(fix)}
}

func (c platformCheck) contradicted(g platformGroup) []finding.Finding {
	if !c.byGPUNodes && c.named.Family != "" && c.named.Family == g.shown[0].Family {
		return nil // the GPU nodes to come may have another image
	}
	f := finding.Warningf(WrongPlatform, "the platform is named as %s, and these nodes show %s: they have %s",
		c.named.Name, g.platformNames(), g.shown[0].Nodes.String())
	return []finding.Finding{f.OnNodes(g.nodeNames()).WithFix(c.fix(g))}
}

func (c platformCheck) unnamed(g platformGroup) []finding.Finding {
	var missing []string
	for _, p := range g.shown {
		lacking := slices.DeleteFunc(p.Missing(finalValues(c.stack), c.stack.Site.Values), func(value string) bool {
			return c.labelsDoTheJob(value, g.nodes)
		})
		if len(lacking) == 0 {
			return nil
		}
		missing = append(missing, lacking...)
	}
	first := g.shown[0]
	f := finding.Warningf(UnnamedPlatform, "these nodes have %s, which shows the platform %s, and the stack lacks its values at %s",
		first.Nodes.String(), first.Name, missing)
	if len(g.shown) > 1 {
		f = finding.Warningf(UnnamedPlatform, "these nodes have %s, which shows the platform %s, and the stack has the values of neither; "+
			"no Node tells them apart", first.Nodes.String(), g.platformNames())
	}
	return []finding.Finding{f.OnNodes(g.nodeNames()).WithFix(c.fix(g))}
}

// labelsDoTheJob reports whether a missing COMPONENT:PATH would only turn off an operand that the site keeps off these nodes already.
func (c platformCheck) labelsDoTheJob(value string, nodes []node.Node) bool {
	operator := c.stack.Operator
	rules := c.stack.NodeRules()
	path, _ := strings.CutPrefix(value, operator.Component+":")
	operand, isSwitch := gpuoperator.OperandSwitchedBy(path)
	if !isSwitch || !values.Flag(operator.Values, strings.Split(path, "."), true) {
		return false
	}
	for _, n := range nodes {
		keepsOff := func(r gpuoperator.NodeRule) bool {
			return r.Operand == operand && !r.Deploy && r.Selector.Matches(labels.Set(n.Labels))
		}
		if !slices.ContainsFunc(rules, keepsOff) {
			return false
		}
	}
	return true
}

// fix is a command only where one platform is right for every node, and replaces no other. Otherwise the user has to choose.
func (c platformCheck) fix(g platformGroup) (fix finding.Fix) {
	if c.stack.Bundle.Platform != "" {
		return c.rebuild()
	}
	carried := c.stack.Bundle.Catalog
	if _, err := carried.Find(g.shown[0].Name); err != nil && !carried.IsZero() {
		return c.rebuild()
	}
	holdsForGPUNodes := c.byGPUNodes || g.shown[0].Family == ""
	if len(g.shown) == 1 && len(c.groups) == 1 && holdsForGPUNodes && c.named.Name == "" {
		fix = finding.Install(finding.Flag{Name: "--platform", Value: g.shown[0].Name})
		if carried.IsZero() {
			fix.BundleFlags = []finding.Flag{{Name: "--dynamic", Value: "platform"}}
		}
		return fix
	}
	var choices []string
	for _, p := range g.shown {
		choices = append(choices, strings.TrimSuffix(fmt.Sprintf("--platform %s (%s)", p.Name, p.Description), " ()"))
	}
	advice := "install with " + strings.Join(choices, " or ")
	if carried.IsZero() {
		advice = "make a bundle with aicr bundle --from BUNDLE --dynamic platform, and " + advice
	}
	if c.named.Name != "" {
		advice += fmt.Sprintf("; that replaces %s, so keep with --set what you need of aicr platform show %[1]s", c.named.Name)
	}
	switch {
	case !c.byGPUNodes:
		advice += "; no GPU node is known yet, and it is their platform that counts"
	case len(c.groups) > 1:
		advice += "; a cluster has one platform and other GPU nodes differ, so keep one kind out with --exclude-nodes"
	}
	return finding.Advise("%s", advice)
}

func (c platformCheck) rebuild() finding.Fix {
	return finding.Advise("build the bundle from its recipe with --dynamic platform, and name the platform with aicr install --platform")
}
