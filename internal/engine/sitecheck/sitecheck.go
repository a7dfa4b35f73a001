// Package sitecheck gives the findings that follow from a bundle and a site alone, whatever the cluster.
package sitecheck

import (
	"aicr.example/aicr/internal/deploy/desired"
	"aicr.example/aicr/internal/engine/finding"
)

const (
	// SiteEntry is an entry of a site that does less than it says.
	SiteEntry finding.Kind = "site"
	// FromSecret is a value that a chart was rendered without, as it comes from a Secret.
	FromSecret finding.Kind = "value-from-secret"
)

// Warnings returns what filling the bundle with the site has warned of.
func Warnings(st *desired.Stack) []finding.Finding {
	return finding.FromTexts(SiteEntry, finding.Warning, st.Warnings)
}

// SecretValues says for each value from a Secret that a chart is rendered without it.
func SecretValues(st *desired.Stack) (notes []finding.Finding) {
	for _, c := range st.Components {
		for _, secret := range c.SecretValues {
			f := finding.Notef(FromSecret, "%s:%s comes from the Secret %s, and was rendered with a marker", c.Name, secret.Path, secret.Secret)
			notes = append(notes, f.About(c.Name, secret.Path.String()))
		}
	}
	return notes
}
