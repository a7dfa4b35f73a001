package mustgather

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
)

// nodeEventsNamespace is where the events about an object without a namespace go.
const nodeEventsNamespace = metav1.NamespaceDefault

var (
	// eventRow has the type, the reason, the age, the count, the source and the message. The count and the source may be missing.
	eventRow = regexp.MustCompile(`^  (Normal|Warning) +(\S+) +(\S+)(?: \(x(\d+) over \S+\))? +(?:(\S+(?:, \S+)?)  +)?(.*)`)
	// fieldPath is what newer versions of kubectl put before a message.
	fieldPath = regexp.MustCompile(`^(spec\.\w+\{[^}]*\}): `)
)

// readEvents takes the pods' warnings, and all events about nodes.
func (r *reader) readEvents() error {
	r.gathered[object.Event] = true
	for _, pod := range r.saved.Pods {
		about := corev1.ObjectReference{APIVersion: "v1", Kind: object.Pod.Kind, Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID}
		err := r.eachDescription(operandFiles+pod.Name+".descr", func(d description) error {
			r.addEvents(d, pod.Namespace, about)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return r.eachDescription(nodesFile, func(d description) error {
		r.addEvents(d, nodeEventsNamespace, corev1.ObjectReference{APIVersion: "v1", Kind: object.Node.Kind, Name: d.value("Name")})
		return nil
	})
}

func (r *reader) addEvents(d description, namespace string, about corev1.ObjectReference) {
	for i, e := range r.eventsFrom(d["Events"], about) {
		if e.Type != corev1.EventTypeWarning && about.Kind == object.Pod.Kind {
			continue
		}
		e.TypeMeta = metav1.TypeMeta{APIVersion: object.Event.APIVersion, Kind: object.Event.Kind}
		e.ObjectMeta = metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprintf("%s.%04d", about.Name, i)}
		e.Message = strings.TrimSpace(e.Message)
		r.saved.Objects = append(r.saved.Objects, object.From(e))
	}
}

func (r *reader) eventsFrom(lines []string, about corev1.ObjectReference) (events []corev1.Event) {
	for _, line := range lines {
		row := eventRow.FindStringSubmatch(line)
		if row == nil {
			if len(events) > 0 {
				events[len(events)-1].Message += "\n" + line
			}
			continue
		}
		count, _ := strconv.ParseInt(row[4], 10, 32) // a single one has none
		e := corev1.Event{InvolvedObject: about, Type: row[1], Reason: row[2], Count: max(1, int32(count)), Message: row[6]}
		e.Source.Component, _, _ = strings.Cut(row[5], ",")
		if age, isKnown := parseAge(row[3]); isKnown {
			e.LastTimestamp = metav1.NewTime(r.saved.Taken.Add(-age))
		}
		if path := fieldPath.FindStringSubmatch(e.Message); path != nil {
			e.InvolvedObject.FieldPath = path[1]
			e.Message = e.Message[len(path[0]):]
		}
		events = append(events, e)
	}
	return events
}
