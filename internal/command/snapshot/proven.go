package snapshot

import (
	"context"
	"fmt"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/trim"
	"aicr.example/aicr/internal/format/flux"
)

// readProven saves, beside each saved record, the last one that was proven healthy. status names the way back by it.
func (t *taker) readProven(ctx context.Context) error {
	for _, recorded := range t.records {
		ref := record.ProvenRef(recorded.Namespace)
		live, err := t.fetch(ctx, ref)
		if err != nil {
			return err
		}
		if live == nil {
			continue
		}
		proven, trees, err := decodeRecord(live)
		if err != nil { // only its name is saved, so that it cannot be read in the snapshot either
			t.keep(live)
			continue
		}
		proven.CollectSecrets(redact.From(ctx))
		secrets := secretsOfProven(trees, proven, recorded)
		if len(secrets) == 0 {
			t.objects[ref] = &item{live: live, role: trim.Installed, isRecord: true}
			continue
		}
		why := fmt.Sprintf("holds a secret in clear at %s", secrets[0])
		t.addGap(ref, "the snapshot leaves it out, as it "+why)
		t.Add(finding.Warningf(NotSaved, "%s is left out, as it %s; so status cannot tell what was proven healthy", ref, why).
			About("", ref.String()))
	}
	return nil
}

// secretsOfProven also counts a value that the site has since moved to a Secret, whatever its key.
func secretsOfProven(trees []tree, proven, current record.Record) []redact.Location {
	found := findSecrets(trees)
	for component, byPath := range current.Site.SecretValues {
		for _, secret := range flux.SecretValues(byPath) {
			if _, isSet := values.Get(proven.Site.Values[component], secret.Path); isSet {
				found = append(found, redact.InClear{Location: redact.Location{Component: component, Path: secret.Path}})
			}
		}
	}
	return redact.Unallowed(found, nil, nil)
}
