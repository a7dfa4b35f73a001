package export

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/plan"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// labelScriptData fills label-cluster.sh.tmpl.
type labelScriptData struct {
	// Labelled says that the script has to look at the nodes.
	Labelled bool
	// Enforced says that the cluster may have an admission policy from an earlier export.
	Enforced bool
	// Rules and Clients are calls of the script's functions.
	Rules, Clients []string
	// IdleStates are gpuoperator.IdleUpgradeStates, with spaces between them.
	IdleStates       string
	UsesGPUCluster   bool
	ClientAnnotation string
	// Owner is the stack, as the marks in OwnerAnnotation name it.
	Owner           gpuoperator.Owner
	OwnerAnnotation string
}

// addLabelScript writes what cannot be done from Git: node labels, and patches to other people's workloads.
// when tells the user when to run the script. It is "" where install.sh runs it.
func (e *export) addLabelScript(when string) error {
	if !e.state.Labelled && len(e.state.Clients) == 0 {
		return nil
	}
	data := labelScriptData{
		Labelled:         e.state.Labelled,
		Enforced:         e.state.PolicyVersion != "",
		IdleStates:       strings.Join(gpuoperator.IdleUpgradeStates, " "),
		UsesGPUCluster:   e.stack.Operator != nil && e.stack.Operator.UsesGPUCluster(),
		ClientAnnotation: gpuoperator.ClientAnnotation,
		Owner:            e.state.owner(),
		OwnerAnnotation:  gpuoperator.OwnerAnnotation,
	}
	for _, rule := range e.stack.NodeRules() {
		data.Rules = append(data.Rules, ruleCall(e.stack.Operator, rule))
	}
	for _, name := range e.state.Clients {
		ref, err := gpuoperator.ParseWorkload(name)
		if err != nil {
			return err
		}
		isClient := slices.Contains(e.stack.Site.GPUClients, name)
		if caveat := gpuoperator.ClientCaveat(ref); isClient && caveat != "" {
			e.report(finding.Warningf(plan.ClientWarning, "%s", caveat).About("", name))
		}
		data.Clients = append(data.Clients, clientCall(data.Owner, ref, isClient))
	}
	if when != "" {
		step := fmt.Sprintf("run %s %s, and again when nodes join: it sets what Git cannot", filepath.Join(e.Dir, clusterScript), when)
		if e.stack.Site.Enforce {
			step = fmt.Sprintf("run %s once the commit is applied: it sets and undoes labels on what is in the cluster already",
				filepath.Join(e.Dir, clusterScript))
		} else if data.Enforced {
			step += "; what an earlier policy keeps in force, it can undo only once the commit is applied"
		}
		e.next = slices.Insert(e.next, 0, step)
	}
	return e.script(clusterScript, data)
}

func ruleCall(operator *gpuoperator.Operator, rule gpuoperator.NodeRule) string {
	operands := []string{rule.Operand}
	if rule.Operand == "" {
		operands = operator.ExclusionLabels()
	}
	return report.Command(append([]string{"want", rule.Selector.String(), strconv.FormatBool(rule.Deploy)}, operands...)...)
}

// clientCall adds the client label to a workload, or takes it from one that the site has dropped.
func clientCall(owner gpuoperator.Owner, ref object.Ref, isClient bool) string {
	function := "release"
	if isClient {
		function = "client"
	}
	patch := values.JSON(owner.ClientPatch(ref, isClient))
	return report.Command(function, strings.ToLower(ref.Kind), ref.Namespace, ref.Name, string(patch))
}
