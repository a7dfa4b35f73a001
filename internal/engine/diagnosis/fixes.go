package diagnosis

import (
	"maps"
	"slices"
	"strings"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/compat"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/argo"
	"aicr.example/aicr/internal/format/gpuoperator"
	"aicr.example/aicr/internal/format/helm"
	"aicr.example/aicr/pkg/recipe"
)

// Installer is what manages the operator's settings. A fix that goes around it would be undone.
type Installer struct {
	// Tool is aicr, flux, argocd or helm, or "" where nothing shows one, as under OLM.
	Tool string `json:"tool,omitempty"`
	// Name is the HelmRelease, the Application or the Helm release, or without a tool the object itself.
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

// InstallerOf reads the marks that each tool leaves on the objects that it makes.
func InstallerOf(o object.Object) Installer {
	application, isTracked := argo.OwnerOf(o, "")
	switch group := helmv2.GroupVersion.Group; {
	case o.Label(group+"/name") != "":
		return Installer{Tool: "flux", Name: o.Label(group + "/name"), Namespace: o.Label(group + "/namespace")}
	case isTracked:
		return Installer{Tool: "argocd", Name: application.Name}
	case o.Label("argocd.argoproj.io/instance") != "":
		return Installer{Tool: "argocd", Name: o.Label("argocd.argoproj.io/instance")}
	case o.Annotation(helm.ReleaseAnnotation) != "":
		return Installer{Tool: "helm", Name: o.Annotation(helm.ReleaseAnnotation), Namespace: o.Annotation(helm.NamespaceAnnotation)}
	}
	return Installer{Name: o.Key()}
}

// String names it as a report does.
func (i Installer) String() string {
	switch i.Tool {
	case "flux":
		return "the HelmRelease " + i.Namespace + "/" + i.Name
	case "argocd":
		return "the Argo CD Application " + i.Name
	case "helm":
		return "the Helm release " + i.Namespace + "/" + i.Name
	}
	return i.Name
}

// where completes "set driver.version ...".
func (i Installer) where() string {
	switch {
	case i.Tool == "aicr":
		return "with aicr install --set " + i.Name + ":PATH=VALUE"
	case i.Tool != "":
		return "in the values of " + i.String()
	case strings.HasPrefix(i.Name, gpuoperator.NVIDIADriver.Kind):
		return "in " + i.Name + " (its spec has the fields of driver)"
	}
	return "in the spec of " + i.Name
}

func (c *cluster) installerFor(s *stop) Installer {
	if c.Stack != nil && c.Stack.Operator != nil {
		return Installer{Tool: "aicr", Name: c.Stack.Operator.Component}
	}
	if pool := c.poolOf(s.pod); pool != nil {
		return InstallerOf(pool)
	}
	if c.Policy == nil {
		return Installer{Name: "the operator's policy"}
	}
	return InstallerOf(c.Policy)
}

// debugImage only has to have chroot.
const debugImage = "busybox"

// fixFor words a cause's fix for this cluster. example is the stop whose evidence the finding quotes.
func (c *cluster) fixFor(example *stop, group []*stop) finding.Fix {
	cause := example.cause
	installer := c.installerFor(example)
	if fix, found := c.settingFix(example, installer); found {
		return fix
	}
	advice := strings.ReplaceAll(cause.Fix.Advice, "WHERE", installer.where())
	switch {
	case installer.Tool == "aicr" && cause.Fix.WithAicr != "":
		advice = cause.Fix.WithAicr
	case installer.Tool == "" && example.link == "operator" && cause.Fix.Set != "":
		advice = "raise the memory limit of the operator's Deployment; under OLM, in spec.config.resources of its Subscription"
	}
	fix := finding.Run(commandFor(example, group)...)
	if script := cause.Fix.OnNode; script != "" {
		advice += "; this shows more, and leaves a pod to delete"
		fix = finding.Run("kubectl", "debug", "node/"+example.node.Name, "-n", c.Namespace, "-i", "--profile=sysadmin", "--image="+debugImage,
			"--", "chroot", "/host", "sh", "-c", script)
	}
	fix.Advice = finding.Messagef("%s", advice)
	return fix
}

// commandFor returns the command for a cause that has one.
func commandFor(example *stop, group []*stop) []string {
	var nodes []string
	for _, s := range group {
		nodes = append(nodes, s.node.Name)
	}
	label := slices.Concat([]string{"kubectl", "label", "--overwrite", "node"}, nodes)
	switch name := example.cause.Name; {
	case example.link == UpgradeLink, name == staleDriverPod:
		return []string{"aicr", "rollout", "resume"}
	case name == leftPaused:
		return append(label, resumed(example)...)
	case name == Unknown && example.log != LogRef{}:
		command := []string{"kubectl", "logs", "-n", example.pod.Namespace, example.pod.Name, "-c", example.log.Container}
		if example.log.Previous {
			command = append(command, "--previous")
		}
		return command
	case name == Unknown:
		return []string{"kubectl", "describe", "pod", "-n", example.pod.Namespace, example.pod.Name}
	}
	return nil
}

// resumed returns each paused deploy label of a node as KEY=VALUE, with the value that it had before.
func resumed(s *stop) (assignments []string) {
	for _, key := range slices.Sorted(maps.Keys(s.node.Labels)) {
		if value := s.node.Labels[key]; strings.HasPrefix(key, gpuoperator.DeployPrefix) && gpuoperator.IsPaused(value) {
			assignments = append(assignments, key+"="+gpuoperator.BeforePause(value))
		}
	}
	return assignments
}

// settingFix returns the command that sets a cause's value, where the installer takes one.
func (c *cluster) settingFix(s *stop, installer Installer) (fix finding.Fix, found bool) {
	text, value, found := strings.Cut(s.cause.Fix.Set, "=")
	if limit, err := resource.ParseQuantity(value); err == nil && limit.Value() < 2*s.container.MemoryLimit {
		value = resource.NewQuantity(2*s.container.MemoryLimit, resource.BinarySI).String()
	}
	path, _ := values.ParsePath(text) // a test checks each
	switch {
	case found && installer.Tool == "aicr":
		return compat.SetValue(c.Stack.Component(installer.Name), path, value), true
	case found && installer.Tool == "helm":
		c.questions.ReleasesIn = installer.Namespace
		for _, release := range c.Releases {
			// The operator may be a subchart. To upgrade that release to the operator's own chart would delete all the rest.
			if chart := release.Chart.Metadata; release.Name == installer.Name && gpuoperator.IsOperator("", chart.Name) {
				return finding.Run("helm", "upgrade", release.Name, chart.Name, "--repo", operatorRepository(), "--version", chart.Version,
					"-n", installer.Namespace, "--reuse-values", "--set", text+"="+value), true
			}
		}
	}
	return fix, false
}

// operatorRepository is the built-in registry's, as Helm does not keep where a release's chart came from.
var operatorRepository = sync.OnceValue(func() string {
	registry, _ := recipe.LoadRegistry("") // the built-in one is tested
	alone, _ := registry.Alone("gpu-operator")
	return alone.Components[0].Chart.Repository
})
