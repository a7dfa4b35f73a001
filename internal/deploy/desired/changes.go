package desired

import (
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/pkg/scheduling"
)

// ValueChange is one difference in a component's values.
type ValueChange struct {
	Component string `json:"component"`
	Path      string `json:"path"`
	Change    string `json:"change"`
}

// WithoutSecrets returns the changes without the copies of a secret that stand under other keys.
func WithoutSecrets(changes []ValueChange, secrets *redact.Secrets) (hidden []ValueChange) {
	for _, c := range changes {
		c.Change = secrets.Hide(c.Change)
		hidden = append(hidden, c)
	}
	return hidden
}

// ChangesFrom compares the component's values and manifests with an earlier tree. It hides a secret by its path.
func (c Component) ChangesFrom(before values.Map) []ValueChange {
	var out []ValueChange
	add := func(path values.Path, change string) {
		out = append(out, ValueChange{Component: c.Name, Path: path.String(), Change: change})
	}
	before = values.DeepCopy(before)
	after := values.DeepCopy(c.Tree())
	gpuoperator.LiftSitePools(before)
	gpuoperator.LiftSitePools(after)
	for _, t := range c.Scheduling.Tolerations {
		// An unreadable list in the cluster is about to be replaced, and shows as empty.
		was, _ := t.List(before)
		now, _ := t.List(after)
		for _, change := range ListChanges(was, now) {
			add(t.Path, change)
		}
		values.Delete(before, t.Path)
		values.Delete(after, t.Path)
	}
	leaves := slices.Concat(values.Leaves(before), values.Leaves(after))
	slices.SortFunc(leaves, slices.Compare)
	for _, leaf := range slices.CompactFunc(leaves, values.Path.Equal) {
		was, had := values.Get(before, leaf)
		now, has := values.Get(after, leaf)
		switch {
		case had == has && values.Equal(was, now):
		case flux.IsSecretMarker(now) && had && !flux.IsSecretMarker(was): // the earlier value is most likely that very secret
			add(leaf, redact.Hidden+" → "+showValue(leaf, now))
		case !had:
			add(leaf, "+ "+showValue(leaf, now))
		case !has:
			add(leaf, "- "+showValue(leaf, was))
		default:
			add(leaf, showValue(leaf, was)+" → "+showValue(leaf, now))
		}
	}
	return out
}

// showValue returns the value at path as short JSON with no secret in it.
func showValue(path values.Path, value any) string {
	const maxLength = 60
	if flux.IsSecretMarker(value) {
		return value.(string)
	}
	text := string(values.JSON(redact.Mask(path, value)))
	if len(text) > maxLength {
		return "(a long value)"
	}
	return text
}

// ListChanges describes the difference between two toleration lists.
func ListChanges(before, after []scheduling.Toleration) (out []string) {
	for _, t := range scheduling.Additions(before, after) {
		out = append(out, "+ "+t.String())
	}
	for _, t := range scheduling.Additions(after, before) {
		out = append(out, "- "+t.String())
	}
	if len(out) == 0 && fmt.Sprint(before) != fmt.Sprint(after) {
		return []string{"reordered"}
	}
	return out
}

// Installed is what a Helm release keeps for its whole life. A Chart of "" is not known.
type Installed struct{ Name, Namespace, Chart string }

// Installed returns that of the component's release.
func (c Component) Installed() Installed {
	return Installed{Name: c.ReleaseName, Namespace: c.Namespace, Chart: c.Chart.Name}
}

// ReinstallFrom says why Flux would uninstall the release that the component has so far.
func (c Component) ReinstallFrom(was Installed) (reason string, reinstalls bool) {
	switch {
	case was.Chart != "" && was.Chart != c.Chart.Name:
		return fmt.Sprintf("its chart changes from %s to %s", was.Chart, c.Chart.Name), true
	case was.Namespace != c.Namespace:
		return fmt.Sprintf("its namespace changes from %s to %s", was.Namespace, c.Namespace), true
	case was.Name != c.ReleaseName:
		return fmt.Sprintf("its release name changes from %s to %s; the site's releaseNames keeps one", was.Name, c.ReleaseName), true
	}
	return "", false
}

// DescribeChanges adds one line for each change to doc.
func DescribeChanges(doc *report.Doc, changes []ValueChange) {
	rows := make([][]string, len(changes))
	for i, c := range changes {
		rows[i] = []string{c.Component, c.Path, c.Change}
	}
	doc.Table(nil, rows)
}
