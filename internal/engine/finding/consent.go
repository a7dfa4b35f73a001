package finding

import "slices"

// Consent is what the user has agreed to: kinds of consequence, each with the subjects that were shown. The zero value is none.
type Consent struct {
	agreed map[agreement]bool
}

// agreement is one kind of consequence for one subject, node or workload.
type agreement struct {
	kind                        Kind
	cluster, component, subject string
}

func agreementsFor(f Finding) (needed []agreement) {
	for _, subject := range slices.Concat([]string{""}, f.Subjects, f.Nodes, f.Workloads) {
		needed = append(needed, agreement{kind: f.Kind, cluster: f.Place.Cluster, component: f.Component, subject: subject})
	}
	return needed
}

// Give notes that the user has agreed to those of findings that need it.
func (c *Consent) Give(findings []Finding) {
	if c.agreed == nil {
		c.agreed = map[agreement]bool{}
	}
	for _, f := range c.Missing(findings) {
		for _, a := range agreementsFor(f) {
			c.agreed[a] = true
		}
	}
}

// Missing returns the findings that need consent, and are of a kind or have a subject that the user has not agreed to.
func (c *Consent) Missing(findings []Finding) (missing []Finding) {
	for _, f := range findings {
		if f.NeedsConsent && slices.ContainsFunc(agreementsFor(f), func(a agreement) bool { return !c.agreed[a] }) {
			missing = append(missing, f)
		}
	}
	return missing
}
