package bundlesource

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/pkg/oci"
)

var identityPattern = regexp.MustCompile(`^sha256:[0-9a-f]{12,64}$`)

// IsIdentity reports whether arg is a bundle's identity, whole or as reports cut it short. That names the bundle on record.
func IsIdentity(arg string) bool { return identityPattern.MatchString(arg) }

// ShortIdentity returns enough of an identity to tell the bundle from others.
func ShortIdentity(identity string) string { return fmt.Sprintf("%.19s", identity) }

// OpenOrRecorded is Open, but also takes an identity. The Source then has no Bundle, and only StandsFor the one on record.
func OpenOrRecorded(ctx context.Context, client *oci.Client, arg string) (*Source, error) {
	if IsIdentity(arg) {
		return &Source{Origin: Origin{Identity: arg}, isIdentity: true}, nil
	}
	return Open(ctx, client, arg)
}

// StandsFor reports whether s means the bundle in use: by its identity, or as the copy at Default of one that came from a registry.
// The registry's reference then stays on record.
func (s *Source) StandsFor(inUse Origin) bool {
	if s != nil && s.isIdentity {
		return strings.HasPrefix(inUse.Identity, s.Identity)
	}
	return s != nil && s.Implied && s.Identity == inUse.Identity && oci.IsReference(inUse.Reference)
}

// CheckImplied stops where s is not the bundle in use, and was only found at Default or named by an identity:
// adding a toleration must never upgrade a driver by accident.
func (s *Source) CheckImplied(inUse Origin) error {
	switch {
	case s == nil:
		return nil
	case s.isIdentity && inUse.Identity == "":
		return hint.Errorf("%s is the identity of a bundle on record, and there is no record here", s.Identity).
			WithHint("check -n, --context or --export, or name a folder, a .tgz archive or oci://REF")
	case s.isIdentity:
		return hint.Errorf("the bundle on record is %s, and not %s", inUse.Short(), s.Identity).
			WithHint("see with aicr status that this is the cluster that you mean, and what it needs now")
	case !s.Implied || inUse.Identity == "" || inUse.Identity == s.Identity:
		return nil
	}
	return hint.Errorf("two bundles could be meant: %s is %s, and the one on record is %s", Default, s.Short(), inUse).
		WithHint("name one: %s, or for the one on record %s", Default, ShortIdentity(inUse.Identity))
}

// DefaultIsOtherThan reports whether something other than the bundle with this identity is at Default, so that a command has to name it.
func DefaultIsOtherThan(identity string) bool {
	if _, err := os.Stat(Default); errors.Is(err, os.ErrNotExist) {
		return false
	}
	b, err := openLocal(Default)
	return err != nil || b.Identity() != identity
}
