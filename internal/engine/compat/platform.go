package compat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/format/platform"
	"aicr.example/aicr/pkg/recipe"
)

const (
	// UnnamedPlatform is one that the nodes show, and whose values the stack lacks.
	UnnamedPlatform finding.Kind = "unnamed-platform"
	// WrongPlatform is a named one that the nodes contradict.
	WrongPlatform finding.Kind = "wrong-platform"
	// OutdatedPlatform is a bundle whose copy of a built-in platform lacks values that the nodes need.
	OutdatedPlatform finding.Kind = "outdated-platform"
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

// gpusWork reports whether GFD has seen the GPU of every node, which takes a working driver and toolkit.
func (g platformGroup) gpusWork() bool {
	return !slices.ContainsFunc(g.nodes, func(n node.Node) bool { return !n.HasRunADriver() })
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
	rules []gpuoperator.NodeRule
	// named is the zero value where neither the site nor the bundle names one.
	named  platform.Platform
	groups []platformGroup
	// final are the stack's values, without those that are only a rule's default.
	final platform.Values
	// byGPUNodes says that the groups hold GPU nodes. Where none is known, they hold the others.
	byGPUNodes bool
}

// platformRules is recipes/nodes/platforms.yaml, which describes the fields.
var platformRules = node.Table[struct {
	Guessed         []string          `json:"guessed"`
	OwnDevicePlugin map[string]string `json:"ownDevicePlugin"`
	Allocators      []feature         `json:"allocators"`
	ToolkitFaults   []toolkitFault    `json:"toolkitFaults"`
}]("platforms.yaml")

// catalogOf returns the bundle's platforms, and the built-in ones that it lacks. A bundle's copy of a built-in one gets the alternatives
// and the wider marks that have become known since, so that a stack which works is no error.
func catalogOf(st *desired.Stack) platform.Catalog {
	catalog := st.Bundle.Catalog.Over(recipe.BuiltinPlatforms()).For(st.Bundle.Charts())
	builtin := recipe.BuiltinPlatforms().For(st.Bundle.Charts())
	for i, p := range catalog.Platforms {
		latest, err := builtin.Find(p.Name)
		if err != nil || values.Digest(latest.Values) != values.Digest(p.Values) {
			continue
		}
		catalog.Platforms[i].Alternatives = slices.Concat(p.Alternatives, latest.Alternatives)
		if p.Nodes.Label == "" && latest.Nodes.Match(p.Nodes.KubeletVersion, p.Nodes.OSImage, nil) {
			catalog.Platforms[i].Nodes = latest.Nodes
		}
	}
	return catalog
}

func finalValues(st *desired.Stack) platform.Values {
	final := platform.Values{}
	for _, c := range st.Components {
		final[c.Name] = c.Values
	}
	return final
}

// chosenValues leaves out of the final values those that wait to follow another component, which nobody has chosen.
func chosenValues(st *desired.Stack) platform.Values {
	final := finalValues(st)
	for _, release := range st.Bundle.Charts() {
		for _, rule := range recipe.BuiltinPlatforms().Follows {
			if have, _ := values.Get(final[release.Name], rule.Path); rule.Component == release.Chart && values.Equal(have, rule.Otherwise) {
				final[release.Name] = values.DeepCopy(final[release.Name])
				values.Set(final[release.Name], rule.Path, nil)
			}
		}
	}
	return final
}

func checkPlatform(in Input) (findings []finding.Finding) {
	catalog := catalogOf(in.Stack)
	c := platformCheck{stack: in.Stack, rules: in.Stack.NodeRules(), final: chosenValues(in.Stack)}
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
		findings = slices.Concat(findings, c.judge(g), c.checkToolkit(g), c.checkDevicePlugin(g))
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
		excludes := func(r gpuoperator.NodeRule) bool { return r.Excludes() && r.Matches(n.Labels) }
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
	case len(g.shown) == 0:
		return nil
	case g.shown[0].Name == c.named.Name:
		return c.outdated(g)
	case g.shown[0].Unsupported != "" && c.stack.Operator != nil:
		f := finding.Errorf(UnsupportedPlatform, "the nodes show %s, which aicr does not offer: %s", g.shown[0].Name, g.shown[0].Unsupported)
		return []finding.Finding{f.OnNodes(g.nodeNames())}
	case namedHasMarks:
		return c.contradicted(g)
	default:
		return c.unnamed(g)
	}
}

// outdated reports the values that the built-in platform has, and that neither the bundle's copy of it nor anything else sets.
func (c platformCheck) outdated(g platformGroup) []finding.Finding {
	latest, err := recipe.BuiltinPlatforms().For(c.stack.Bundle.Charts()).Find(c.named.Name)
	if err != nil || latest.Description != c.named.Description { // then it is a registry's own
		return nil
	}
	gained := sets.New(latest.Values.Unset(c.named.Values)...).Intersection(sets.New(latest.Values.Unset(c.final)...))
	if len(gained) == 0 {
		return nil
	}
	f := finding.Errorf(OutdatedPlatform, "the bundle's copy of the platform %s lacks %s", c.named.Name, sets.List(gained))
	if g.gpusWork() {
		f.Severity = finding.Warning
	}
	return []finding.Finding{f.OnNodes(g.nodeNames()).WithFix(finding.Advise("build the bundle again from its recipe"))}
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
	if c.namesADistribution() {
		f.Severity = finding.Error
	}
	fix := finding.Advise("if they are not %s, drop it with --platform %[1]s-, or name another; see aicr platform list", c.named.Name)
	if c.stack.Bundle.Platform != "" {
		fix = c.rebuild()
	}
	return []finding.Finding{f.OnNodes(g.nodeNames()).WithFix(fix)}
}

// namesADistribution reports whether the named platform has values for a Kubernetes that every kubelet of it shows.
// The values of a cloud's image, such as a driver that is off, may suit other nodes too.
func (c platformCheck) namesADistribution() bool {
	return c.named.Family == "" && c.named.Nodes.Label == "" && len(c.named.Values) > 0
}

func (c platformCheck) contradicted(g platformGroup) []finding.Finding {
	if !c.byGPUNodes && c.named.Family != "" && c.named.Family == g.shown[0].Family {
		return nil // the GPU nodes to come may have another image
	}
	f := finding.Warningf(WrongPlatform, "the platform is named as %s, and these nodes show %s: they have %s",
		c.named.Name, g.platformNames(), g.shown[0].Nodes.String())
	if _, certain := c.missing(g); certain || c.namesADistribution() {
		f.Severity = finding.Error
	}
	return []finding.Finding{f.OnNodes(g.nodeNames()).WithFix(c.fix(g))}
}

// missing returns the values that the group's nodes need and the stack does not have, as COMPONENT:PATH. It is certain that they
// will not work where one is not set at all: another value may be someone's choice, such as a k3s with its own data folder.
func (c platformCheck) missing(g platformGroup) (paths []string, certain bool) {
	first := g.shown[0]
	hasSureGPU := slices.ContainsFunc(g.nodes, func(n node.Node) bool { return n.HasGPU && !n.GPUIsGuess })
	// A cloud has images with and without a driver, and the operator makes way for one that it finds.
	certain = (hasSureGPU && !g.gpusWork() || first.Family == "") && !slices.Contains(platformRules().Guessed, first.Name)
	for _, p := range g.shown {
		lacking := slices.DeleteFunc(p.Missing(c.final, c.stack.Site.Values), func(value string) bool {
			return c.labelsDoTheJob(value, g.nodes)
		})
		if len(lacking) == 0 {
			return nil, false
		}
		paths = append(paths, lacking...)
		certain = certain && sets.New(lacking...).HasAny(p.Values.Unset(c.final)...)
	}
	return paths, certain
}

func (c platformCheck) unnamed(g platformGroup) []finding.Finding {
	missing, certain := c.missing(g)
	if len(missing) == 0 {
		return nil
	}
	first := g.shown[0]
	f := finding.Warningf(UnnamedPlatform, "these nodes have %s, which shows the platform %s, and the stack lacks its values at %s",
		first.Nodes.String(), first.Name, missing)
	if len(g.shown) > 1 {
		f = finding.Warningf(UnnamedPlatform, "these nodes have %s, which shows the platform %s, and the stack has the values of neither; "+
			"no Node tells them apart", first.Nodes.String(), g.platformNames())
	}
	if certain {
		f.Severity = finding.Error
	}
	return []finding.Finding{f.OnNodes(g.nodeNames()).WithFix(c.fix(g))}
}

// labelsDoTheJob reports whether a missing COMPONENT:PATH only concerns an operand that is kept off these nodes already.
func (c platformCheck) labelsDoTheJob(value string, nodes []node.Node) bool {
	operator := c.stack.Operator
	if operator == nil {
		return false
	}
	path, isOperators := strings.CutPrefix(value, operator.Component+":")
	section, _, _ := strings.Cut(path, ".")
	if !isOperators || !operator.Enables(section) {
		return false
	}
	return !slices.ContainsFunc(nodes, func(n node.Node) bool { return !c.isKeptOff(section, n) })
}

// isKeptOff reports whether a deploy label, the site's or the node's own, keeps off the operand with that section in the values.
func (c platformCheck) isKeptOff(section string, n node.Node) bool {
	operand, isOperand := gpuoperator.OperandSwitchedBy(section + ".enabled")
	if !isOperand {
		return false
	}
	for _, r := range c.rules {
		if r.Operand == operand && r.Matches(n.Labels) {
			return !r.Deploy
		}
	}
	return n.Labels[gpuoperator.DeployPrefix+operand] == "false" || n.Labels[gpuoperator.OperandsLabel] == "false"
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
