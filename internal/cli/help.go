package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// job is a group of commands in the help.
type job struct {
	title    string
	commands []*cobra.Command
}

func addJobs(root *cobra.Command, jobs ...job) {
	for _, j := range jobs {
		root.AddGroup(&cobra.Group{ID: j.title, Title: j.title + ":"})
		for _, cmd := range j.commands {
			cmd.GroupID = j.title
			root.AddCommand(cmd)
		}
	}
}

// subject is a group of flags in the help.
type subject struct {
	title string
	names []string
}

var (
	bundleSubjects = []subject{
		{"What to build", []string{"recipe", "registry", "lock", "from", "from-cluster", "replace-wildcards", "output"}},
		{"Leave open for each site", []string{"dynamic", "dynamic-tolerations", "dynamic-selectors"}},
		{"Bake in for every site", []string{
			"platform", "values", "set", "set-string", "set-json", "accelerated-node-toleration", "accelerated-node-selector",
			"system-node-toleration", "system-node-selector", "workload-gate", "workload-selector", "nodes",
		}},
		{"Push", []string{"source", "revision", "force"}},
	}
	siteSubjects = []subject{
		{"Site", []string{"site", "platform", "disable", "image-mirror", "pull-secret"}},
		{"Site: where pods run", []string{"toleration", "node-selector", "system-toleration", "system-node-selector"}},
		{"Site: drivers and GPU nodes", []string{"driver", "test", "exclude-nodes", "deploy-label", "deploy-selector", "gpu-client", "enforce"}},
		{"Site: Helm values", []string{"values", "set", "set-string", "set-json", "set-secret", "unset"}},
	}
	commonSubjects = []subject{
		{"Export to Git", []string{"export", "deployer"}},
		{"Signature", verifyFlagNames},
		{"Charts", chartFlagNames},
		{"Cluster", append([]string{"namespace"}, clusterFlagNames...)},
		{"OCI registry", registryFlagNames},
	}
)

// FlagHelp lists a command's flags, by subject where there are many. Those of no subject come first.
func FlagHelp(cmd *cobra.Command) string {
	const few = 10
	var own []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { own = append(own, f.Name) })
	var subjects []subject
	switch {
	case len(own) <= few:
	case cmd.Name() == "bundle":
		subjects = slices.Concat(bundleSubjects, commonSubjects)
	case cmd.Flags().Lookup("toleration") != nil:
		subjects = slices.Concat(siteSubjects, commonSubjects)
	default:
		subjects = commonSubjects
	}
	var sections []string
	for _, s := range subjects {
		s.names = slices.DeleteFunc(slices.Clone(s.names), func(name string) bool { return !slices.Contains(own, name) })
		if len(s.names) > 1 { // a heading over one flag helps nobody
			sections = append(sections, s.usage(cmd))
			own = slices.DeleteFunc(own, func(name string) bool { return slices.Contains(s.names, name) })
		}
	}
	if len(own) > 0 {
		sections = slices.Insert(sections, 0, subject{"Flags", own}.usage(cmd))
	}
	return strings.Join(sections, "\n")
}

func (s subject) usage(cmd *cobra.Command) string {
	var set pflag.FlagSet // this one keeps the subject's order
	for _, name := range s.names {
		set.AddFlag(cmd.Flags().Lookup(name))
	}
	return s.title + ":\n" + set.FlagUsages()
}

// cobra keeps its template functions in one map for the whole process.
func init() { cobra.AddTemplateFunc("flagHelp", FlagHelp) }

// useHelp puts the examples first, and the flags by subject.
func useHelp(root *cobra.Command) {
	root.SetUsageTemplate(strings.NewReplacer(
		"{{if .HasExample}}\n\nExamples:\n{{.Example}}{{end}}", "",
		"Flags:\n{{.LocalFlags.FlagUsages | trimTrailingWhitespaces}}", "{{flagHelp . | trimTrailingWhitespaces}}",
	).Replace(root.UsageTemplate()))
	root.SetHelpTemplate("{{.Short}}.\n\n{{with .Example}}Examples:\n{{.}}\n\n{{end}}{{with .Long}}{{.}}\n\n{{end}}{{.UsageString}}")
}
