package compat

import (
	"slices"
	"strconv"
	"strings"

	"aicr.example/aicr/internal/engine/node"
)

// support is what NVIDIA lists for one version of the operator.
type support struct {
	Version    string   `json:"version"`
	Driver     string   `json:"driver"`
	Drivers    []string `json:"drivers"`
	Kubernetes struct {
		Oldest string `json:"oldest"`
		Newest string `json:"newest"`
	} `json:"kubernetes"`
	Systems []string `json:"systems"`
}

var table = node.Table[struct {
	Operators                []support `json:"operators"`
	Releases                 []string  `json:"releases"`
	FirstBranchToPickModules int       `json:"firstBranchToPickModules"`
	MajorOnlyTags            []struct {
		System string `json:"system"`
		Since  string `json:"since"`
		From   string `json:"from"`
	} `json:"majorOnlyTags"`
}]("operators.yaml")

func supportOf(operatorVersion string) (s support, known bool) {
	for _, s := range table().Operators {
		if slices.Equal(parseVersion(s.Version), parseVersion(operatorVersion)) {
			return s, true
		}
	}
	return support{}, false
}

// DefaultDriver returns the driver.version of an operator's chart, or "" if aicr does not know it.
func DefaultDriver(operatorVersion string) string {
	s, _ := supportOf(operatorVersion)
	return s.Driver
}

// version is the numbers of an operator's, a driver's or Kubernetes' version. It is not semver: 550.90.07 has a leading zero,
// and a precompiled driver names only its branch.
type version []int

// parseVersion ignores a suffix, like -eks-1a2b or +k3s1. It returns nil for what is no version, such as a digest.
func parseVersion(text string) (v version) {
	if end := strings.IndexAny(text, "-+"); end >= 0 {
		text = text[:end]
	}
	for part := range strings.SplitSeq(strings.TrimPrefix(text, "v"), ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			return nil
		}
		v = append(v, n)
	}
	return v
}

// compare goes by the numbers that both have, so 1.34.2 equals 1.34.
func (v version) compare(other version) int {
	shared := min(len(v), len(other))
	return slices.Compare(v[:shared], other[:shared])
}

// minor keeps the first two numbers. It returns nil if there are fewer.
func (v version) minor() version {
	if len(v) < 2 {
		return nil
	}
	return v[:2]
}
