package diagnosis

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/format/gpuoperator"
)

const (
	// Upgrading is a driver upgrade that is under way.
	Upgrading finding.Kind = "upgrading"
	// UpgradeHeld are nodes that the skip label keeps from their upgrade.
	UpgradeHeld finding.Kind = "upgrade-held"
	// UpgradePaused are nodes that aicr holds, and that have no upgrade before them.
	UpgradePaused finding.Kind = "upgrade-paused"
)

// held stands in the place of upgrade-required for a node with the skip label.
const held = "held"

// Upgrade is a driver upgrade that has nodes left.
type Upgrade struct {
	// States counts the nodes by the operator's label, and apart from those the ones that are held.
	States map[string]int `json:"states"`
	// Nodes are those that have failed, are in progress or are held, in that order.
	Nodes []UpgradeStep `json:"nodes"`

	// queued are the nodes that wait for their turn. isPaused says that their policy gives none of them one.
	queued   []string
	isPaused bool
	lastMove time.Time
}

// UpgradeStep is where one node is.
type UpgradeStep struct {
	Name   string    `json:"name"`
	State  string    `json:"state"`
	Since  time.Time `json:"since,omitzero"`
	Reason string    `json:"reason"`
}

// rankOf orders the states by how much they need a look.
func rankOf(state string) int {
	const inProgress = ""
	order := []string{gpuoperator.UpgradeFailed, inProgress, held, gpuoperator.UpgradeRequired, gpuoperator.UpgradeDone}
	if !slices.Contains(order, state) {
		state = inProgress
	}
	return slices.Index(order, state)
}

// Summary counts the nodes by state.
func (u *Upgrade) Summary() string {
	var parts []string
	byRank := func(a, b string) int { return cmp.Or(rankOf(b)-rankOf(a), strings.Compare(a, b)) }
	for _, state := range slices.SortedFunc(maps.Keys(u.States), byRank) {
		parts = append(parts, fmt.Sprintf("%d %s", u.States[state], state))
	}
	return strings.Join(parts, ", ")
}

// upgradeStateOf ignores a label that has outlived the node's driver pod.
func (c *cluster) upgradeStateOf(n node.Node) string {
	if _, hasPod := c.podOn(n, gpuoperator.DriverDaemonSet); hasPod || n.Labels[gpuoperator.DriverLabel] == "true" {
		return n.Labels[gpuoperator.UpgradeStateLabel]
	}
	return ""
}

// letsUpgradeStart finds a driver that only runs because it was there before a taint. The operator upgrades no node while there is one.
func (w *walk) letsUpgradeStart() *stop {
	pod, _ := w.podOn(w.node, gpuoperator.DriverDaemonSet)
	set := w.setOf(pod)
	if set == nil || set.Status.UpdatedNumberScheduled == set.Status.DesiredNumberScheduled {
		return nil
	}
	_, blocking := set.matcher.Match(w.node)
	lasting := placement.Lasting(blocking, w.gates)
	if len(lasting) == 0 {
		return nil
	}
	detail := fmt.Sprintf("DaemonSet/%s does not tolerate %s, and until it does no node is upgraded", set.Name, namesOf(lasting))
	s := w.stopAt("driver", Broken, time.Time{}).fail(placement.BlockedOnGPU, detail)
	s.certain = true
	return s
}

// upgrade returns nil if every node is done.
func (c *cluster) upgrade(stops []*stop) *Upgrade {
	u := &Upgrade{States: map[string]int{}, isPaused: true}
	for _, s := range stops {
		n := s.node
		step := UpgradeStep{Name: n.Name, State: c.upgradeStateOf(n), Since: n.UpgradeStateSet}
		if step.State == "" || s.state == Excluded {
			continue
		}
		if step.State == gpuoperator.UpgradeRequired && n.IsHeld() {
			step.State = held
			step.Since = n.SkipSet
		}
		u.States[step.State]++
		driver, _ := c.podOn(n, gpuoperator.DriverDaemonSet) // a must-gather has no times for labels
		u.lastMove = latest(u.lastMove, n.UpgradeStateSet, n.SkipSet, driver.Since)
		switch step.State {
		case gpuoperator.UpgradeDone:
		case gpuoperator.UpgradeRequired:
			u.queued = append(u.queued, n.Name)
			u.isPaused = u.isPaused && c.upgradePolicyOn(n).IsPaused()
		default:
			step.Since = step.Since.UTC()
			step.Reason = c.reasonAt(step.State, s)
			u.Nodes = append(u.Nodes, step)
		}
	}
	if len(u.Nodes)+len(u.queued) == 0 {
		return nil
	}
	slices.SortStableFunc(u.Nodes, func(a, b UpgradeStep) int { return rankOf(a.State) - rankOf(b.State) })
	return u
}

func holderOf(n node.Node) string {
	switch {
	case n.IsHeldByOthers():
		return "it has the label " + gpuoperator.SkipLabel
	case n.Mark.Paused:
		return "aicr rollout pause holds it"
	}
	return "aicr holds it"
}

func (c *cluster) reasonAt(state string, s *stop) string {
	switch state {
	case held:
		return holderOf(s.node)
	case gpuoperator.WaitForJobsRequired:
		return strings.TrimSuffix("it waits for pods to end: "+c.upgradePolicyOn(s.node).WaitForCompletion.PodSelector, ": ")
	case gpuoperator.PodDeletionRequired, gpuoperator.DrainRequired:
		if c.hasLasted(s.node.UpgradeStateSet, time.Minute) { // most are over before that, and then not worth a list of pods
			if cause, pods := c.blockersOn(s.node); cause == evictionBudget {
				return "a PodDisruptionBudget holds up the eviction of " + report.Some(pods, 2)
			}
		}
		return "its pods are being evicted"
	}
	switch {
	case s.state == Broken && len(s.blockers) > 0:
		return strings.TrimPrefix(s.cause.Says, "the driver upgrade failed: ") + ": " + report.Some(s.blockers, 2)
	case s.state == Broken:
		return s.sentence()
	case s.state == Starting || s.state == Waiting:
		return s.progress
	}
	return "it waits for the operator's next step"
}

func (c *cluster) upgradeFindings(u *Upgrade, operator *stop) (findings []finding.Finding) {
	if u == nil {
		return nil
	}
	failed := u.States[gpuoperator.UpgradeFailed]
	active := len(u.Nodes) - u.States[held] - failed
	queued := report.Count(len(u.queued), "node")
	stalled := causeNamed(upgradeStalled)
	switch {
	case active > 0:
		findings = append(findings, finding.Warningf(Upgrading, "a driver upgrade is under way"))
	case len(u.queued) == 0, failed > 0, operator.state == Broken: // the cause has its finding
	case u.isPaused:
		findings = append(findings, finding.Warningf(Upgrading, "the driver upgrade is paused by maxUnavailable, with %s to go", queued))
	case c.hasLasted(latest(u.lastMove, c.policyChanged), stalled.Patience.Duration):
		f := finding.Errorf(stalled.Name, "%s: %s", u.queued, stalled.Says).OnNodes(u.queued)
		findings = append(findings, f.WithFix(finding.Advise("%s", stalled.Fix.Advice)))
	default:
		findings = append(findings, finding.Warningf(Upgrading, "a driver upgrade is under way"))
	}
	return findings
}

// holdFindings tells aicr's holds from the others. Its own are also named where no upgrade waits, as they would hold back the next.
func (c *cluster) holdFindings() (findings []finding.Finding) {
	var others, own, early, unproven []string
	for _, n := range c.gpuNodes {
		switch waits := c.upgradeStateOf(n) == gpuoperator.UpgradeRequired; {
		case n.IsHeldByOthers() && waits:
			others = append(others, n.Name)
		case n.IsHeldByAicr() && waits:
			own = append(own, n.Name)
		case n.IsHeldByAicr():
			early = append(early, n.Name)
		case n.Mark.Step == gpuoperator.Canary && !n.IsHeld():
			unproven = append(unproven, n.Name)
		}
	}

	resume := finding.Run("aicr", "rollout", "resume")
	if len(own) > 0 {
		findings = append(findings, finding.Warningf(UpgradeHeld, "%s: aicr holds the driver upgrade back", own).OnNodes(own).WithFix(resume))
	} else if len(unproven) > 0 {
		f := finding.Warningf(UpgradeHeld, "%s: the new driver has not been proven on this canary", unproven)
		findings = append(findings, f.OnNodes(unproven).WithFix(resume))
	}
	if len(early) > 0 {
		f := finding.Warningf(UpgradePaused, "%s: aicr holds back any driver upgrade", early)
		findings = append(findings, f.OnNodes(early).WithFix(resume))
	}
	if len(others) > 0 {
		f := finding.Warningf(UpgradeHeld, "%s: the label %s holds the driver upgrade back", others, gpuoperator.SkipLabel)
		f.Fix = finding.Run(slices.Concat([]string{"kubectl", "label", "node"}, others, []string{gpuoperator.SkipLabel + "-"})...)
		f.Fix.Advice = finding.Messagef("once whoever set it agrees, take it off")
		findings = append(findings, f.OnNodes(others))
	}
	return findings
}
