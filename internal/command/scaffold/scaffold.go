// Package scaffold is aicr init: it writes a fleet's repository from running clusters. It goes by their snapshots, which hold no secret.
package scaffold

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/fleet"
	"aicr.example/aicr/internal/command/snapshot"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/pkg/recipe"
)

const (
	// Example is a repository that was made from no cluster.
	Example finding.Kind = "example"
	// KeptFile is one that the folder had already, and that init can do without.
	KeptFile finding.Kind = "kept-file"
)

// Options are those of aicr init.
type Options struct {
	// Contexts are the clusters. With none, it is the kubeconfig's current one, if there is any.
	Contexts []string
	// Kubeconfig and Registry are files, or "".
	Kubeconfig, Registry string
	Progress             command.Progress
}

// Report is what was written. Its errors are what the sites do not reproduce.
type Report struct {
	Clusters []Cluster `json:"clusters"`
	Files    []string  `json:"files"`
	// Next are the commands to run, in their order.
	Next []string `json:"next"`
	finding.Report
}

// Cluster is what was found in one.
type Cluster struct {
	Name     string `json:"name"`
	Context  string `json:"context"`
	Wave     string `json:"wave"`
	GPUNodes int    `json:"gpuNodes"`
	// Runs has each component with its chart's version.
	Runs []string `json:"runs"`
}

// Run writes to the current folder: every file, or none.
func Run(ctx context.Context, options Options) (*Report, error) {
	registry, err := recipe.LoadRegistry(options.Registry)
	if err != nil {
		return nil, err
	}
	if len(options.Contexts) == 0 {
		current, err := kube.CurrentContext(options.Kubeconfig)
		if err != nil {
			return nil, err
		}
		if current == "" {
			return writeExample(options)
		}
		options.Contexts = []string{current}
	}
	entries, err := entriesFor(options.Contexts, options.Kubeconfig)
	if err != nil {
		return nil, err
	}
	selected := &fleet.Fleet{Clusters: entries, Progress: options.Progress, Secrets: redact.From(ctx)}
	options.Progress.Step("reading %s", report.Count(len(entries), "cluster"))
	taken, err := selected.TakeSnapshots(ctx, snapshot.Options{Registry: registry})
	if err != nil {
		return nil, hint.Wrap(err).WithHint("nothing was written; name the clusters that answer with --context")
	}
	known, err := snapshot.KnownComponents(registry)
	if err != nil {
		return nil, err
	}
	clusters := make([]*cluster, len(entries))
	for i, entry := range entries {
		if clusters[i], err = readCluster(ctx, entry, taken[i], known); err != nil {
			return nil, hint.Errorf("the context %s: %w", entry.Context, err)
		}
	}
	draft, err := draftRecipe(registry, known, clusters)
	if err != nil {
		return nil, err
	}
	if err := reproduce(ctx, registry, draft, clusters); err != nil {
		return nil, err
	}
	return writeRepository(options, draft, clusters)
}

func writeRepository(options Options, draft *recipeFile, clusters []*cluster) (*Report, error) {
	canary := chooseCanary(clusters)
	files, err := fleetFiles(draft, clusters, canary)
	if err != nil {
		return nil, err
	}
	out := &Report{}
	for _, c := range clusters {
		row := Cluster{Name: c.Name, Context: c.Context, Wave: restWave, GPUNodes: c.gpuNodes()}
		if c == canary {
			row.Wave = canaryWave
		}
		for _, component := range draft.Components {
			if r := c.running[component.Name]; r != nil {
				row.Runs = append(row.Runs, component.Name+" "+r.Chart.Metadata.Version)
			}
		}
		out.Clusters = append(out.Clusters, row)
		out.Add(finding.At(finding.Place{Cluster: c.Name}, c.findings)...)
	}
	install := []string{"aicr", "fleet", "install", "./bundle"}
	if slices.ContainsFunc(clusters, (*cluster).hasReleaseToAdopt) {
		install = append(install, "--adopt")
	}
	if !out.Fails(false) && !slices.ContainsFunc(clusters, func(c *cluster) bool { return len(c.absent) > 0 }) { // no pod changes
		install = append(install, "--soak", "0s")
	}
	out.Next = []string{
		options.bundleCommand(), "aicr fleet check ./bundle", "aicr fleet diff ./bundle", report.Command(install...), "aicr fleet snapshot",
	}
	return out, out.write(options, files)
}

func (o Options) bundleCommand() string { return "aicr bundle " + o.recipeFlags() }

// recipeFlags are those by which a command finds the recipe and its components.
func (o Options) recipeFlags() string {
	words := []string{"--recipe", recipePath}
	if o.Registry != "" {
		words = append(words, "--registry", o.Registry)
	}
	return report.Command(words...)
}

// Describe lays the report out.
func (r *Report) Describe(doc *report.Doc) {
	var rows [][]string
	for _, c := range r.Clusters {
		rows = append(rows, []string{c.Name, c.Wave, strconv.Itoa(c.GPUNodes), strings.Join(c.Runs, ", ")})
	}
	doc.Table([]string{"cluster", "wave", "GPU nodes", "runs"}, rows)
	var tops []string
	for _, path := range r.Files {
		if top, _, isInFolder := strings.Cut(path, "/"); isInFolder {
			path = top + "/"
		}
		tops = append(tops, path)
	}
	doc.Text("Wrote " + report.Count(len(r.Files), "file") + ": " + strings.Join(slices.Compact(tops), ", "))
	doc.Heading("Next")
	doc.Code(strings.Join(r.Next, "\n"))
}
