package export

import (
	"fmt"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/engine/sitecheck"
	"aicr.example/aicr/pkg/site"
)

// refuseInClear passes what Git has already. The folder's site.yaml does not count, as it may have been edited since,
// nor does the record of a direct install, which only the cluster has.
func (e *export) refuseInClear(before *folder) error {
	stored := []site.Site{before.state.Site}
	if e.Recorded.IsExported() {
		stored = append(stored, e.Recorded.Site)
	}
	return sitecheck.RefuseInClear(e.stack, e.state.tool(), stored...)
}

// askForSecrets tells the user of each Secret that the deployer will read, in the namespace where it looks.
func (e *export) askForSecrets() {
	for _, c := range e.stack.Components {
		for _, v := range c.SecretValues {
			e.next = append(e.next, fmt.Sprintf("see that %s has the key %s, for %s:%s",
				e.stack.SecretOf(c, v, e.state.tool()), v.Key, c.Name, v.Path))
		}
	}
	if s := e.stack.Site; len(s.SecretValues) > 0 && !s.Flux.LiteralSecrets && e.state.tool().MakesHelmReleases() {
		e.next = append(e.next, `with Flux 2.9, set flux.literalSecrets: true in the site file; `+
			`without it, a Secret's text needs a \ before each comma, each \ and a leading {, and quotes around a number`)
	}
}

func (e *export) refuseSecretsForArgo() error {
	for _, c := range e.stack.Components {
		if len(c.SecretValues) > 0 {
			name := c.Name + ":" + c.SecretValues[0].Path.String()
			return hint.Errorf("%s comes from a Secret, and an Argo CD Application cannot read a value from one", name).
				WithHint("drop it with --set-secret %s-, and --set the value with which the chart takes an existing Secret's name", name)
		}
	}
	return nil
}
