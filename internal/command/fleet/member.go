// Package fleet is aicr fleet: the commands for one cluster, run on many. It keeps no state; each cluster's record has it.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/fleetfile"
	"aicr.example/aicr/internal/format/flux"
)

// Fleet is the clusters that a command is about.
type Fleet struct {
	File *fleetfile.Fleet
	// Clusters are those of File that were selected, in its order.
	Clusters []fleetfile.Cluster
	Progress command.Progress
	// Secrets learns those of the site files.
	Secrets *redact.Secrets
}

// member is one cluster during a run.
type member struct {
	fleetfile.Cluster
	fleet *Fleet
	// client is nil for a cluster that is not connected to, and unreachable says why one does not answer.
	client      *kube.Client
	unreachable error
	version, id string
	// ignoredFailure, unless nil, is why a cluster did not answer that fleet diff then judges from its files.
	ignoredFailure error
	// reading is a semaphore of maxReaders that all members share.
	reading chan struct{}
}

const (
	// maxReaders is how many clusters are read at once.
	maxReaders = 16
	// maxProbes is how many clusters are asked for their first answer at once. That costs little, and a silent one holds its place for long.
	maxProbes = 256
	// answerTimeout is how long a cluster has for its first answer, and before that its credential plugin.
	answerTimeout = 20 * time.Second
)

var errNoContext = errors.New("its entry has no context and no kubeconfig")

// connect probes every cluster for which isLive holds.
func (f *Fleet) connect(ctx context.Context, isLive func(fleetfile.Cluster) bool) ([]*member, error) {
	members := f.members(isLive)
	parallel.Regardless(maxProbes, members, func(_ int, m *member) { m.probe(ctx, answerTimeout) })
	return members, cmp.Or(ctx.Err(), checkDistinct(members))
}

// members has a client for every cluster for which isLive holds. It sends no request.
func (f *Fleet) members(isLive func(fleetfile.Cluster) bool) (members []*member) {
	connector := kube.NewConnector()
	reading := make(chan struct{}, maxReaders)
	for _, c := range f.Clusters {
		m := &member{Cluster: c, fleet: f, reading: reading}
		members = append(members, m)
		switch {
		case !isLive(c):
		case !c.IsConnectable():
			m.unreachable = errNoContext
		default:
			options := kube.Options{Kubeconfig: c.Kubeconfig, Context: c.Context, RequestTimeout: kube.DefaultRequestTimeout}
			m.client, m.unreachable = connector.Connect(options)
		}
	}
	return members
}

// checkDistinct refuses two probed members that are one cluster.
func checkDistinct(members []*member) error {
	var errs []error
	byID := map[string]string{}
	for _, m := range members {
		if other, taken := byID[m.id]; taken && m.id != "" {
			errs = append(errs, fmt.Errorf("the entries %s and %s lead to the same cluster, at %s; keep one", other, m.Name, m.client.Host()))
		}
		byID[m.id] = m.Name
	}
	return errors.Join(errs...)
}

// readersFor returns how many of members to read at once. With no cluster to wait for, more than the cores can do would only take memory.
func readersFor(members []*member) int {
	if slices.ContainsFunc(members, func(m *member) bool { return m.client != nil }) {
		return maxReaders
	}
	return runtime.GOMAXPROCS(0)
}

func everyCluster(fleetfile.Cluster) bool { return true }

// probe logs in, gets the cluster's first answer, and reads its ID. Each of these has timeout, from when it begins.
func (m *member) probe(ctx context.Context, timeout time.Duration) {
	if m.client == nil {
		return
	}
	if m.unreachable = m.client.LogIn(ctx, timeout); m.unreachable != nil {
		return
	}
	m.unreachable = withTimeout(ctx, timeout, func(ctx context.Context) (err error) {
		m.version, err = m.client.Version(ctx)
		return err
	})
	if m.unreachable != nil {
		return
	}
	m.unreachable = m.readInTurn(ctx, timeout, func(ctx context.Context) error { // this takes the API's discovery, which is costly
		id, err := observe.ClusterID(ctx, m.client)
		if err == nil {
			m.id = id
		}
		return err
	})
}

// readInTurn waits until fewer than maxReaders are being read. Only then does the timeout begin.
func (m *member) readInTurn(ctx context.Context, timeout time.Duration, f func(context.Context) error) error {
	m.reading <- struct{}{}
	defer func() { <-m.reading }()
	return withTimeout(ctx, timeout, f)
}

func withTimeout(ctx context.Context, timeout time.Duration, f func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := f(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("no answer within %s", timeout)
	}
	return err
}

// cluster returns the member as the commands for one cluster take it.
func (m *member) cluster() command.Cluster {
	return command.Cluster{Client: m.client, Progress: m, Namespace: cmp.Or(m.Namespace, flux.DefaultNamespace), NamedNamespace: m.Namespace}
}

// Step puts the cluster's name before a line of progress.
func (m *member) Step(format string, args ...any) {
	m.fleet.Progress.Step("%s: %s", m.Name, fmt.Sprintf(format, args...))
}

// Counter shows nothing, as the clusters of a wave would write over each other's line.
func (m *member) Counter(string, int) func() { return func() {} }

// contextInCommands is the --context of the commands that a report prints. An entry that cannot be connected to gets its name: a pasted
// command then fails for lack of that context, and does not change whichever cluster is current.
func (m *member) contextInCommands() string {
	if !m.IsConnectable() {
		return m.Name
	}
	return m.Context
}

// place says how a fix picks this cluster alone.
func (m *member) place() finding.Place {
	flags := []finding.Flag{
		{Name: "--context", Value: m.contextInCommands()},
		{Name: "--kubeconfig", Value: m.Kubeconfig},
		{Name: "--namespace", Value: m.Namespace},
	}
	place := finding.Place{Cluster: m.Name, Export: m.Export}
	place.Flags = slices.DeleteFunc(flags, func(f finding.Flag) bool { return f.Value == "" })
	for _, file := range m.Sites {
		place.Flags = append(place.Flags, finding.Flag{Name: "--site", Value: file})
		place.SiteFile = file
	}
	return place
}

// ownSiteFile is the last of its site files as the fleet file names it, or "".
func (m *member) ownSiteFile() string {
	if len(m.Sites) == 0 {
		return ""
	}
	return m.fleet.File.Relative(m.Sites[len(m.Sites)-1])
}

func (m *member) siteFlags(files []string) *siteedit.Flags {
	return &siteedit.Flags{Files: files, Secrets: m.fleet.Secrets}
}

// siteFiles returns the entry's, or else the one in its export. With none, the site on record counts.
func siteFiles(c fleetfile.Cluster) []string {
	if exported := export.SiteFileIn(c.Export); len(c.Sites) == 0 && exported != "" {
		return []string{exported}
	}
	return c.Sites
}
