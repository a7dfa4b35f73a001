// Package signature verifies cosign's signatures on a digest, in both of cosign's formats, with Sigstore's libraries.
package signature

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	sigstore "github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/options"
	"github.com/theupdateframework/go-tuf/v2/metadata/fetcher"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/ocirepo"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/transfer"
	"aicr.example/aicr/pkg/site"
)

// ErrUnsigned is the error for a digest with no signature at all.
var ErrUnsigned = errors.New("it has no signature")

// IsSignature picks the layers that Verify takes, by their media type.
func IsSignature(mediaType string) bool {
	return mediaType == simpleSigningType || strings.HasPrefix(mediaType, bundleTypePrefix)
}

// Verify returns nil if one of layers is signer's signature on digest. It uses the network only to fetch the public Sigstore's
// trusted root, for a keyless signer that has none.
func Verify(layers []ocirepo.Layer, digest string, signer site.Signer) error {
	if len(layers) == 0 {
		return ErrUnsigned
	}
	checkers, err := newCheckers(signer)
	if err != nil {
		return err
	}
	var reasons []string
	for _, layer := range layers {
		for _, c := range checkers {
			check := c.checkBundle
			if layer.MediaType == simpleSigningType {
				check = c.checkSimpleSigning
			}
			err := check(layer, digest)
			if err == nil {
				return nil
			}
			if !slices.Contains(reasons, err.Error()) {
				reasons = append(reasons, err.Error())
			}
		}
	}
	return fmt.Errorf("none of its signatures fits: %s", report.Some(reasons, 3))
}

// checker holds signatures against one signer.
type checker struct {
	verifier *verify.Verifier
	signer   verify.PolicyOption
	keyless  bool
}

// newCheckers returns one checker for each way in which cosign may have signed as signer.
func newCheckers(signer site.Signer) (checkers []checker, err error) {
	if signer.Key == "" {
		c, err := newKeylessChecker(signer)
		return []checker{c}, err
	}
	key, err := cryptoutils.UnmarshalPEMToPublicKey([]byte(signer.Key))
	if err != nil {
		return nil, err
	}
	for _, algorithm := range algorithmsFor(key) {
		c, err := newKeyChecker(key, algorithm)
		if err != nil {
			return nil, err
		}
		checkers = append(checkers, c)
	}
	return checkers, nil
}

// algorithmsFor lists how a key may have signed, which a signature does not say. cosign 3 hashes by the size of the curve,
// and may hash before Ed25519. Other signers take SHA-256 for any key.
func algorithmsFor(key crypto.PublicKey) []sigstore.LoadOption {
	algorithms := []sigstore.LoadOption{options.WithHash(crypto.SHA256)}
	switch key := key.(type) {
	case ed25519.PublicKey:
		return append(algorithms, options.WithED25519ph())
	case *ecdsa.PublicKey:
		switch key.Curve {
		case elliptic.P384():
			return append(algorithms, options.WithHash(crypto.SHA384))
		case elliptic.P521():
			return append(algorithms, options.WithHash(crypto.SHA512))
		}
	}
	return algorithms
}

func newKeyChecker(key crypto.PublicKey, algorithm sigstore.LoadOption) (checker, error) {
	keyVerifier, err := sigstore.LoadVerifierWithOpts(key, algorithm)
	if err != nil {
		return checker{}, err
	}
	material := root.NewTrustedPublicKeyMaterial(func(string) (root.TimeConstrainedVerifier, error) {
		return root.NewExpiringKey(keyVerifier, time.Time{}, time.Time{}), nil
	})
	// A key does not expire, so it needs no log to say when it signed.
	verifier, err := verify.NewVerifier(material, verify.WithNoObserverTimestamps())
	return checker{verifier: verifier, signer: verify.WithKey()}, err
}

// newKeylessChecker wants proof from each kind of log that the trusted root has.
func newKeylessChecker(signer site.Signer) (checker, error) {
	trusted, err := trustedRoot(signer)
	if err != nil {
		return checker{}, err
	}
	required := []verify.VerifierOption{verify.WithObserverTimestamps(1)}
	if len(trusted.RekorLogs()) > 0 {
		required = append(required, verify.WithTransparencyLog(1))
	}
	if len(trusted.CTLogs()) > 0 {
		required = append(required, verify.WithSignedCertificateTimestamps(1))
	}
	identity, err := verify.NewShortCertificateIdentity(signer.Issuer, "", signer.Identity, signer.IdentityRegexp)
	if err != nil {
		return checker{}, err
	}
	verifier, err := verify.NewVerifier(trusted, required...)
	return checker{verifier: verifier, signer: verify.WithCertificateIdentity(identity), keyless: true}, err
}

func trustedRoot(signer site.Signer) (*root.TrustedRoot, error) {
	if signer.TrustedRoot != "" {
		trusted, err := root.NewTrustedRootFromJSON([]byte(signer.TrustedRoot))
		if err != nil {
			return nil, fmt.Errorf("the trusted root cannot be read (%w): give what cosign trusted-root create writes", err)
		}
		return trusted, nil
	}
	settings := tuf.DefaultOptions().WithDisableLocalCache()
	downloader := fetcher.NewDefaultFetcher()
	downloader.SetHTTPClient(&http.Client{Timeout: transfer.IdleTimeout})
	trusted, err := root.FetchTrustedRootWithOptions(settings.WithFetcher(downloader))
	if err != nil {
		return nil, hint.Errorf("cannot fetch Sigstore's trusted root: %w", err).WithHint("without internet, give it with --trusted-root FILE")
	}
	return trusted, nil
}
