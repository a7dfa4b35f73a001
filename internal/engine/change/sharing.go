package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// The kinds of what a change does to the sharing of GPUs. None of them touches a driver.
const (
	// ChangesMIG is a node whose GPUs are divided anew.
	ChangesMIG finding.Kind = "changes-mig"
	// RenamesMIGDevices is a node that keeps its MIG devices, and offers them under other names.
	RenamesMIGDevices finding.Kind = "renames-mig-devices"
	// ChangesTimeSlicing is a node whose device plugin gets another configuration.
	ChangesTimeSlicing finding.Kind = "changes-time-slicing"
)

// fromTo is a change of one label.
type fromTo struct{ from, to string }

// sharingChanges are the nodes of each.
type sharingChanges struct {
	mig map[fromTo][]string
	// byOffer are those whose device plugin gets another configuration, by what it then offers.
	byOffer map[string][]string
	// keepMIG are those whose GPUs stay divided as they are.
	keepMIG []string
}

func (c *comparison) compareSharing() (findings []finding.Finding) {
	after := c.After.Operator
	if after == nil { // the one that runs stays until it is pruned, and acts on the labels that are undone
		after = c.operatorBefore()
	}
	if after == nil || after.UsesGPUCluster() {
		return nil
	}
	if c.NodesUnknown {
		return c.compareMIGRules()
	}
	changes := c.sharingOnNodes(*after)
	for _, profiles := range inOrder(changes.mig) {
		findings = append(findings, c.migChange(profiles, changes.mig[profiles]))
	}
	if f, renames := c.strategyChange(changes.keepMIG); renames && len(changes.keepMIG) > 0 {
		findings = append(findings, f.OnNodes(changes.keepMIG).Asking())
	}
	for _, offer := range slices.Sorted(maps.Keys(changes.byOffer)) {
		const format = "this has the device plugin on %s offer %s; running pods stay, and no driver restarts for it"
		nodes := changes.byOffer[offer]
		findings = append(findings, finding.Notef(ChangesTimeSlicing, format, nodes, offer).OnNodes(nodes))
	}
	return findings
}

// operatorBefore is nil where none runs, or none is known to.
func (c *comparison) operatorBefore() *gpuoperator.Operator {
	if c.Before.Stack == nil {
		return nil
	}
	return c.Before.Stack.Operator
}

func inOrder(nodes map[fromTo][]string) []fromTo {
	return slices.SortedFunc(maps.Keys(nodes), func(a, b fromTo) int { return cmp.Or(cmp.Compare(a.to, b.to), cmp.Compare(a.from, b.from)) })
}

// whatTheyHave stands for a profile that is not known.
const whatTheyHave = "what they have"

func (c *comparison) sharingOnNodes(after gpuoperator.Operator) sharingChanges {
	changes := sharingChanges{mig: map[fromTo][]string{}, byOffer: map[string][]string{}}
	before := *cmp.Or(c.operatorBefore(), &after)
	rules := c.After.NodeRules()
	earlier := c.earlierRules()
	// These parse YAML, and thousands of nodes may ask the same.
	isRedefined := onceEach(func(profile string) bool { return before.MIGLayout(profile) != after.MIGLayout(profile) })
	offerBefore := onceEach(func(config string) string { return offerUnder(before, config) })
	offerAfter := onceEach(func(config string) string { return offerUnder(after, config) })
	for _, n := range c.nodes {
		if !n.MayShare(rules) && !n.MayShare(earlier) {
			continue
		}
		if earlier != nil {
			n = n.LabelledUnder(before, earlier)
		}
		was := n.WithoutNotes().SharingUnder(before, nil)
		now := n.SharingUnder(after, rules)
		profiles := fromTo{gpuoperator.MIGProfileOf(n.Labels), now.MIG}
		isDivided := now.MIG != gpuoperator.NoMIG
		if profiles.from == profiles.to && isDivided && (!was.GetsMIGManager || isRedefined(now.MIG)) {
			profiles.from = whatTheyHave // the label stays, and the MIG manager starts to act on it, or reads it in another way
		}
		switch {
		case now.GetsMIGManager && profiles.from != profiles.to:
			changes.mig[profiles] = append(changes.mig[profiles], n.Name)
		case now.GetsPlugin && isDivided:
			changes.keepMIG = append(changes.keepMIG, n.Name)
		}
		rereads := was.PluginConfig != now.PluginConfig || before.PluginConfigMap() != after.PluginConfigMap()
		offer := offerAfter(now.PluginConfig)
		if now.GetsPlugin && rereads && !now.NamesDevicesBySize(after) && offer != offerBefore(was.PluginConfig) {
			changes.byOffer[offer] = append(changes.byOffer[offer], n.Name)
		}
	}
	return changes
}

// onceEach returns a function that keeps what work gave for each name.
func onceEach[R any](work func(name string) R) func(string) R {
	results := map[string]R{}
	return func(name string) R {
		if _, done := results[name]; !done {
			results[name] = work(name)
		}
		return results[name]
	}
}

// earlierRules returns the rules that are taken to have been applied to the nodes. The labels of a live cluster speak for themselves,
// and so do those that a policy is about to set for the first time.
func (c *comparison) earlierRules() []gpuoperator.NodeRule {
	before := c.Before.Stack
	if before == nil || before.Operator == nil || c.Before.Live || !before.Site.Enforce && c.After.Site.Enforce {
		return nil
	}
	return before.NodeRules()
}

// offerUnder completes "the device plugin offers".
func offerUnder(operator gpuoperator.Operator, config string) string {
	switch replicas, known := operator.ReplicasOn(map[string]string{gpuoperator.PluginConfigLabel: config}); {
	case !known:
		return "the GPUs as the configuration " + cmp.Or(config, operator.PluginConfigOf(nil)) + " says"
	case replicas > 1:
		return fmt.Sprintf("each GPU to %d pods", replicas)
	}
	return "each GPU to one pod"
}

// strategyChange is for the nodes that keep their MIG devices. where names them.
func (c *comparison) strategyChange(where any) (f finding.Finding, changed bool) {
	before, after := c.operatorBefore(), c.After.Operator
	if before == nil || after == nil || before.MIGStrategy() == after.MIGStrategy() {
		return f, false
	}
	const format = "this changes the MIG strategy from %s to %s, which renames the MIG devices of %s; " +
		"a new pod that asks for the old name is not scheduled there"
	return finding.Warningf(RenamesMIGDevices, format, before.MIGStrategy(), after.MIGStrategy(), where), true
}

const (
	migChangeFormat = "this changes the MIG profile of %s from %s to %s, for which their GPUs go out of service and a node may reboot; "
	needsIdleGPUs   = "it fails where a pod still uses a GPU"
)

// migChange names the pods in the way. The MIG manager evicts none.
func (c *comparison) migChange(profiles fromTo, nodes []string) finding.Finding {
	f := finding.Warningf(ChangesMIG, migChangeFormat+needsIdleGPUs, nodes, profiles.from, profiles.to).OnNodes(nodes).Asking()
	f.Subjects = []string{profiles.to}
	pods, known := c.gpuUsersOn(nodes)
	if !known {
		return f
	}
	if len(pods) > 0 {
		f.Workloads = pods
		return f.WithFix(finding.Advise("cordon the nodes, and end or move those pods first"))
	}
	f.Message = finding.Messagef(migChangeFormat+"no pod uses a GPU there now", nodes, profiles.from, profiles.to)
	f.NeedsConsent = c.Before.Stack != nil || slices.ContainsFunc(c.nodes, node.Node.HasRunADriver) // or the nodes are new
	return f
}

// compareMIGRules is for a change whose nodes are not known. Without --enforce it is aicr label that applies a rule, and that asks.
func (c *comparison) compareMIGRules() (findings []finding.Finding) {
	was, now := migProfilesOf(c.Before.Stack), migProfilesOf(c.After)
	var staying []string
	startsEnforcing := c.After.Site.Enforce && (c.Before.Stack == nil || !c.Before.Stack.Site.Enforce)
	for _, pool := range sets.List(sets.KeySet(was).Union(sets.KeySet(now))) {
		profiles := fromTo{cmp.Or(was[pool], gpuoperator.NoMIG), cmp.Or(now[pool], gpuoperator.NoMIG)}
		isKept := profiles.from == profiles.to
		meansOther := isKept && was[pool] != "" && now[pool] != "" &&
			c.operatorBefore().MIGLayout(profiles.to) != c.After.Operator.MIGLayout(profiles.to)
		if meansOther || isKept && startsEnforcing { // the rule may never have been applied
			profiles.from = whatTheyHave
		}
		if profiles.from == profiles.to {
			staying = append(staying, pool)
			continue
		}
		f := finding.Warningf(ChangesMIG, migChangeFormat+needsIdleGPUs, "the GPU nodes with "+pool, profiles.from, profiles.to)
		f.NeedsConsent = meansOther || c.After.Site.Enforce && now[pool] != ""
		findings = append(findings, f.About("", pool, profiles.to))
	}
	if f, renames := c.strategyChange("each node that has some already"); renames {
		f.NeedsConsent = len(staying) > 0
		findings = append(findings, f.About("", staying...))
	}
	return findings
}

// migProfilesOf returns the site's profiles by their selectors. st may be nil.
func migProfilesOf(st *desired.Stack) map[string]string {
	profiles := map[string]string{}
	if st == nil {
		return profiles
	}
	for _, share := range st.Site.Sharing {
		if share.MIG != "" {
			profiles[share.Nodes] = share.MIG
		}
	}
	return profiles
}
