package signature

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	protodsse "github.com/sigstore/protobuf-specs/gen/pb-go/dsse"
	sigbundle "github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/testing/ca"
	"github.com/sigstore/sigstore-go/pkg/tlog"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/stretchr/testify/assert"

	"aicr.example/aicr/internal/base/ocirepo"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/site"
)

var digest, otherDigest = "sha256:" + strings.Repeat("a", 64), "sha256:" + strings.Repeat("b", 64)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func claim(digest string) []byte {
	return fmt.Appendf(nil, `{"critical": {"image": {"docker-manifest-digest": %q}, "type": "cosign container image signature"}}`, digest)
}

func TestAKey(t *testing.T) {
	t.Parallel()
	signer := func(key *ecdsa.PrivateKey) site.Signer {
		return site.Signer{Key: string(must(cryptoutils.MarshalPublicKeyToPEM(key.Public())))}
	}
	sign := func(key *ecdsa.PrivateKey, digest string) ocirepo.Layer {
		sum := sha256.Sum256(claim(digest))
		signature := base64.StdEncoding.EncodeToString(must(ecdsa.SignASN1(rand.Reader, key, sum[:])))
		return ocirepo.Layer{MediaType: simpleSigningType, Data: claim(digest), Annotations: map[string]string{signatureAnnotation: signature}}
	}
	ours := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	theirs := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	edited := sign(ours, otherDigest)
	edited.Data = claim(digest)

	assert.NoError(t, Verify([]ocirepo.Layer{sign(theirs, digest), sign(ours, digest)}, digest, signer(ours)))
	assert.ErrorIs(t, Verify(nil, digest, signer(ours)), ErrUnsigned)
	assert.ErrorContains(t, Verify([]ocirepo.Layer{sign(ours, otherDigest)}, digest, signer(ours)), "for another digest")
	for _, layer := range []ocirepo.Layer{sign(theirs, digest), edited, {MediaType: simpleSigningType}, {MediaType: bundleTypePrefix}} {
		assert.ErrorContains(t, Verify([]ocirepo.Layer{layer}, digest, signer(ours)), "none of its signatures fits")
	}
}

const identity, issuer = "ci@example.com", "https://issuer.example.com"

// simpleSigned has its time from the transparency log.
func simpleSigned(sigstore *ca.VirtualSigstore, digest string) ocirepo.Layer {
	entity := must(sigstore.Sign(identity, issuer, claim(digest)))
	entry := must(entity.TlogEntries())[0]
	logged := map[string]any{
		"body": entry.Body(), "integratedTime": entry.IntegratedTime().Unix(), "logIndex": entry.LogIndex(), "logID": must(sigstore.RekorLogID()),
	}
	promise := must(sigstore.RekorSignPayload(tlog.RekorPayload{
		Body: entry.Body(), IntegratedTime: entry.IntegratedTime().Unix(), LogIndex: entry.LogIndex(), LogID: must(sigstore.RekorLogID()),
	}))
	return ocirepo.Layer{MediaType: simpleSigningType, Data: claim(digest), Annotations: map[string]string{
		signatureAnnotation:   base64.StdEncoding.EncodeToString(must(entity.SignatureContent()).Signature()),
		certificateAnnotation: string(must(cryptoutils.MarshalCertificateToPEM(must(entity.VerificationContent()).Certificate()))),
		logEntryAnnotation:    string(values.JSON(map[string]any{"SignedEntryTimestamp": promise, "Payload": logged})),
	}}
}

// bundled has its time from a timestamp authority.
func bundled(sigstore *ca.VirtualSigstore, digest, predicate string) ocirepo.Layer {
	statement := fmt.Appendf(nil, `{"_type": "https://in-toto.io/Statement/v1", "subject": [{"digest": {"sha256": %q}}], `+
		`"predicateType": %q, "predicate": {}}`, strings.TrimPrefix(digest, "sha256:"), predicate)
	entity := must(sigstore.Attest(identity, issuer, statement))
	signed := must(sigbundle.NewBundle(&protobundle.Bundle{
		MediaType: bundleTypePrefix + ".v0.3+json",
		VerificationMaterial: &protobundle.VerificationMaterial{
			Content: &protobundle.VerificationMaterial_Certificate{
				Certificate: &protocommon.X509Certificate{RawBytes: must(entity.VerificationContent()).Certificate().Raw},
			},
			TimestampVerificationData: &protobundle.TimestampVerificationData{
				Rfc3161Timestamps: []*protocommon.RFC3161SignedTimestamp{{SignedTimestamp: must(entity.Timestamps())[0]}},
			},
		},
		Content: &protobundle.Bundle_DsseEnvelope{DsseEnvelope: &protodsse.Envelope{
			Payload: statement, PayloadType: "application/vnd.in-toto+json",
			Signatures: []*protodsse.Signature{{Sig: must(entity.SignatureContent()).Signature()}},
		}},
	}))
	return ocirepo.Layer{MediaType: signed.MediaType, Data: must(signed.MarshalJSON())}
}

func TestKeyless(t *testing.T) {
	t.Parallel()
	ours := must(ca.NewVirtualSigstore())
	theirs := must(ca.NewVirtualSigstore())
	rootOf := func(logs map[string]*root.TransparencyLog) string {
		for id, log := range logs {
			log.ID = must(hex.DecodeString(id))
		}
		trusted := must(root.NewTrustedRoot(root.TrustedRootMediaType01,
			ours.FulcioCertificateAuthorities(), nil, ours.TimestampingAuthorities(), logs))
		return string(must(trusted.MarshalJSON()))
	}
	withLog := rootOf(ours.RekorLogs())
	withoutLog := rootOf(nil)
	for _, tc := range []struct {
		trusted string
		sign    func(*ca.VirtualSigstore, string) ocirepo.Layer
	}{
		{withLog, simpleSigned},
		{withoutLog, func(s *ca.VirtualSigstore, digest string) ocirepo.Layer { return bundled(s, digest, signPredicate) }},
	} {
		t.Run(tc.trusted, func(t *testing.T) {
			good := tc.sign(ours, digest)
			try := func(layer ocirepo.Layer, signer site.Signer) error {
				signer.TrustedRoot = tc.trusted
				return Verify([]ocirepo.Layer{layer}, digest, signer)
			}
			ci := site.Signer{Identity: identity, Issuer: issuer}
			assert.NoError(t, try(good, ci))
			assert.NoError(t, try(good, site.Signer{IdentityRegexp: `^.*@example\.com$`, Issuer: issuer}))
			assert.ErrorContains(t, try(good, site.Signer{Identity: "other@example.com", Issuer: issuer}), "other@example.com")
			assert.ErrorContains(t, try(good, site.Signer{Identity: identity, Issuer: "https://other.example.com"}), "other.example.com")
			assert.ErrorContains(t, try(tc.sign(ours, otherDigest), ci), "digest")
			assert.Error(t, try(tc.sign(theirs, digest), ci))
		})
	}
	ci := site.Signer{Identity: identity, Issuer: issuer, TrustedRoot: withoutLog}
	assert.ErrorContains(t, Verify([]ocirepo.Layer{bundled(ours, digest, "https://example.com/scan")}, digest, ci), "an attestation")
	ci.TrustedRoot = withLog
	assert.ErrorContains(t, Verify([]ocirepo.Layer{bundled(ours, digest, signPredicate)}, digest, ci), "log")
}

func TestEachKindOfKey(t *testing.T) {
	t.Parallel()
	curve := func(c elliptic.Curve) func() crypto.Signer {
		return func() crypto.Signer { return must(ecdsa.GenerateKey(c, rand.Reader)) }
	}
	edwards := func() crypto.Signer {
		_, key, err := ed25519.GenerateKey(rand.Reader)
		return must(key, err)
	}
	for _, tc := range []struct {
		name   string
		newKey func() crypto.Signer
		hash   crypto.Hash
	}{
		{"P-384", curve(elliptic.P384()), crypto.SHA384},
		{"P-384 with SHA-256", curve(elliptic.P384()), crypto.SHA256},
		{"P-521", curve(elliptic.P521()), crypto.SHA512},
		{"P-521 with SHA-256", curve(elliptic.P521()), crypto.SHA256},
		{"Ed25519", edwards, 0},
		{"Ed25519ph", edwards, crypto.SHA512},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			key := tc.newKey()
			signed := base64.StdEncoding.EncodeToString(must(crypto.SignMessage(key, rand.Reader, claim(digest), tc.hash)))
			layer := ocirepo.Layer{MediaType: simpleSigningType, Data: claim(digest), Annotations: map[string]string{signatureAnnotation: signed}}
			verifyWith := func(key crypto.Signer) error {
				return Verify([]ocirepo.Layer{layer}, digest, site.Signer{Key: string(must(cryptoutils.MarshalPublicKeyToPEM(key.Public())))})
			}
			assert.NoError(t, verifyWith(key))
			assert.Error(t, verifyWith(tc.newKey()))
		})
	}
}
