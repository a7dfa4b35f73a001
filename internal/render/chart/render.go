package chart

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	"aicr.example/aicr/internal/base/values"
)

// VersionSuffix stands for the digest that Flux adds to the version of a chart from an OCIRepository.
const VersionSuffix = "0123456789ab"

// Cluster is what a chart can ask about the cluster.
type Cluster struct {
	Version string
	// APIs are each GROUP/VERSION or GROUP/VERSION/KIND.
	APIs []string
}

// clone copies what rendering changes, so that one loaded chart serves many renderings at once.
func clone(c *helmchart.Chart) *helmchart.Chart {
	out := *c
	meta := *c.Metadata
	out.Metadata = &meta
	out.Values = values.DeepCopy(c.Values)
	meta.Dependencies = nil
	for _, dependency := range c.Metadata.Dependencies {
		meta.Dependencies = append(meta.Dependencies, new(*dependency))
	}
	out.SetDependencies()
	for _, sub := range c.Dependencies() {
		out.AddDependency(clone(sub))
	}
	return &out
}

func walk(c *helmchart.Chart, visit func(*helmchart.Chart)) {
	visit(c)
	for _, sub := range c.Dependencies() {
		walk(sub, visit)
	}
}

// prepare returns the chart without its disabled subcharts, and the values as Flux hands them to Helm.
func (c *Chart) prepare(v values.Map) (*helmchart.Chart, values.Map, error) {
	var plain values.Map // through JSON, as every number reaches Flux's Helm as a float
	if err := json.Unmarshal(values.JSON(values.DeepCopy(v)), &plain); err != nil {
		return nil, nil, err
	}
	prepared := clone(c.loaded)
	return prepared, plain, chartutil.ProcessDependenciesWithMerge(prepared, plain)
}

// Defaults returns v laid over the values of the chart and its subcharts.
func (c *Chart) Defaults(v values.Map) (values.Map, error) {
	prepared, plain, err := c.prepare(v)
	if err != nil {
		return nil, err
	}
	return chartutil.CoalesceValues(prepared, plain)
}

// render returns the chart's CRDs, objects and hooks, as helm-controller would make them. Tests are left to the caller.
func (c *Chart) render(s Subject, cluster Cluster) ([]*Doc, error) {
	prepared, plain, err := c.prepare(s.Tree)
	if err != nil {
		return nil, err
	}
	version, err := kubeVersion(cluster.Version)
	if err != nil {
		return nil, err
	}
	if needed := prepared.Metadata.KubeVersion; needed != "" && !chartutil.IsCompatibleRange(needed, version.String()) {
		return nil, &VersionError{Needed: needed, Version: version.String()}
	}
	if s.Chart.UsesOCIRepository() || s.WithDigest {
		bare, _, _ := strings.Cut(strings.TrimPrefix(prepared.Metadata.Version, "v"), "+")
		prepared.Metadata.Version = bare + "+" + VersionSuffix
	}
	capabilities := &chartutil.Capabilities{
		KubeVersion: *version,
		APIVersions: cluster.APIs,
		HelmVersion: chartutil.DefaultCapabilities.HelmVersion,
	}
	options := chartutil.ReleaseOptions{
		Name: cmp.Or(s.ReleaseName, s.Name), Namespace: s.Namespace, Revision: 1, IsInstall: !s.Upgrade, IsUpgrade: s.Upgrade,
	}
	scope, err := chartutil.ToRenderValuesWithSchemaValidation(prepared, plain, options, capabilities, s.OnlyRandom)
	if err != nil {
		return nil, err
	}
	var docs []*Doc
	if s.OnlyRandom {
		keepRandom(prepared)
	} else {
		for _, crd := range prepared.CRDObjects() {
			docs = append(docs, split(path.Clean(strings.ReplaceAll(crd.Filename, `\`, "/")), string(crd.File.Data))...)
		}
	}
	files, err := engine.Render(prepared, scope)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasSuffix(name, "NOTES.txt") {
			docs = append(docs, split(name, files[name])...)
		}
	}
	return docs, nil
}

var (
	action = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	// randomWord is a quick first test of a line, before randomCall.
	randomWord = []string{
		"randA", "randN", "randB", "randInt", "uuidv4", "genCA", "genPrivateKey", "genSelfSigned", "genSigned",
		"htpasswd", "bcrypt", "encryptAES", "shuffle", "now", "keys",
	}
	randomCall = regexp.MustCompile(`[\s({|](rand[A-Z]\w+|uuidv4|gen[A-Z]\w+|htpasswd|bcrypt|encryptAES|shuffle|now|keys)[\s)}|]`)
)

func isPartial(file *helmchart.File) bool { return strings.HasPrefix(path.Base(file.Name), "_") }

// callsRandom reports whether a template calls a function whose result changes from run to run.
func callsRandom(file *helmchart.File) bool {
	for line := range bytes.Lines(file.Data) {
		if slices.ContainsFunc(randomWord, func(word string) bool { return bytes.Contains(line, []byte(word)) }) &&
			slices.ContainsFunc(action.FindAll(line, -1), randomCall.Match) {
			return true
		}
	}
	return false
}

// keepRandom drops the templates of each chart that calls no such function, by itself or through a library chart.
func keepRandom(root *helmchart.Chart) {
	walk(root, func(c *helmchart.Chart) {
		random := slices.ContainsFunc(c.Templates, callsRandom) || slices.ContainsFunc(c.Dependencies(), func(sub *helmchart.Chart) bool {
			return sub.Metadata.Type == "library" && slices.ContainsFunc(sub.Templates, callsRandom)
		})
		if !random {
			c.Templates = slices.DeleteFunc(slices.Clone(c.Templates), func(file *helmchart.File) bool { return !isPartial(file) })
		}
	})
}

// AsksForAPIs reports whether the chart's output can depend on which APIs the cluster has.
func (c *Chart) AsksForAPIs() (asks bool) {
	walk(c.loaded, func(c *helmchart.Chart) {
		for _, file := range c.Templates {
			asks = asks || bytes.Contains(file.Data, []byte("APIVersions"))
		}
	})
	return asks
}

// APIs lists what the chart's CRDs add to a cluster, in the form of Cluster.APIs.
func (c *Chart) APIs() (apis []string) {
	walk(c.loaded, func(c *helmchart.Chart) {
		for _, file := range slices.Concat(c.Templates, c.Files) {
			if bytes.Contains(file.Data, []byte("kind: CustomResourceDefinition")) {
				for _, doc := range split(file.Name, string(file.Data)) {
					apis = append(apis, scanAPIs(doc.Text)...)
				}
			}
		}
	})
	return apis
}

// Versions returns the chart's version and appVersion, and those of its subcharts, which is what version labels hold.
func (c *Chart) Versions() (versions []string) {
	walk(c.loaded, func(c *helmchart.Chart) { versions = append(versions, c.Metadata.Version, c.Metadata.AppVersion) })
	return slices.DeleteFunc(versions, func(v string) bool { return v == "" })
}
