package site

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"aicr.example/aicr/internal/base/suggest"
)

// Flux says how the cluster reaches the site's registry, for the bundle and for a chart mirror, and as whom Flux acts.
type Flux struct {
	// SecretRef names the Secret with the registry's credentials.
	SecretRef SecretRef `json:"secretRef,omitzero"`
	// CertSecretRef names the Secret with the registry's certificates.
	CertSecretRef SecretRef `json:"certSecretRef,omitzero"`
	// Provider is the cloud whose workload identity logs in to the registry.
	Provider string `json:"provider,omitempty"`
	// ServiceAccountName is the service account that logs in to the registry.
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// Insecure lets Flux use plain HTTP.
	Insecure bool `json:"insecure,omitempty"`
	// Verify makes Flux check the bundle's signature.
	Verify *Verify `json:"verify,omitempty"`
	// ChartMirror is the oci://PREFIX or the folder that aicr mirror wrote. Every chart then comes from there.
	ChartMirror string `json:"chartMirror,omitempty"`
	// ChartSecrets name, by component, the Secret for a chart's own repository.
	ChartSecrets map[string]SecretRef `json:"chartSecrets,omitempty"`
	// GitRepository is the Flux source that holds an export of a folder bundle.
	GitRepository string `json:"gitRepository,omitempty"`
	// LiteralSecrets has Flux take the text of each of secretValues as it is. It needs Flux 2.9; a direct install finds that out itself.
	LiteralSecrets bool `json:"literalSecrets,omitempty"`
	// RunAs is the service account, in Flux's namespace, that HelmReleases and Kustomizations are applied as.
	RunAs string `json:"runAs,omitempty"`
}

// Validate checks what Flux would reject only later.
func (f Flux) Validate() error {
	providers := []string{"generic", "aws", "azure", "gcp"}
	if f.Provider != "" && !slices.Contains(providers, f.Provider) {
		return suggest.Unknown("provider", f.Provider, providers)
	}
	if scheme, _, ok := strings.Cut(f.ChartMirror, "://"); ok && scheme != "oci" {
		return fmt.Errorf("chartMirror %q must be the oci://PREFIX or the folder that aicr mirror wrote", f.ChartMirror)
	}
	if f.RunAs != "" && len(validation.IsDNS1123Subdomain(f.RunAs)) > 0 {
		return fmt.Errorf("runAs %q is not a service account's name: give just the name of one in Flux's namespace, like gpu-stack", f.RunAs)
	}
	if f.ChartMirror != "" && len(f.ChartSecrets) > 0 {
		return errors.New("chartSecrets has no effect beside chartMirror, which uses secretRef; remove one")
	}
	return nil
}

// SecretRef names a Secret in Flux's namespace. In a file it is {name: NAME}, or just the name.
type SecretRef struct {
	Name string `json:"name"`
}

// UnmarshalText reads the bare name.
func (s *SecretRef) UnmarshalText(text []byte) error {
	s.Name = string(text)
	return s.Validate()
}

// Validate applies Kubernetes' rule for a Secret's name.
func (s SecretRef) Validate() error {
	if len(validation.IsDNS1123Subdomain(s.Name)) > 0 {
		return fmt.Errorf("%q is not a Secret's name: use lower-case letters, digits, '-' and '.'", s.Name)
	}
	return nil
}

// Verify is an OCIRepository's spec.verify.
type Verify struct {
	// Provider is cosign or notation.
	Provider string `json:"provider"`
	// SecretRef names the Secret with the public keys.
	SecretRef SecretRef `json:"secretRef,omitzero"`
	// MatchOIDCIdentity lists the signers of keyless signatures.
	MatchOIDCIdentity []OIDCIdentity `json:"matchOIDCIdentity,omitempty"`
}

// OIDCIdentity is a signer of keyless signatures. Both fields are regular expressions.
type OIDCIdentity struct {
	// Issuer matches the OIDC issuer's URL.
	Issuer string `json:"issuer"`
	// Subject matches the certificate's subject.
	Subject string `json:"subject"`
}

// Validate refuses a verification that anyone's signature would pass.
func (v Verify) Validate() error {
	providers := []string{"cosign", "notation"}
	if !slices.Contains(providers, v.Provider) {
		return suggest.Unknown("verify provider", v.Provider, providers)
	}
	incomplete := slices.ContainsFunc(v.MatchOIDCIdentity, func(id OIDCIdentity) bool { return id.Issuer == "" || id.Subject == "" })
	if incomplete || v.SecretRef.Name == "" && len(v.MatchOIDCIdentity) == 0 {
		return errors.New("verify would accept anyone's signature: add secretRef, or matchOIDCIdentity with issuer and subject")
	}
	return nil
}
