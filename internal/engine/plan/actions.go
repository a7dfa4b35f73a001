package plan

import (
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/record"
)

// Verb is what is done to an object.
type Verb string

// The verbs. Reconciled is a HelmRelease that stays as it is, and that Flux is asked to act on.
const (
	Created    Verb = "created"
	Configured Verb = "configured"
	Reconciled Verb = "reconciled"
	Unchanged  Verb = "unchanged"
	Deleted    Verb = "deleted"
	Patched    Verb = "patched"
)

// Action is what is done to one object, as reports list it.
type Action struct {
	object.Ref
	Verb Verb `json:"action"`
	// Detail gives a patch's label changes.
	Detail string `json:"detail,omitempty"`
}

// Actions lists every object of the stack, and whatever else the plan writes.
func (p *Plan) Actions() (actions []Action) {
	actions = otherActions(p.Retires, nil, nil)
	for _, o := range p.Objects() {
		verb := Unchanged
		switch {
		case o.Live == nil:
			verb = Created
		case o.Changed():
			verb = Configured
		case slices.ContainsFunc(p.Releases, func(r *ReleasePlan) bool { return r.Helm == o && r.Reconcile }):
			verb = Reconciled
		}
		actions = append(actions, Action{Ref: o.Ref, Verb: verb})
	}
	return append(actions, otherActions(slices.Concat(p.Deletes, p.StalePolicies, p.Handover), p.Nodes, p.Clients)...)
}

// Actions lists what the removal writes.
func (r *Removal) Actions() []Action {
	return otherActions(slices.Concat([]object.Ref{record.Ref(r.Record.Namespace)}, r.Deletes, r.ClientPolicies), r.Nodes, r.Clients)
}

func otherActions(deletes []object.Ref, nodes []NodePatch, clients []ClientPatch) (actions []Action) {
	for _, ref := range slices.Backward(deletes) {
		actions = append(actions, Action{Ref: ref, Verb: Deleted})
	}
	for _, n := range nodes {
		actions = append(actions, Action{Ref: n.Ref(), Verb: Patched, Detail: n.Describe()})
	}
	for _, c := range clients {
		actions = append(actions, Action{Ref: c.Ref, Verb: Patched, Detail: c.Describe()})
	}
	return actions
}

// Writes reports whether applying the plan changes anything.
func (p *Plan) Writes() bool {
	return p.Record.Changed() || p.CopyIsStale || slices.ContainsFunc(p.Actions(), func(a Action) bool { return a.Verb != Unchanged })
}
