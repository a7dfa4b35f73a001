package scheduling

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
)

// Toleration is Kubernetes' toleration. In a file it is either that object or a taint's spelling:
// KEY:EFFECT tolerates any value, KEY=VALUE:EFFECT only that one, and KEY=:EFFECT only the empty one.
type Toleration corev1.Toleration

// ParseTolerations reads the tolerations in args, each of which may hold several.
func ParseTolerations(args ...string) ([]Toleration, error) {
	var out []Toleration
	for _, arg := range args {
		items := Split(arg)
		if len(items) == 0 {
			items = []string{arg}
		}
		for _, item := range items {
			var t Toleration
			if err := t.UnmarshalText([]byte(item)); err != nil {
				return nil, err
			}
			out = append(out, t)
		}
	}
	return out, nil
}

// UnmarshalText reads a taint's spelling.
func (t *Toleration) UnmarshalText(text []byte) error {
	taint, hasValue, err := parse(string(text))
	*t = Toleration{Key: taint.key, Operator: corev1.TolerationOpExists, Value: taint.value, Effect: taint.effect}
	if hasValue {
		t.Operator = corev1.TolerationOpEqual
	}
	return err
}

// MarshalJSON writes the taint's spelling where that says everything, and the object otherwise.
func (t Toleration) MarshalJSON() ([]byte, error) {
	if t.Key != "" && t.Effect != "" && t.TolerationSeconds == nil {
		return json.Marshal(t.String())
	}
	return json.Marshal(corev1.Toleration(t))
}

// UnmarshalJSON reads either form.
func (t *Toleration) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		return t.UnmarshalText([]byte(text))
	}
	return json.Unmarshal(data, (*corev1.Toleration)(t))
}

// String is the taint's spelling, with * for any key or effect. Two tolerations that mean the same spell the same.
func (t Toleration) String() string {
	s := cmp.Or(t.Key, "*")
	if t.Operator != corev1.TolerationOpExists {
		s += "=" + t.Value
	}
	s += ":" + cmp.Or(string(t.Effect), "*")
	if t.TolerationSeconds != nil {
		s += fmt.Sprintf(" for %ds", *t.TolerationSeconds)
	}
	return s
}

// Validate applies the API server's rules for a pod. The ClusterPolicy's schema has none,
// so without this a mistake shows only when the operator fails to write a DaemonSet.
func (t Toleration) Validate() error {
	exists := t.Operator == corev1.TolerationOpExists
	switch {
	case !exists && t.Operator != corev1.TolerationOpEqual && t.Operator != "":
		return fmt.Errorf("invalid operator %q: use Exists or Equal", t.Operator)
	case exists && t.Value != "":
		return fmt.Errorf("operator Exists takes no value: drop the value %q, or use Equal", t.Value)
	case !exists && t.Key == "":
		return errors.New("a toleration needs a key: name the taint's key")
	case t.Effect != "" && !slices.Contains(effects, t.Effect):
		return invalidEffect(string(t.Effect))
	case t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute:
		return errors.New("tolerationSeconds needs the effect NoExecute: drop it, or set that effect")
	case t.Key == "":
		return nil
	}
	return validLabel(t.Key, t.Value)
}

// Tolerates reports whether t lets a pod past taint, by Kubernetes' own matching.
func (t Toleration) Tolerates(taint corev1.Taint) bool {
	return (*corev1.Toleration)(&t).ToleratesTaint(logr.Discard(), &taint, false)
}

// Additions returns the entries of add that list lacks, sorted and without duplicates.
// Any change to a list restarts its pods, so the result must not depend on the order of add.
func Additions(list, add []Toleration) []Toleration {
	seen := map[string]bool{}
	for _, t := range list {
		seen[t.String()] = true
	}
	var out []Toleration
	for _, t := range add {
		if !seen[t.String()] {
			seen[t.String()] = true
			t.Operator = cmp.Or(t.Operator, corev1.TolerationOpEqual)
			out = append(out, t)
		}
	}
	slices.SortFunc(out, func(a, b Toleration) int {
		return cmp.Or(strings.Compare(a.Key, b.Key), strings.Compare(a.String(), b.String()))
	})
	return out
}
