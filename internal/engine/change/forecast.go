package change

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/engine/placement"
	"aicr.example/aicr/internal/engine/upgrade"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

const (
	// UpgradePace says how long an upgrade takes, and how much it has out of service.
	UpgradePace finding.Kind = "upgrade-pace"
	// UnguardedUpgrade is one that aicr starts, and does not see through.
	UnguardedUpgrade finding.Kind = "unguarded-upgrade"
	// HeldUpgrade is one that waits for aicr rollout resume.
	HeldUpgrade finding.Kind = "upgrade-held"
)

// forecast says how the operator gets on with the nodes whose pods a change replaces.
func (c *comparison) forecast(outcomes map[string]outcome) (upgrade.Outlook, []finding.Finding) {
	nodes := make([]upgrade.Node, 0, len(c.nodes))
	var changed, held []string
	for _, n := range c.nodes {
		o := outcomes[n.Name]
		driver, has := c.now[n.Name].Driver()
		if !has || c.NodesUnknown || o.effect == Remove && o.taint == "" || !o.replacesPod() && !c.runsDriver(n) {
			continue
		}
		next := c.upgradeNode(n, driver)
		next.Need = c.needOf(o, n)
		nodes = append(nodes, next)
		if o.replacesPod() {
			changed = append(changed, n.Name)
		}
		if o.replacesPod() && n.IsHeldByAicr() && (n.Mark.Paused || !c.Guarded) {
			held = append(held, n.Name)
		}
	}
	if len(changed) == 0 {
		return upgrade.Outlook{}, nil
	}

	outlook := upgrade.Forecast(nodes, c.Workloads, c.Guarded)
	var findings []finding.Finding
	for _, f := range WithTolerations(c.After, upgrade.Findings("the driver upgrade", outlook.Stalls)) {
		findings = append(findings, f.Asking())
	}
	findings = slices.Concat(findings, c.aboutWorkloads(nodes), paceOf(outlook))
	switch {
	case len(held) > 0:
		f := finding.Warningf(HeldUpgrade, "aicr holds %s, so the upgrade waits there for aicr rollout resume", held)
		findings = append(findings, f.OnNodes(held))
	case c.Guarded && len(outlook.Stalls) > 0:
		findings = append(findings, finding.Notef(HeldUpgrade, "aicr releases no node that would stall: it stays in service, with its pods"))
	case c.Unguarded:
		f := finding.Warningf(UnguardedUpgrade, "without --wait the upgrade is unguarded: a driver that fails can reach every node")
		findings = append(findings, f.WithFix(finding.Advise("add --wait, or run aicr rollout resume right afterwards")))
	}
	return outlook, findings
}

// WithTolerations gives each finding about a taint that stalls an upgrade the command that tolerates it, where one does. stack may be nil.
func WithTolerations(stack *desired.Stack, findings []finding.Finding) []finding.Finding {
	hasOwnList := func(d gpuoperator.Driver) bool {
		return d.Name != "" && !d.FromChart && !d.FromSite || d.Spec["tolerations"] != nil
	}
	if stack == nil || stack.Operator == nil || slices.ContainsFunc(stack.Drivers(), hasOwnList) {
		return findings
	}
	operator := stack.Component(stack.Operator.Component)
	findings = slices.Clone(findings)
	for i, f := range findings {
		taint, err := scheduling.ParseTaint(f.Taint)
		if f.Kind != upgrade.StallsUpgrade || err != nil || stack.Gates.Has(taint.Core()) {
			continue
		}
		fix := finding.Install(finding.Flag{Name: "--toleration", Value: f.Taint})
		if !values.Covered(operator.Placeholders, gpuoperator.TolerationsPath) {
			fix.BundleFlags = []finding.Flag{{Name: "--dynamic", Value: operator.Name + ":" + gpuoperator.TolerationsPath.String()}}
		}
		fix.Advice = finding.Messagef("take the taint off, or tolerate it")
		findings[i].Fix = fix
	}
	return findings
}

// runsDriver reports whether a node has a driver pod now. Where the pods are not known, the operator's label tells.
func (c *comparison) runsDriver(n node.Node) bool {
	if c.DriverPods == nil || c.DriverPods.Forbidden {
		return n.Labels[gpuoperator.UpgradeStateLabel] != ""
	}
	_, runs := c.DriverPods.on(n.Name)
	return runs
}

// needOf also counts what an earlier change has left, as that node takes a slot too.
func (c *comparison) needOf(o outcome, n node.Node) upgrade.Need {
	effect := o.effect
	if pod, _ := c.DriverPods.on(n.Name); o.unchanged {
		effect = pod.Outdated
	}
	switch {
	case effect == Evict, effect == Restart && c.After.Operator.RestartEvicts():
		return upgrade.Eviction
	case effect == Restart:
		return upgrade.Restart
	}
	return upgrade.Nothing
}

func (c *comparison) upgradeNode(n node.Node, driver gpuoperator.Driver) upgrade.Node {
	config := c.configOf(c.After, driver)
	pod, _ := c.DriverPods.on(n.Name)
	next := upgrade.Node{Node: n, Policy: config.policy, Pod: cmp.Or(pod.Name, c.Workloads.DriverPodOn(n.Name)), PodReady: pod.Ready}
	next.PodFails = pod.Fails
	if len(n.Taints) > 0 {
		var spec workload.Spec
		spec.Tolerate(config.tolerations...)
		_, next.Untolerated = placement.NewMatcher(spec, true).Match(n)
	}
	evictsPod := func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute }
	if slices.ContainsFunc(next.Untolerated, evictsPod) { // a pod that is gone is in nobody's way
		next.Untolerated = nil
	}
	return next
}

// aboutWorkloads asks for the pods that are to be evicted, and says what the forecast could not see of them.
func (c *comparison) aboutWorkloads(nodes []upgrade.Node) []finding.Finding {
	var evicted, awaited []string
	for _, n := range nodes {
		if n.Need == upgrade.Eviction && n.Policy.Automatic {
			evicted = append(evicted, n.Name)
			awaited = append(awaited, c.Workloads.Awaited(n)...)
		}
	}
	const unchecked = "whether every GPU pod can be evicted was not checked: %s"
	switch {
	case len(evicted) == 0:
		return nil
	case c.Workloads == nil:
		c.questions.WorkloadsOn = append(c.questions.WorkloadsOn, evicted...)
		return []finding.Finding{finding.Notef(compat.NotChecked, unchecked, "that takes a cluster, or a snapshot")}
	}

	findings := c.Workloads.HiddenUsers(nodes, *c.After.Operator, c.After.Site.GPUClients)
	if c.Workloads.Unread != "" {
		findings = append(findings, finding.Warningf(compat.NotChecked, unchecked, c.Workloads.Unread+" could not be read"))
	}
	if len(awaited) > 0 {
		findings = append(findings, finding.Notef(UpgradePace, "by waitForCompletion, nodes stay cordoned while these run: %s", awaited))
	}
	return findings
}

func paceOf(outlook upgrade.Outlook) []finding.Finding {
	if outlook.Rounds == 0 {
		return nil
	}
	atOnce := report.Count(outlook.NodesAtOnce, "node")
	if outlook.GPUsAtOnce > 0 {
		atOnce += " with " + report.Count(int(outlook.GPUsAtOnce), "GPU")
	}
	format := "the upgrade takes %s, and has up to %s out of service at once"
	if len(outlook.Stalls) > 0 {
		format = "as far as it gets, " + format
	}
	return []finding.Finding{finding.Notef(UpgradePace, format, report.Count(outlook.Rounds, "round"), atOnce)}
}
