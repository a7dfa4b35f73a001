package flux

import (
	"cmp"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/componentspec"
)

var (
	retryInterval = metav1.Duration{Duration: 2 * time.Minute}
	// crdRetryInterval is for a first install that may fail only because its CRDs are new: see AwaitsCRD.
	crdRetryInterval = metav1.Duration{Duration: 10 * time.Second}
)

// ReleaseSpec is what differs between HelmReleases.
type ReleaseSpec struct {
	Name, Namespace string
	Chart           componentspec.Chart
	DependsOn       []string
	Traits          componentspec.Traits
	Inline          values.Map
	// ValuesKey is "" for a release with no defaults ConfigMap.
	ValuesKey string
	// Open adds the site's ConfigMap.
	Open bool
}

// Release returns a component's HelmRelease. docs/development/architecture.md gives the reason for each setting.
func Release(r ReleaseSpec) object.Object {
	retry := string(helmv2.ActionStrategyRetryOnFailure)
	spec := helmv2.HelmReleaseSpec{
		Interval: interval, Timeout: &metav1.Duration{Duration: r.Traits.Timeout},
		ReleaseName: r.Name, TargetNamespace: r.Namespace, StorageNamespace: r.Namespace,
		DriftDetection: &helmv2.DriftDetection{Mode: helmv2.DriftDetectionEnabled},
		Install: &helmv2.Install{
			Strategy: &helmv2.InstallStrategy{Name: retry, RetryInterval: &retryInterval},
			CRDs:     helmv2.CreateReplace, CreateNamespace: true, DisableTakeOwnership: true,
			DisableWait: r.Traits.DisableWait, DisableOpenAPIValidation: r.Traits.DisableOpenAPIValidation,
		},
		Upgrade: &helmv2.Upgrade{
			Strategy: &helmv2.UpgradeStrategy{Name: retry, RetryInterval: &retryInterval},
			CRDs:     helmv2.CreateReplace, DisableTakeOwnership: true,
			DisableWait: r.Traits.DisableWait, DisableOpenAPIValidation: r.Traits.DisableOpenAPIValidation,
		},
	}
	if r.Traits.RetryInstallSoon {
		spec.Install.Strategy.RetryInterval = &crdRetryInterval
	}
	if len(r.Inline) > 0 {
		spec.Values = &apiextensionsv1.JSON{Raw: values.JSON(r.Inline)}
	}
	if r.ValuesKey != "" {
		spec.ValuesFrom = append(spec.ValuesFrom, helmv2.ValuesReference{
			Kind: "ConfigMap", Name: DefaultsName(r.Name), ValuesKey: r.ValuesKey,
		})
	}
	if r.Open {
		spec.ValuesFrom = append(spec.ValuesFrom, helmv2.ValuesReference{
			Kind: "ConfigMap", Name: SiteName(r.Name), ValuesKey: r.ValuesKey, Optional: true,
		})
	}
	release := helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Name: r.Name, Namespace: DefaultNamespace}, Spec: spec}
	PointAt(&release, r.Chart)
	DependOn(&release, r.DependsOn)
	written := WriteRelease(release)
	written.Set(values.Digest([]any{r.Chart, written}), "metadata", "annotations", revisionAnnotation)
	return written
}

// WriteRelease returns a component's HelmRelease as it goes into a file or a cluster.
func WriteRelease(release helmv2.HelmRelease) object.Object {
	return Build(release, HelmRelease.In(release.Namespace, release.Name), release.Name)
}

// ReleaseTraits returns the traits that Release wrote into release, which may be nil.
func ReleaseTraits(release object.Object) componentspec.Traits {
	typed := ReadRelease(release)
	strategy := cmp.Or(typed.GetInstall().Strategy, &helmv2.InstallStrategy{})
	return componentspec.Traits{
		RetryInstallSoon:         strategy.GetRetryInterval() == crdRetryInterval.Duration,
		Timeout:                  typed.GetTimeout().Duration,
		DisableWait:              typed.GetInstall().DisableWait,
		DisableOpenAPIValidation: typed.GetInstall().DisableOpenAPIValidation,
	}
}

// PointAt makes release take chart from the component's Source.
func PointAt(release *helmv2.HelmRelease, chart componentspec.Chart) {
	if chart.UsesOCIRepository() {
		release.Spec.Chart = nil
		release.Spec.ChartRef = &helmv2.CrossNamespaceSourceReference{Kind: OCIRepository.Kind, Name: release.Name}
		return
	}
	release.Spec.ChartRef = nil
	release.Spec.Chart = &helmv2.HelmChartTemplate{Spec: helmv2.HelmChartTemplateSpec{
		Chart: chart.Name, Version: chart.Version,
		SourceRef: helmv2.CrossNamespaceObjectReference{Kind: HelmRepository.Kind, Name: release.Name},
	}}
}

// FollowSource has Flux try the release's chart again whenever source changes. source-controller does that by itself for any source
// but a HelmRepository of type oci: after a corrected address or login, the HelmChart would wait out a back-off of up to 15 minutes.
func FollowSource(release *helmv2.HelmRelease, source object.Object) {
	if isStatic(source) && release.Spec.Chart != nil {
		request := map[string]string{RequestedAt: values.Digest(source["spec"])}
		release.Spec.Chart.ObjectMeta = &helmv2.HelmChartTemplateObjectMeta{Annotations: request}
	}
}

// DependOn makes release wait for exactly the HelmReleases called names.
func DependOn(release *helmv2.HelmRelease, names []string) {
	release.Spec.DependsOn = nil
	for _, name := range names {
		release.Spec.DependsOn = append(release.Spec.DependsOn, helmv2.DependencyReference{Name: name})
	}
}

// RequireSite makes release stop when the site's ConfigMap lacks its key, and reports whether it reads one at all.
func RequireSite(release *helmv2.HelmRelease) bool {
	for i, ref := range release.Spec.ValuesFrom {
		if ref.Name == SiteName(release.Name) {
			release.Spec.ValuesFrom[i].Optional = false
			return true
		}
	}
	return false
}

// ReleaseValues merges a HelmRelease's values as helm-controller does, with a marker for each that comes from a Secret.
// objects has the ConfigMaps that it reads; one that is missing holds nothing.
func ReleaseValues(release object.Object, objects map[object.Ref]object.Object) (values.Map, error) {
	var layers []values.Map
	for _, ref := range release.Items("spec", "valuesFrom") {
		var layer values.Map
		if path, err := values.ParsePath(ref.Text("targetPath")); err == nil && ref.Kind() == object.Secret.Kind {
			layer = values.Map{}
			values.Set(layer, path, SecretValue{Secret: ref.Text("name"), Key: ref.Text("valuesKey")}.Marker())
			layers = append(layers, layer)
			continue
		}
		text := objects[object.ConfigMap.In(release.Ref().Namespace, ref.Text("name"))].Text("data", ref.Text("valuesKey"))
		if err := (yamlfile.Reader{Name: "ConfigMap " + ref.Text("name"), Exact: true}).Decode([]byte(text), &layer); err != nil {
			return nil, err
		}
		layers = append(layers, layer)
	}
	return values.Merge(append(layers, release.Map("spec", "values"))...), nil
}
