package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"aicr.example/aicr/internal/chart"
	"aicr.example/aicr/internal/edit"
	"aicr.example/aicr/internal/flux"
	"aicr.example/aicr/internal/kube"
	"aicr.example/aicr/internal/source"
	"aicr.example/aicr/internal/stack"
	"aicr.example/aicr/internal/ui"
	"aicr.example/aicr/internal/values"
	"aicr.example/aicr/pkg/oci"
)

var (
	registryFlagNames = []string{"plain-http", "ca-file", "registry-config"}
	clusterFlagNames  = []string{"kubeconfig", "context"}
	chartFlagNames    = []string{"chart-dir", "offline", "kube-version"}
	siteFlagNames     = []string{
		"site", "toleration", "system-toleration", "node-selector", "system-node-selector", "set", "set-string", "set-json", "unset",
		"gpu-client", "deploy-selector", "exclude-nodes", "deploy-label",
	}
)

// registryFlags are oras's.
type registryFlags struct {
	client    oci.Client
	plainHTTP bool
	cmd       *cobra.Command
}

func (r *registryFlags) bind(cmd *cobra.Command, u *ui.UI) {
	r.cmd, r.client.Warn = cmd, func(message string) { u.Warn(message) }
	cmd.Flags().BoolVar(&r.plainHTTP, "plain-http", false, "reach registries without TLS (the default for localhost)")
	cmd.Flags().StringVar(&r.client.CAFile, "ca-file", "", "trust the certificates in `FILE` too")
	cmd.Flags().StringVar(&r.client.RegistryConfig, "registry-config", "", "take credentials from `FILE`, not from Docker's config.json")
}

func (r *registryFlags) get() *oci.Client {
	if r.cmd.Flags().Changed("plain-http") {
		r.client.PlainHTTP = &r.plainHTTP
	}
	return &r.client
}

// onlyFor refuses the flags unless place is in a registry.
func (r *registryFlags) onlyFor(place string) error {
	if oci.IsReference(place) {
		return nil
	}
	return refuseIdle(r.cmd, "without an oci:// reference", registryFlagNames...)
}

// clusterFlags are kubectl's.
type clusterFlags struct{ kubeconfig, context, namespace string }

func (c *clusterFlags) bind(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.kubeconfig, "kubeconfig", "", "the kubeconfig `FILE`")
	cmd.Flags().StringVar(&c.context, "context", "", "the `NAME` of the kubeconfig's context")
	cmd.Flags().StringVarP(&c.namespace, "namespace", "n", "", "`NAMESPACE` of the Flux objects and the record (default "+flux.DefaultNamespace+")")
}

// named reports whether the user picked a cluster.
func (c *clusterFlags) named() bool { return c.kubeconfig != "" || c.context != "" }

func (c *clusterFlags) fluxNamespace() string { return cmp.Or(c.namespace, flux.DefaultNamespace) }

func (c *clusterFlags) validate() error {
	if len(validation.IsDNS1123Label(c.fluxNamespace())) > 0 {
		return fmt.Errorf("-n %q is not a namespace's name: use lower-case letters, digits and '-'", c.namespace)
	}
	return nil
}

func (c *clusterFlags) connect() (*kube.Client, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	return kube.Connect(c.kubeconfig, c.context)
}

func bindSets(cmd *cobra.Command, sets *values.Assignments) {
	cmd.Flags().StringArrayVar(&sets.Typed, "set", nil, "set `COMPONENT:PATH=VALUE`, as Helm does")
	cmd.Flags().StringArrayVar(&sets.String, "set-string", nil, "set `COMPONENT:PATH=VALUE` as a string")
	cmd.Flags().StringArrayVar(&sets.JSON, "set-json", nil, "set `COMPONENT:PATH=JSON`")
}

const siteHelp = `Flags add to the recorded site. --site FILE replaces it, and flags add to the file.
A trailing - removes an entry, as in --toleration reserved-by:NoSchedule-.`

func bindSite(cmd *cobra.Command, site *edit.Flags) {
	f := cmd.Flags()
	f.StringVar(&site.File, "site", "", "take the site from `FILE`")
	f.StringArrayVar(&site.Tolerations, "toleration", nil, "let pods for GPU nodes past `TAINT`: KEY:EFFECT for any value, or KEY=VALUE:EFFECT")
	f.StringArrayVar(&site.SystemTolerations, "system-toleration", nil, "let controllers past `TAINT`")
	f.StringArrayVar(&site.Selectors, "node-selector", nil, "keep pods for GPU nodes on nodes with the label `KEY=VALUE`")
	f.StringArrayVar(&site.SystemSelectors, "system-node-selector", nil, "keep controllers on nodes with the label `KEY=VALUE`")
	bindSets(cmd, &site.Set)
	f.StringArrayVar(&site.Unset, "unset", nil, "remove the site's value at `COMPONENT:PATH`")
	f.StringArrayVar(&site.GPUClients, "gpu-client", nil, "make `COMPONENT|KIND/NAMESPACE/NAME` step aside for driver upgrades")
	f.StringArrayVar(&site.DeploySelectors, "deploy-selector", nil, "run a component exactly where an operand runs: `COMPONENT=OPERAND`")
	f.StringArrayVar(&site.ExcludeNodes, "exclude-nodes", nil, "keep every operand off the nodes that match `SELECTOR`")
	f.StringArrayVar(&site.DeployLabels, "deploy-label", nil, "turn one operand off or on for some nodes: `SELECTOR:OPERAND=true|false`")
	completeSite(cmd)
}

// typed returns the named flags as they were given, for a command that repeats them.
func typed(cmd *cobra.Command, names ...string) (words []string) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		list, isList := f.Value.(pflag.SliceValue)
		switch {
		case !slices.Contains(names, f.Name):
		case isList:
			for _, value := range list.GetSlice() {
				words = append(words, "--"+f.Name, value)
			}
		case f.Value.Type() == "bool":
			words = append(words, "--"+f.Name+"="+f.Value.String())
		default:
			words = append(words, "--"+f.Name, f.Value.String())
		}
	})
	return words
}

// chartFlags say where charts come from, and for which Kubernetes they are rendered.
type chartFlags struct {
	dir, kubeVersion string
	offline          bool
	registry         registryFlags
}

func (c *chartFlags) bind(cmd *cobra.Command, u *ui.UI) {
	cmd.Flags().StringVar(&c.dir, "chart-dir", "", "look for charts in `DIR` first: NAME-VERSION.tgz or NAME-VERSION/ (default $AICR_CHART_DIR)")
	cmd.Flags().BoolVar(&c.offline, "offline", false, "download no chart (default $AICR_OFFLINE)")
	if cmd.Name() != "mirror" {
		cmd.Flags().StringVar(&c.kubeVersion, "kube-version", chart.AssumedVersion, "Kubernetes `VERSION` to render for, where there is no cluster to ask")
	}
	c.registry.bind(cmd, u)
	c.registry.client.MoreConfigs = []string{chart.HelmRegistryConfig()}
}

// finder also looks in each of mirrors that is a mirror's folder.
func (c *chartFlags) finder(mirrors ...string) (*chart.Finder, error) {
	finder := &chart.Finder{Offline: c.offline, Registry: c.registry.get()}
	if text := os.Getenv("AICR_OFFLINE"); text != "" && !c.registry.cmd.Flags().Changed("offline") {
		var err error
		if finder.Offline, err = strconv.ParseBool(text); err != nil {
			return nil, fmt.Errorf("AICR_OFFLINE is %q: set it to true or false", text)
		}
	}
	if dir := cmp.Or(c.dir, os.Getenv("AICR_CHART_DIR")); dir != "" {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("the chart folder %s does not exist: correct --chart-dir or AICR_CHART_DIR", dir)
		}
		finder.Dirs = append(finder.Dirs, dir)
	}
	finder.Dirs = append(finder.Dirs, slices.DeleteFunc(mirrors, func(dir string) bool { return dir == "" || !oci.IsMirror(dir) })...)
	return finder, nil
}

// renderer asks the cluster for its version and APIs, or without one, which is nil, assumes them.
func (c *chartFlags) renderer(ctx context.Context, cluster *kube.Client, mirrors ...string) (chart.Renderer, error) {
	finder, err := c.finder(mirrors...)
	switch {
	case err != nil:
		return chart.Renderer{}, err
	case cluster == nil:
		return chart.Assuming(finder, c.kubeVersion)
	}
	if err := refuseIdle(c.registry.cmd, "with a cluster, whose own version is used", "kube-version"); err != nil {
		return chart.Renderer{}, err
	}
	return chart.ForCluster(ctx, finder, cluster)
}

// mirrorsOf returns the places that may be mirror folders with a stack's charts.
func mirrorsOf(src *source.Source, st *stack.Stack) []string {
	return []string{src.Reference, st.MirrorFolder()}
}
