package mustgather

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// readNodes takes the nodes that the operator has labelled from their descriptions. Of those that only NFD has, there are just labels.
func (r *reader) readNodes() error {
	described := map[string]bool{}
	err := r.eachDescription(nodesFile, func(d description) error {
		node, err := nodeFrom(d)
		if err != nil {
			return hint.Errorf("%s: node %s: %w", r.path(nodesFile), d.value("Name"), err).
				WithHint("the file is not as kubectl describe writes it; run must-gather.sh again")
		}
		if _, isWhole := d["System Info"]; isWhole {
			r.saved.Nodes = append(r.saved.Nodes, node)
			described[node.Name] = true
		}
		if renewed, err := parseTime(d.pairs("Lease")["RenewTime"]); err == nil { // a node need not have a lease
			r.advanceTaken(renewed.Time)
		}
		return nil
	})
	if err != nil {
		return err
	}
	labelled, err := r.readNodeLabels()
	for _, node := range labelled {
		switch {
		case described[node.Name]:
		case node.Labels[gpuoperator.PresentLabel] == "true": // with labels alone, it would seem to have lost its GPUs
			r.gaps[object.Node] = fmt.Sprintf("%s lacks the node %s", nodesFile, node.Name)
		default:
			r.saved.Nodes = append(r.saved.Nodes, node)
			described[node.Name] = true // it is there once for each of NFD's labels
		}
	}
	r.gathered[object.Node] = true
	if len(described)+len(labelled) == 0 {
		r.gaps[object.Node] = "must-gather.sh saves only the nodes that NFD has labelled as having a GPU, and it found none"
	}
	return err
}

func (r *reader) hasNode(name string) bool {
	return slices.ContainsFunc(r.saved.Nodes, func(node corev1.Node) bool { return node.Name == name })
}

// readNodeLabels reads each node's name, and below it a line "- KEY=VALUE" for each label.
func (r *reader) readNodeLabels() (nodes []corev1.Node, err error) {
	err = r.eachLine(nodeLabelsFile, func(line string) {
		label, isLabel := strings.CutPrefix(line, "- ")
		switch {
		case isLabel && len(nodes) > 0:
			key, value, _ := strings.Cut(label, "=")
			nodes[len(nodes)-1].Labels[key] = value
		case !isLabel && line != "":
			nodes = append(nodes, corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: line, Labels: map[string]string{}}})
		}
	})
	return nodes, err
}

func nodeFrom(d description) (node corev1.Node, err error) {
	node.Name = d.value("Name")
	for _, line := range d.list("Labels") {
		key, value, _ := strings.Cut(line, "=")
		metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
	}
	for _, line := range d.list("Annotations") { // a long value has lines of its own, and is cut short
		key, value, _ := strings.Cut(line, ":")
		if keptAnnotation.MatchString(key) && value != "" {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, strings.TrimSpace(value))
		}
	}
	for _, line := range d.list("Taints") {
		pair, effect, _ := strings.Cut(line, ":")
		key, value, _ := strings.Cut(pair, "=")
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	node.Spec.Unschedulable = d.value("Unschedulable") == "true"
	node.Spec.ProviderID = d.value("ProviderID")
	info := d.pairs("System Info")
	node.Status.NodeInfo = corev1.NodeSystemInfo{
		KernelVersion: info["Kernel Version"], OSImage: info["OS Image"], OperatingSystem: info["Operating System"],
		Architecture: info["Architecture"], ContainerRuntimeVersion: info["Container Runtime Version"], KubeletVersion: info["Kubelet Version"],
	}
	if node.CreationTimestamp, err = parseTime(d.value("CreationTimestamp")); err != nil {
		return node, err
	}
	if node.Status.Conditions, err = conditionsFrom(d["Conditions"]); err != nil {
		return node, err
	}
	if node.Status.Capacity, err = resourcesFrom(d.pairs("Capacity")); err != nil {
		return node, err
	}
	node.Status.Allocatable, err = resourcesFrom(d.pairs("Allocatable"))
	return node, err
}

const describedTime = `(\w{3}, \d\d \w{3} \d{4} [\d:]{8} [+-]\d{4})`

var (
	keptAnnotation = regexp.MustCompile(`^(([\w.-]+\.)?nvidia\.com|aicr)/\S+$`)
	// conditionRow has the type, the status, the last heartbeat, the last transition, the reason and the message.
	conditionRow = regexp.MustCompile(`^\s+(\S+)\s+(\S+)\s+` + describedTime + `\s+` + describedTime + `\s*(\S*)\s*(.*)`)
)

func conditionsFrom(lines []string) (conditions []corev1.NodeCondition, err error) {
	for _, line := range lines {
		row := conditionRow.FindStringSubmatch(line)
		if row == nil {
			continue
		}
		c := corev1.NodeCondition{Type: corev1.NodeConditionType(row[1]), Status: corev1.ConditionStatus(row[2]), Reason: row[5], Message: row[6]}
		if c.LastHeartbeatTime, err = parseTime(row[3]); err != nil {
			return nil, err
		}
		if c.LastTransitionTime, err = parseTime(row[4]); err != nil {
			return nil, err
		}
		conditions = append(conditions, c)
	}
	return conditions, nil
}

func resourcesFrom(pairs map[string]string) (corev1.ResourceList, error) {
	resources := corev1.ResourceList{}
	for name, text := range pairs {
		quantity, err := resource.ParseQuantity(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %q is not a quantity", name, text)
		}
		resources[corev1.ResourceName(name)] = quantity
	}
	return resources, nil
}

// parseTime returns zero for a time that was not set, which kubectl prints as one of the year 1.
func parseTime(text string) (metav1.Time, error) {
	t, err := time.Parse(time.RFC1123Z, text)
	if err != nil {
		return metav1.Time{}, fmt.Errorf("%q is not a time", text)
	}
	if t.Year() <= 1 {
		return metav1.Time{}, nil
	}
	return metav1.NewTime(t.UTC()), nil
}
