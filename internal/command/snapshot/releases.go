package snapshot

import (
	"context"
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/engine/unmanaged"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/pkg/bundle"
)

// readReleases saves Helm's releases, with values for those that stand for a component.
func (t *taker) readReleases(ctx context.Context) error {
	if err := t.list(ctx, flux.HelmRelease, kube.Filter{}, ""); err != nil {
		return err
	}
	for _, recorded := range t.records { // a missing record is found by these
		if kind := flux.HelmRelease.In(recorded.Namespace, ""); !t.Snapshot.Knows(kind) {
			if err := t.list(ctx, kind, kube.Filter{}, kind.Namespace); err != nil {
				return err
			}
		}
	}
	inventory, err := observe.HelmState(ctx, t.client, &bundle.Bundle{Index: bundle.Index{Components: t.components}}, t.releaseNames())
	if err == nil {
		err = inventory.Forbidden
	}
	if kube.IsForbidden(err) {
		t.refused = append(t.refused, "Helm's releases")
	}
	if err := t.noteRead(object.Secret, err); err != nil {
		return err
	}
	if err != nil {
		if inventory, err = t.readHelmExportReleases(ctx); err != nil {
			return err
		}
	}
	for _, release := range inventory.Releases {
		t.Snapshot.Releases = append(t.Snapshot.Releases, t.release(inventory, release))
	}
	return nil
}

// releaseNames are those of every site on record.
func (t *taker) releaseNames() map[string]string {
	names := map[string]string{}
	for _, recorded := range slices.Concat(t.records, t.withheld) {
		maps.Copy(names, recorded.Site.ReleaseNames)
	}
	return names
}

// readHelmExportReleases reads those of an export for plain Helm, for a user who may list Secrets only in the stack's namespaces.
func (t *taker) readHelmExportReleases(ctx context.Context) (*unmanaged.Inventory, error) {
	inventory := &unmanaged.Inventory{Names: t.releaseNames()}
	if !slices.ContainsFunc(t.records, func(r record.Record) bool { return r.IsExported() && !r.Deployer().RunsInCluster() }) {
		return inventory, nil
	}
	for _, namespace := range t.recordedNamespaces() {
		found, err := observe.HelmReleases(ctx, t.client, namespace)
		if err := t.noteRead(object.Secret.In(namespace, ""), err); err != nil {
			return nil, err
		}
		inventory.Releases = append(inventory.Releases, found...)
	}
	return inventory, nil
}

// release returns what is saved of one. The values that came from a Secret are hidden, and the likely secrets only learned.
func (t *taker) release(inventory *unmanaged.Inventory, whole helm.Release) helm.Release {
	var running *unmanaged.RunningRelease
	for _, c := range t.components {
		if r := inventory.Find(c); r != nil && r.Name == whole.Name && r.Storage() == whole.Storage() {
			running = r
		}
	}
	if running == nil {
		return whole.NameOnly()
	}
	if running.LostItsManager() {
		const format = "the HelmRelease of %s is gone, so a value from a Secret is known only by its look, or by a Secret in %s that " +
			"still holds it; read that release in the snapshot before you share it"
		t.Add(finding.Warningf(unmanaged.NotReproduced, format, whole.Name, running.SecretNamespaces()).About(whole.Name))
	}
	saved := whole
	saved.Manifest = running.ManifestAsRead()
	saved.Saved = &helm.Saved{FromSecrets: running.FromSecrets}
	saved.Values = values.DeepCopy(whole.Values)
	t.standIns.Learn(whole.Values)
	for _, path := range slices.Concat(running.FromSecrets, t.secretValuesOf(whole)) {
		value, isSet := values.Get(whole.Values, path)
		fallback, hasDefault := values.Get(whole.Chart.Defaults, path)
		isPublic := hasDefault && values.Equal(value, fallback) || slices.ContainsFunc(path, values.IsTolerationsKey)
		if isSet && !isPublic {
			values.Set(saved.Values, path, t.standIns.All(value))
		}
	}
	return saved
}

// secretValuesOf returns the paths that a site on record has a release take from Secrets.
func (t *taker) secretValuesOf(release helm.Release) (paths []values.Path) {
	for _, stack := range t.stacks {
		for _, c := range stack.Components {
			if c.ReleaseName != release.Name || c.Namespace != release.Namespace {
				continue
			}
			for _, v := range c.SecretValues {
				paths = append(paths, v.Path)
			}
		}
	}
	return paths
}

// Uncompared warns of the values in next that have nothing to be compared with, as a snapshot hides those that run.
func Uncompared(running, next *desired.Stack) (findings []finding.Finding) {
	for _, old := range running.Components {
		c := next.Component(old.Name)
		if c == nil {
			continue
		}
		var paths []string
		for _, leaf := range values.Leaves(old.Values) {
			was, _ := values.Get(old.Values, leaf)
			if now, isSet := values.Get(c.Values, leaf); isSet && redact.HasStandIn(was) && !flux.IsSecretMarker(now) {
				paths = append(paths, c.Name+":"+leaf.String())
			}
		}
		if len(paths) > 0 {
			f := finding.Warningf(plan.NotChecked, "the snapshot hides what runs at %s, so each counts as changed", paths)
			findings = append(findings, f.About(c.Name, paths...))
		}
	}
	return findings
}
