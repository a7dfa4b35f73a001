package export

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/format/requires"
	"aicr.example/aicr/pkg/oci"
	"aicr.example/aicr/pkg/scheduling"
	"aicr.example/aicr/pkg/site"
)

// state is what the folder remembers besides the site.
type state struct {
	yamlfile.Header
	Requires  requires.List       `json:"requires,omitempty"`
	Bundle    bundlesource.Origin `json:"bundle"`
	Deployer  string              `json:"deployer"`
	Namespace string              `json:"namespace"`
	// PlainHTTP says that the bundle's registry has no TLS. An export from the folder's record does not ask that registry again.
	PlainHTTP bool `json:"plainHTTP,omitempty"`
	// Site and Gates are the site, and the gates outside its list, as they were exported.
	Site  site.Site        `json:"site"`
	Gates scheduling.Gates `json:"gates,omitempty"`
	// Files are those that aicr wrote, and so may replace or remove.
	Files    []string           `json:"files"`
	Releases map[string]release `json:"releases,omitempty"`
	// Removed are the flags that last removed something from the site.
	Removed siteedit.Removals `json:"removed,omitempty"`
	// Labelled says that the site has or had node rules, and Clients are all the workloads that it ever named.
	// Nobody knows when aicr label last ran, so it keeps undoing what the site has dropped.
	Labelled bool     `json:"labelled,omitempty"`
	Clients  []string `json:"clients,omitempty"`
	// PolicyVersion is the API version of the admission policies that the folder has or had.
	PolicyVersion string `json:"policyVersion,omitempty"`
}

type release struct {
	Chart     componentspec.Chart `json:"chart"`
	Namespace string              `json:"namespace"`
}

// next returns the state after this run, but for what remember adds once the files are made.
func (s state) next(req Request, edited siteedit.Edited) state {
	next := s.routedTo(req.Deployer, req.Namespace)
	next.Header = yamlfile.Header{APIVersion: yamlfile.APIVersion, Kind: "Export"}
	next.Removed = edited.Removed
	// A release that writes no record would leave the cluster with an outdated one.
	next.Requires = append(desired.Requires(edited.Site), requires.Export)
	next.Bundle = req.Bundle.Origin
	if !oci.IsReference(next.Bundle.Reference) { // the file is committed, and a path is one machine's
		next.Bundle.Reference = filepath.Base(next.Bundle.Reference)
	}
	fromRecord := next.Bundle == s.Bundle || edited.Restored && strings.HasPrefix(s.Bundle.Reference, req.Bundle.Artifact.Repository+"@")
	next.PlainHTTP = oci.IsReference(next.Bundle.Reference) &&
		(req.Registry.IsPlainHTTP(req.Bundle.Artifact.Repository) || fromRecord && s.PlainHTTP)
	next.Labelled = s.Labelled || hasNodeRules(s.Site) || hasNodeRules(edited.Site)

	clients := slices.Concat(s.Clients, s.Site.GPUClients, edited.Site.GPUClients)
	clients = slices.DeleteFunc(clients, func(client string) bool { return !gpuoperator.IsWorkload(client) })
	slices.Sort(clients)
	next.Clients = slices.Compact(clients)
	return next
}

// routedTo returns the state with another deployer and namespace. Either may be "" for the one that it has, or else the default.
func (s state) routedTo(name, namespace string) state {
	next := s
	next.Deployer = cmp.Or(name, s.Deployer, deployer.Flux.Name)
	if next.Deployer != s.Deployer {
		next.Namespace = ""
	}
	if tool := next.tool(); tool.RunsInCluster() {
		next.Namespace = cmp.Or(namespace, next.Namespace, tool.Namespace)
	}
	return next
}

func hasNodeRules(s site.Site) bool {
	return len(s.ExcludeNodes)+len(s.DeployLabels)+len(s.Sharing) > 0
}

func (s state) tool() deployer.Tool {
	return deployer.For(s.Deployer, oci.IsReference(s.Bundle.Reference))
}

// owner is the stack as marks on nodes and workloads name it.
func (s state) owner() gpuoperator.Owner {
	return gpuoperator.Owner{Namespace: s.tool().StackNamespace(s.Namespace)}
}

// route says who applies the releases, and from where.
func (s state) route() string {
	route := strings.TrimSpace(s.Deployer + " " + s.Namespace)
	if s.tool().FetchesBundle {
		return route + " from a registry"
	}
	return route
}

// remember stores what is exported now.
func (s *state) remember(st *desired.Stack) {
	s.Site = st.Site
	s.Gates = siteedit.GatesOutside(st.Site, st.Bundle)
	s.Releases = map[string]release{}
	for _, c := range st.Components {
		if c.HasChart() {
			s.Releases[c.Name] = release{Chart: c.Chart, Namespace: c.Namespace}
		}
		if c.Chart.PlainVersion && !slices.Contains(s.Requires, requires.PlainVersion) {
			s.Requires = append(s.Requires, requires.PlainVersion)
		}
	}
}
