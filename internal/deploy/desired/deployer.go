package desired

import (
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/format/deployer"
)

// CheckFluxSettings refuses the site's flux settings that would have no effect with tool.
func (st *Stack) CheckFluxSettings(tool deployer.Tool) error {
	settings := st.Site.Flux
	used := tool.Settings
	if st.hasRegistryMirror() {
		used = slices.Concat(used, tool.MirrorSettings)
	}
	if settings.Verify != nil && !slices.Contains(used, "verify") {
		return hint.Errorf("the site has flux.verify, and nothing would check the signature: " +
			"only Flux does, for an oci:// bundle under --export").
			WithHint("remove flux.verify from the site file, and have aicr check it: add --verify-key - --verify-key FILE")
	}
	hasRelease := slices.ContainsFunc(st.Components, func(c Component) bool { return c.HasChart() })
	if settings.RunAs != "" && tool.Name == deployer.Direct.Name && !hasRelease {
		return hint.Errorf("the site's flux.runAs has no effect: the bundle has only manifests, which aicr applies itself").WithHint("remove it")
	}
	for _, field := range values.Leaves(values.From(settings).(values.Map)) {
		if !slices.Contains(used, field[0]) {
			return hint.Errorf("the site's flux.%s has no effect on this way of installing", field[0]).
				WithHint("remove it; docs/reference/formats.md says which way uses which setting")
		}
	}
	if st.hasRegistryMirror() && settings.ServiceAccountName != "" && settings.SecretRef.Name == "" {
		return st.checkServiceAccountLogin()
	}
	return nil
}

// checkServiceAccountLogin refuses a chart that Flux would fetch from the mirror without the login that the site names.
func (st *Stack) checkServiceAccountLogin() error {
	i := slices.IndexFunc(st.Components, func(c Component) bool { return c.Chart.PlainVersion })
	if i < 0 {
		return nil
	}
	return hint.Errorf("Flux cannot log in to the mirror with flux.serviceAccountName for %s: "+
		"its chart has plainVersion, and so comes through a HelmRepository, which takes no service account", st.Components[i].Name).
		WithHint("add flux.secretRef; or remove flux.serviceAccountName, and let flux.provider use source-controller's own identity")
}
