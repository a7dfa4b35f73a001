// Package lock is aicr recipe lock, and the file that it writes.
package lock

import (
	"fmt"
	"path/filepath"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/componentspec"
	"aicr.example/aicr/pkg/recipe"
)

// FileName is the lock's usual name.
const FileName = "aicr.lock"

// File holds the charts of each recipe that was locked into it, as several may share a folder.
type File struct {
	yamlfile.Header
	Recipes map[string][]componentspec.Chart `json:"recipes"`

	path string
}

// Beside returns where the lock of a recipe file is. That of a built-in recipe is in the current folder.
func Beside(nameOrFile string) string { return filepath.Join(filepath.Dir(nameOrFile), FileName) }

// Read reads a lock. For one that does not exist, the error is fs.ErrNotExist and the File is empty.
func Read(path string) (File, error) {
	f := File{Header: yamlfile.Header{APIVersion: yamlfile.APIVersion, Kind: "Lock"}, path: path}
	data, err := yamlfile.Read(path)
	if err != nil {
		return f, err
	}
	if err := (yamlfile.Reader{Name: path}).DecodeKind(data, "Lock", &f); err != nil {
		return f, hint.Wrap(err).WithHint("restore it from Git, or delete it and run aicr recipe lock")
	}
	return f, nil
}

// find returns the lock of one of a recipe's charts.
func (f File) find(recipeName string, chart componentspec.Chart) (componentspec.ChartLock, bool) {
	for _, locked := range f.Recipes[recipeName] {
		if locked.IsLocked() && locked.Unlocked() == chart.Unlocked() {
			return locked.Lock, true
		}
	}
	return componentspec.ChartLock{}, false
}

// Apply locks each chart of r that the file has. The error says that the file is stale.
func (f File) Apply(r *recipe.Recipe) error {
	var faults []string
	for i, c := range r.Components {
		if lock, found := f.find(r.Name, c.Chart); found {
			r.Components[i].Chart = c.Chart.WithLock(lock)
		} else if c.Chart.Name != "" {
			faults = append(faults, "it lacks "+describe(c.Chart))
		}
	}
	for _, locked := range f.Recipes[r.Name] {
		if !slices.ContainsFunc(r.Components, func(c recipe.Component) bool { return c.Chart.Unlocked() == locked.Unlocked() }) {
			faults = append(faults, "it still has "+describe(locked))
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("%s is stale for the recipe %s: %s", f.path, r.Name, report.Some(faults, 3))
	}
	return nil
}

func describe(c componentspec.Chart) string {
	return c.Name + " " + c.Version + " from " + c.Repository
}
