package gpuoperator

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// The node labels that say how a node's GPUs are shared.
const (
	// PluginConfigLabel names a key of the device plugin's ConfigMap.
	PluginConfigLabel = sharingPrefix + pluginConfigName
	// MIGConfigLabel names a profile for the MIG manager, which answers in MIGStateLabel.
	MIGConfigLabel = sharingPrefix + migConfigName
	MIGStateLabel  = MIGConfigLabel + ".state"
)

// The names of the first two in PlanNode and in a node's notes, where a deploy label has its operand's name.
const (
	sharingPrefix    = "nvidia.com/"
	pluginConfigName = "device-plugin.config"
	migConfigName    = "mig.config"
)

// The values of MIGStateLabel, besides "success".
const (
	MIGPending   = "pending"
	MIGRebooting = "rebooting"
	MIGFailed    = "failed"
)

// NoMIG is the profile that leaves each GPU whole.
const NoMIG = "all-disabled"

// MIGProfileOf returns the profile that a node's labels ask for.
func MIGProfileOf(nodeLabels map[string]string) string {
	return cmp.Or(nodeLabels[MIGConfigLabel], NoMIG)
}

// IsChangingMIG reports whether the MIG manager has yet to finish with a node's profile.
func IsChangingMIG(nodeLabels map[string]string) bool {
	return nodeLabels[MIGStateLabel] == MIGPending || nodeLabels[MIGStateLabel] == MIGRebooting
}

// maxReplicas is aicr's own limit. The device plugin reports each replica to the kubelet as a device, all in one message.
const maxReplicas = 1000

// Sharing is one way of sharing a node's GPUs. It has one of its fields set.
type Sharing struct {
	// TimeSlicing is how many pods may use each GPU.
	TimeSlicing int
	// MIG is a profile of the MIG manager's.
	MIG string
}

// ParseSharing reads what String writes.
func ParseSharing(mode string) (s Sharing, err error) {
	name, value, _ := strings.Cut(strings.TrimSpace(mode), "=")
	switch {
	case name == "time-slicing":
		s.TimeSlicing, err = strconv.Atoi(value)
		if err != nil || s.TimeSlicing == 0 {
			return s, fmt.Errorf("%q is no number of pods for each GPU: write it like time-slicing=4", value)
		}
	case name == "mig" && value != "":
		s.MIG = value
	default:
		return s, errors.New("write it as SELECTOR:time-slicing=N or SELECTOR:mig=PROFILE, like pool=l4:time-slicing=4")
	}
	return s, s.Validate()
}

// String is the MODE of --share.
func (s Sharing) String() string {
	if s.MIG != "" {
		return "mig=" + s.MIG
	}
	return fmt.Sprintf("time-slicing=%d", s.TimeSlicing)
}

// Validate checks the form. Whether a profile exists depends on the GPU.
func (s Sharing) Validate() error {
	switch {
	case (s.MIG == "") == (s.TimeSlicing == 0):
		return errors.New("give it either timeSlicing, like 4, or mig, like all-1g.10gb")
	case s.MIG == "" && (s.TimeSlicing < 2 || s.TimeSlicing > maxReplicas):
		return fmt.Errorf("time-slicing takes 2 to %d pods for each GPU, not %d; to stop sharing, remove the entry", maxReplicas, s.TimeSlicing)
	case s.MIG == "all-enabled":
		return errors.New("all-enabled creates no MIG device, so the nodes would offer no GPU: name a profile like all-1g.10gb")
	case len(validation.IsValidLabelValue(s.MIG)) > 0:
		return fmt.Errorf("%q cannot be the value of a node label: write a profile like all-1g.10gb, or all-1g.10gb.me", s.MIG)
	}
	return nil
}

// sharingLabel returns the name and the value of the label that has a node share its GPUs as the rule says.
func (r NodeRule) sharingLabel() (name, value string) {
	if r.Sharing.MIG != "" {
		return migConfigName, r.Sharing.MIG
	}
	return pluginConfigName, TimeSlicingKey(r.Selector.String())
}

// TimeSlicingKey names a pool's configuration after its selector alone, so that another number of replicas needs no new label.
func TimeSlicingKey(selector string) string { return "aicr-" + nameAfter(selector, 45) }

func isSharingName(name string) bool { return name == pluginConfigName || name == migConfigName }

// labelKey returns the key of a label that PlanNode knows by its name.
func labelKey(name string) string {
	if isSharingName(name) {
		return sharingPrefix + name
	}
	return DeployPrefix + name
}

// SharingRulesFor returns the rules that share a node's GPUs, the first of each way. With more than one, none of them is applied.
func SharingRulesFor(nodeLabels map[string]string, rules []NodeRule) (matching []NodeRule) {
	seen := map[Sharing]bool{}
	for _, rule := range rules {
		if rule.Shares() && !seen[rule.Sharing] && rule.Matches(nodeLabels) {
			seen[rule.Sharing] = true
			matching = append(matching, rule)
		}
	}
	return matching
}

// setPluginConfig sets the label that time-slicing needs, or without that gives it back. The zero NodeRule is for a node with no rule.
func (p *nodePlan) setPluginConfig(want NodeRule) {
	before, noted := p.annotations[BeforePrefix+pluginConfigName]
	switch {
	case want.Sharing.TimeSlicing > 0:
		p.set(want.sharingLabel())
	case noted:
		p.restore(pluginConfigName, before)
	}
}

// setMIGProfile is the same for MIG. Once the operator is removed, nothing would apply a profile, so the label goes on telling the truth.
func (p *nodePlan) setMIGProfile(want NodeRule, operatorIsRemoved bool) {
	before, noted := p.annotations[BeforePrefix+migConfigName]
	switch {
	case want.Sharing.MIG != "":
		p.set(want.sharingLabel())
	case noted && operatorIsRemoved:
		p.Annotations[BeforePrefix+migConfigName] = nil
	case noted:
		p.restore(migConfigName, cmp.Or(before, NoMIG)) // without the label, the MIG manager would leave the GPUs as they are
	}
	// The state has no generation, so the answer to the earlier profile would pass for the answer to this one.
	_, changesProfile := p.Labels[MIGConfigLabel]
	if changesProfile && p.labels[MIGStateLabel] != "" && !IsChangingMIG(p.labels) {
		p.Labels[MIGStateLabel] = new(MIGPending)
	}
}

// SharingOf returns a text that changes whenever a node's labels have it share its GPUs in another way. It is "" for no sharing.
func SharingOf(nodeLabels map[string]string) string {
	if profile := MIGProfileOf(nodeLabels); profile != NoMIG {
		return strings.TrimSpace(profile + " " + nodeLabels[PluginConfigLabel])
	}
	return nodeLabels[PluginConfigLabel]
}
