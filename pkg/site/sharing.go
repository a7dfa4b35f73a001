package site

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// Share says how the GPUs of one pool of nodes are shared. It has either TimeSlicing or MIG.
type Share struct {
	// Nodes is a label selector.
	Nodes string `json:"nodes"`
	// TimeSlicing is how many pods may use each GPU.
	TimeSlicing int `json:"timeSlicing,omitempty"`
	// MIG is the profile by which each GPU is divided, like all-1g.10gb.
	MIG string `json:"mig,omitempty"`
}

func (s Share) mode() gpuoperator.Sharing {
	return gpuoperator.Sharing{TimeSlicing: s.TimeSlicing, MIG: s.MIG}
}

// String is the argument of --share.
func (s Share) String() string { return s.Nodes + ":" + s.mode().String() }

// Validate checks the selector and the form of the rest.
func (s Share) Validate() error {
	if _, err := gpuoperator.ParseSharingSelector(s.Nodes); err != nil {
		return err
	}
	return s.mode().Validate()
}

func normalizedSharing(shares []Share) ([]Share, error) {
	byNodes := map[string]Share{}
	for _, share := range shares {
		if err := share.Validate(); err != nil {
			return nil, err
		}
		selector, _ := gpuoperator.ParseSharingSelector(share.Nodes) // Validate has read it
		share.Nodes = selector.String()
		if other, seen := byNodes[share.Nodes]; seen && other != share {
			return nil, fmt.Errorf("%s has two different entries; keep one", share.Nodes)
		}
		byNodes[share.Nodes] = share
	}
	return slices.SortedFunc(maps.Values(byNodes), func(a, b Share) int { return strings.Compare(a.Nodes, b.Nodes) }), nil
}

// addSharing gives the operator the values that the pools need. The nodes' labels are the stack's to set.
func (f *filler) addSharing() error {
	var sliced []Share
	for _, share := range f.site.Sharing {
		if err := f.checkTakes(share); err != nil {
			return share.refuse(err)
		}
		if share.MIG == "" {
			sliced = append(sliced, share)
		} else if err := f.setMIGStrategy(share); err != nil {
			return share.refuse(err)
		}
	}
	if len(sliced) == 0 {
		return nil
	}
	replicas := map[string]int{}
	for _, share := range sliced {
		replicas[share.Nodes] = share.TimeSlicing
	}
	added, err := f.operator.asOperator().TimeSlicingValues(replicas)
	if err != nil {
		return sliced[0].refuse(err)
	}
	f.setForSharing(sliced[0], added)
	return nil
}

func (s Share) removal() string { return "--share " + report.Shell(s.Nodes+"-") }

func (s Share) refuse(err error) error {
	return hint.Errorf("--share %s: %w", s, err).WithHint("to do without it: %s", s.removal())
}

func (f *filler) checkTakes(share Share) error {
	if f.operator == nil {
		return errors.New("this bundle has no GPU Operator to share a GPU")
	}
	operator := f.operator.asOperator()
	section := "migManager"
	if share.MIG == "" {
		section = "devicePlugin"
	}
	switch {
	case operator.UsesGPUCluster():
		return errors.New("this bundle's operator uses a GPUCluster, under which each ResourceClaim says how its GPU is shared")
	case !operator.Enables(section):
		return fmt.Errorf("%s:%s.enabled is false, so nothing would act on it", operator.Component, section)
	}
	for path := range f.site.SecretValues[operator.Component] {
		if share.MIG == "" && gpuoperator.PluginConfigPath.Overlaps(values.MustPath(path)) {
			return fmt.Errorf("%s:%s comes from a Secret, so aicr cannot add a configuration to it", operator.Component, path)
		}
	}
	return nil
}

// setMIGStrategy changes the strategy only if the pool's profile cannot work under the one in force.
func (f *filler) setMIGStrategy(share Share) error {
	operator := f.operator.asOperator()
	profiles := operator.ChartsMIGProfiles()
	needed := profiles.Needs(share.MIG)
	_, isSitesChoice := values.Get(f.site.Values[operator.Component], gpuoperator.MIGStrategyPath)
	_, isDescribed := profiles[share.MIG]
	isGuess := operator.MIGConfigMap() != "" && !isDescribed
	_, isNVIDIAs := gpuoperator.NVIDIAsProfile(share.MIG)
	switch {
	case operator.MIGConfigMap() == "" && !isNVIDIAs:
		return hint.Errorf("NVIDIA has no such profile, and %s:%s names no ConfigMap with others", operator.Component, gpuoperator.MIGConfigPath).
			WithHint("name one like all-1g.10gb or all-balanced")
	case gpuoperator.StrategyAllows(operator.MIGStrategy(), needed), isSitesChoice && isGuess:
		return nil
	case isSitesChoice:
		return hint.Errorf("it needs the MIG strategy %s, and the site sets %s", needed, operator.MIGStrategy()).
			WithHint("remove that with --unset %s:%s", operator.Component, gpuoperator.MIGStrategyPath)
	}
	added := values.Map{}
	values.Set(added, gpuoperator.MIGStrategyPath, needed)
	f.setForSharing(share, added)
	return nil
}

// setForSharing sets values of the operator that share needs.
func (f *filler) setForSharing(share Share, added values.Map) {
	p := f.operator
	for _, leaf := range values.Leaves(added) {
		if !values.Covered(p.Placeholders, leaf) {
			message := "--share " + share.String() + " has nowhere to go: this bundle has no placeholder for sharing"
			f.noteBaked(message, share.removal(), dynamic("sharing"))
		}
		value, _ := values.Get(added, leaf)
		values.Set(p.tree, leaf, value)
		values.Set(p.siteValues, leaf, value)
	}
}
