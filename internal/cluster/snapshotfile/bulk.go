package snapshotfile

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
)

// This file is the quick way to read JSON as aicr writes it. Reading snapshots is most of the work of a fleet's forecast.

// What stands around the items, each of which has a line.
const (
	jsonStart   = "{\"apiVersion\":\"v1\",\"items\":[\n"
	jsonBetween = ",\n"
	jsonEnd     = "\n],\"kind\":\"List\"}\n"
)

// splitLines returns the items without parsing them, if the file still has that layout.
func splitLines(data []byte) (l list, isLaidOut bool) {
	data, hasStart := bytes.CutPrefix(data, []byte(jsonStart))
	data, hasEnd := bytes.CutSuffix(data, []byte(jsonEnd))
	if !hasStart || !hasEnd {
		return l, false
	}
	for line := range bytes.SplitSeq(data, []byte(jsonBetween)) {
		if !bytes.HasPrefix(line, []byte(`{"`)) || !bytes.HasSuffix(line, []byte("}")) {
			return list{}, false
		}
		l.Items = append(l.Items, line)
	}
	l.Kind = "List"
	return l, true
}

// decodeBulk reads a pod or a node in one pass. They are nearly all of a file.
func decodeBulk(data []byte) (item decoded, isBulk bool) {
	var typed metav1.Object
	switch {
	case bytes.HasPrefix(data, []byte(`{"apiVersion":"v1","kind":"Pod",`)):
		typed = &corev1.Pod{}
		item.Kind = object.Pod.Kind
	case bytes.HasPrefix(data, []byte(`{"apiVersion":"v1","kind":"Node",`)):
		typed = &corev1.Node{}
		item.Kind = object.Node.Kind
	default:
		return item, false
	}
	err := json.Unmarshal(data, typed, jsontext.AllowDuplicateNames(true))
	item.APIVersion = "v1"
	item.Metadata = metadata{Name: typed.GetName(), Namespace: typed.GetNamespace()}
	item.value = typed
	return item, err == nil && typed.GetName() != "" // decodeItem words the error
}
