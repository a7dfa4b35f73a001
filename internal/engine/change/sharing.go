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
	"aicr.example/aicr/internal/engine/upgrade"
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
	if c.After.Operator == nil || c.After.Operator.UsesGPUCluster() {
		return nil
	}
	if c.NodesUnknown {
		return c.compareMIGRules()
	}
	changes := c.sharingOnNodes()
	for _, profiles := range inOrder(changes.mig) {
		findings = append(findings, c.migChange(profiles, changes.mig[profiles]))
	}
	if strategies, changed := c.strategies(); changed && len(changes.keepMIG) > 0 {
		const format = "this changes the MIG strategy from %s to %s, so %s offer their MIG devices under other names; " +
			"a new pod that asks for the old name is not scheduled there"
		f := finding.Warningf(RenamesMIGDevices, format, strategies.from, strategies.to, changes.keepMIG)
		findings = append(findings, f.OnNodes(changes.keepMIG).Asking())
	}
	for _, offer := range slices.Sorted(maps.Keys(changes.byOffer)) {
		const format = "this has the device plugin on %s offer %s; running pods stay, and no driver restarts for it"
		nodes := changes.byOffer[offer]
		findings = append(findings, finding.Notef(ChangesTimeSlicing, format, nodes, offer).OnNodes(nodes))
	}
	return findings
}

func inOrder(nodes map[fromTo][]string) []fromTo {
	return slices.SortedFunc(maps.Keys(nodes), func(a, b fromTo) int { return cmp.Or(cmp.Compare(a.to, b.to), cmp.Compare(a.from, b.from)) })
}

func (c *comparison) sharingOnNodes() sharingChanges {
	changes := sharingChanges{mig: map[fromTo][]string{}, byOffer: map[string][]string{}}
	rules := c.After.NodeRules()
	earlier, goesByEarlier := c.earlierRules()
	for _, n := range c.nodes {
		if !n.MayShare(rules) && !n.MayShare(earlier) {
			continue
		}
		if goesByEarlier {
			n = n.LabelledUnder(*c.Before.Stack.Operator, earlier)
		}
		was := node.Sharing{PluginConfig: n.Labels[gpuoperator.PluginConfigLabel], MIG: gpuoperator.MIGProfileOf(n.Labels)}
		now := n.SharingUnder(*c.After.Operator, rules)
		switch {
		case now.GetsMIGManager && was.MIG != now.MIG:
			changes.mig[fromTo{was.MIG, now.MIG}] = append(changes.mig[fromTo{was.MIG, now.MIG}], n.Name)
		case now.GetsPlugin && now.MIG != gpuoperator.NoMIG:
			changes.keepMIG = append(changes.keepMIG, n.Name)
		}
		if now.GetsPlugin && was.PluginConfig != now.PluginConfig {
			offer := offerUnder(c.After.Operator, now.PluginConfig)
			changes.byOffer[offer] = append(changes.byOffer[offer], n.Name)
		}
	}
	return changes
}

// earlierRules returns the rules that are taken to have been applied to the nodes. The labels of a live cluster speak for themselves,
// and so do those that a policy is about to set for the first time.
func (c *comparison) earlierRules() (rules []gpuoperator.NodeRule, found bool) {
	before := c.Before.Stack
	if before == nil || before.Operator == nil || c.Before.Live || !before.Site.Enforce && c.After.Site.Enforce {
		return nil, false
	}
	return before.NodeRules(), true
}

// offerUnder completes "the device plugin offers".
func offerUnder(operator *gpuoperator.Operator, config string) string {
	switch replicas, known := operator.ReplicasOn(map[string]string{gpuoperator.PluginConfigLabel: config}); {
	case !known:
		return "the GPUs as the configuration " + cmp.Or(config, operator.PluginConfigOf(nil)) + " says"
	case replicas > 1:
		return fmt.Sprintf("each GPU to %d pods", replicas)
	}
	return "each GPU to one pod"
}

func (c *comparison) strategies() (strategies fromTo, changed bool) {
	if c.Before.Stack == nil || c.Before.Stack.Operator == nil {
		return strategies, false
	}
	strategies = fromTo{c.Before.Stack.Operator.MIGStrategy(), c.After.Operator.MIGStrategy()}
	return strategies, strategies.from != strategies.to
}

const (
	migChangeFormat = "this changes the MIG profile of %s from %s to %s, for which their GPUs go out of service and a node may reboot; "
	needsIdleGPUs   = "it fails where a pod still uses a GPU"
)

// migChange names the pods in the way. The MIG manager evicts none.
func (c *comparison) migChange(profiles fromTo, nodes []string) finding.Finding {
	f := finding.Warningf(ChangesMIG, migChangeFormat+needsIdleGPUs, nodes, profiles.from, profiles.to).OnNodes(nodes).Asking()
	f.Subjects = []string{profiles.to}
	switch {
	case c.Workloads == nil:
		c.questions.WorkloadsOn = append(c.questions.WorkloadsOn, nodes...)
		return f
	case c.Workloads.Unread == upgrade.UnreadPods:
		return f
	}
	for _, name := range nodes {
		f.Workloads = append(f.Workloads, c.Workloads.GPUUsersOn(name)...)
	}
	if len(f.Workloads) > 0 {
		return f.WithFix(finding.Advise("cordon the nodes, and end or move those pods first"))
	}
	f.Message = finding.Messagef(migChangeFormat+"no pod uses a GPU there now", nodes, profiles.from, profiles.to)
	f.NeedsConsent = c.Before.Stack != nil || slices.ContainsFunc(c.nodes, node.Node.HasRunADriver) // or the nodes are new
	return f
}

// compareMIGRules is for a change whose nodes are not known. Without --enforce it is aicr label that applies a rule, and that asks.
func (c *comparison) compareMIGRules() (findings []finding.Finding) {
	was, now := migProfilesOf(c.Before.Stack), migProfilesOf(c.After)
	startsEnforcing := c.After.Site.Enforce && (c.Before.Stack == nil || !c.Before.Stack.Site.Enforce)
	for _, pool := range sets.List(sets.KeySet(was).Union(sets.KeySet(now))) {
		profiles := fromTo{cmp.Or(was[pool], gpuoperator.NoMIG), cmp.Or(now[pool], gpuoperator.NoMIG)}
		if profiles.from == profiles.to && startsEnforcing { // the rule may never have been applied
			profiles.from = "the one that they have"
		}
		if profiles.from != profiles.to {
			f := finding.Warningf(ChangesMIG, migChangeFormat+needsIdleGPUs, "the GPU nodes with "+pool, profiles.from, profiles.to)
			f.NeedsConsent = c.After.Site.Enforce && now[pool] != ""
			findings = append(findings, f.About("", pool, profiles.to))
		}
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
