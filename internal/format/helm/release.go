// Package helm reads what Helm stores in a cluster about its releases, and knows the objects that wrap values. Charts belong to render.
package helm

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"aicr.example/aicr/internal/base/values"
)

// Helm's annotations on each object of a release.
const (
	ReleaseAnnotation   = "meta.helm.sh/release-name"
	NamespaceAnnotation = "meta.helm.sh/release-namespace"
)

// MaxReleaseName is the most characters that Helm allows in a release's name.
const MaxReleaseName = 53

// CurrentSecrets selects the Secrets of the releases that are installed.
const CurrentSecrets = "owner=helm,status notin (superseded,uninstalled)"

// MaxChartSize is Helm's limit on a chart, which is also most of a stored release.
const MaxChartSize = 100 << 20

// Release is one revision of a release.
type Release struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Revision  int    `json:"version,omitempty"`
	Chart     struct {
		Metadata struct {
			Name    string `json:"name"`
			Version string `json:"version"`
		} `json:"metadata"`
		// Defaults are the chart's own values. Helm does not store those of its subcharts.
		Defaults values.Map `json:"values,omitempty"`
	} `json:"chart"`
	Info struct {
		Status      string `json:"status"`
		Description string `json:"description,omitempty"`
	} `json:"info,omitzero"`
	// Values are those that the user gave.
	Values   values.Map `json:"config,omitempty"`
	Manifest string     `json:"manifest,omitempty"`
	// StoredIn is the namespace of Helm's Secret. HasDigest says that Flux took the chart from a registry.
	StoredIn  string `json:"-"`
	HasDigest bool   `json:"-"`
	// Saved is nil unless the release comes from a snapshot.
	Saved *Saved `json:"saved,omitempty"`
}

// Storage returns the namespace that has the release's history. Flux may keep that apart from the release.
func (r Release) Storage() string { return cmp.Or(r.StoredIn, r.Namespace) }

// Latest returns the latest revision of each release among Helm's Secrets.
func Latest(secrets []corev1.Secret) (releases []Release) {
	for _, secret := range secrets {
		release, err := decode(secret.Data["release"])
		if err != nil { // not Helm's after all, or damaged: its labels still say that the name is taken
			release = Release{Name: secret.Labels["name"], Namespace: secret.Namespace}
		}
		release.StoredIn = secret.Namespace
		i := slices.IndexFunc(releases, func(r Release) bool { return r.Name == release.Name && r.StoredIn == release.StoredIn })
		switch {
		case i < 0:
			releases = append(releases, release)
		case release.Revision > releases[i].Revision:
			releases[i] = release
		}
	}
	return releases
}

func decode(stored []byte) (release Release, err error) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(stored)))
	if err != nil {
		return release, err
	}
	data, err := io.ReadAll(io.LimitReader(unzipped, MaxChartSize))
	if err != nil {
		return release, err
	}
	err = kjson.Unmarshal(data, &release)
	release.Chart.Metadata.Version, _, release.HasDigest = strings.Cut(release.Chart.Metadata.Version, "+") // Flux adds a digest there
	return release, err
}
