package siteedit

import (
	"fmt"
	"slices"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/pkg/bundle"
	"aicr.example/aicr/pkg/site"
)

// editor is a site while flags are applied to it.
type editor struct {
	site   site.Site
	bundle *bundle.Bundle
	flags  *Flags
	// lenient lets a removal find nothing.
	lenient bool
	// removed are this run's removals, and removedEarlier those on record.
	removed, removedEarlier Removals
}

// applyFlags edits a copy of the site that the editor started with.
func (e *editor) applyFlags(f *Flags) error {
	var err error
	e.flags = f
	e.site, err = e.site.Normalized()
	if err != nil {
		return err
	}
	e.site.ResolveAliases(e.bundle.Index)
	usedBefore := allowancesInUse(e.site)
	for _, flag := range Table() {
		args := f.args[flag.Name]
		if args == nil {
			continue
		}
		if err := flag.edit(e, "--"+flag.Name, *args); err != nil {
			return err
		}
	}
	// An allowance goes with its value, or it would let the next one pass unseen.
	e.site.AllowSecrets = without(e.site.AllowSecrets, without(usedBefore, allowancesInUse(e.site)))
	if f.Signer != nil {
		e.site.Verify = *f.Signer
	}
	e.site, err = e.site.Normalized()
	return err
}

// entryEdit is the edit of a flag whose argument adds one entry, or with a trailing "-" removes one.
type entryEdit struct {
	// split cuts an argument that may be a list into its items. It is nil for a flag that takes no lists.
	split func(arg string) []string
	// add returns a key, or "". Two different arguments with one key contradict each other.
	add    func(e *editor, arg string) (key string, err error)
	remove removeFunc
}

// removeFunc removes the entry that arg names, and reports whether the site had it.
type removeFunc func(e *editor, arg string) (found bool, err error)

// apply does the removals first, so that the order of the arguments does not matter.
func (edit entryEdit) apply(e *editor, flag string, args []string) error {
	var additions []string
	for _, item := range edit.items(args) {
		arg, isRemoval := strings.CutSuffix(item, "-")
		if !isRemoval {
			additions = append(additions, arg)
			continue
		}
		if err := e.remove(Entry{Flag: flag, Value: item}, arg, edit.remove); err != nil {
			return err
		}
	}
	argByKey := map[string]string{}
	for _, arg := range additions {
		key, err := edit.add(e, arg)
		if err != nil {
			return fmt.Errorf("%s %s: %w", flag, arg, err)
		}
		if slices.Contains(e.removed, Entry{Flag: flag, Value: arg + "-"}) {
			return fmt.Errorf("%s %s contradicts %s %s-: keep one", flag, arg, flag, arg)
		}
		earlier, seen := argByKey[key]
		if key != "" && seen && earlier != arg {
			return fmt.Errorf("%s %s contradicts %s %s: keep one", flag, arg, flag, earlier)
		}
		argByKey[key] = arg
	}
	return nil
}

func (edit entryEdit) items(args []string) []string {
	var out []string
	for _, arg := range args {
		var items []string
		if edit.split != nil {
			items = edit.split(arg)
		}
		if len(items) == 0 { // an empty argument stays, to be refused
			items = []string{arg}
		}
		for _, item := range items {
			out = append(out, strings.TrimSpace(item))
		}
	}
	return out
}

// remove applies one removal, which names arg. It refuses one that has never had anything to remove.
func (e *editor) remove(removal Entry, arg string, remove removeFunc) error {
	found, err := remove(e, arg)
	if err != nil {
		return fmt.Errorf("%s: %w", removal, err)
	}
	repeated := slices.Contains(e.removedEarlier, removal) || slices.Contains(e.removed, removal)
	if found || repeated {
		e.removed = append(e.removed, removal)
		return nil
	}
	if e.lenient {
		return nil
	}
	refusal := hint.Errorf("%s removes nothing: the site has no such entry", removal)
	present := removableBy(removal.Flag, e.site)
	if len(present) == 0 {
		return refusal.WithHint("only what a site added can be removed; a baked entry needs a new bundle")
	}
	return refusal.WithHint("it has: %s", strings.Join(present, ", "))
}

// deleteItem removes item from list, and reports whether it was there.
func deleteItem(list *[]string, item string) bool {
	found := slices.Contains(*list, item)
	*list = without(*list, []string{item})
	return found
}
