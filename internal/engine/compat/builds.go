package compat

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"aicr.example/aicr/internal/engine/node"
)

// buildTable is NVIDIA's build matrix of driver images. recipes/nodes/images.yaml describes the fields.
type buildTable struct {
	Repository   string `json:"repository"`
	Name         string `json:"name"`
	CompleteFrom int    `json:"completeFrom"`
	Compiled     []struct {
		Versions []string `json:"versions"`
		Systems  []string `json:"systems"`
	} `json:"compiled"`
	Architectures []string           `json:"architectures"`
	OnlyAMD64     []string           `json:"onlyAMD64"`
	Precompiled   []precompiledBuild `json:"precompiled"`
	Untracked     []string           `json:"untracked"`
}

type precompiledBuild struct {
	System       string   `json:"system"`
	Branches     []int    `json:"branches"`
	Retired      []int    `json:"retired"`
	Kernels      []string `json:"kernels"`
	Flavors      []string `json:"flavors"`
	ARM64Flavors []string `json:"arm64Flavors"`
}

var builds = node.Table[buildTable]("images.yaml")

// buildState is what the table says of an image, from the worst to the best.
type buildState int

const (
	notBuilt buildState = iota
	// doubtful is an image from beyond what the table covers.
	doubtful
	// notKnown is one of which too little is known to look it up.
	notKnown
	built
)

// buildAnswer has a reason for every state but built.
type buildAnswer struct {
	state  buildState
	reason string
}

func (s buildState) because(format string, args ...any) buildAnswer {
	return buildAnswer{s, fmt.Sprintf(format, args...)}
}

var (
	wholeVersion = regexp.MustCompile(`^\d{3}\.\d+(\.\d+)?(-[\w.-]+)?$`)
	branchAlone  = regexp.MustCompile(`^\d{3}$`)
	// ubuntuKernel splits 6.8.0-1021-azure-fde into its series and its flavor.
	ubuntuKernel = regexp.MustCompile(`^(\d+\.\d+)\.\d+-\d+-(.+)$`)
)

// isNoVersion reports whether text is given, and is neither a driver's version nor its branch.
func isNoVersion(text string) bool {
	return text != "" && !branchAlone.MatchString(text) && !wholeVersion.MatchString(text)
}

// lookUp judges version, system, architecture and kernel together.
func (i driverImage) lookUp() buildAnswer {
	b := builds()
	isBranch := branchAlone.MatchString(i.Version)
	switch {
	case isNoVersion(i.Version):
		return notBuilt.because("%s is not the version of a driver", i.Version)
	case i.Version != "" && !isBranch && i.Precompiled:
		return notBuilt.because("the tag of a precompiled driver starts with a branch, not with a whole version")
	case isBranch && !i.Precompiled:
		return notBuilt.because("only a precompiled driver is named by its branch")
	case i.Architecture != "" && !slices.Contains(b.Architectures, i.Architecture):
		return notBuilt.because("NVIDIA builds none for %s", i.Architecture)
	case i.System == "":
		return notKnown.because("neither NFD's labels nor osImage name a system that aicr knows")
	case slices.Contains(b.Untracked, systemID(i.System)):
		return doubtful.because("aicr does not know which drivers NVIDIA builds for %s", i.System)
	case b.isLaterSystem(i.System):
		return doubtful.because("%s is newer than the systems that aicr knows", i.System)
	case !slices.Contains(b.systems(), i.System):
		return notBuilt.because("NVIDIA builds no driver image for %s", i.System)
	case i.Version == "":
		return notKnown.because("aicr does not know this operator's default driver")
	case i.Precompiled:
		return b.lookUpPrecompiled(i)
	}
	return b.lookUpCompiled(i)
}

func (b buildTable) lookUpCompiled(i driverImage) buildAnswer {
	if i.Architecture == "arm64" && slices.Contains(b.OnlyAMD64, i.System) {
		return notBuilt.because("NVIDIA offers the driver for %s only on amd64, and these nodes are arm64", i.System)
	}
	for _, row := range b.Compiled {
		switch {
		case !slices.Contains(row.Versions, i.Version):
		case slices.Contains(row.Systems, i.System):
			return buildAnswer{state: built}
		default:
			return notBuilt.because("NVIDIA does not build %s for %s", i.Version, i.System)
		}
	}
	switch v := parseVersion(i.Version); {
	case b.isLaterDriver(v):
		return doubtful.because("%s is newer than the drivers that aicr knows", i.Version)
	case v[0] < b.CompleteFrom, strings.Contains(i.Version, "-"):
		return doubtful.because("aicr does not know the images of %s", i.Version)
	}
	return notBuilt.because("NVIDIA has built no image of %s", i.Version)
}

func (b buildTable) lookUpPrecompiled(i driverImage) buildAnswer {
	at := slices.IndexFunc(b.Precompiled, func(p precompiledBuild) bool { return p.System == i.System })
	if at < 0 {
		return notBuilt.because("NVIDIA precompiles no driver for %s", i.System)
	}
	row := b.Precompiled[at]
	flavors := row.Flavors
	if i.Architecture == "arm64" {
		flavors = row.ARM64Flavors
	}
	branch := parseVersion(i.Version)
	kernel := ubuntuKernel.FindStringSubmatch(i.Kernel)
	switch {
	case len(flavors) == 0:
		return notBuilt.because("NVIDIA precompiles no driver for %s on %s", i.System, i.Architecture)
	case i.Kernel != "" && (kernel == nil || !slices.Contains(row.Kernels, kernel[1]) || !slices.Contains(flavors, kernel[2])):
		return notBuilt.because("on %s, NVIDIA precompiles only for the kernel %s, in the flavors %s",
			i.System, strings.Join(row.Kernels, " or "), strings.Join(flavors, ", "))
	case slices.Contains(row.Branches, branch[0]):
		return notKnown.because("aicr does not know each release of a kernel that NVIDIA has precompiled for")
	case slices.Contains(row.Retired, branch[0]):
		return doubtful.because("NVIDIA has stopped precompiling the branch %s for new kernels", i.Version)
	case b.isLaterDriver(branch):
		return doubtful.because("%s is newer than the drivers that aicr knows", i.Version)
	}
	return notBuilt.because("NVIDIA does not precompile the branch %s for %s", i.Version, i.System)
}

func (b buildTable) systems() (systems []string) {
	for _, row := range b.Compiled {
		systems = append(systems, row.Systems...)
	}
	return systems
}

// isLaterDriver reports whether v comes after the last known version of its branch, or after all that are known.
func (b buildTable) isLaterDriver(v version) bool {
	var known []version
	for _, row := range b.Compiled {
		for _, text := range row.Versions {
			known = append(known, parseVersion(text))
		}
	}
	return v.follows(known)
}

// isLaterSystem does the same for a system, like ubuntu28.04 or rhel9.9.
func (b buildTable) isLaterSystem(system string) bool {
	id := systemID(system)
	var known []version
	for _, text := range b.systems() {
		if text == system {
			return false
		}
		if systemID(text) == id {
			known = append(known, parseVersion(strings.TrimPrefix(text, id)))
		}
	}
	return parseVersion(strings.TrimPrefix(system, id)).follows(known)
}

// follows reports whether v is later than all the known versions with its first number, or where there are none than all of them.
func (v version) follows(known []version) bool {
	if v == nil || len(known) == 0 {
		return false
	}
	if same := slices.DeleteFunc(slices.Clone(known), func(k version) bool { return k[0] != v[0] }); len(same) > 0 {
		known = same
	}
	return slices.Compare(v, slices.MaxFunc(known, slices.Compare)) > 0
}

// systemID returns the ubuntu of ubuntu24.04.
func systemID(system string) string { return strings.TrimRight(system, "0123456789.") }
