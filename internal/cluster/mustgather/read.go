// Package mustgather reads the folder that the GPU Operator's hack/must-gather.sh writes.
package mustgather

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// The files with fixed names.
const (
	progressFile   = "must-gather.log"
	errorsFile     = "must-gather.stderr.log"
	policyFile     = "cluster_policy.yaml"
	noPolicyFile   = "cluster_policy.missing"
	driversFile    = "nvidiadrivers.yaml"
	nodeLabelsFile = "gpu_nodes.labels"
	nodesFile      = "gpu_nodes.descr"
	podsFile       = "gpu_operand_pods.yaml"
	podTableFile   = "gpu_operand_pods.status"
	daemonSetsFile = "gpu_operand_ds.yaml"
)

// reader is one run of Read.
type reader struct {
	folder
	saved kube.Saved
	// namespace is the operator's, or "" if the folder does not show it.
	namespace string
	// gathered holds the kinds that were gathered. gaps has the reason for some of the others.
	gathered map[object.Ref]bool
	gaps     map[object.Ref]string
}

// Read returns what a must-gather folder holds of its cluster. Of the nodes, that is those with a GPU label of NFD's or the operator's.
func Read(dir string) (kube.Saved, error) {
	root, err := os.OpenRoot(dir) // the folder is someone else's, and its links must not lead out of it
	if err != nil {
		return kube.Saved{}, err
	}
	defer root.Close()
	found, err := findFolder(folder{root.FS(), dir})
	if err != nil {
		return kube.Saved{}, err
	}
	r := &reader{folder: found, gathered: map[object.Ref]bool{}, gaps: map[object.Ref]string{}}
	r.saved = kube.Saved{Name: dir, Logs: map[kube.LogRef]string{}, Lacks: r.lacks}
	for _, step := range []func() error{
		r.readPods, r.readPolicy, r.readDrivers, r.readDaemonSets, r.readNodes, r.readLogs,
		r.readTime, r.readEvents, // their ages count back from the time that the others show
	} {
		if err := step(); err != nil {
			return kube.Saved{}, err
		}
	}
	r.saved.APIs = r.apis()
	return r.saved, nil
}

// findFolder also looks one level down, where oc adm must-gather puts a folder for each image that it has run.
func findFolder(top folder) (folder, error) {
	if top.isMustGather() {
		return top, nil
	}
	entries, err := fs.ReadDir(top.files, ".")
	if err != nil {
		return folder{}, fmt.Errorf("%s: %w", top.dir, err)
	}
	var found []folder
	var names []string
	stoppedEarly := top.exists(progressFile)
	for _, entry := range entries {
		files, err := fs.Sub(top.files, entry.Name())
		if below := (folder{files, filepath.Join(top.dir, entry.Name())}); err == nil && below.isMustGather() {
			found = append(found, below)
			names = append(names, entry.Name())
		}
		stoppedEarly = stoppedEarly || top.exists(path.Join(entry.Name(), progressFile))
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return folder{}, hint.Errorf("%s holds %d must-gather folders", top.dir, len(found)).WithHint("name one of %s", strings.Join(names, ", "))
	case stoppedEarly:
		return folder{}, hint.Errorf("%s: must-gather.sh stopped at its start, as it does where it finds no operator pod", top.dir).
			WithHint("see its %s, or run aicr status against the cluster", progressFile)
	}
	return folder{}, hint.Errorf("%s is not a must-gather folder: it has neither %s nor %s", top.dir, policyFile, podsFile).
		WithHint("name the folder that the GPU Operator's hack/must-gather.sh wrote, or a file from aicr snapshot")
}

func (f folder) isMustGather() bool {
	return slices.ContainsFunc([]string{policyFile, noPolicyFile, podsFile}, f.exists)
}

// lacks is Saved.Lacks.
func (r *reader) lacks(ref object.Ref) error {
	kind := ref.In("", "")
	isNamespaced := kind == object.Pod || kind == object.DaemonSet || kind == object.Event
	switch {
	case r.gaps[kind] != "":
		return errors.New(r.gaps[kind])
	case !r.gathered[kind]:
		return fmt.Errorf("a must-gather folder has no %s objects", kind.Kind)
	case kind == object.Event && ref.Namespace == nodeEventsNamespace:
		return nil
	case isNamespaced && (ref.Namespace == "" || ref.Namespace != r.namespace):
		return fmt.Errorf("a must-gather folder has %s objects only from the operator's namespace", kind.Kind)
	case kind == object.Node && ref.Name != "" && !r.hasNode(ref.Name):
		return errors.New("a must-gather folder has only the GPU nodes")
	}
	return nil
}

// apis names only the kinds that the folder shows the cluster to have.
func (r *reader) apis() (apis []string) {
	kinds := []object.Ref{object.Node, object.Pod, object.DaemonSet, object.Event, gpuoperator.ClusterPolicy}
	for _, o := range r.saved.Objects {
		if kind := o.Ref().In("", ""); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	for _, kind := range kinds {
		apis = append(apis, kind.APIVersion, kind.APIVersion+"/"+kind.Kind)
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}

// advanceTaken moves the time of the gathering up to t, which the folder shows to have passed by then.
func (r *reader) advanceTaken(t time.Time) {
	if t.After(r.saved.Taken) {
		r.saved.Taken = t.UTC().Truncate(time.Second)
	}
}
