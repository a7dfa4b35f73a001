package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"aicr.example/aicr/internal/flux"
	"aicr.example/aicr/internal/gpu"
	"aicr.example/aicr/internal/kube"
	"aicr.example/aicr/internal/object"
	"aicr.example/aicr/internal/report"
	"aicr.example/aicr/internal/stack"
	"aicr.example/aicr/pkg/oci"
)

const (
	helmReleaseAnnotation   = "meta.helm.sh/release-name"
	helmNamespaceAnnotation = "meta.helm.sh/release-namespace"
)

// vet makes every refusal that can be made, before anything is written.
func (p *plan) vet(ctx context.Context) error {
	if err := errors.Join(p.stack.CheckFetchable(), p.stack.CheckFluxSettings(stack.Direct), p.checkOwners()); err != nil {
		return err
	}
	if p.OwnTimeout && !p.Wait && !p.Prune && !slices.ContainsFunc(p.releases, func(r *release) bool { return len(r.manifests) > 0 }) {
		return errors.New("--timeout has no effect, as this run waits for nothing: add --wait")
	}
	if p.Prune {
		if err := p.checkRemovable(ctx, refsOf(p.leftovers)); err != nil {
			return err
		}
	}
	return each(ctx, []func(context.Context) error{p.checkHelmReleases, p.tryOnServer}, func(ctx context.Context, check func(context.Context) error) error {
		return check(ctx)
	})
}

// otherOwner names the tool that writes o, or "" if none does.
func otherOwner(o object.Object) string {
	switch owners := o.Items("metadata", "ownerReferences"); {
	case o.Label(flux.OwnerLabel) != "":
		return fmt.Sprintf("the Flux Kustomization %s/%s", o.Label(flux.OwnerNamespace), o.Label(flux.OwnerLabel))
	case o.Annotation("argocd.argoproj.io/tracking-id") != "", o.Label("argocd.argoproj.io/instance") != "":
		return "an Argo CD Application"
	case o.Annotation(helmReleaseAnnotation) != "":
		return "the Helm release " + o.Annotation(helmReleaseAnnotation)
	case len(owners) > 0:
		return owners[0].Kind() + " " + owners[0].Text("name")
	}
	return ""
}

// checkOwners keeps to one writer for each object.
func (p *plan) checkOwners() error {
	for _, it := range p.items() {
		if it.live == nil || it.ref.Kind == "Namespace" {
			continue
		}
		switch owner := otherOwner(it.live); {
		case it.live.Label(flux.OwnerLabel) != "":
			return fmt.Errorf("%s belongs to %s, which would undo the change\n  make it in Git instead: aicr install %s --export DIR, with the same site flags", it.ref, owner, p.bundleArg())
		case owner != "":
			return fmt.Errorf("%s belongs to %s, which would undo the change\n  remove it there first, or hand the stack to that tool with aicr install --export", it.ref, owner)
		case it.live.Label(flux.ManagedLabel) == "":
			return fmt.Errorf("%s exists, and aicr did not make it\n  delete it, or hand it over with: kubectl label %s %s=true", it.ref, kubectlName(it.ref), flux.ManagedLabel)
		case it.live.Text("metadata", "deletionTimestamp") != "":
			return fmt.Errorf("%s is being deleted\n  wait until it is gone, or finish with aicr uninstall", it.ref)
		}
	}
	return nil
}

func (p *plan) bundleArg() string {
	if p.Bundle != nil && !oci.IsReference(p.next.Bundle.Reference) {
		return report.Shell(p.Bundle.Reference)
	}
	return report.Shell(p.next.Bundle.Reference)
}

func kubectlName(ref object.Ref) string {
	name := strings.ToLower(ref.Kind) + " " + ref.Name
	if ref.Namespace != "" {
		name += " -n " + ref.Namespace
	}
	return name
}

// tryOnServer sends each change as a dry run.
func (p *plan) tryOnServer(ctx context.Context) error {
	tries := []func(context.Context) error{func(ctx context.Context) error {
		err := p.next.Save(ctx, p.Client, kube.DryRun)
		if kube.IsAbsent(err) {
			return fmt.Errorf("the namespace %s does not exist\n  name the one that Flux runs in with -n", p.Namespace)
		}
		return err
	}}
	for _, it := range p.items() {
		tries = append(tries, func(ctx context.Context) error {
			err := it.write(ctx, p.Client, kube.DryRun)
			switch {
			case err == nil, kube.IsAbsent(err): // its namespace or CRD comes first
				return nil
			case it.ref.Kind == flux.HelmRelease.Kind && strings.Contains(err.Error(), "field not declared in schema"):
				return errOldFlux
			case p.isCustomManifest(it) && !kube.IsForbidden(err): // its release may be about to bring a newer CRD or a webhook
				return nil
			}
			return fmt.Errorf("the cluster refuses %w", err)
		})
	}
	for _, c := range p.clients {
		tries = append(tries, func(ctx context.Context) error { return c.write(ctx, p.Client, kube.DryRun) })
	}
	return each(ctx, tries, func(ctx context.Context, try func(context.Context) error) error { return try(ctx) })
}

// isCustomManifest reports whether it is a manifest of a CRD's kind, while releases have yet to settle.
func (p *plan) isCustomManifest(it *item) bool {
	group := it.ref.Group()
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") &&
		slices.ContainsFunc(p.releases, func(r *release) bool { return slices.Contains(r.manifests, it) }) &&
		slices.ContainsFunc(p.releases, func(r *release) bool {
			state, _ := flux.StateOf(r.live())
			return r.HasChart() && (r.changes() > 0 || state != flux.Ready)
		})
}

func untag(tag string) string { return strings.ReplaceAll(tag, "_", "+") }

// reinstalls says why Flux would uninstall the release and install it afresh, or "".
func (p *plan) reinstalls(r *release) string {
	if r.live() == nil {
		return ""
	}
	spec := object.Object(r.live().Map("spec"))
	chart := spec.Text("chart", "spec", "chart")
	if url := r.source.live.Text("spec", "url"); chart == "" && url != "" {
		chart = path.Base(url)
	} else if chart == "" && p.before.Exists() {
		recorded, _ := p.before.Content.Component(r.Name) // without it, the name counts as unchanged
		chart = recorded.Chart.Name
	}
	if name := spec.Text("releaseName"); name != r.Name {
		return fmt.Sprintf("its release name changes from %s to %s", cmp.Or(name, "Flux's default"), r.Name)
	}
	namespace := spec.Text("targetNamespace")
	if namespace == r.Namespace {
		namespace = cmp.Or(spec.Text("storageNamespace"), p.Namespace)
	}
	return r.ReinstallFrom(cmp.Or(chart, r.Chart.Name), namespace)
}

// consequences returns what the user must agree to. Lesser ones go to the warnings.
func (p *plan) consequences() (out []string) {
	if len(p.dropped) > 0 {
		out = append(out, fmt.Sprintf("%s drops from the recorded site: %s", p.Flags.File, strings.Join(p.dropped, ", ")))
	}
	for _, r := range p.releases {
		if reason := p.reinstalls(r); reason != "" {
			out = append(out, stack.UninstallSentence(r.Name, reason))
		}
		if flux.IsSuspended(r.live()) && !r.suspendedByUs() {
			p.warnings = append(p.warnings, fmt.Sprintf("%s is suspended, and stays so; nothing reaches it until: flux resume helmrelease %[1]s -n %s", r.Name, p.Namespace))
		}
	}
	if names := p.leftoverNames(); len(names) > 0 && p.Prune {
		out = append(out, "this uninstalls what has left the bundle: "+strings.Join(names, ", "))
	} else if len(names) > 0 {
		p.warnings = append(p.warnings, "no longer in the bundle, and removed only with --prune: "+strings.Join(names, ", "))
	}
	var drivers int
	var losing []string
	for _, n := range p.labels {
		if n.Labels[gpu.DeployPrefix+"driver"] != "true" {
			drivers += count(n.Labels[gpu.PresentLabel] == "true" && n.Labels[gpu.DeployPrefix+"driver"] == "" && n.Labels[gpu.OperandsLabel] != "false")
			continue
		}
		drivers++
		if off := n.change.Labels[gpu.DeployPrefix+"driver"]; !n.change.Empty() && n.change.Excluded || off != nil && *off == "false" {
			losing = append(losing, n.Name)
		}
	}
	if len(losing) > 0 {
		p.warnings = append(p.warnings, fmt.Sprintf("this takes the driver pod off %s; GPU workloads there stop working", report.Some(losing, 10)))
	}
	if restart := p.driverRestart(); restart.Cause != "" && drivers > 0 {
		sentence := restart.Sentence(report.Count(drivers, "GPU node"))
		if restart.Evicts {
			return append(out, sentence)
		}
		p.warnings = append(p.warnings, sentence)
	}
	return out
}

func (p *plan) driverRestart() stack.DriverRestart {
	for _, r := range p.releases {
		if p.stack.Operator == nil || r.Name != p.stack.Operator.Component {
			continue
		}
		if r.adopted != nil {
			return p.stack.DriverRestartFrom(r.adopted.Chart.Metadata.Version, r.adopted.Config)
		}
		if r.live() != nil && r.changes() > 0 {
			return p.stack.DriverRestartFrom(p.liveState(r))
		}
	}
	return stack.DriverRestart{}
}
