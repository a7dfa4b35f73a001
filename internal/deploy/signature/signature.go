// Package signature verifies cosign's signatures on a digest, in both of cosign's formats, with Sigstore's libraries.
package signature

import (
	"crypto"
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
	c, err := newChecker(signer)
	if err != nil {
		return err
	}
	var reasons []string
	for _, layer := range layers {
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
	return fmt.Errorf("none of its signatures fits: %s", report.Some(reasons, 3))
}

// checker holds signatures against one signer.
type checker struct {
	verifier *verify.Verifier
	signer   verify.PolicyOption
	keyless  bool
}

func newChecker(signer site.Signer) (checker, error) {
	if signer.Key == "" {
		return newKeylessChecker(signer)
	}
	key, err := cryptoutils.UnmarshalPEMToPublicKey([]byte(signer.Key))
	if err != nil {
		return checker{}, err
	}
	keyVerifier, err := sigstore.LoadVerifier(key, crypto.SHA256)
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
	options := []verify.VerifierOption{verify.WithObserverTimestamps(1)}
	if len(trusted.RekorLogs()) > 0 {
		options = append(options, verify.WithTransparencyLog(1))
	}
	if len(trusted.CTLogs()) > 0 {
		options = append(options, verify.WithSignedCertificateTimestamps(1))
	}
	identity, err := verify.NewShortCertificateIdentity(signer.Issuer, "", signer.Identity, signer.IdentityRegexp)
	if err != nil {
		return checker{}, err
	}
	verifier, err := verify.NewVerifier(trusted, options...)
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
	options := tuf.DefaultOptions().WithDisableLocalCache()
	downloader := fetcher.NewDefaultFetcher()
	downloader.SetHTTPClient(&http.Client{Timeout: transfer.IdleTimeout})
	trusted, err := root.FetchTrustedRootWithOptions(options.WithFetcher(downloader))
	if err != nil {
		return nil, hint.Errorf("cannot fetch Sigstore's trusted root: %w", err).WithHint("without internet, give it with --trusted-root FILE")
	}
	return trusted, nil
}
