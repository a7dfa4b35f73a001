package export

import (
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/format/flux"
)

// scriptHead defines the functions that install.sh calls. Each call is built by report.Command, so the site's text stays text.
//
//go:embed install-head.sh
var scriptHead string

// helmDeployer writes values files, and a script that installs them. The script uninstalls nothing.
type helmDeployer struct{}

func (helmDeployer) abandoned() string { return "Helm's releases keep running" }

func (helmDeployer) removals(_ *export, name string, was desired.Installed, c *desired.Component) []finding.Finding {
	if c == nil || c.Namespace != was.Namespace || c.ReleaseName != was.Name {
		return []finding.Finding{keepsRunning(name, was)}
	}
	return nil
}

func (helmDeployer) addFiles(e *export) error {
	st := e.stack
	if e.Namespace != "" {
		return errors.New("-n has no effect with --deployer helm, which makes no Flux or Argo CD object: drop it")
	}
	tools := "helm and kubectl"
	steps := e.policySteps()
	label := report.Command(append([]string{"label", "."}, e.bundleFlag()...)...)
	if e.state.needsLabels() { // before any release, so that no driver ever starts on an excluded node
		tools = "aicr, helm and kubectl"
		steps = slices.Concat([]string{"need_aicr"}, steps, []string{label})
	}
	fetches, err := e.fetchSteps()
	if err != nil {
		return err
	}
	steps = slices.Concat(fetches, steps)
	var quotas []object.Object
	for _, o := range st.Namespaces {
		if o.Kind() == "Namespace" {
			steps = append(steps, report.Command("namespace", o.Name(), o.Label(flux.PodSecurityLabel)))
		} else {
			quotas = append(quotas, o)
		}
	}
	apply := func(name string, objects []object.Object) {
		if len(objects) > 0 {
			e.files[name] = yamlfile.MarshalStream(objects)
			steps = append(steps, report.Command("apply", name))
		}
	}
	if e.record != nil {
		steps = append(steps, report.Command("apply", recordFile))
	}
	apply("quotas.yaml", quotas)
	for _, c := range st.Components {
		if c.HasChart() {
			e.files[c.Name+"/values.yaml"] = yamlfile.Marshal(c.Values)
			steps = append(steps, "")
			for _, v := range c.SecretValues {
				steps = append(steps, report.Command("secret", c.Namespace, v.Secret, v.Key, v.Path.String()))
			}
			if c.ReleaseName != c.Name {
				steps = append(steps, report.Command("called", c.ReleaseName))
			}
			steps = append(steps, releaseStep(c))
		}
		apply(c.Name+"/manifests.yaml", c.Filled.Manifests)
	}
	if e.state.needsLabels() { // for what had to wait for the operator's labels
		steps = append(steps, "", label)
	}
	e.askForSecrets()
	e.next = append(e.next, fmt.Sprintf("run %s with %s on the PATH", filepath.Join(e.Dir, deployer.Helm.Script), tools))
	e.files[deployer.Helm.Script] = []byte(scriptHead + strings.Join(steps, "\n") + "\n")
	return nil
}

// fetchSteps get and verify every chart, so that a missing or a changed one stops the script before it has changed anything.
func (e *export) fetchSteps() (steps []string, err error) {
	for _, c := range e.stack.Components {
		if !c.HasChart() {
			continue
		}
		fetch, err := e.chartStep(c)
		if err != nil {
			return nil, err
		}
		steps = append(steps, fetch)
		if c.Chart.IsLocked() {
			steps = append(steps, report.Command("verify", c.Name, c.Chart.Lock.Digest))
		}
	}
	return append(steps, ""), nil
}

func (e *export) chartStep(c desired.Component) (string, error) {
	if dir := e.stack.MirrorFolder(); dir != "" {
		dir, err := e.pathFromScript(dir)
		if err != nil {
			return "", err
		}
		return report.Command("copy", c.Name, filepath.ToSlash(dir)+"/"+c.Chart.FileName()), nil
	}
	words := []string{"pull", c.Name, c.Chart.Name, "--repo", c.Chart.Repository, "--version", c.Chart.Version}
	if c.Chart.IsOCI() {
		words = []string{"pull", c.Name, c.Chart.URL(), "--version", c.Chart.Version}
	}
	if e.stack.Site.Flux.Insecure {
		words = append(words, "--plain-http")
	}
	return report.Command(words...), nil
}

// pathFromScript returns path as a script must name it, which runs in the export's folder.
func (e *export) pathFromScript(path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	from, err := filepath.Abs(e.Dir)
	if err != nil {
		return "", err
	}
	to, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	rel, err := filepath.Rel(from, to)
	return "./" + rel, err
}

func releaseStep(c desired.Component) string {
	traits := flux.ReleaseTraits(c.Filled.Release)
	words := []string{"release", c.Name, c.Namespace, strconv.FormatBool(!traits.DisableWait), "--timeout", timeoutOf(c).String()}
	if traits.DisableOpenAPIValidation {
		words = append(words, "--disable-openapi-validation")
	}
	return report.Command(words...)
}
