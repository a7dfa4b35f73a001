package gpuoperator

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
)

// NVIDIADriver is the kind that gives a pool of nodes its driver.
var NVIDIADriver = object.Ref{APIVersion: "nvidia.com/v1alpha1", Kind: "NVIDIADriver"}

// DefaultPool is the name of the NVIDIADriver that the chart makes.
const DefaultPool = "default"

// ExtraObjectsPath holds objects that the chart adds to its own, each as a map or as a template.
var ExtraObjectsPath = values.Path{"extraObjects"}

// Pool is the nodes that a driver asks for.
type Pool struct {
	// Selector is empty for every GPU node.
	Selector map[string]string
	// Default takes only the nodes that no other one selects, where the operator knows that field.
	Default bool
}

// Driver is the ClusterPolicy's driver, or an NVIDIADriver. A text that is "" is left to the chart's or the operator's default.
type Driver struct {
	// Name is the NVIDIADriver's, or "" for the ClusterPolicy's driver.
	Name string
	Pool
	Repository, Image, Version string
	// KernelModuleType is auto, open or proprietary.
	KernelModuleType string
	Precompiled      bool
	// Type is gpu, vgpu or vgpu-host-manager.
	Type string
	// FromChart says that the chart makes it from the values under driver.
	FromChart bool
	// FromSite says that it is one of a site's drivers, which inherit from those values.
	FromSite bool
	// Spec has the fields that an NVIDIADriver sets by itself. It is nil for the chart's.
	Spec values.Map
}

// Key is KIND/NAME of an NVIDIADriver.
func (d Driver) Key() string { return NVIDIADriver.Kind + "/" + d.Name }

// String names an NVIDIADriver as its user knows it.
func (d Driver) String() string {
	if d.FromSite {
		return "the pool " + labels.Set(d.Selector).String()
	}
	return d.Key()
}

// OverlapAdvice is the way to pools that no node can share.
const OverlapAdvice = "tell pools apart by the values of one label, like pool=a and pool=b"

// Drivers lists the drivers that the operator acts on: the chart's own, then the NVIDIADrivers in extraObjects and in manifests.
// It cannot see one that only a template of the user's own yields.
func (o Operator) Drivers(manifests ...object.Object) (drivers []Driver) {
	if own, made := o.ChartDriver(); made {
		drivers = append(drivers, own)
	}
	if !o.UsesDriverPools() {
		return drivers
	}
	for _, extra := range slices.Concat(o.extraObjects(), manifests) {
		if extra.Kind() == NVIDIADriver.Kind {
			d := ReadDriver(extra.Name(), extra.Map("spec"))
			d.Spec = extra.Map("spec")
			drivers = append(drivers, d)
		}
	}
	return append(drivers, o.SitePools()...)
}

// SitePools lists those of the drivers that a site has added.
func (o Operator) SitePools() (drivers []Driver) {
	for _, entry := range values.At[[]any](o.Values, ExtraObjectsPath...) {
		if pool := readSitePool(entry); pool != nil {
			drivers = append(drivers, o.inherit(pool))
		}
	}
	return drivers
}

// ChartDriver returns the driver that the chart makes from the values under driver, if it makes one.
func (o Operator) ChartDriver() (d Driver, made bool) {
	d = ReadDriver("", values.At[values.Map](o.Values, "driver"))
	d.Pool = Pool{Default: true}
	d.FromChart = true
	if !o.UsesDriverPools() {
		_, hasPolicy := o.Policy()
		return d, hasPolicy && o.ManagesDriver()
	}
	settings := ReadDriver("", values.At[values.Map](o.Values, driverCRDSection...))
	d.Name = DefaultPool
	d.Type = settings.Type
	if !o.HasDefaultPool() {
		d.Selector = settings.Selector
	}
	return d, o.ManagesDriver() && values.Flag(o.Values, driverCRDSection.Child("deployDefaultCR"), true)
}

// ReadDriver reads an NVIDIADriver's spec.
func ReadDriver(name string, spec values.Map) Driver {
	text := func(key string) string { return fmt.Sprint(cmp.Or[any](spec[key], "")) } // a branch, like 580, may be a number
	d := Driver{
		Name: name, Pool: Pool{Default: spec["default"] == true},
		Repository: text("repository"), Image: text("image"), Version: text("version"), Type: text("driverType"),
		KernelModuleType: text("kernelModuleType"), Precompiled: spec["usePrecompiled"] == true,
	}
	if d.KernelModuleType == "" && spec["useOpenKernelModules"] == true {
		d.KernelModuleType = "open"
	}
	for key, value := range values.At[values.Map](spec, "nodeSelector") {
		d.Selector = labels.Merge(d.Selector, labels.Set{key: fmt.Sprint(value)})
	}
	return d
}

func (o Operator) extraObjects() (objects []object.Object) {
	for _, entry := range values.At[[]any](o.Values, ExtraObjectsPath...) {
		switch entry := entry.(type) {
		case values.Map:
			objects = append(objects, entry)
		case string:
			plain, _ := object.Read(yamlfile.Reader{}, []byte(entry)) // most templates are not YAML until Helm has run them
			objects = append(objects, plain...)
		}
	}
	return objects
}

// Claimants returns those of candidates whose pools claim a GPU node. A default one gives way to any other.
func Claimants[T any](o Operator, candidates []T, poolOf func(T) Pool, nodeLabels map[string]string) []T {
	var named, defaults []T
	for _, candidate := range candidates {
		switch pool := poolOf(candidate); {
		case !labels.SelectorFromSet(pool.Selector).Matches(labels.Set(nodeLabels)):
		case pool.Default && o.HasDefaultPool():
			defaults = append(defaults, candidate)
		default:
			named = append(named, candidate)
		}
	}
	if len(named) == 0 {
		return defaults
	}
	return named
}

// DriversFor returns those of the drivers that claim a GPU node. It gets a driver only if that is exactly one.
// Whether the node's deploy labels let a driver pod on it is for the caller to see.
func (o Operator) DriversFor(drivers []Driver, nodeLabels map[string]string) []Driver {
	return Claimants(o, drivers, func(d Driver) Pool { return d.Pool }, labels.Merge(nodeLabels, labels.Set{PresentLabel: "true"}))
}
