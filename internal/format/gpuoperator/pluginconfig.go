package gpuoperator

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"sigs.k8s.io/yaml"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
)

// The values that name the ConfigMaps of the device plugin and of the MIG manager. Each has create, name, default and data below it.
var (
	PluginConfigPath = values.Path{"devicePlugin", "config"}
	MIGConfigPath    = values.Path{"migManager", "config"}
)

// GPUResource is what a pod asks for to get a whole GPU, a time slice of one, or under the strategy single a MIG device.
const GPUResource = "nvidia.com/gpu"

// ChartsConfigs returns the data of the ConfigMap that the chart creates from the values at path. It is empty if the chart creates none.
func (o Operator) ChartsConfigs(path values.Path) values.Map {
	if !values.Flag(o.Values, path.Child("create"), false) {
		return nil
	}
	return values.At[values.Map](o.Values, path.Child("data")...)
}

// PluginConfigMap returns the name of the device plugin's ConfigMap, or "" where it has none.
func (o Operator) PluginConfigMap() string {
	return values.At[string](o.Values, PluginConfigPath.Child("name")...)
}

// PluginConfigOf returns the key of that ConfigMap which a node gets. With "", the device plugin runs on its defaults.
func (o Operator) PluginConfigOf(nodeLabels map[string]string) string {
	return cmp.Or(nodeLabels[PluginConfigLabel], values.At[string](o.Values, PluginConfigPath.Child("default")...))
}

// PluginConfig is what aicr reads of a configuration of the device plugin: api/config/v1 in NVIDIA/k8s-device-plugin.
// Flags and Resources are only there to refuse a value of the wrong type.
type PluginConfig struct {
	Version string `json:"version"`
	Flags   struct {
		FailOnInitError *bool `json:"failOnInitError"`
		Plugin          struct {
			PassDeviceSpecs *bool `json:"passDeviceSpecs"`
		} `json:"plugin"`
	} `json:"flags,omitzero"`
	Resources struct{} `json:"resources,omitzero"`
	Sharing   struct {
		TimeSlicing replicatedResources  `json:"timeSlicing,omitzero"`
		MPS         *replicatedResources `json:"mps,omitempty"`
	} `json:"sharing"`
}

type replicatedResources struct {
	RenameByDefault            bool                 `json:"renameByDefault,omitempty"`
	FailRequestsGreaterThanOne bool                 `json:"failRequestsGreaterThanOne,omitempty"`
	Resources                  []replicatedResource `json:"resources"`
}

type replicatedResource struct {
	Name     string `json:"name"`
	Replicas int    `json:"replicas"`
}

// UnmarshalJSON minds the case of the fields, as the device plugin does only here.
func (r *replicatedResources) UnmarshalJSON(data []byte) error {
	type fields replicatedResources
	if err := values.To(json.RawMessage(data), (*fields)(r)); err != nil {
		return err
	}
	if len(r.Resources) == 0 {
		return errors.New("a way of sharing has no resources")
	}
	for _, resource := range r.Resources {
		if resource.Name == "" || resource.Replicas < 2 {
			return errors.New("each shared resource needs a name, and replicas of 2 or more")
		}
	}
	return nil
}

// ParsePluginConfig fails where the device plugin does, for the fields that PluginConfig has. Like that, it ignores any other.
func ParsePluginConfig(text string) (config PluginConfig, err error) {
	if err := yaml.Unmarshal([]byte(text), &config); err != nil {
		return config, withoutLibrarysPrefix(err)
	}
	if config.Version != "" && config.Version != "v1" {
		return config, fmt.Errorf("its version is %s, and not v1", config.Version)
	}
	return config, nil
}

// withoutLibrarysPrefix drops "error unmarshaling JSON: while decoding JSON", which says nothing to someone who wrote YAML.
func withoutLibrarysPrefix(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// ReplicasOn returns how many pods may use each GPU of a node. That is not known where its configuration is not in the values.
func (o Operator) ReplicasOn(nodeLabels map[string]string) (replicas int, known bool) {
	key := o.PluginConfigOf(nodeLabels)
	if key == "" || o.PluginConfigMap() == "" {
		return 1, true
	}
	text, found := o.ChartsConfigs(PluginConfigPath)[key].(string)
	config, err := ParsePluginConfig(text)
	if !found || err != nil {
		return 0, false
	}
	for _, resource := range cmp.Or(config.Sharing.MPS, &config.Sharing.TimeSlicing).Resources {
		if resource.Name == GPUResource || resource.Name == "gpu" {
			return resource.Replicas, true
		}
	}
	return 1, true
}

// timeSlicingConfig returns the user's default configuration, if there is one, with time-slicing in place of its sharing.
func (o Operator) timeSlicingConfig(replicas int) string {
	var inherited values.Map
	byDefault, _ := o.ChartsConfigs(PluginConfigPath)[o.PluginConfigOf(nil)].(string)
	_ = yaml.Unmarshal([]byte(byDefault), &inherited) // the check of the configurations reports one that does not parse

	own := PluginConfig{Version: "v1"}
	own.Sharing.TimeSlicing.Resources = []replicatedResource{{Name: GPUResource, Replicas: replicas}}
	config := values.DeepCopy(inherited)
	maps.Copy(config, values.From(own).(values.Map))
	return string(yamlfile.Marshal(config))
}

// TimeSlicingValues returns the values that add a configuration for each pool to those that the chart creates. replicas go by selector.
//
// The ConfigMap's name ends in a digest of its data, so that each change restarts the device plugin. A running one would not read a
// changed key again, and cannot move on from a key that has gone: see updateSymlink in its cmd/config-manager.
func (o Operator) TimeSlicingValues(replicas map[string]int) (values.Map, error) {
	name := o.PluginConfigMap()
	theirs := o.ChartsConfigs(PluginConfigPath)
	if name != "" && len(theirs) == 0 {
		return nil, hint.Errorf("the device plugin reads the ConfigMap %s, which the chart does not create, so aicr cannot add to it", name).
			WithHint("move its keys to %s:%s.data, and set %[2]s.create to true", o.Component, PluginConfigPath)
	}
	if len(theirs) == 0 && len(values.At[values.Map](o.Values, PluginConfigPath.Child("data")...))+len(o.PluginConfigOf(nil)) > 0 {
		return nil, hint.Errorf("it would bring configurations of the device plugin into force that are unused now").
			WithHint("set %s:%s.create to true and give it a name, or remove its data and default", o.Component, PluginConfigPath)
	}
	data := values.Map{}
	for selector, count := range replicas {
		data[TimeSlicingKey(selector)] = o.timeSlicingConfig(count)
	}
	const maxStem = 54 // the name is also a volume's, which has at most 63 characters
	stem := cmp.Or(name, "device-plugin-config")
	stem = strings.TrimRight(stem[:min(len(stem), maxStem)], "-")
	digest := values.Digest(values.Merge(theirs, data))[:8]

	added := values.Map{}
	values.Set(added, PluginConfigPath, values.Map{"create": true, "name": stem + "-" + digest, "data": data})
	return added, nil
}
