package node

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/values"
)

// NFDPrefix starts the labels that Node Feature Discovery writes.
const NFDPrefix = "feature.node.kubernetes.io/"

const (
	nvidiaVendor = "10de"
	// gpuClass is a 3D controller, as data-centre GPUs are. One with a display output is 0300.
	gpuClass = "0302"
)

// HasNFDLabels reports whether an NFD has labelled the node.
func (n Node) HasNFDLabels() bool {
	for key := range n.Labels {
		if strings.HasPrefix(key, NFDPrefix) {
			return true
		}
	}
	return false
}

// NFDFoundNVIDIA reports whether NFD has labelled an NVIDIA device, in whatever form.
func (n Node) NFDFoundNVIDIA() bool { return len(n.NVIDIALabels()) > 0 }

// NVIDIALabels returns NFD's labels for NVIDIA devices, sorted.
func (n Node) NVIDIALabels() (keys []string) {
	for key, value := range n.Labels {
		device, isPCI := strings.CutPrefix(key, NFDPrefix+"pci-")
		device, isPresent := strings.CutSuffix(device, ".present")
		if isPCI && isPresent && value == "true" && slices.Contains(strings.Split(device, "_"), nvidiaVendor) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

type pciSource struct {
	DeviceClassWhitelist []string `json:"deviceClassWhitelist"`
	DeviceLabelFields    []string `json:"deviceLabelFields"`
}

type chartNFD struct {
	Source string    `json:"source"`
	PCI    pciSource `json:"pci"`
}

var nfdTable = Table[struct {
	Default chartNFD            `json:"default"`
	Charts  map[string]chartNFD `json:"charts"`
}]("nfd.yaml")

// WorkerConfig is the part of an NFD worker's configuration that decides how it labels a GPU.
type WorkerConfig struct {
	Core struct {
		NoPublish      bool     `json:"noPublish"`
		LabelSources   []string `json:"labelSources"`
		LabelWhiteList string   `json:"labelWhiteList"`
	} `json:"core"`
	Sources struct {
		PCI pciSource `json:"pci"`
	} `json:"sources"`
}

// ReadWorkerConfig lays the worker.config in a chart's values over that chart's defaults. What NFD could not read is left out.
func ReadWorkerConfig(chart string, config values.Map) (c WorkerConfig) {
	defaults, known := nfdTable().Charts[chart]
	if !known {
		defaults = nfdTable().Default
	}
	base := values.Map{"sources": values.Map{"pci": values.From(defaults.PCI)}}
	_ = values.To(values.Merge(base, config), &c)
	return c
}

// GPULabel returns the label that the worker gives a node with an NVIDIA GPU. Where it gives none, label is "".
// setting is the one that decided.
// A part that depends on the GPU's model is written as its field's name in capitals.
func (c WorkerConfig) GPULabel() (label, setting string) {
	pci := c.Sources.PCI
	var parts []string
	for _, field := range []string{"class", "vendor", "device", "subsystem_vendor", "subsystem_device"} {
		if slices.Contains(pci.DeviceLabelFields, field) {
			parts = append(parts, cmp.Or(map[string]string{"class": gpuClass, "vendor": nvidiaVendor}[field], strings.ToUpper(field)))
		}
	}
	if len(parts) == 0 {
		parts = []string{gpuClass, nvidiaVendor}
	}
	name := "pci-" + strings.Join(parts, "_") + ".present"
	allowed, err := regexp.MatchString(c.Core.LabelWhiteList, name)
	isGPUClass := func(prefix string) bool {
		return strings.HasPrefix(gpuClass, prefix) || strings.HasPrefix("0300", prefix)
	}
	switch {
	case c.Core.NoPublish:
		return "", "core.noPublish"
	case !c.labelsPCI():
		return "", "core.labelSources"
	case pci.DeviceClassWhitelist != nil && !slices.ContainsFunc(pci.DeviceClassWhitelist, isGPUClass):
		return "", "sources.pci.deviceClassWhitelist"
	case err == nil && !allowed:
		return "", "core.labelWhiteList"
	}
	return NFDPrefix + name, "sources.pci.deviceLabelFields"
}

func (c WorkerConfig) labelsPCI() bool {
	enabled := c.Core.LabelSources == nil
	for _, source := range c.Core.LabelSources {
		if source == "all" || source == "pci" || source == "-pci" {
			enabled = source != "-pci"
		}
	}
	return enabled
}
