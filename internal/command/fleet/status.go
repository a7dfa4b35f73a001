package fleet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/status"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
)

// Health is a cluster's state in one word.
type Health string

// The states.
const (
	Healthy Health = "healthy"
	// Progressing is a cluster with no error, in which nodes are starting or a driver upgrade is under way.
	Progressing  Health = "progressing"
	Unhealthy    Health = "unhealthy"
	NotInstalled Health = "not-installed"
	Unreachable  Health = "unreachable"
	// UnwatchedHealth is that of a cluster whose entry has an export, and no way to reach it.
	UnwatchedHealth Health = "unwatched"
	// Unknown is a cluster that answers, and whose status could not be read.
	Unknown Health = "unknown"
)

const (
	// NoStatus is a cluster that does not answer, has nothing installed, or could not be read.
	NoStatus finding.Kind = "no-status"
	// SiteDiffers is a cluster whose site on record is not that of its entry's files.
	SiteDiffers finding.Kind = "site-differs"
	// SiteRefused is an entry whose site files cannot be read, or cannot take the place of the site on record.
	SiteRefused finding.Kind = "site-refused"
)

var errNoRecord = errors.New("it has no record")

// Status is the report of fleet status. Each finding's place names its cluster, but for a cause that several have.
type Status struct {
	Clusters []ClusterStatus `json:"clusters"`
	finding.Report
}

// ClusterStatus is one row. Status is the report of aicr status, where there is one.
type ClusterStatus struct {
	Name   string `json:"name"`
	Health Health `json:"health"`
	// Drifted says that the cluster differs from its record, and SiteDiffers that the entry's site files do.
	Drifted     bool           `json:"drifted"`
	SiteDiffers bool           `json:"siteDiffers"`
	Status      *status.Report `json:"status,omitempty"`
}

// Status reads every cluster as soon as it has answered, so that a silent one holds up no other.
// Its credential plugin, and each step of reading it, has timeout.
func (f *Fleet) Status(ctx context.Context, timeout time.Duration) (*Status, error) {
	members := f.members(everyCluster)
	result := &Status{Clusters: make([]ClusterStatus, len(members))}
	found := make([][]finding.Finding, len(members))
	parallel.Regardless(maxProbes, members, func(i int, m *member) {
		row := &result.Clusters[i]
		*row = ClusterStatus{Name: m.Name, Health: Unreachable}
		if m.IsUnwatched() {
			row.Health = UnwatchedHealth
			found[i] = finding.At(m.place(), []finding.Finding{notWatched()})
			return
		}
		m.probe(ctx, timeout)
		err := m.unreachable
		if err == nil {
			row.Health = Unknown
			err = m.readInTurn(ctx, timeout, func(ctx context.Context) (err error) {
				found[i], err = row.read(ctx, m)
				return err
			})
		}
		if err != nil {
			found[i] = append(found[i], finding.Errorf(NoStatus, "%s", err))
		}
		found[i] = finding.At(m.place(), found[i])
	})
	result.Add(joinCauses(result.Clusters, found)...)
	return result, cmp.Or(ctx.Err(), checkDistinct(members))
}

func (c *ClusterStatus) read(ctx context.Context, m *member) (_ []finding.Finding, err error) {
	c.Status, err = status.Run(ctx, command.Cluster{Client: m.client, NamedNamespace: m.Namespace})
	switch {
	case errors.Is(err, status.ErrNothingInstalled):
		c.Health = NotInstalled
		return nil, errNoRecord
	case err != nil:
		return nil, err
	case c.Status.Unjudged != nil:
		return c.Status.Findings, c.Status.Unjudged
	case !c.Status.Record().Exists(): // its GPU Operator is someone else's
		c.Health = NotInstalled
		return c.Status.Findings, errNoRecord
	}
	drift, rest := finding.Split(c.Status.Findings, finding.OfKind(plan.Drifted, plan.LeftByInstall))
	c.Drifted = len(drift) > 0
	switch {
	case slices.ContainsFunc(rest, finding.IsError):
		c.Health = Unhealthy
	case slices.ContainsFunc(rest, diagnosis.IsProgress):
		c.Health = Progressing
	default:
		c.Health = Healthy
	}
	differs := m.compareSite(c.Status.Record())
	c.SiteDiffers = len(differs) > 0
	return slices.Concat(c.Status.Findings, differs), nil
}

func (m *member) compareSite(recorded record.Record) []finding.Finding {
	edited, err := m.siteFlags(m.Sites).Apply(recorded.Recorded(), recorded.Content)
	if err != nil {
		return []finding.Finding{finding.Errorf(SiteRefused, "aicr fleet install would refuse its site files: %s", err)}
	}
	if bytes.Equal(edited.Site.Marshal(), recorded.Site.Marshal()) {
		return nil
	}
	f := finding.Warningf(SiteDiffers, "the site on record is not that of %s; aicr fleet diff shows how", strings.Join(m.Sites, " with "))
	return []finding.Finding{f.About("", m.Sites...)}
}

// ShortName is a bundle in the column "bundle identity".
func ShortName(origin bundlesource.Origin) string {
	if origin.Identity == "" {
		return "-"
	}
	return origin.Name + " " + bundlesource.ShortIdentity(origin.Identity)
}
