package platform

import (
	"errors"

	"aicr.example/aicr/internal/base/values"
)

// Rule is a value that follows from another component's.
type Rule struct {
	Component string      `json:"component"`
	Path      values.Path `json:"path"`
	When      Condition   `json:"when"`
	// Value is what Path needs while the condition holds, and Otherwise what it needs, and has by default, while it does not.
	Value     any `json:"value"`
	Otherwise any `json:"otherwise"`
	// ValueFrom is a path of the condition's component. Anything but Otherwise there takes the place of Value.
	ValueFrom values.Path `json:"valueFrom,omitempty"`
	// Reason says what goes wrong when the two disagree.
	Reason string `json:"reason"`
}

// Condition holds while a component's value is set, and is the given one if there is one.
type Condition struct {
	Component string      `json:"component"`
	Path      values.Path `json:"path"`
	Is        any         `json:"is,omitempty"`
}

// Validate refuses a rule that lacks a part.
func (r Rule) Validate() error {
	if r.Component == "" || len(r.Path) == 0 || r.When.Component == "" || len(r.When.Path) == 0 || r.Value == nil || r.Otherwise == nil {
		return errors.New("an entry of follows needs component, path, when, value and otherwise")
	}
	return nil
}

// Name is the value that follows, as COMPONENT:PATH.
func (r Rule) Name() string { return r.Component + ":" + r.Path.String() }

// Cause is the value that it follows from, as COMPONENT:PATH.
func (r Rule) Cause() string { return r.When.Component + ":" + r.When.Path.String() }

// Due returns the value that the rule's path needs after a change, and whether it lacks that. before is nil for a recipe's values.
// A value that is neither the default nor what followed before is someone's choice, and so is any in own: those stay.
func (r Rule) Due(before, after, own Values) (value any, due bool) {
	value = r.wanted(after)
	have, _ := values.Get(after[r.Component], r.Path)
	if have == nil {
		have = r.Otherwise
	}
	_, chosen := values.Get(own[r.Component], r.Path)
	followed := values.Equal(have, r.Otherwise) || values.Equal(have, r.wanted(before))
	return value, !chosen && followed && !values.Equal(have, value)
}

// Changes reports whether the rule asks for another value after a change than before it.
func (r Rule) Changes(before, after Values) bool {
	return !values.Equal(r.wanted(before), r.wanted(after))
}

func (r Rule) wanted(all Values) any {
	tree := all[r.When.Component]
	if v, set := values.Get(tree, r.When.Path); !set || r.When.Is != nil && !values.Equal(v, r.When.Is) {
		return r.Otherwise
	}
	if v, _ := values.Get(tree, r.ValueFrom); len(r.ValueFrom) > 0 && v != nil && v != "" && !values.Equal(v, r.Otherwise) {
		return v
	}
	return r.Value
}
