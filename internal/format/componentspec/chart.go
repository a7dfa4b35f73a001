package componentspec

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"aicr.example/aicr/internal/base/hint"
)

// Chart names one version of a Helm chart.
type Chart struct {
	// Repository is an https:// or oci:// address, without the chart's name.
	Repository string `json:"repository"`
	Name       string `json:"name"`
	Version    string `json:"version"`
	// PlainVersion keeps Flux from adding +DIGEST to the version, at the price of fetching the chart by its tag.
	PlainVersion bool `json:"plainVersion,omitempty"`
	// Lock is the zero value for a chart that is not locked.
	Lock ChartLock `json:"lock,omitzero"`
}

// ChartLock fixes a chart's content.
type ChartLock struct {
	// Digest and Size are those of the chart's archive.
	Digest string `json:"digest"`
	Size   int64  `json:"size"`
	// Manifest is the digest by which the chart's registry serves that archive, or "".
	Manifest string `json:"manifest,omitempty"`
}

// LockOf returns the lock that only archive fits.
func LockOf(archive []byte) ChartLock {
	return ChartLock{Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(archive)), Size: int64(len(archive))}
}

var digestForm = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// Validate refuses a lock that aicr cannot have written.
func (l ChartLock) Validate() error {
	if !digestForm.MatchString(l.Digest) || l.Size <= 0 || l.Manifest != "" && !digestForm.MatchString(l.Manifest) {
		return errors.New("a chart's lock needs a size, and digests like sha256:HEX; write it again with aicr recipe lock")
	}
	return nil
}

// IsLocked reports whether the chart's content is fixed.
func (c Chart) IsLocked() bool { return c.Lock != ChartLock{} }

// Unlocked returns the chart by its address and version alone.
func (c Chart) Unlocked() Chart {
	return Chart{Repository: c.Repository, Name: c.Name, Version: c.Version}
}

// WithLock returns the chart locked. It keeps the manifest's digest only where Flux can fetch by it.
func (c Chart) WithLock(lock ChartLock) Chart {
	c.Lock = lock
	if !c.UsesOCIRepository() {
		c.Lock.Manifest = ""
	}
	return c
}

// IsOCI reports whether the chart lives in an OCI registry.
func (c Chart) IsOCI() bool { return strings.HasPrefix(c.Repository, "oci://") }

// UsesOCIRepository reports whether Flux gets the chart through an OCIRepository, and not a HelmRepository.
// Only the former can pin a digest, and only with it does helm-controller add +DIGEST to the chart's version.
func (c Chart) UsesOCIRepository() bool { return c.IsOCI() && !c.PlainVersion }

// Tag is the version as a registry holds it: a tag cannot have a "+".
func (c Chart) Tag() string { return strings.ReplaceAll(c.Version, "+", "_") }

// URL is the address of the chart's OCI repository.
func (c Chart) URL() string { return c.Repository + "/" + c.Name }

// FileName is the name of the chart's archive.
func (c Chart) FileName() string { return c.Name + "-" + c.Version + ".tgz" }

var chartName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]*$`)

// Validate makes sure that Flux can fetch the chart, and that every site gets the same one.
func (c Chart) Validate() error {
	u, err := url.Parse(c.Repository)
	switch {
	case err != nil || u.Host == "" || !slices.Contains([]string{"https", "http", "oci"}, u.Scheme):
		return fmt.Errorf("Flux cannot fetch a chart from %q: set helm.defaultRepository to an https:// or oci:// address", c.Repository)
	case u.User != nil:
		return hint.Errorf("the repository %s holds credentials, which every site would see", u.Redacted()).
			WithHint("remove them, and name a Secret in the site's flux.chartSecrets")
	case !chartName.MatchString(c.Name):
		return fmt.Errorf("invalid chart name %q: use letters, digits, '.', '_' and '-'", c.Name)
	case c.Version == "":
		return errors.New("no chart version is given: set version in the recipe, or helm.defaultVersion in the registry")
	}
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(c.Version, "v")); err != nil {
		return fmt.Errorf("the version %q is not one exact version, so sites could install different charts: write it like 1.2.3", c.Version)
	}
	if c.IsLocked() {
		return c.Lock.Validate()
	}
	return nil
}
