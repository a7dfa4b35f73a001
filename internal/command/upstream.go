package command

import (
	"sync"

	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/render/chart"
	"aicr.example/aicr/pkg/oci"
)

// Upstream is where clusters fetch their charts and driver images. It asks for each only once, so the clusters of a fleet share one.
// It is safe for concurrent use. A nil one, as for a command that makes no cluster fetch anything, asks nothing and says nothing.
type Upstream struct {
	Registry *oci.Client
	// Offline keeps it from the network.
	Offline bool

	// finders has a *chart.Finder for each mirror's folder, and under "" the one for the repositories.
	finders sync.Map
	images  parallel.Once[string, compat.ImageAnswer]
	// silent has each registry that has not answered in time, so that its other images do not each wait as long.
	silent sync.Map
}

// finder reads a chart where the deployer will. A cache or --chart-dir would only show what a repository served once.
func (u *Upstream) finder(mirrorFolder string) *chart.Finder {
	finder := &chart.Finder{Registry: u.Registry, Offline: u.Offline, Fresh: true}
	if mirrorFolder != "" {
		finder = &chart.Finder{Dirs: []string{mirrorFolder}, Offline: true, Fresh: true}
	}
	shared, _ := u.finders.LoadOrStore(mirrorFolder, finder)
	return shared.(*chart.Finder)
}
