package signature

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	protorekor "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	sigbundle "github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/verify"
	"github.com/sigstore/sigstore/pkg/signature/payload"

	"aicr.example/aicr/internal/base/ocirepo"
)

const (
	// bundleTypePrefix starts the type of cosign 3's format: a Sigstore bundle, attached as a referrer.
	bundleTypePrefix = "application/vnd.dev.sigstore.bundle"
	// signPredicate tells cosign sign from cosign attest, which may say anything of a digest, such as that it failed a scan.
	signPredicate = "https://sigstore.dev/cosign/sign/v1"

	// simpleSigningType is the format under the .sig tag: a payload that names the digest, with all else in annotations.
	simpleSigningType     = "application/vnd.dev.cosign.simplesigning.v1+json"
	signatureAnnotation   = "dev.cosignproject.cosign/signature"
	certificateAnnotation = "dev.sigstore.cosign/certificate"
	logEntryAnnotation    = "dev.sigstore.cosign/bundle"
	timestampAnnotation   = "dev.sigstore.cosign/rfc3161timestamp"
)

func (c checker) checkBundle(layer ocirepo.Layer, digest string) error {
	var signed sigbundle.Bundle
	if err := signed.UnmarshalJSON(layer.Data); err != nil {
		return err
	}
	algorithm, encoded, _ := strings.Cut(digest, ":")
	sum, err := hex.DecodeString(encoded)
	if err != nil {
		return err
	}
	result, err := c.verifier.Verify(&signed, verify.NewPolicy(verify.WithArtifactDigest(algorithm, sum), c.signer))
	if err == nil && result.Statement != nil && result.Statement.GetPredicateType() != signPredicate {
		return fmt.Errorf("one is an attestation of the type %s", result.Statement.GetPredicateType())
	}
	return err
}

func (c checker) checkSimpleSigning(layer ocirepo.Layer, digest string) error {
	signed, err := c.asBundle(layer)
	if err != nil {
		return err
	}
	if _, err := c.verifier.Verify(signed, verify.NewPolicy(verify.WithArtifact(bytes.NewReader(layer.Data)), c.signer)); err != nil {
		return err
	}
	var claim payload.SimpleContainerImage
	if err := json.Unmarshal(layer.Data, &claim); err != nil {
		return err
	}
	if claim.Critical.Type != payload.CosignSignatureType || claim.Critical.Image.DockerManifestDigest != digest {
		return fmt.Errorf("one is for another digest, %s", claim.Critical.Image.DockerManifestDigest)
	}
	return nil
}

// asBundle puts a layer's annotations in the form that sigstore-go verifies.
func (c checker) asBundle(layer ocirepo.Layer) (*sigbundle.Bundle, error) {
	signature, err := base64.StdEncoding.DecodeString(layer.Annotations[signatureAnnotation])
	if err != nil {
		return nil, err
	}
	material := &protobundle.VerificationMaterial{
		Content: &protobundle.VerificationMaterial_PublicKey{PublicKey: &protocommon.PublicKeyIdentifier{}},
	}
	if c.keyless {
		material, err = keylessMaterial(layer.Annotations)
		if err != nil {
			return nil, err
		}
	}
	sum := sha256.Sum256(layer.Data)
	return sigbundle.NewBundle(&protobundle.Bundle{
		MediaType: bundleTypePrefix + "+json;version=0.1", VerificationMaterial: material,
		Content: &protobundle.Bundle_MessageSignature{MessageSignature: &protocommon.MessageSignature{
			MessageDigest: &protocommon.HashOutput{Algorithm: protocommon.HashAlgorithm_SHA2_256, Digest: sum[:]}, Signature: signature,
		}},
	})
}

func keylessMaterial(annotations map[string]string) (*protobundle.VerificationMaterial, error) {
	certificate, _ := pem.Decode([]byte(annotations[certificateAnnotation]))
	if certificate == nil {
		return nil, errors.New("one was made with a key, and has no certificate")
	}
	material := &protobundle.VerificationMaterial{Content: &protobundle.VerificationMaterial_X509CertificateChain{
		X509CertificateChain: &protocommon.X509CertificateChain{Certificates: []*protocommon.X509Certificate{{RawBytes: certificate.Bytes}}},
	}}
	if text := annotations[logEntryAnnotation]; text != "" {
		entry, err := logEntry(text)
		if err != nil {
			return nil, err
		}
		material.TlogEntries = append(material.TlogEntries, entry)
	}
	if text := annotations[timestampAnnotation]; text != "" {
		var stamp struct{ SignedRFC3161Timestamp []byte }
		if err := json.Unmarshal([]byte(text), &stamp); err != nil {
			return nil, err
		}
		material.TimestampVerificationData = &protobundle.TimestampVerificationData{
			Rfc3161Timestamps: []*protocommon.RFC3161SignedTimestamp{{SignedTimestamp: stamp.SignedRFC3161Timestamp}},
		}
	}
	return material, nil
}

func logEntry(text string) (*protorekor.TransparencyLogEntry, error) {
	var entry struct {
		SignedEntryTimestamp []byte
		Payload              struct {
			Body                     []byte
			IntegratedTime, LogIndex int64
			LogID                    string
		}
	}
	var body struct{ APIVersion, Kind string }
	if err := json.Unmarshal([]byte(text), &entry); err != nil {
		return nil, err
	}
	logID, err := hex.DecodeString(entry.Payload.LogID)
	if err := errors.Join(err, json.Unmarshal(entry.Payload.Body, &body)); err != nil {
		return nil, err
	}
	return &protorekor.TransparencyLogEntry{
		LogIndex: entry.Payload.LogIndex, LogId: &protocommon.LogId{KeyId: logID}, IntegratedTime: entry.Payload.IntegratedTime,
		KindVersion:       &protorekor.KindVersion{Kind: body.Kind, Version: body.APIVersion},
		InclusionPromise:  &protorekor.InclusionPromise{SignedEntryTimestamp: entry.SignedEntryTimestamp},
		CanonicalizedBody: entry.Payload.Body,
	}, nil
}
