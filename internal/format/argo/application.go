package argo

// The annotations by which an object tells Argo CD how to treat it.
const (
	WaveAnnotation           = "argocd.argoproj.io/sync-wave"
	SyncOptionsAnnotation    = "argocd.argoproj.io/sync-options"
	CompareOptionsAnnotation = "argocd.argoproj.io/compare-options"
)

// Spec is the part of an Application's spec that an export sets.
type Spec struct {
	Project string `json:"project"`
	Source  struct {
		RepoURL        string `json:"repoURL"`
		Chart          string `json:"chart"`
		TargetRevision string `json:"targetRevision"`
		Helm           struct {
			ReleaseName string `json:"releaseName"`
			// Values are text, so that a null survives the API server.
			Values     string      `json:"values"`
			Parameters []Parameter `json:"parameters,omitempty"`
		} `json:"helm"`
	} `json:"source"`
	Destination struct {
		Server    string `json:"server"`
		Namespace string `json:"namespace"`
	} `json:"destination"`
	SyncPolicy struct {
		Automated struct {
			Prune    bool `json:"prune"`
			SelfHeal bool `json:"selfHeal"`
		} `json:"automated"`
		SyncOptions []string `json:"syncOptions"`
		Retry       struct {
			Limit int `json:"limit"`
			// Backoff is the pause between tries, which doubles up to MaxDuration.
			Backoff struct {
				Duration    string `json:"duration"`
				MaxDuration string `json:"maxDuration"`
			} `json:"backoff"`
		} `json:"retry"`
	} `json:"syncPolicy"`
	IgnoreDifferences []IgnoredField `json:"ignoreDifferences,omitempty"`
}

// Parameter is one --set, which wins over the values.
type Parameter struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// IgnoredField names fields that Argo CD does not compare, in each object of one kind, or in the one with Name.
type IgnoredField struct {
	Group        string   `json:"group,omitempty"`
	Kind         string   `json:"kind"`
	Name         string   `json:"name,omitempty"`
	JSONPointers []string `json:"jsonPointers"`
}
