package snapshotfile

import (
	"encoding/base64"
	"errors"
	"slices"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
)

// Client returns the cluster that the snapshot stands for. name is the file's.
func (s *Snapshot) Client(name string) *kube.Client {
	return kube.FromSaved(s.saved(name)).WithFeatures(s.Features)
}

// saved makes Secrets of the releases and the keys again, so that they are read as a cluster's are.
func (s *Snapshot) saved(name string) kube.Saved {
	objects := slices.Clone(s.Objects)
	for _, release := range s.Releases {
		objects = append(objects, release.Secret())
	}
	for _, keys := range s.Secrets {
		objects = append(objects, keys.secret())
	}
	summary := s.Summary
	return kube.Saved{
		Name: name, Taken: s.Taken, Version: s.Version, APIs: s.APIs, Nodes: s.Nodes, Pods: s.Pods, Objects: objects, Logs: s.Logs,
		Lacks: func(ref object.Ref) error { return summary.lacks(name, ref) },
	}
}

// CollectSecrets notes the stand-ins among the values, so that a report hides each as it would the secret.
func (s *Snapshot) CollectSecrets(secrets *redact.Secrets) {
	for _, o := range s.Objects {
		secrets.CollectStandIns(values.Map(o))
	}
	for _, release := range s.Releases {
		secrets.CollectStandIns(release.Values)
		secrets.CollectStandIns(release.Chart.Defaults)
	}
}

// secret gives each key a text that fares in Helm's --set as the real one does.
func (k SecretKeys) secret() object.Object {
	secret := object.Object{"apiVersion": object.Secret.APIVersion, "kind": object.Secret.Kind, "metadata": values.Map(k.Metadata)}
	if k.Type != "" {
		secret["type"] = k.Type
	}
	for _, key := range k.Keys {
		text := redact.Hidden
		if slices.Contains(k.Misread, key) {
			text += "," + redact.Hidden
		}
		secret.Set(base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
	}
	return secret
}

// covers reports whether all that ref names lies within s.
func (s Scope) covers(ref object.Ref) bool {
	switch own := object.Ref(s); {
	case own.Kind != ref.Kind || own.Group() != ref.Group():
		return false
	case own.Name != "":
		return own.Name == ref.Name && own.Namespace == ref.Namespace
	case ref.Kind == object.Secret.Kind && ref.Name != "":
		return false
	}
	return s.Namespace == "" || s.Namespace == ref.Namespace
}

// Serves reports whether the cluster has the kind in that API version.
func (s Summary) Serves(kind object.Ref) bool {
	return slices.Contains(s.APIs, kind.APIVersion+"/"+kind.Kind)
}

// Knows reports whether the snapshot tells if what ref names exists. Nothing exists of a kind that the cluster does not serve.
func (s Summary) Knows(ref object.Ref) bool {
	if slices.ContainsFunc(s.Lacks, func(gap Gap) bool { return gap.Name != "" && gap.covers(ref) }) {
		return false
	}
	return !s.Serves(ref) || slices.ContainsFunc(s.Holds, func(held Scope) bool { return held.covers(ref) })
}

func (s Summary) lacks(file string, ref object.Ref) error {
	if s.Knows(ref) {
		return nil
	}
	for _, gap := range slices.Backward(s.Lacks) { // of those that cover it, the narrowest is the last
		if gap.covers(ref) {
			return errors.New(gap.Reason)
		}
	}
	return hint.Errorf("the snapshot %s does not hold that", file).
		WithHint("take it again for the same bundle and -n: aicr snapshot BUNDLE -o FILE")
}
