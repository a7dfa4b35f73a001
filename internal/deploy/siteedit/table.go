package siteedit

import (
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/scheduling"
	"aicr.example/aicr/pkg/site"
)

// Flag is one site flag. Each may repeat.
type Flag struct {
	// Name has no dashes in front. Help puts the argument's form in back quotes, as pflag expects.
	Name, Help string
	// Switch says that the flag is on or off, and needs no argument.
	Switch bool

	// edit applies all the arguments that the flag was given.
	edit editFunc
	// list returns a site's entries as arguments of the flag. It is nil where another flag lists them.
	list func(site.Site) []string
}

type editFunc func(e *editor, flag string, args []string) error

// The flags that other code here refers to.
const (
	setFlag          = "--set"
	unsetFlag        = "--unset"
	valuesFlag       = "--values"
	excludeNodesFlag = "--exclude-nodes"
	deployLabelFlag  = "--deploy-label"
)

// Table returns the site flags, in the order in which they are applied and listed.
// A new site flag needs a row here and a field in site.Site.
func Table() []Flag {
	return []Flag{
		platformName.flag("platform", "apply the values of the platform `NAME`, below the site's own; see aicr platform list"),
		{
			Name: "toleration",
			Help: "let pods for GPU nodes past `TAINT`: KEY:EFFECT for any value, or KEY=VALUE:EFFECT",
			edit: editTolerations(scheduling.Accelerated),
			list: listTolerations(scheduling.Accelerated),
		},
		{
			Name: "node-selector",
			Help: "keep pods for GPU nodes on nodes with the label `KEY=VALUE`",
			edit: editNodeSelector(scheduling.Accelerated),
			list: listNodeSelector(scheduling.Accelerated),
		},
		{
			Name: "system-toleration",
			Help: "let controllers past `TAINT`",
			edit: editTolerations(scheduling.System),
			list: listTolerations(scheduling.System),
		},
		{
			Name: "system-node-selector",
			Help: "keep controllers on nodes with the label `KEY=VALUE`",
			edit: editNodeSelector(scheduling.System),
			list: listNodeSelector(scheduling.System),
		},
		{
			Name: "unset",
			Help: "remove the site's value at `COMPONENT:PATH`",
			edit: unsetValues,
		},
		// This one and the three --set flags are in Helm's order: the later one wins.
		{
			Name: "values",
			Help: "set every value in a Helm values file: `COMPONENT:FILE`",
			edit: entryEdit{add: addValuesFile, remove: removeValuesFile}.apply,
		},
		// This one drops the value that the site or a file had, and not one of the next three, which site.Fill then refuses.
		{
			Name: "set-secret",
			Help: "take a value from a Secret: `COMPONENT:PATH=SECRET/KEY`",
			edit: entryEdit{add: addSecretValue, remove: removeSecretValue}.apply,
			list: listSecretValues,
		},
		{
			Name: "set-json",
			Help: "set `COMPONENT:PATH=JSON`",
			edit: setValues(func(args []string) values.Assignments { return values.Assignments{JSON: args} }),
		},
		{
			Name: "set",
			Help: "set `COMPONENT:PATH=VALUE`, as Helm does",
			edit: setValues(func(args []string) values.Assignments { return values.Assignments{Typed: args} }),
			list: listValues,
		},
		{
			Name: "set-string",
			Help: "set `COMPONENT:PATH=VALUE` as a string",
			edit: setValues(func(args []string) values.Assignments { return values.Assignments{String: args} }),
		},
		{
			Name: "allow-secret",
			Help: "store the value at `COMPONENT:PATH` in clear, although it looks like a secret",
			edit: entryEdit{add: addAllowance, remove: removeAllowance}.apply,
			list: func(s site.Site) []string { return s.AllowSecrets },
		},
		{
			Name: "disable",
			Help: "do without a `COMPONENT` that the recipe marks as optional",
			edit: entryEdit{add: disable, remove: enable}.apply,
			list: func(s site.Site) []string { return s.Disabled },
		},
		{
			Name: "gpu-client",
			Help: "make `COMPONENT|KIND/NAMESPACE/NAME` step aside for driver upgrades",
			edit: entryEdit{add: addGPUClient, remove: removeGPUClient}.apply,
			list: func(s site.Site) []string { return s.GPUClients },
		},
		{
			Name: "deploy-selector",
			Help: "run a component exactly where an operand runs: `COMPONENT=OPERAND`",
			edit: entryEdit{add: addDeploySelector, remove: removeDeploySelector}.apply,
			list: listDeploySelectors,
		},
		{
			Name: "exclude-nodes",
			Help: "keep every operand off the nodes that match `SELECTOR`",
			edit: entryEdit{add: addExclusion, remove: removeExclusion}.apply,
			list: func(s site.Site) []string { return s.ExcludeNodes },
		},
		{
			Name: "deploy-label",
			Help: "turn one operand off or on for some nodes: `SELECTOR:OPERAND=true|false`",
			edit: entryEdit{add: addDeployLabel, remove: removeDeployLabel}.apply,
			list: listDeployLabels,
		},
		{
			Name:   "enforce",
			Help:   "keep exclusions, deploy labels, sharing and GPU clients in force with admission policies; --enforce=false ends that",
			Switch: true,
			edit:   editEnforce,
			list:   listEnforce,
		},
		{
			Name: "driver",
			Help: "give a pool of nodes its own driver: `SELECTOR:VERSION`",
			edit: entryEdit{add: addDriver, remove: removeDriver}.apply,
			list: listDrivers,
		},
		{
			Name: "share",
			Help: "share the GPUs of a pool of nodes: `SELECTOR:MODE`, where MODE is time-slicing=N or mig=PROFILE",
			edit: entryEdit{add: addShare, remove: removeShare}.apply,
			list: listSharing,
		},
		{
			Name: "test",
			Help: "prove a new driver on each canary node with the Job in `FILE`",
			edit: entryEdit{add: setTest, remove: removeTest}.apply,
			list: listTest,
		},
		imageMirror.flag("image-mirror", "pull every image from the `PREFIX` that aicr mirror --images filled"),
		pullSecret.flag("pull-secret", "pull every image with the Secret `NAME`, which each component's namespace must have"),
	}
}
