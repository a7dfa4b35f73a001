package export

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/flux"
)

const (
	applicationFile = "application.yaml"
	// neverRemove keeps an object when it leaves the folder, and when the folder's own Application is deleted.
	neverRemove = "Prune=false,Delete=false"
)

// application has no finalizer, so deleting it leaves the release's objects.
func application(c desired.Component, namespace string, needs argoNeeds) object.Object {
	spec := argo.Spec{Project: "default", IgnoreDifferences: slices.Concat(needs.generated, needs.uncompared)}
	spec.Source.RepoURL = strings.TrimPrefix(c.Chart.Repository, "oci://") // Argo CD takes a chart registry without its scheme
	spec.Source.Chart = c.Chart.Name
	spec.Source.TargetRevision = c.Chart.Version
	spec.Source.Helm.ReleaseName = c.ReleaseName
	spec.Source.Helm.Values = string(yamlfile.Marshal(c.Values))
	spec.Source.Helm.Parameters = needs.parameters
	spec.Destination.Server = "https://kubernetes.default.svc"
	spec.Destination.Namespace = c.Namespace
	spec.SyncPolicy.Automated.Prune = true
	spec.SyncPolicy.Automated.SelfHeal = true
	// The retries last about half an hour, for a CRD or a webhook that another release has yet to bring. They have to end:
	// each try is of the values that the sync began with, and Argo CD takes up corrected ones only after the last.
	spec.SyncPolicy.Retry.Limit = 60
	spec.SyncPolicy.Retry.Backoff.Duration = "5s"
	spec.SyncPolicy.Retry.Backoff.MaxDuration = "30s"
	spec.SyncPolicy.SyncOptions = []string{"CreateNamespace=true"}
	if !needs.clientSideApply { // which cannot take a CRD over 256 KiB
		spec.SyncPolicy.SyncOptions = append(spec.SyncPolicy.SyncOptions, "ServerSideApply=true")
	}
	if len(needs.generated) > 0 || needs.yields { // or a sync for any other reason would overwrite them
		spec.SyncPolicy.SyncOptions = append(spec.SyncPolicy.SyncOptions, "RespectIgnoreDifferences=true")
	}
	return flux.Build(values.Map{"spec": spec}, argo.Application.In(namespace, c.Name), c.Name)
}

func inWave(wave int, options string, objects ...object.Object) []byte {
	for _, o := range objects {
		o.Set(strconv.Itoa(wave), "metadata", "annotations", argo.WaveAnnotation)
		if options != "" && o.Annotation(argo.SyncOptionsAnnotation) == "" {
			o.Set(options, "metadata", "annotations", argo.SyncOptionsAnnotation)
		}
		if o.Annotation(argo.SyncOptionsAnnotation) == neverRemove { // once left behind, it must not keep the folder OutOfSync
			o.Set("IgnoreExtraneous", "metadata", "annotations", argo.CompareOptionsAnnotation)
		}
	}
	return yamlfile.MarshalStream(objects)
}

// DeleteHook is a chart's hook that stops GPU workloads when its Application is deleted.
const DeleteHook finding.Kind = "delete-hook"

// argoDeployer writes one Application for each release. Argo CD keeps one that leaves the folder, if it has neverRemove.
type argoDeployer struct{}

func (argoDeployer) abandoned() string { return "the Applications keep running until you remove them" }

func (argoDeployer) removals(e *export, name string, was desired.Installed, c *desired.Component) []finding.Finding {
	if c != nil {
		return reinstalls(was, c)
	}
	earlier, err := os.ReadFile(filepath.Join(e.Dir, name, applicationFile))
	if err == nil && strings.Contains(string(earlier), neverRemove) {
		return []finding.Finding{keepsRunning(name, was)}
	}
	const format = "Argo CD may prune the Application %s and run its chart's delete hooks; " +
		"to protect it, first export the earlier bundle again and let Argo CD sync that"
	return []finding.Finding{uninstalls(name, format, name)}
}

func (argoDeployer) addFiles(e *export) error {
	st := e.stack
	if err := e.refuseSecretsForArgo(); err != nil {
		return err
	}
	if e.record != nil {
		e.files[recordFile] = inWave(-1, "ServerSideApply=true", e.record)
	}
	if policies := e.policies(); len(policies) > 0 { // before the operator
		e.files[policiesFile] = inWave(-1, "", policies...)
	}
	if len(st.Namespaces) > 0 {
		e.files[bundlefiles.NamespacesFile] = inWave(-1, neverRemove, st.Namespaces...)
	}
	step := fmt.Sprintf("commit %s, and point an Argo CD Application at it", e.Dir)
	waves := map[string]int{}
	for _, c := range st.Components {
		for _, name := range c.DependsOn {
			waves[c.Name] = max(waves[c.Name], waves[name]+2) // the wave between is for that component's manifests
		}
		if c.HasChart() {
			e.addApplication(c, waves[c.Name])
		}
		if len(c.Filled.Manifests) > 0 {
			e.files[c.Name+"/manifests.yaml"] = inWave(waves[c.Name]+1, "SkipDryRunOnMissingResource=true", c.Filled.Manifests...)
		}
	}
	if slices.ContainsFunc(st.Components, func(c desired.Component) bool { return len(c.Filled.Manifests) > 0 }) {
		step += ", with syncPolicy.retry: {limit: -1, refresh: true}, since the manifests may come before their CRDs"
	}
	e.files[kustomizationFile] = flux.KustomizeFile(e.resources()...)
	e.askForLabels("Argo CD")
	e.next = append(e.next, step)
	return nil
}

// addApplication writes a component's Application. Argo CD runs a chart's delete hooks whenever its Application is deleted,
// so it may never remove one by itself, and the file opens with the hooks that could not be switched off.
func (e *export) addApplication(c desired.Component, wave int) {
	chart, known := argoCharts()[c.Chart.Name]
	needs := chart.needs(c.Chart.Version, c.Values)
	needs.yields = len(needs.uncompared) > 0 && slices.ContainsFunc(e.stack.Components, func(other desired.Component) bool {
		return other.HasChart() && other.Chart.Name == chart.YieldsTo
	})
	var header strings.Builder
	if !known {
		header.WriteString("# aicr does not know whether this chart generates secrets, or has hooks that deleting this Application runs.\n")
	}
	for _, hook := range needs.deleteHooks {
		fmt.Fprintf(&header, "# Deleting this Application, even without cascade, runs a hook that %s.\n", hook.Does)
		if hook.StopsGPUs {
			const format = "deleting the Application %s by hand, even without cascade, runs a hook that %s; " +
				"to avoid that, first give it the annotation argocd.argoproj.io/skip-reconcile=true and remove its finalizers"
			e.report(finding.Warningf(DeleteHook, format, c.Name, hook.Does).About(c.Name))
		}
	}
	body := inWave(wave, neverRemove, application(c, e.stack.Namespace, needs))
	e.files[c.Name+"/"+applicationFile] = append([]byte(header.String()), body...)
}
