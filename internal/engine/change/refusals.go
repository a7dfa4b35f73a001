package change

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// refusal is for a change that the operator cannot carry out, or that takes every driver away unless it is made in steps.
func (c *comparison) refusal() error {
	if c.After.Operator == nil {
		return nil
	}
	if err := c.checkSwitchesAreClear(); err != nil {
		return err
	}
	if c.Before.Stack == nil || c.Before.Stack.Operator == nil {
		return cmp.Or(c.checkOverlaps(), c.checkImages())
	}
	return cmp.Or(errors.Join(c.checkOverlaps(), c.checkImmutableFields(), c.checkPoolsOnOrOff()), c.checkImages())
}

// checkOverlaps refuses a site's pool that shares a node with another NVIDIADriver. The operator counts nodes without a GPU too.
func (c *comparison) checkOverlaps() error {
	if len(c.After.Site.Drivers) == 0 {
		return nil
	}
	drivers := c.After.Drivers()
	shared := map[string][]string{}
	for _, n := range c.Nodes {
		claiming := c.After.Operator.DriversFor(drivers, n.Labels)
		if len(claiming) < 2 || !slices.ContainsFunc(claiming, func(d gpuoperator.Driver) bool { return d.FromSite }) {
			continue
		}
		var names []string
		for _, d := range claiming {
			names = append(names, d.String())
		}
		key := strings.Join(names, " and ")
		shared[key] = append(shared[key], n.Name)
	}
	var errs []error
	for _, pools := range slices.Sorted(maps.Keys(shared)) {
		errs = append(errs, hint.Errorf("%s overlap on %s, so the operator would refuse them", pools, report.Some(shared[pools], 3)).
			WithHint("take one's label off those nodes, or %s", gpuoperator.OverlapAdvice))
	}
	return errors.Join(errs...)
}

func (c *comparison) checkImmutableFields() error {
	earlier := c.Before.Stack.Drivers()
	for _, now := range c.After.Drivers() {
		for _, was := range earlier {
			differs := was.Precompiled != now.Precompiled || cmp.Or(was.Type, "gpu") != cmp.Or(now.Type, "gpu")
			if now.Name != "" && was.Name == now.Name && differs {
				return hint.Errorf("%s would change usePrecompiled or driverType, which the API server refuses for an NVIDIADriver", now).
					WithHint("add a pool with another selector that has the new setting in its spec, and move the nodes to it by their labels")
			}
		}
	}
	return nil
}

// checkPoolsOnOrOff guards the way between the ClusterPolicy's driver and NVIDIADrivers, on a cluster that has drivers.
func (c *comparison) checkPoolsOnOrOff() error {
	before, after := c.Before.Stack.Operator, c.After.Operator
	_, drops := after.DropsDriver(*before)
	hasDrivers := slices.ContainsFunc(c.nodes, func(n node.Node) bool { return c.was[n.Name].Deploys })
	switch {
	case before.UsesDriverPools() == after.UsesDriverPools(), !before.ManagesDriver(), drops, !hasDrivers:
		return nil
	case before.UsesDriverPools():
		return c.checkWayBack()
	case after.HasDefaultPool():
		return c.checkStart()
	}
	return nil
}

// checkStart keeps to the order of "Migrating from Cluster Policy Driver Management" in NVIDIA's gpu-driver-configuration.rst.
func (c *comparison) checkStart() error {
	before, after := c.Before.Stack.Operator, c.After.Operator
	if !before.HasDefaultPool() {
		return hint.Errorf("this turns NVIDIADrivers on while the GPU Operator goes from %s to %s, "+
			"and the old operator may then remove every driver pod at once", cmp.Or(before.Version, "another version"), after.Version).
			WithHint("1. install this bundle without --driver, and without %s:%s=true", after.Component, gpuoperator.UsePoolsPath).
			WithHint("2. wait until aicr status says that the ClusterPolicy is ready").
			WithHint("3. run this command again")
	}
	if deployed := c.Before.deployedOperator; deployed != "" && !(gpuoperator.Operator{Version: deployed}).HasDefaultPool() {
		const format = "this turns NVIDIADrivers on while the GPU Operator %s still runs, which may remove every driver pod at once"
		return hint.Errorf(format, deployed).WithHint("wait until aicr status says that all is ready, and run this command again")
	}
	for _, d := range c.After.Drivers() {
		if (d.FromChart || d.FromSite) && !after.Upgrades(d) {
			return hint.Errorf("this turns NVIDIADrivers on while autoUpgrade is false for %s, so nothing would replace the old driver pods", d).
				WithHint("1. run this with %s:driver.upgradePolicy.autoUpgrade=true, and with no pool that turns it off", after.Component).
				WithHint("2. wait until aicr status says that every driver pod is updated").
				WithHint("3. turn autoUpgrade off again")
		}
	}
	return nil
}

// checkWayBack wants NVIDIADrivers turned off in so many words, and not merely by removing the last pool or by an older bundle.
func (c *comparison) checkWayBack() error {
	name := c.After.Operator.Component
	said := c.After.Operator.Values
	if values.Covered(c.After.Component(name).Placeholders, gpuoperator.UsePoolsPath) {
		said = c.After.Site.Values[name]
	}
	if !values.Flag(said, gpuoperator.UsePoolsPath, true) {
		return nil
	}
	return hint.Errorf("this turns NVIDIADrivers off, which deletes the driver pod of every GPU node at once, outside the upgrade flow").
		WithHint("to keep them on, and restart only the nodes of a pool that goes, add --set %s:%s=true", name, gpuoperator.UsePoolsPath).
		WithHint("to go back to the ClusterPolicy's driver, drain the GPU nodes, and add --set %s:%s=false", name, gpuoperator.UsePoolsPath)
}
