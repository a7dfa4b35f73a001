package flux

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/util/validation"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
)

// SecretValue is one Helm value that the deployer reads from a Secret.
type SecretValue struct {
	Path        values.Path
	Secret, Key string
	// Literal has Flux take the text as it is. Without it, Flux passes the text through Helm's --set.
	Literal bool
}

// targetPath is what the HelmRelease's schema allows there, less list indexes.
var targetPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([\w./-]|\\\.){1,250}$`) })

// ParseSecretValue reads a value's path, and the SECRET/KEY that holds it.
func ParseSecretValue(path, reference string) (v SecretValue, err error) {
	if v.Path, err = values.ParsePath(path); err != nil {
		return v, err
	}
	if !targetPath().MatchString(v.Path.String()) {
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

// ReadSecrets makes release read each of secrets, after its ConfigMaps, and no other Secret.
func ReadSecrets(release *helmv2.HelmRelease, secrets []SecretValue) {
	isSecret := func(ref helmv2.ValuesReference) bool { return ref.Kind == object.Secret.Kind }
	release.Spec.ValuesFrom = slices.DeleteFunc(release.Spec.ValuesFrom, isSecret)
	for _, v := range secrets {
		release.Spec.ValuesFrom = append(release.Spec.ValuesFrom, helmv2.ValuesReference{
			Kind: object.Secret.Kind, Name: v.Secret, ValuesKey: v.Key, TargetPath: v.Path.String(), Literal: v.Literal,
		})
	}
}

// ReadBy reports whether release reads v's key into one value, and whether it takes that literally.
func (v SecretValue) ReadBy(release helmv2.HelmRelease) (reads, literally bool) {
	for _, ref := range release.Spec.ValuesFrom {
		if ref.Kind == object.Secret.Kind && ref.Name == v.Secret && ref.ValuesKey == v.Key && ref.TargetPath == v.Path.String() {
			return true, ref.Literal
		}
	}
	return false, false
}

// HasLiteral reports whether the CRD of HelmRelease has the field for SecretValue.Literal, as it does from Flux 2.9.
func HasLiteral(crd object.Object) bool {
	return slices.ContainsFunc(crd.Items("spec", "versions"), func(version object.Object) bool {
		spec := object.Object(version.Map("schema", "openAPIV3Schema", "properties", "spec", "properties"))
		return version.Text("name") == helmv2.GroupVersion.Version && spec.Map("valuesFrom", "items", "properties", "literal") != nil
	})
}

// ThroughSet returns what Flux makes of a Secret's text without Literal. ok is false where that is not the text that was meant:
// after a comma the rest sets another path, a lone backslash is dropped, and a number, a list or a switch is no text.
func ThroughSet(text string) (value string, ok bool) {
	isQuoted := false
	for _, quote := range []string{`"`, `'`} {
		if strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) {
			isQuoted = true
			text = strings.Trim(text, `"'`)
		}
	}
	read, err := values.ReadAsSet(text, isQuoted)
	value, isText := read.(string)
	return value, err == nil && isText && !strings.ContainsAny(setEscapes.Replace(text), `,\`)
}

var setEscapes = strings.NewReplacer(`\\`, "", `\,`, "", `\{`, "")

// Spellings returns the forms in which a message may quote a Secret's text, whole or as --set has cut it up.
func Spellings(text string) []string {
	value, _ := ThroughSet(text)
	spellings := append(strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '=' }), text, strings.TrimSpace(text), value)
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		spellings = append(spellings, fmt.Sprint(number))
	}
	return spellings
}

var (
	secretError = regexp.MustCompile(`(?s)(could not resolve Secret chart values reference '[^']*' with key '[^']*': )(.*)`)
	absent      = regexp.MustCompile(`^(secrets "[^"]*"|key|resource|Secret "[^"]*") not found$|^secrets "[^"]*" is forbidden: `)
)

// withoutSecretText cuts off the error of Helm's parser in Flux's message, as that quotes the Secret.
func withoutSecretText(message string) string {
	match := secretError.FindStringSubmatch(message)
	if match == nil || absent.MatchString(match[2]) {
		return message
	}
	return strings.TrimSuffix(message, match[2]) + "its text cannot be parsed"
}
