package fleetfile

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/yamlfile"
)

// The limits of one file. Each cluster is tried against each wave that the file lists.
const (
	maxClusters = 5000
	maxWaves    = 1000
)

// Read reads and checks a fleet file.
func Read(path string) (*Fleet, error) {
	data, err := yamlfile.Read(path)
	if err != nil {
		return nil, hint.Wrap(err).WithHint("name the fleet's file with --fleet")
	}
	f := Fleet{path: path}
	if err := (yamlfile.Reader{Name: path}).DecodeKind(data, "Fleet", &f); err != nil {
		return nil, err
	}
	home, _ := os.UserHomeDir() // without one, a path with ~ is not found
	resolve := func(file *string) {
		if inHome, ok := strings.CutPrefix(*file, "~/"); ok && home != "" {
			*file = filepath.Join(home, inHome)
		}
		if *file != "" && !filepath.IsAbs(*file) {
			*file = filepath.Join(filepath.Dir(path), *file)
		}
	}
	for i := range f.Clusters {
		c := &f.Clusters[i]
		for _, file := range []*string{&c.Kubeconfig, &c.Snapshot, &c.Nodes, &c.Export} {
			resolve(file)
		}
		for j := range c.Sites {
			resolve(&c.Sites[j])
		}
	}
	if err = f.checkClusters(); err == nil {
		err = f.assignWaves()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &f, nil
}

func (f *Fleet) checkClusters() error {
	if len(f.Clusters) == 0 {
		return errors.New("it lists no cluster: add one under clusters")
	}
	if len(f.Clusters) > maxClusters {
		return fmt.Errorf("it lists %d clusters, and the limit is %d; split it into several files", len(f.Clusters), maxClusters)
	}
	owners := map[string]string{}
	for _, c := range f.Clusters {
		claims := []string{"the name " + c.Name}
		if c.IsConnectable() {
			claims = append(claims, "the context "+cmp.Or(c.Context, "that is current")+" in "+cmp.Or(c.Kubeconfig, "the kubeconfig"))
		}
		if c.Export != "" {
			claims = append(claims, "the export "+filepath.Clean(c.Export))
		}
		for _, claim := range claims {
			if other, taken := owners[claim]; taken {
				return fmt.Errorf("the entries %s and %s both have %s; keep one entry for each cluster", other, c.Name, claim)
			}
			owners[claim] = c.Name
		}
	}
	return nil
}

// assignWaves puts each cluster in its wave. It refuses an empty wave: with a mistyped canary, production would go first.
func (f *Fleet) assignWaves() error {
	f.waveOf = map[string]int{}
	if len(f.Waves) == 0 {
		for i, c := range f.Clusters {
			f.Waves = append(f.Waves, Wave{Name: c.Name, Select: NameLabel + "=" + c.Name})
			f.waveOf[c.Name] = i
		}
		return nil
	}
	if len(f.Waves) > maxWaves {
		return fmt.Errorf("it lists %d waves, and the limit is %d; without waves, each cluster is one", len(f.Waves), maxWaves)
	}
	selectors := make([]labels.Selector, len(f.Waves))
	for i, w := range f.Waves {
		selectors[i], _ = labels.Parse(w.Select) // Validate has read it
	}
	sizes := make([]int, len(f.Waves))
	var left []string
	for _, c := range f.Clusters {
		own := c.allLabels()
		if i := slices.IndexFunc(selectors, func(s labels.Selector) bool { return s.Matches(own) }); i >= 0 {
			f.waveOf[c.Name] = i
			sizes[i]++
		} else {
			left = append(left, c.Name)
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("no wave selects %s; correct the labels, or end with a wave that has no select", report.Some(left, 5))
	}
	for i, w := range f.Waves {
		if slices.ContainsFunc(f.Waves[:i], func(other Wave) bool { return other.Name == w.Name }) {
			return fmt.Errorf("two waves are named %s; rename one", w.Name)
		}
		if sizes[i] == 0 {
			return fmt.Errorf("the wave %s selects no cluster that an earlier wave has not; correct its select, or remove it", w.Name)
		}
	}
	return nil
}
