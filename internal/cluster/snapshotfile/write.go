package snapshotfile

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
)

// Encode returns the content for a file of that name: JSON if it ends in .json, and otherwise YAML.
func (s *Snapshot) Encode(name string) []byte {
	if strings.EqualFold(filepath.Ext(name), ".json") {
		return s.JSON()
	}
	return s.YAML()
}

// YAML returns the file. As in kubectl's output the kind comes last, so that a file that was cut off is no List.
func (s *Snapshot) YAML() []byte {
	items := s.encode(func(item any) []byte { return yamlfile.Marshal([]any{item}) })
	return join("apiVersion: v1\nitems:\n", items, "", "kind: List\n")
}

// JSON returns the file as JSON, with an item on each line. That is small, quick to read, and still shows in a diff what has changed.
func (s *Snapshot) JSON() []byte {
	return join(jsonStart, s.encode(values.JSON), jsonBetween, jsonEnd)
}

func join(start string, items [][]byte, between, end string) []byte {
	items[0] = append([]byte(start), items[0]...)
	items[len(items)-1] = append(items[len(items)-1], end...)
	return bytes.Join(items, []byte(between))
}

// entry is an item that is yet to be made. The trees of all pods at once would take several times the file's size.
type entry struct {
	key  string
	item func() any
}

// encode returns the summary, and then the items by kind, namespace and name.
func (s *Snapshot) encode(marshal func(any) []byte) [][]byte {
	entries := s.entries()
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.key, b.key) })
	entries = slices.Insert(entries, 0, entry{item: s.sortedSummary})
	encoded := make([][]byte, len(entries))
	parallel.Regardless(runtime.GOMAXPROCS(0), entries, func(i int, e entry) { encoded[i] = marshal(e.item()) })
	return encoded
}

func (s *Snapshot) sortedSummary() any {
	byScope := func(a, b Scope) int { return cmp.Compare(keyOf(object.Ref(a)), keyOf(object.Ref(b))) }
	summary := s.Summary
	summary.Holds = slices.Compact(slices.SortedFunc(slices.Values(s.Holds), byScope))
	summary.Lacks = slices.Compact(slices.SortedStableFunc(slices.Values(s.Lacks), func(a, b Gap) int { return byScope(a.Scope, b.Scope) }))
	return summaryItem{itemHead{ownHeader(Kind), metadata{Name: "cluster"}}, summary}
}

func keyOf(ref object.Ref) string {
	return fmt.Sprintln(ref.Kind, ref.Group(), ref.Namespace, ref.Name)
}

func (s *Snapshot) entries() (entries []entry) {
	addTyped := func(ref object.Ref, typed any) {
		entries = append(entries, entry{keyOf(ref), func() any { return treeOf(ref, typed) }})
	}
	add := func(key string, item any) { entries = append(entries, entry{key, func() any { return item }}) }
	ownKey := func(kind, namespace, name string) string {
		return keyOf(object.Ref{APIVersion: yamlfile.APIVersion, Kind: kind}.In(namespace, name))
	}
	for i, node := range s.Nodes {
		addTyped(object.Node.In("", node.Name), &s.Nodes[i])
	}
	for i, pod := range s.Pods {
		addTyped(object.Pod.In(pod.Namespace, pod.Name), &s.Pods[i])
	}
	for _, o := range s.Objects {
		add(keyOf(o.Ref()), o)
	}
	for _, r := range s.Releases {
		item := releaseItem{itemHead{ownHeader(releaseKind), metadata{r.Name, r.Storage()}}, r.HasDigest, r}
		add(ownKey(releaseKind, r.Storage(), r.Name), item)
	}
	for _, secret := range s.Secrets {
		add(ownKey(secretKind, secret.Metadata.Text("namespace"), secret.Metadata.Text("name")), secretItem{ownHeader(secretKind), secret})
	}
	for ref, text := range s.Logs {
		item := logItem{itemHead{ownHeader(logKind), metadata{ref.Pod, ref.Namespace}}, ref.Container, ref.Previous, text}
		add(ownKey(logKind, ref.Namespace, ref.Pod)+fmt.Sprint(ref.Container, ref.Previous), item)
	}
	return entries
}

func treeOf(ref object.Ref, typed any) values.Map {
	tree := values.From(typed).(values.Map)
	dropUnset(tree)
	tree["apiVersion"] = ref.APIVersion
	tree["kind"] = ref.Kind
	return tree
}

// meaningfulWhenEmpty are the fields that say something by being there, or whose entries do.
var meaningfulWhenEmpty = []string{"labels", "annotations", "nodeSelector", "fieldsV1", "affinity", "emptyDir", "running"}

// dropUnset takes out what Kubernetes' types write for a field that is not set.
func dropUnset(v any) (isUnset bool) {
	switch v := v.(type) {
	case values.Map:
		for key, field := range v {
			if key == "daemonEndpoints" || !slices.Contains(meaningfulWhenEmpty, key) && dropUnset(field) {
				delete(v, key)
			}
		}
		return len(v) == 0
	case []any:
		for _, item := range v {
			dropUnset(item)
		}
		return len(v) == 0
	}
	return v == nil || v == ""
}
