package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/cli/terminal"
	"aicr.example/aicr/internal/cli/wording"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/command"
	"aicr.example/aicr/internal/command/export"
	"aicr.example/aicr/internal/command/install"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/siteedit"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/engine/sitecheck"
	"aicr.example/aicr/internal/format/admission"
	"aicr.example/aicr/internal/format/deployer"
	"aicr.example/aicr/internal/format/gpuoperator"
)

const adoptUsage = "take over, under its own name, a release that plain Helm or another HelmRelease installed"

type installOptions struct {
	output
	upstreamFlags
	change   changeFlags
	verify   verifyFlags
	site     siteedit.Flags
	options  install.Options
	dir      string
	deployer choice
	// kubeVersion is "" for that of the earlier export.
	kubeVersion string
	nodesFile   string
}

func newInstall(u *terminal.UI) *cobra.Command {
	o := installOptions{output: output{acts: true}}
	cmd := &cobra.Command{
		Use:   "install [BUNDLE]",
		Short: "Fill a bundle with what this site needs, and apply it or export it",
		Long: `BUNDLE is a folder, a .tgz archive or oci://REF. Left out, it is ./bundle, or else the bundle on record.
The one on record can also be named by its identity, like sha256:0123456789ab.
Installing another bundle upgrades, and keeps the site.

` + siteHelp + `

It asks before a change that evicts GPU workloads, takes a driver away, uninstalls a release or drops an entry that was not named.
An export asks the same, compared with the earlier export in its folder.
The site remembers whose signature it asks for; --verify-key - ends that, and asks first.`,
		Example: `  aicr install --toleration reserved-by:NoSchedule
  aicr install --exclude-nodes legacy-gpu=true --dry-run=server
  aicr install oci://registry.example.com/gpu/stack:1.0.0 --toleration reserved-by:NoSchedule --export clusters/east`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd, optional(args)) },
	}
	bindSite(cmd, u, &o.site)
	f := cmd.Flags()
	f.BoolVar(&o.options.Wait, "wait", false, "wait until every release is ready and the drivers have rolled")
	f.BoolVar(&o.options.Adopt, "adopt", false, adoptUsage)
	f.BoolVar(&o.options.Prune, "prune", false, "uninstall what has left the bundle or is disabled")
	f.StringVar(&o.dir, "export", "", "write files to `DIR`, and leave the cluster alone")
	o.deployer.bind(cmd, "deployer", "`TOOL` that applies the export: flux (the default), argocd or helm", "", deployer.Names()...)
	f.StringVar(&o.kubeVersion, "kube-version", "", "Kubernetes `VERSION` that an export's admission policies are for")
	f.StringVar(&o.nodesFile, "nodes", "", "judge an export on the nodes in `FILE`, as kubectl get nodes -o yaml or json saves them")
	o.change.bind(cmd, "`MODE`: client prints the objects; server has the cluster check them")
	o.verify.bind(cmd)
	o.upstreamFlags.bind(cmd, u)
	o.output.bind(cmd, u)
	return cmd
}

func (o *installOptions) checkFlags(cmd *cobra.Command, arg string) error {
	if (arg == "client" || arg == "server") && cmd.Flags().Changed("dry-run") {
		return fmt.Errorf("%q would be the bundle's name here: write --dry-run=%[1]s", arg)
	}
	if (arg == "true" || arg == "false") && cmd.Flags().Changed("enforce") {
		return fmt.Errorf("%q would be the bundle's name here: write --enforce=%[1]s", arg)
	}
	errs := []error{o.change.validate(), o.verify.edit(&o.site)}
	if arg != "" || o.dir == "" && !o.verify.given() { // an export finds its earlier reference by itself, and so does a new signer
		errs = append(errs, o.checkRegistryFlags(arg))
	}
	switch {
	case o.dir != "":
		onlyForClusters := append([]string{"wait", "timeout", "adopt", "prune"}, clusterFlagNames...)
		errs = append(errs, rejectUnusedFlags(cmd, "with --export, which touches no cluster", onlyForClusters...))
		if o.change.dryRun.value != "none" {
			errs = append(errs, errors.New("--dry-run has no effect with --export, which touches no cluster: drop one"))
		}
	case o.change.dryRun.value == "client":
		errs = append(errs, rejectUnusedFlags(cmd, "with --dry-run=client, which only prints the objects", "wait", "timeout", "adopt", "prune"))
		if o.format.value != "yaml" {
			errs = append(errs, rejectUnusedFlags(cmd, "with --dry-run=client, which prints YAML", "format"))
		}
	case o.change.dryRun.value == "server":
		errs = append(errs, rejectUnusedFlags(cmd, "with --dry-run", "wait", "timeout"))
	}
	if o.dir == "" {
		errs = append(errs, rejectUnusedFlags(cmd, "without --export", "deployer", "kube-version", "nodes"))
	}
	return cmp.Or(errs...)
}

func (o *installOptions) run(cmd *cobra.Command, arg string) error {
	if err := o.checkFlags(cmd, arg); err != nil {
		return err
	}
	ctx := cmd.Context()
	given, err := bundlesource.OpenOrRecorded(ctx, o.registry.get(), arg)
	if err != nil {
		return err
	}
	if o.options.Upstream, err = o.upstream(); err != nil {
		return err
	}
	var done result
	switch {
	case o.dir != "":
		o.printer = o.fixPrinter(cmd, arg)
		done, err = export.Run(ctx, export.Request{
			Dir: o.dir, Deployer: o.deployer.value, Namespace: o.change.namespace, KubeVersion: o.kubeVersion,
			Bundle: given, Flags: &o.site, Registry: o.registry.get(), Confirm: o.confirm(o.change.yes),
			Target: command.Target{NodesFile: o.nodesFile, KubeVersion: o.kubeVersion, Upstream: o.options.Upstream},
		})
	case o.change.dryRun.value == "client":
		if err = o.printObjects(cmd, given); err == nil {
			return nil
		}
	default:
		done, err = o.install(cmd, given)
	}
	if isRefusal(err) {
		o.printer = wording.Printer{Bundle: arg, Flags: typed(cmd, typedNames(cmd)...), From: fromFlags(cmd, ""), IsPreview: true}
	}
	if err != nil {
		return o.explain(err)
	}
	return o.print(done)
}

func isRefusal(err error) bool {
	explained, hasFindings := errors.AsType[*finding.ExplainedError](err)
	return hasFindings && explained.Refused
}

func (o *installOptions) install(cmd *cobra.Command, given *bundlesource.Source) (applied *command.Applied, err error) {
	options := o.options
	if options.WriteOptions, err = o.change.options(&o.output); err != nil {
		return nil, err
	}
	cluster, err := o.change.open(&o.output)
	if err != nil {
		return nil, err
	}
	o.printer.From = fromFlags(cmd, "")
	if options.DryRun { // no record has it afterwards
		o.printer.Bundle = optional(cmd.Flags().Args())
	}
	options.TimeoutGiven = cmd.Flags().Changed("timeout")
	options.Bundle = given
	options.Site = &o.site
	options.Registry = o.registry.get()
	return install.Run(cmd.Context(), cluster, options)
}

func (o *installOptions) printObjects(cmd *cobra.Command, given *bundlesource.Source) error {
	v, err := o.change.look(cmd.Context(), anyCluster)
	if err != nil {
		return err
	}
	filled, err := v.record.Fill(given, &o.site)
	if err != nil {
		return err
	}
	if err := filled.Source.Verify(cmd.Context(), o.registry.get(), filled.SignerToCheck(v.record)); err != nil {
		return err
	}
	st := filled.Stack
	if err := errors.Join(st.CheckFetchable(), st.CheckFluxSettings(deployer.Direct)); err != nil {
		return err
	}
	unverified, err := install.CheckPrintable(cmd.Context(), st, v.record, o.options.Upstream)
	if err != nil {
		return err
	}
	o.say(unverified)
	served := plan.Admission{APIVersion: admission.Stable}
	if v.client != nil && st.Site.Enforce {
		if served, err = observe.Admission(cmd.Context(), v.client); err != nil {
			return err
		}
	}
	if err := served.Check(st); err != nil {
		return err
	}
	policies := st.Policies(served.APIVersion, gpuoperator.Owner{Namespace: st.Namespace})
	o.say(sitecheck.Warnings(st))
	var beyond []string
	for _, rule := range st.NodeRules() {
		beyond = append(beyond, rule.String())
	}
	for _, ref := range st.ExternalClients() {
		beyond = append(beyond, "--gpu-client "+gpuoperator.WorkloadName(ref))
	}
	if len(beyond) > 0 {
		o.Note("install also patches nodes or workloads, which --dry-run=server lists, for: " + strings.Join(beyond, ", "))
	}
	_, err = o.Out.Write(yamlfile.MarshalStream(append(policies, st.Objects()...)))
	return err
}
