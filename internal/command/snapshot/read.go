package snapshot

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/cluster/snapshotfile"
	"aicr.example/aicr/internal/engine/trim"
)

// item is an object that was read.
type item struct {
	live object.Object
	role trim.Role
	// want, unless nil, is what a saved record says of it. matches says that it has not drifted from that.
	want    object.Object
	matches bool
	// isRecord says that its data is saved as it is.
	isRecord bool
}

// asRecorded gives a trimmed object that has not drifted all that the record says of it. That is no secret, and it also stands for the
// server's dry run, which tells whether another spelling is the same value. One that has drifted goes on lacking something.
func (it item) asRecorded(trimmed object.Object) object.Object {
	if !it.matches || it.live.Kind() == object.Namespace.Kind {
		return trimmed
	}
	return trim.Overlay(values.Map(trimmed), values.Map(it.want)).(values.Map)
}

// noteRead records how the reading of what ref names went, and returns any error but a missing permission.
func (t *taker) noteRead(ref object.Ref, err error) error {
	switch {
	case err == nil:
		t.Snapshot.Holds = append(t.Snapshot.Holds, snapshotfile.Scope(ref))
	case kube.IsForbidden(err):
		t.addGap(ref, cmp.Or(errors.Unwrap(err), err).Error())
		return nil
	}
	return err
}

func (t *taker) addGap(ref object.Ref, reason string) {
	t.Snapshot.Lacks = append(t.Snapshot.Lacks, snapshotfile.Gap{Scope: snapshotfile.Scope(ref), Reason: reason})
}

// noteRequiredRead is noteRead for what a command will miss, so that the user is told if it is refused.
func (t *taker) noteRequiredRead(ref object.Ref, err error) error {
	if kube.IsForbidden(err) {
		t.refused = append(t.refused, ref.Kind+" objects")
	}
	return t.noteRead(ref, err)
}

// fetch returns an object or nil, and notes that the snapshot can tell which.
func (t *taker) fetch(ctx context.Context, ref object.Ref) (object.Object, error) {
	live, err := t.client.Get(ctx, ref)
	if err == nil && t.Snapshot.Knows(ref) {
		return live, nil
	}
	return live, t.noteRequiredRead(ref, err)
}

// get saves each of refs that exists, unless a list has brought it already.
func (t *taker) get(ctx context.Context, refs ...object.Ref) error {
	for _, ref := range refs {
		if t.Snapshot.Knows(ref) || t.hasGap(ref) {
			continue
		}
		live, err := t.fetch(ctx, ref)
		if err != nil {
			return err
		}
		t.keep(live)
	}
	return nil
}

func (t *taker) hasGap(ref object.Ref) bool {
	return slices.ContainsFunc(t.Snapshot.Lacks, func(gap snapshotfile.Gap) bool { return object.Ref(gap.Scope) == ref })
}

func (t *taker) keep(objects ...object.Object) {
	for _, live := range objects {
		if live != nil && t.objects[live.Ref()] == nil {
			t.objects[live.Ref()] = &item{live: live}
		}
	}
}

// list saves the objects of a kind in each of namespaces, where "" is all.
func (t *taker) list(ctx context.Context, kind object.Ref, filter kube.Filter, namespaces ...string) error {
	for _, namespace := range namespaces {
		found, err := t.client.List(ctx, kind.In(namespace, ""), filter)
		t.keep(found...)
		if err := t.noteRequiredRead(kind.In(namespace, ""), err); err != nil {
			return err
		}
	}
	return nil
}

// ofKind returns what has been read of a kind.
func (t *taker) ofKind(kind object.Ref) (found []object.Object) {
	for _, it := range t.inOrder() {
		if ref := it.live.Ref(); ref.Kind == kind.Kind && ref.Group() == kind.Group() {
			found = append(found, it.live)
		}
	}
	return found
}

func (t *taker) inOrder() (items []*item) {
	byName := func(a, b object.Ref) int {
		return cmp.Or(cmp.Compare(a.String(), b.String()), cmp.Compare(a.APIVersion, b.APIVersion))
	}
	for _, ref := range slices.SortedFunc(maps.Keys(t.objects), byName) {
		items = append(items, t.objects[ref])
	}
	return items
}

func distinct(names []string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
}
