package compat

import (
	"maps"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// UnworkableSharing is time-slicing or MIG, of a site or written by hand, that halts an operand or that nothing acts on.
const UnworkableSharing finding.Kind = "unworkable-sharing"

// SharingConfigMaps names those that CheckSharing needs from the cluster: the operator reads them, and its chart does not create them.
func SharingConfigMaps(operator *gpuoperator.Operator) (refs []object.Ref) {
	if operator == nil {
		return nil
	}
	add := func(name string, path values.Path) {
		if name != "" && !flux.IsSecretMarker(name) && len(operator.ChartsConfigs(path)) == 0 {
			refs = append(refs, object.ConfigMap.In(operator.Namespace, name))
		}
	}
	add(operator.PluginConfigMap(), gpuoperator.PluginConfigPath)
	add(operator.MIGConfigMap(), gpuoperator.MIGConfigPath)
	return refs
}

// Sharing is what CheckSharing judges.
type Sharing struct {
	Operator gpuoperator.Operator
	// Rules are the site's, if there is one.
	Rules []gpuoperator.NodeRule
	Nodes []node.Node
	// ConfigMaps has those of SharingConfigMaps that could be read. One that does not exist is nil, and is for CheckNeeds to report.
	ConfigMaps map[object.Ref]object.Object
}

func checkStacksSharing(in Input) []finding.Finding {
	if in.Stack.Operator == nil {
		return nil
	}
	configMaps := map[object.Ref]object.Object{}
	maps.Copy(configMaps, in.ConfigMaps)
	maps.Copy(configMaps, ownConfigMaps(in.Stack))
	return CheckSharing(Sharing{Operator: *in.Stack.Operator, Rules: in.Stack.NodeRules(), Nodes: in.Nodes, ConfigMaps: configMaps})
}

// ownConfigMaps returns those among the stack's manifests and the operator's extraObjects. They will replace the cluster's.
func ownConfigMaps(stack *desired.Stack) map[object.Ref]object.Object {
	own := map[object.Ref]object.Object{}
	add := func(objects []object.Object, namespace string) {
		for _, o := range objects {
			ref := o.Ref()
			if ref.Namespace == "" {
				ref.Namespace = namespace
			}
			if ref.Kind == object.ConfigMap.Kind {
				own[ref] = o
			}
		}
	}
	for _, c := range stack.Components {
		add(c.Filled.Manifests, c.Namespace)
	}
	add(object.Object(stack.Operator.Values).Items(gpuoperator.ExtraObjectsPath...), stack.Operator.Namespace)
	return own
}

// CheckSharing holds the device plugin's configurations, the MIG profiles and the nodes' labels against each other.
func CheckSharing(in Sharing) []finding.Finding {
	if in.Operator.UsesGPUCluster() {
		return nil
	}
	c := &sharingCheck{Sharing: in, inUse: map[string]bool{in.Operator.PluginConfigOf(nil): true}}
	c.readPluginConfigs()
	c.readMIGProfiles()
	for _, n := range in.Nodes {
		if n.MayShare(in.Rules) || c.profiles != nil && n.HasGPU { // the user's profiles may lack even the one for no MIG
			c.checkNode(n)
		}
	}
	c.checkPluginConfigs()
	return c.findings
}

// sharingCheck is one run of CheckSharing.
type sharingCheck struct {
	Sharing
	// configs and profiles are nil where their ConfigMap is not known.
	configs  values.Map
	profiles gpuoperator.MIGProfiles
	// inUse has the keys of configs that a node gets.
	inUse    map[string]bool
	findings []finding.Finding
}

// add joins f with an earlier finding that says the same of other nodes.
func (c *sharingCheck) add(f finding.Finding, nodes ...string) {
	says := f.Message.String()
	i := slices.IndexFunc(c.findings, func(other finding.Finding) bool {
		return other.Severity == f.Severity && other.Message.String() == says
	})
	if i < 0 {
		i = len(c.findings)
		f.Component = c.Operator.Component
		c.findings = append(c.findings, f)
	}
	c.findings[i].Nodes = append(c.findings[i].Nodes, nodes...)
}

func unworkable(advice finding.Fix, format string, args ...any) finding.Finding {
	return finding.Errorf(UnworkableSharing, format, args...).WithFix(advice)
}

// dataOf returns the data of the ConfigMap that the values at path name. A snapshot may have no more of one than its name.
func (c *sharingCheck) dataOf(name string, path values.Path) (data values.Map, known bool) {
	if data = c.Operator.ChartsConfigs(path); len(data) > 0 {
		return data, true
	}
	live, wasRead := c.ConfigMaps[object.ConfigMap.In(c.Operator.Namespace, name)]
	data = live.Map("data")
	if isAbsent := wasRead && live == nil; len(data) == 0 && !isAbsent {
		c.add(notChecked("how GPUs are shared was not checked against the ConfigMap %s, whose data aicr has not seen", name))
	}
	return data, len(data) > 0
}

func (c *sharingCheck) checkNode(n node.Node) {
	sharing := n.SharingUnder(c.Operator, c.Rules)
	if sharing == (node.Sharing{}) {
		return
	}
	if rules := gpuoperator.SharingRulesFor(n.Labels, c.Rules); len(rules) > 1 {
		fix := finding.Advise("tell the pools apart by the values of one label, like pool=a and pool=b")
		c.add(unworkable(fix, "%s and %s match the same nodes, and a node is shared in one way", rules[0], rules[1]), n.Name)
		return
	}
	if sharing.PluginConfig != "" {
		c.checkPluginLabel(n, sharing)
	}
	if sharing.MIG != gpuoperator.NoMIG || n.Labels[gpuoperator.MIGConfigLabel] != "" {
		c.checkMIGLabel(n, sharing)
	}
}

func listOf[T any](byName map[string]T) string {
	return strings.Join(slices.Sorted(maps.Keys(byName)), ", ")
}
