package bundler

import (
	"slices"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/format/imageref"
)

// picker chooses paths of a component. It may run on a part that was read from a bundle, so it goes by the part alone.
type picker func(*part) []values.Path

// namedSets are what --dynamic takes in place of COMPONENT:PATH. "all" lists the pickers of every other set too.
var namedSets = map[string][]picker{
	"all":      {tolerationPaths, selectorPaths, driverPaths, upgradePaths, sharingPaths, platformPaths, imagePaths},
	"images":   {imagePaths},
	"drivers":  {driverPaths},
	"upgrades": {upgradePaths},
	"sharing":  {sharingPaths},
	"platform": {platformPaths},
}

// openSet opens a named set in every component, and reports whether any has a path in it.
func (b *build) openSet(name string) (found bool) {
	for _, p := range b.parts {
		for _, pick := range namedSets[name] {
			paths := pick(p)
			p.open = append(p.open, paths...)
			found = found || len(paths) > 0
		}
	}
	return found
}

func tolerationPaths(p *part) (paths []values.Path) {
	for _, t := range p.rules.Tolerations {
		paths = append(paths, t.Path)
	}
	return paths
}

func selectorPaths(p *part) (paths []values.Path) {
	for _, s := range p.rules.Selectors {
		paths = append(paths, s.Path)
	}
	return paths
}

// driverPaths take a site's pools, and the version that the other nodes get once a pool has proved it.
func driverPaths(p *part) []values.Path {
	if !gpuoperator.IsOperator(p.Name, p.Chart.Name) || !(gpuoperator.Operator{Version: p.Chart.Version}).HasDefaultPool() {
		return nil
	}
	return []values.Path{gpuoperator.ExtraObjectsPath, gpuoperator.UsePoolsPath, gpuoperator.DriverVersionPath}
}

// upgradePaths say how fast drivers are upgraded, and what may be evicted for that. A site's pools inherit them.
func upgradePaths(p *part) []values.Path {
	if !gpuoperator.IsOperator(p.Name, p.Chart.Name) {
		return nil
	}
	return []values.Path{{"driver", "upgradePolicy"}}
}

// sharingPaths are those that --share sets, and the one where a site puts MIG profiles of its own.
func sharingPaths(p *part) []values.Path {
	if !gpuoperator.IsOperator(p.Name, p.Chart.Name) {
		return nil
	}
	return []values.Path{gpuoperator.PluginConfigPath, gpuoperator.MIGStrategyPath, gpuoperator.MIGConfigPath}
}

// imagePaths are those that --image-mirror and --pull-secret set, in the chart's values and in manifests.
func imagePaths(p *part) []values.Path {
	p.images = p.Traits.Images
	return append(p.images.All(), values.Leaves(imageref.Trial(p.tree, componentspec.Images{}, p.Manifests))...)
}

// warnOfImages names the charts whose images a site could not repoint, or not with certainty.
func (b *build) warnOfImages() {
	for _, p := range b.parts {
		switch proven := p.Traits.ProvenVersions; {
		case p.Chart.Name == "":
		case p.images.IsZero() && slices.Contains(b.Dynamic, "images"):
			b.warn("the registry has no image paths for %s, so --image-mirror will pass it by; "+
				"aicr recipe lint prints them", p.Name)
		case !p.images.IsZero() && len(proven) > 0 && !slices.Contains(proven, p.Chart.Version):
			b.warn("the registry's image paths for %s are not proven for %s; "+
				"check them with aicr recipe lint", p.Name, p.Chart.Version)
		}
	}
}
