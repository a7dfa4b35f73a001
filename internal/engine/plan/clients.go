package plan

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/format/gpuoperator"
)

const (
	// ClientWarning is a GPU client that cannot be patched, or for which the patch does less than one may think.
	ClientWarning finding.Kind = "gpu-client"
	// ClientPending is a GPU client that would have nowhere to run if it were patched now.
	ClientPending finding.Kind = "client-pending"
	// ReplacesPods is a patch to the pod template of a running workload.
	ReplacesPods finding.Kind = "replaces-pods"
)

// ClientPatch adds the client label to the selector of a workload outside the bundle, or removes it.
type ClientPatch struct {
	object.Ref
	Add bool
	// Relabel is false where the selector is as it should be, and only the marks and HandBack are left to do.
	Relabel bool

	owner gpuoperator.Owner
}

// Patch returns the merge patch. Without Relabel it has only the marks.
func (c ClientPatch) Patch() values.Map {
	patch := c.owner.ClientPatch(c.Ref, c.Add)
	if !c.Relabel {
		delete(patch, "spec")
	}
	return patch
}

// HandBack returns the merge patch that leaves the fields to those who managed them before. A write makes aicr the manager of
// the whole nodeSelector, and the owner's next server-side apply would fail on that conflict.
func HandBack(before object.Object) values.Map {
	managers := before.ManagersWithoutPatches()
	if len(managers) == 0 {
		managers = []metav1.ManagedFieldsEntry{{}} // an empty list would change nothing
	}
	return values.Map{"metadata": values.Map{"managedFields": managers}}
}

// Describe gives the change to the selector.
func (c ClientPatch) Describe() string {
	if !c.Relabel {
		return "selector left to its owner again"
	}
	if c.Add {
		return "+ " + gpuoperator.ClientLabel + "=true"
	}
	return "- " + gpuoperator.ClientLabel
}

func (p *planner) planClients() {
	wanted := p.Stack.ExternalClients()
	for _, ref := range wanted {
		p.planClient(ref)
		if p.Stack.Site.Enforce { // the policy may add the label at any time
			p.notePatched(gpuoperator.WorkloadName(ref))
		}
	}
	dropped := slices.DeleteFunc(patchedWorkloads(p.observed.Record), func(ref object.Ref) bool { return slices.Contains(wanted, ref) })
	patches, findings := releaseClients(dropped, p.owner(), p.observed)
	p.Clients = append(p.Clients, patches...)
	p.Findings = append(p.Findings, findings...)
}

func (p *planner) planClient(ref object.Ref) {
	name, live := gpuoperator.WorkloadName(ref), p.observed.Objects[ref]
	if label, _ := values.Get(live, gpuoperator.ClientPath(ref)); label == "true" {
		// A label with the mark is this stack's, even if a policy or aicr label put it there.
		if p.owner().OwnsClient(live) {
			p.notePatched(name)
			if live.HasPatchedFields() || live.Annotation(gpuoperator.OwnerAnnotation) == "" {
				p.Clients = append(p.Clients, ClientPatch{Ref: ref, Add: true, owner: p.owner()})
			}
		}
		return
	}
	if err := p.checkPatchable(live); err != nil {
		if !slices.Contains(p.observed.Record.Site.GPUClients, name) {
			p.refuse(fmt.Errorf("--gpu-client %s: %w", name, err))
			return
		}
		f := finding.Warningf(ClientWarning, "the GPU client %s: %s", name, hint.Cause(err))
		p.report(f.About("", name).WithFix(finding.Install(finding.Flag{Name: "--gpu-client", Value: name + "-"})))
		return
	}
	if missing := p.missingOnNodes(gpuoperator.ClientLabel); !missing.IsZero() {
		f := finding.Errorf(ClientPending, "the GPU client %s is left for a later run, or its pods would have nowhere to go: %s", name, missing)
		p.Pending = append(p.Pending, f.About("", name))
		return
	}
	p.Clients = append(p.Clients, ClientPatch{Ref: ref, Add: true, Relabel: true, owner: p.owner()})
	p.notePatched(name)
	if ref.Kind != object.DaemonSet.Kind {
		const format = "%s: a driver upgrade removes only DaemonSet pods; " +
			"the label keeps new pods of a %s off the node, and running ones still hold the GPU"
		p.report(finding.Warningf(ClientWarning, format, name, ref.Kind).About("", name))
	}
	if owner, isOwned := otherOwner(live); isOwned && !p.Stack.Site.Enforce {
		f := finding.Warningf(ClientWarning, "%s belongs to %s, which may undo the patch; add the selector there too", name, owner)
		p.report(f.About("", name))
	}
}

func (p *planner) notePatched(name string) {
	if !slices.Contains(p.Record.Patched, name) {
		p.Record.Patched = append(p.Record.Patched, name)
	}
}

func (p *planner) checkPatchable(live object.Object) error {
	component := p.Stack.OwnerOf(live.Annotation)
	switch {
	case live == nil:
		return hint.Errorf("there is no such workload").WithHint("check the kind, namespace and name")
	case component != nil:
		return hint.Errorf("it is part of this bundle, and Flux would undo the patch").WithHint("use --gpu-client %s", component.Name)
	case isStartedJob(live):
		return hint.Errorf("a Job's selector cannot change once it has started").WithHint("name its CronJob, or create it suspended")
	}
	return nil
}

func isStartedJob(live object.Object) bool {
	var job batchv1.Job
	if live.Kind() != "Job" || values.To(live, &job) != nil {
		return false
	}
	return job.Spec.Suspend == nil || !*job.Spec.Suspend || job.Status.StartTime != nil
}

// releaseClients plans to take the label off workloads that this stack put it on.
func releaseClients(refs []object.Ref, owner gpuoperator.Owner, observed Observed) (patches []ClientPatch, findings []finding.Finding) {
	for _, ref := range refs {
		name, live := gpuoperator.WorkloadName(ref), observed.Objects[ref]
		_, labelled := values.Get(live, gpuoperator.ClientPath(ref))
		switch {
		case live.Annotation(gpuoperator.ClientAnnotation) == "" && live.HasPatchedFields(): // an interrupted run
			patches = append(patches, ClientPatch{Ref: ref, owner: owner})
		case !owner.OwnsClient(live):
		case labelled && isStartedJob(live):
			f := finding.Warningf(ClientWarning, "%s has started, so it keeps the client label in its selector", name)
			findings = append(findings, f.About("", name))
		default:
			patches = append(patches, ClientPatch{Ref: ref, Relabel: labelled, owner: owner})
		}
	}
	return patches, findings
}

func (p *planner) checkReplacedPods(live object.Object) {
	var counts struct {
		appsv1.DaemonSetStatus
		Replicas int32 `json:"replicas"`
	}
	var pod corev1.PodSpec
	// The API server has validated both.
	_ = values.To(live["status"], &counts)
	_ = values.To(live.Map(object.PodSpecPath(live.Ref())...), &pod)
	name := gpuoperator.WorkloadName(live.Ref())
	switch {
	case counts.Replicas+counts.CurrentNumberScheduled == 0:
	case workload.RequestsGPU(pod):
		p.ask(finding.Warningf(ReplacesPods, "this replaces the running pods of %s, which hold GPUs", name).About("", name))
	default:
		p.report(finding.Warningf(ReplacesPods, "this replaces the running pods of %s", name).About("", name))
	}
}
