package flux

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
)

// SecretValue is one Helm value that the deployer reads from a Secret.
type SecretValue struct {
	Path        values.Path
	Secret, Key string
}

// targetPath is what the HelmRelease's schema allows there, less list indexes.
var targetPath = regexp.MustCompile(`^([\w./-]|\\\.){1,250}$`)

// ParseSecretValue reads a value's path, and the SECRET/KEY that holds it.
func ParseSecretValue(path, reference string) (v SecretValue, err error) {
	if v.Path, err = values.ParsePath(path); err != nil {
		return v, err
	}
	if !targetPath.MatchString(v.Path.String()) {
		return v, errors.New("Flux takes a value from a Secret only at a path of up to 250 letters, digits and _-./")
	}
	v.Secret, v.Key, _ = strings.Cut(reference, "/")
	// The reference is left out of the error, in case someone has typed the secret itself.
	if len(validation.IsDNS1123Subdomain(v.Secret))+len(validation.IsConfigMapKey(v.Key)) > 0 {
		return v, errors.New("name a Secret and one of its keys as SECRET/KEY, like grafana/password, with no namespace")
	}
	return v, nil
}

// SecretValues reads a normalized site's entries for one component, sorted by path.
func SecretValues(byPath map[string]string) (out []SecretValue) {
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		v, _ := ParseSecretValue(path, byPath[path]) // normalizing the site has checked it
		out = append(out, v)
	}
	return out
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// SuggestSecretValue names a Secret for one value alone, so that a fix can create it. ok is false for a path that Flux cannot set.
func SuggestSecretValue(component string, path values.Path) (v SecretValue, ok bool) {
	name := notInName.ReplaceAllString(strings.ToLower(component+"-"+path.String()), "-")
	v, err := ParseSecretValue(path.String(), strings.TrimRight(name, "-")+"/value")
	return v, err == nil
}

// Reference is SECRET/KEY.
func (v SecretValue) Reference() string { return v.Secret + "/" + v.Key }

const markerPrefix = "$(from the Secret "

// Marker takes the value's place wherever aicr renders or compares values.
func (v SecretValue) Marker() string { return fmt.Sprintf("%s%s/%s)", markerPrefix, v.Secret, v.Key) }

// IsSecretMarker reports whether value is a SecretValue's.
func IsSecretMarker(value any) bool {
	text, _ := value.(string)
	return strings.HasPrefix(text, markerPrefix)
}

// ReadSecrets makes release read each of secrets, after its ConfigMaps.
func ReadSecrets(release *helmv2.HelmRelease, secrets []SecretValue) {
	for _, v := range secrets {
		reference := helmv2.ValuesReference{Kind: object.Secret.Kind, Name: v.Secret, ValuesKey: v.Key, TargetPath: v.Path.String()}
		release.Spec.ValuesFrom = append(release.Spec.ValuesFrom, reference)
	}
}

var setEscapes = strings.NewReplacer(`\\`, "", `\,`, "", `\{`, "")

// SurvivesTargetPath reports whether text has none of the syntax of Helm's --set, through which Flux passes a Secret's value.
// After a comma, the rest would set another path.
func SurvivesTargetPath(text string) bool {
	opensList := strings.HasPrefix(strings.TrimLeft(text, `"'`), "{")
	return !opensList && !strings.ContainsAny(setEscapes.Replace(text), `,\`)
}
