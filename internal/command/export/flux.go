package export

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/bundlefiles"
	"aicr.example/aicr/internal/format/flux"
)

const kustomizationFile = "kustomization.yaml"

// ManifestsSource names the GitRepository from which Flux applies the manifests.
const ManifestsSource finding.Kind = "manifests-source"

// fluxDeployer writes HelmReleases, or for a pushed bundle the patches to them. Flux prunes what leaves the folder.
type fluxDeployer struct{}

func (fluxDeployer) abandoned() string {
	return "once applied, that can uninstall every release, unless you suspend and delete the HelmReleases first"
}

func (fluxDeployer) removals(e *export, name string, was desired.Installed, c *desired.Component) []finding.Finding {
	switch {
	case e.stack.Disables(name):
		return []finding.Finding{uninstalls(name, "this uninstalls %s, which the site disables", name)}
	case c == nil:
		return []finding.Finding{uninstalls(name, "this uninstalls %s, which has left the bundle", name)}
	}
	return reinstalls(was, c)
}

func (fluxDeployer) addFiles(e *export) error {
	for _, c := range e.stack.Components {
		if c.SiteMap != nil {
			flux.PinSite(c.Filled.Source, c.Filled.Release, c.SiteMap)
			e.files[c.Name+"/site-values.yaml"] = yamlfile.Marshal(c.SiteMap)
		}
	}
	if e.state.tool().FetchesBundle {
		e.fluxArtifact()
	} else {
		e.fluxFiles()
	}
	e.askForSecrets()
	e.files[kustomizationFile] = flux.KustomizeFile(e.resources()...)
	e.askForLabels("Flux")
	e.next = append(e.next, fmt.Sprintf("commit %s where a Flux Kustomization applies it", e.Dir))
	return nil
}

// fluxArtifact has Flux fetch the bundle itself, and patch in what the site changes.
func (e *export) fluxArtifact() {
	st := e.stack
	artifact := e.Bundle.Artifact
	access := st.Access()
	access.Insecure = access.Insecure || e.state.PlainHTTP
	var verify any
	if v := st.Site.Flux.Verify; v != nil {
		verify = values.From(v)
	}
	src := flux.BundleSource(st.Namespace, flux.BundleName, artifact.Repository, artifact.Digest, access, verify)
	main := flux.Stage{Namespace: st.Namespace, Name: src.Name(), Source: src.Ref(), Path: "./", RunAs: st.Site.Flux.RunAs}
	var stages []object.Object
	for _, c := range st.Components {
		if len(c.Filled.Manifests) > 0 {
			stage := manifestStage(st, c, src.Ref(), ".")
			stage.DependsOn = append(stage.DependsOn, main.Name)
			for i, o := range c.Filled.Manifests {
				stage.Patches = append(stage.Patches, flux.Patches(c.Bundled.Manifests[i], o)...)
			}
			stages = append(stages, stage.Object())
		}
		if !c.HasChart() {
			continue
		}
		filledSource := c.Filled.Source
		if filledSource.Kind() != c.Bundled.Source.Kind() { // a mirror has turned a HelmRepository into an OCIRepository
			e.files[c.Name+"/source.yaml"] = yamlfile.Marshal(filledSource)
			filledSource = nil
		}
		main.Patches = slices.Concat(main.Patches,
			flux.Patches(c.Bundled.Source, filledSource),
			flux.Patches(c.Bundled.Defaults, c.Filled.Defaults),
			flux.Patches(c.Bundled.Release, c.Filled.Release))
		main.HealthChecks = append(main.HealthChecks, c.Filled.Release.Ref())
		main.Timeout += timeoutOf(c)
	}
	for _, o := range st.LeftOut {
		main.Patches = append(main.Patches, flux.Patches(o, nil)...)
	}
	e.files["source.yaml"] = yamlfile.Marshal(src)
	e.files["sync.yaml"] = yamlfile.MarshalStream(append([]object.Object{main.Object()}, stages...))
}

func timeoutOf(c desired.Component) time.Duration {
	timeout, _ := time.ParseDuration(c.Filled.Release.Text("spec", "timeout")) // without one, the callers' defaults hold
	return timeout
}

func manifestStage(st *desired.Stack, c desired.Component, src object.Ref, dir string) flux.Stage {
	stage := flux.Stage{
		Namespace: st.Namespace,
		Name:      flux.ManifestsName(c.Name),
		Source:    src,
		RunAs:     st.Site.Flux.RunAs,
		Path:      "./" + path.Join(dir, bundlefiles.ManifestsDir(c.Name)),
	}
	for _, name := range c.DependsOn {
		if len(st.Component(name).Filled.Manifests) > 0 {
			stage.DependsOn = append(stage.DependsOn, flux.ManifestsName(name))
		}
	}
	for _, o := range c.Filled.Manifests {
		stage.HealthChecks = append(stage.HealthChecks, o.Ref())
	}
	return stage
}

// fluxFiles writes the filled objects themselves.
func (e *export) fluxFiles() {
	st := e.stack
	if len(st.Namespaces) > 0 {
		e.files[bundlefiles.NamespacesFile] = yamlfile.MarshalStream(st.Namespaces)
	}
	// flux bootstrap names its GitRepository after its namespace.
	repository := object.Ref{Kind: "GitRepository", Name: cmp.Or(st.Site.Flux.GitRepository, st.Namespace)}
	inRepository, found := pathInRepository(e.Dir)
	var stages []object.Object
	for _, c := range st.Components {
		c.Filled.Write(c.Name, e.files)
		switch {
		case len(c.Filled.Manifests) == 0:
		case found:
			stages = append(stages, manifestStage(st, c, repository, inRepository).Object())
		default:
			e.next = append(e.next, fmt.Sprintf("apply %s after the releases; inside a Git checkout, the export has a Kustomization that does",
				filepath.Join(e.Dir, bundlefiles.ManifestsDir(c.Name))))
		}
	}
	if len(stages) > 0 {
		e.files["sync.yaml"] = yamlfile.MarshalStream(stages)
		const format = "the manifests come from the GitRepository %s; the site's flux.gitRepository names another"
		e.report(finding.Notef(ManifestsSource, format, repository.Name))
	}
}

// pathInRepository returns dir's path from the top of the Git checkout that holds it.
func pathInRepository(dir string) (string, bool) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return "", false
	}
	for top := abs; ; top = filepath.Dir(top) {
		if _, err := os.Stat(filepath.Join(top, ".git")); err == nil {
			rel, err := filepath.Rel(top, abs)
			return filepath.ToSlash(rel), err == nil
		}
		if top == filepath.Dir(top) {
			return "", false
		}
	}
}
