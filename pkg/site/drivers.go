package site

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Driver is the driver of one pool of nodes.
type Driver struct {
	// Nodes is a label selector of KEY=VALUE pairs.
	Nodes string `json:"nodes"`
	// Version is the driver's version, such as 580.173.02, or its image's digest.
	Version string `json:"version"`
	// Spec is laid over what the pool's NVIDIADriver inherits. Its tolerations are added to the inherited ones.
	Spec map[string]any `json:"spec,omitempty"`
}

var tagOrDigest = regexp.MustCompile(`^(\w[\w.-]{0,127}|sha256:[0-9a-f]{64})$`)

// Validate checks the selector and the version. The spec depends on the bundle, and Fill checks it.
func (d Driver) Validate() error {
	if _, err := gpuoperator.ParsePoolSelector(d.Nodes); err != nil {
		return err
	}
	if !tagOrDigest.MatchString(d.Version) {
		return fmt.Errorf("%q is not a driver's version: write one like 580.173.02", d.Version)
	}
	return nil
}

func (d Driver) selector() labels.Set {
	selector, _ := gpuoperator.ParsePoolSelector(d.Nodes) // Validate has read it
	return selector
}

// maxPools is how many pools a site may have.
const maxPools = 1000

func normalizedDrivers(drivers []Driver) ([]Driver, error) {
	byNodes := map[string]Driver{}
	for _, d := range drivers {
		if err := d.Validate(); err != nil {
			return nil, err
		}
		d.Nodes = d.selector().String()
		var err error
		d.Spec, err = values.Plain(d.Spec)
		if err != nil {
			return nil, fmt.Errorf("%s: spec: %w", d.Nodes, err)
		}
		if len(d.Spec) == 0 {
			d.Spec = nil
		}
		if other, seen := byNodes[d.Nodes]; seen && !values.Equal(other, d) {
			return nil, fmt.Errorf("%s has two different entries; keep one", d.Nodes)
		}
		byNodes[d.Nodes] = d
	}
	return slices.SortedFunc(maps.Values(byNodes), func(a, b Driver) int { return strings.Compare(a.Nodes, b.Nodes) }), nil
}

// addDrivers turns NVIDIADrivers on in the operator's values, and adds the site's pools to its extraObjects.
func (f *filler) addDrivers() error {
	s := f.site
	if len(s.Drivers) == 0 {
		return nil
	}
	if len(s.Drivers) > maxPools {
		return hint.Errorf("the site has %d pools of drivers, and the limit is %d", len(s.Drivers), maxPools).
			WithHint("give the nodes that share a driver one label, and make that one pool")
	}
	flag := "--driver " + s.Drivers[0].Nodes
	undo := "--driver " + report.Shell(s.Drivers[0].Nodes+"-")
	if err := f.checkTakesPools(); err != nil {
		return hint.Errorf("%s: %w", flag, err).WithHint("to do without it: %s", undo)
	}
	p := f.operator
	if !values.Covered(p.Placeholders, gpuoperator.ExtraObjectsPath) || !values.Covered(p.Placeholders, gpuoperator.UsePoolsPath) {
		f.noteBaked(flag+" has nowhere to go: this bundle has no placeholder for drivers", undo, dynamic("drivers"))
	}
	extras := slices.Clone(values.At[[]any](p.tree, gpuoperator.ExtraObjectsPath...))
	for _, d := range s.Drivers {
		if err := errors.Join(p.asOperator().CheckPoolSpec(d.Spec), componentspec.Rules{}.Guard("spec", d.Spec, f.Gates)); err != nil {
			return fmt.Errorf("drivers: %s: %w", d.Nodes, err)
		}
		extras = append(extras, gpuoperator.SitePool(d.selector(), d.Version, s.Images.mirroredSpec(d.Spec)))
	}
	for _, tree := range []values.Map{p.tree, p.siteValues} {
		values.Set(tree, gpuoperator.ExtraObjectsPath, values.Copy(extras))
		values.Set(tree, gpuoperator.UsePoolsPath, true)
	}
	return f.checkOverlaps(p.asOperator())
}

func (f *filler) checkTakesPools() error {
	if f.operator == nil {
		return errors.New("this bundle has no GPU Operator to install a driver")
	}
	operator := f.operator.asOperator()
	extras, _ := values.Get(operator.Values, gpuoperator.ExtraObjectsPath)
	_, isList := extras.([]any)
	switch name := operator.Component; {
	case !operator.HasDefaultPool():
		return hint.Errorf("this bundle's GPU Operator is %s, whose default driver would claim the pool's nodes too", operator.Version).
			WithHint("install a bundle with v26.7.0 or later, and then add the pool")
	case !operator.ManagesDriver():
		return hint.Errorf("%s:driver.enabled is false, so the operator installs no driver", name).
			WithHint("turn it on, and keep it off the nodes that have their own with --deploy-label SELECTOR:driver=false")
	case !values.Flag(f.site.Values[name], gpuoperator.UsePoolsPath, true):
		return hint.Errorf("the site turns NVIDIADrivers off, and a pool is one").
			WithHint("remove that with --unset %s:%s", name, gpuoperator.UsePoolsPath)
	case extras != nil && !isList:
		return fmt.Errorf("%s:%s must be a list, for the pool to be added to it", name, gpuoperator.ExtraObjectsPath)
	}
	return nil
}

// checkOverlaps refuses pools that overlap on any node of one of them, and warns of those that a node with both's labels would break.
func (f *filler) checkOverlaps(operator gpuoperator.Operator) error {
	var manifests []object.Object
	for _, c := range f.Components {
		for _, manifest := range c.Manifests {
			manifests = append(manifests, manifest)
		}
	}
	drivers := slices.DeleteFunc(operator.Drivers(manifests...), func(d gpuoperator.Driver) bool { return d.Default })
	var firstPair string
	pairs := 0
	for i, a := range drivers {
		if key, found := a.NeedsADriver(); found && a.FromSite {
			f.Warnings = append(f.Warnings, fmt.Sprintf("%s selects on %s, which a new node gets only once another driver runs there; "+
				"select on a label that it has from the start", a, key))
		}
		for _, b := range drivers[i+1:] {
			switch {
			case !a.FromSite && !b.FromSite, labels.Conflicts(a.Selector, b.Selector):
			case a.Covers(b.Pool), b.Covers(a.Pool):
				return hint.Errorf("%s and %s overlap, as one selects every node of the other, and the operator would refuse both", a, b).
					WithHint("%s", gpuoperator.OverlapAdvice)
			default:
				if pairs == 0 {
					firstPair = fmt.Sprintf("%s and %s", a, b)
				}
				pairs++
			}
		}
	}
	if pairs > 0 {
		warning := firstPair + " would overlap on a node that has the labels of both"
		if pairs > 1 {
			warning += ", and so would " + report.Count(pairs-1, "other pair")
		}
		f.Warnings = append(f.Warnings, warning+"; "+gpuoperator.OverlapAdvice)
	}
	return nil
}
