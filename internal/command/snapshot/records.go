package snapshot

import (
	"context"
	"fmt"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/trim"
	"aicr.example/aicr/internal/format/deployer"
)

// readRecords reads the record in namespace, and any that is where a deployer keeps one by default.
func (t *taker) readRecords(ctx context.Context, namespace string) error {
	namespaces := []string{namespace}
	for _, tool := range deployer.All {
		namespaces = append(namespaces, tool.Namespace)
	}
	for _, in := range distinct(namespaces) {
		if err := t.readRecord(ctx, in, in == namespace); err != nil {
			return err
		}
	}
	return nil
}

// readRecord saves the record or else its copy. Of a copy that is not read, it saves the name.
func (t *taker) readRecord(ctx context.Context, namespace string, isNamed bool) error {
	var found bool
	for _, ref := range []object.Ref{record.Ref(namespace), record.CopyRef(namespace)} {
		live, err := t.client.Get(ctx, ref)
		note := t.noteRead
		if isNamed { // elsewhere, one that may not be read counts as absent
			note = t.noteRequiredRead
		}
		if err := note(ref, err); err != nil {
			return err
		}
		if found || kube.IsForbidden(err) {
			t.keep(live)
		} else if live != nil {
			t.addRecord(ctx, live)
		}
		found = live != nil || err != nil
	}
	return nil
}

func (t *taker) addRecord(ctx context.Context, live object.Object) {
	leaveOut := func(why string) {
		t.addGap(live.Ref(), fmt.Sprintf("the snapshot leaves it out, as it %s", why))
		const format = "%s is left out with the objects that repeat it, as it %s; so check, diff and import cannot use this snapshot"
		t.Add(finding.Warningf(NotSaved, format, live.Ref(), why).About("", live.Ref().String()))
	}
	recorded, trees, err := decodeRecord(live)
	if err != nil {
		leaveOut("cannot be searched for secrets: " + redact.Text(hint.Cause(err)))
		return
	}
	recorded.CollectSecrets(redact.From(ctx))
	t.components = append(t.components, recorded.Content.Components...)
	stack, _ := recorded.Stack() // each command that needs it reports the error
	if stack != nil {
		t.stacks = append(t.stacks, stack)
	}
	if secrets := t.learnSecrets(trees); len(secrets) > 0 {
		leaveOut(fmt.Sprintf("holds a secret in clear at %s", secrets[0]))
		t.withheld = append(t.withheld, recorded)
		return
	}
	for _, c := range recorded.Content.Components {
		if stack != nil && stack.Component(c.Name) != nil { // a mirror or a pool makes values that neither has
			t.standIns.Keep(stack.Component(c.Name).Tree())
		}
	}
	t.objects[live.Ref()] = &item{live: live, role: trim.Installed, isRecord: true}
	t.records = append(t.records, recorded)
}

// recordedNamespaces are those of the recorded stacks' components.
func (t *taker) recordedNamespaces() (namespaces []string) {
	for _, r := range t.records {
		for _, c := range r.Content.Components {
			namespaces = append(namespaces, c.Namespace)
		}
	}
	return distinct(namespaces)
}
