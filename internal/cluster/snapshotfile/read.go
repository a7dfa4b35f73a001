package snapshotfile

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/format/requires"
)

// maxSize is about ten times a snapshot of the 5,000 nodes that Kubernetes supports.
const maxSize = 1 << 30

// ErrOnlyNodes is in the chain of the error for a plain list of nodes.
var ErrOnlyNodes = errors.New("is a plain list of nodes, and no snapshot")

// Read reads a snapshot, as YAML or JSON.
func Read(path string) (*Snapshot, error) {
	data, err := yamlfile.ReadLimited(path, maxSize)
	if err != nil {
		return nil, err
	}
	s, err := parse(path, data)
	if err == nil || errors.Is(err, yamlfile.ErrUpgrade) || errors.Is(err, requires.ErrNewer) {
		return s, err
	}
	return nil, hint.Wrap(err).WithHint("take a snapshot with: aicr snapshot -o FILE")
}

// parse is Read for a file's content. name is for errors.
func parse(name string, data []byte) (*Snapshot, error) {
	l, err := parseList(yamlfile.Reader{Name: name, Lenient: true, Exact: true}, data)
	if err != nil {
		return nil, err
	}
	var first itemHead
	if len(l.Items) > 0 {
		_ = json.Unmarshal(l.Items[0], &first) // what is no object is no summary either
	}
	switch {
	case first.Kind == object.Node.Kind, l.Kind == "NodeList", l.Kind == object.Node.Kind:
		return nil, fmt.Errorf("%s %w", name, ErrOnlyNodes)
	case first.Kind == Kind && l.Kind != "List":
		return nil, fmt.Errorf("%s was cut off: it does not end in \"kind: List\"", name)
	case l.Kind == "" && len(l.Items) == 0:
		return nil, fmt.Errorf("%s is empty, or no snapshot", name)
	case l.Kind != "List":
		return nil, fmt.Errorf("%s is no snapshot: its kind is %q, and a List is needed here", name, l.Kind)
	case first.Kind != Kind:
		return nil, fmt.Errorf("%s is no snapshot: its first item must be of the kind %s", name, Kind)
	}
	var summary summaryItem
	if err := (yamlfile.Reader{Name: name + ", first item", Exact: true}).DecodeKind(l.Items[0], Kind, &summary); err != nil {
		return nil, err
	}
	if summary.Taken.IsZero() || summary.Version == "" || len(summary.APIs) == 0 {
		return nil, fmt.Errorf("%s: the first item needs taken, kubernetesVersion and apis", name)
	}
	s := &Snapshot{Summary: summary.Summary, Logs: map[kube.LogRef]string{}}
	err = s.addItems(name, l)
	if !s.hasEveryEvictee() {
		s.assumeReady()
	}
	return s, err
}

// decoded is one item in its Go type.
type decoded struct {
	itemHead
	value any
	err   error
}

func (s *Snapshot) addItems(name string, l list) error {
	const chunk = 100 // a goroutine for each item would cost as much as reading it
	items := make([]decoded, len(l.Items)-1)
	parallel.Regardless(runtime.GOMAXPROCS(0), slices.Collect(slices.Chunk(items, chunk)), func(n int, part []decoded) {
		for i := range part {
			part[i] = decodeItem(l.Items[1+n*chunk+i])
		}
	})
	seen := make(map[itemHead]bool, len(items))
	s.Pods = make([]corev1.Pod, 0, len(items))
	for i, item := range items {
		if seen[item.itemHead] && item.Kind != logKind {
			item.err = cmp.Or(item.err, fmt.Errorf("the %s %s is there twice", item.Kind, item.Metadata.Name))
		}
		if item.err != nil {
			return fmt.Errorf("%s: item %d: %w", name, i+2, item.err)
		}
		seen[item.itemHead] = true
		s.add(item.value)
	}
	return nil
}

func decodeItem(data []byte) (item decoded) {
	if typed, isBulk := decodeBulk(data); isBulk {
		return typed
	}
	if json.Unmarshal(data, &item.itemHead) != nil || item.APIVersion == "" || item.Kind == "" || item.Metadata.Name == "" {
		return decoded{err: errors.New("an object needs apiVersion, kind and metadata.name")}
	}
	switch item.Header {
	case yamlfile.Header{APIVersion: object.Node.APIVersion, Kind: object.Node.Kind}:
		item.value = &corev1.Node{}
	case yamlfile.Header{APIVersion: object.Pod.APIVersion, Kind: object.Pod.Kind}:
		item.value = &corev1.Pod{}
	case ownHeader(releaseKind):
		item.value = &releaseItem{}
	case ownHeader(secretKind):
		item.value = &secretItem{}
	case ownHeader(logKind):
		item.value = &logItem{}
	case ownHeader(Kind):
		return decoded{err: errors.New("a second snapshot starts here")}
	default:
		item.value = &values.Map{}
	}
	item.err = kjson.Unmarshal(data, item.value)
	return item
}

func (s *Snapshot) add(item any) {
	switch item := item.(type) {
	case *corev1.Node:
		s.Nodes = append(s.Nodes, *item)
	case *corev1.Pod:
		s.Pods = append(s.Pods, *item)
	case *releaseItem:
		item.Release.StoredIn = item.Metadata.Namespace
		item.Release.HasDigest = item.HasDigest
		s.Releases = append(s.Releases, item.Release)
	case *secretItem:
		s.Secrets = append(s.Secrets, item.SecretKeys)
	case *logItem:
		ref := kube.LogRef{Namespace: item.Metadata.Namespace, Pod: item.Metadata.Name, Container: item.Container, Previous: item.Previous}
		s.Logs[ref] = item.Text
	case *values.Map:
		s.Objects = append(s.Objects, *item)
	}
}
