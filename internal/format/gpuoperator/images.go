package gpuoperator

import (
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
)

// ImageRole is what the operator does with an image that a resource names.
type ImageRole struct {
	// Unused says that no pod runs it.
	Unused bool
	// PerSystem says that the operator appends the node's system to the tag, and PerKernel that the kernel comes before that.
	PerSystem, PerKernel bool
	// Pool is the NVIDIADriver's name, or "" in a ClusterPolicy.
	Pool string
}

// RoleOfImage takes the path in o's spec of the section that names an image. It follows resolveDriverTag and GetImagePath in the
// operator's source. For any other kind of object it returns the zero role.
func RoleOfImage(o object.Object, section values.Path) (role ImageRole) {
	spec := o.Map("spec")
	top := ""
	if len(section) > 0 {
		top = section[0]
	}
	isSidecar := top == "gds" || top == "gdrcopy"
	role.Unused = isSidecar && !values.At[bool](spec, top, "enabled")
	switch {
	case o.Kind() == NVIDIADriver.Kind:
		role.Pool = o.Name()
		role.PerSystem = top == "" || isSidecar
		role.PerKernel = top == "" && values.At[bool](spec, "usePrecompiled")
	case o.Kind() != ClusterPolicy.Kind:
		return ImageRole{}
	case top == "driver" || isSidecar:
		hasDriver := values.Flag(spec, values.Path{"driver", "enabled"}, true) && !values.At[bool](spec, "driver", "useNvidiaDriverCRD")
		role.Unused = role.Unused || !hasDriver
		role.PerSystem = len(section) == 1
		role.PerKernel = role.PerSystem && top == "driver" && values.At[bool](spec, "driver", "usePrecompiled")
	case slices.Contains(table().SandboxSections, top):
		role.Unused = !values.At[bool](spec, "sandboxWorkloads", "enabled")
		role.PerSystem = top == "vgpuManager" && len(section) == 1
	}
	return role
}
