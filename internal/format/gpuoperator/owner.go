package gpuoperator

import (
	"fmt"
	"maps"
	"strings"
)

// OwnerAnnotation names, by its namespace, the stack that has set a node's labels or a workload's client label.
const OwnerAnnotation = "aicr/owner"

// Owner is one stack. It undoes only what it has set.
type Owner struct {
	Namespace string
	// HasOperator lets it take over a mark that names no owner, as only a stack with the operator can have left one.
	HasOperator bool
}

// Owns reports whether a mark is this stack's. annotation is the OwnerAnnotation beside it.
func (o Owner) Owns(annotation string) bool {
	return annotation == o.Namespace || annotation == "" && o.HasOperator
}

// HasNotes reports whether a node's annotations show that some stack has set its labels.
func HasNotes(annotations map[string]string) bool {
	for key := range annotations {
		if strings.HasPrefix(key, BeforePrefix) {
			return true
		}
	}
	return false
}

// sign makes change name the owner for as long as the node has notes. On another stack's node it changes nothing.
func (o Owner) sign(change NodeChange, annotations map[string]string, rulesMatch bool) NodeChange {
	current := annotations[OwnerAnnotation]
	if HasNotes(annotations) && !o.Owns(current) {
		untouched := NodeChange{Excluded: change.Excluded, Unprotected: change.Excluded && len(change.Labels) > 0}
		if rulesMatch {
			untouched.Waiting = fmt.Sprintf("the stack in the namespace %s has set them; if that is gone, remove the node's annotation %s",
				current, OwnerAnnotation)
		}
		return untouched
	}
	after := map[string]string{}
	maps.Copy(after, annotations)
	NodeChange{Labels: change.Annotations}.ApplyTo(after)
	switch {
	case HasNotes(after) && current != o.Namespace:
		change.Annotations[OwnerAnnotation] = &o.Namespace
	case !HasNotes(after) && current != "" && current == o.Namespace:
		change.Annotations[OwnerAnnotation] = nil
	}
	return change
}
