package scan

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/workload"
	"aicr.example/aicr/internal/render/chart"
)

// podTemplate keeps its labels untyped, since one that is not a string is a problem to name.
type podTemplate struct {
	Metadata struct {
		Labels values.Map `json:"labels"`
	} `json:"metadata"`
	Spec corev1.PodSpec `json:"spec"`
}

// Problem is rendered text that Helm takes without complaint, and that Flux or the API server refuses.
type Problem struct {
	Message finding.Message
	// FromDigest says that the chart's own version would pass, and that it is Flux's +DIGEST which does not.
	FromDigest bool

	// template and object say where it is, and fields matches those that it is about. Text that does not parse has none.
	template, object string
	fields           *regexp.Regexp
}

var (
	// placingFields are those that workload.Of reads.
	placingFields  = regexp.MustCompile(`\.(tolerations|additionalTolerations|nodeSelectors?|affinity)\b`)
	variableFields = regexp.MustCompile(`\.env$`)
	labelFields    = regexp.MustCompile(`metadata\.labels`)
)

// problemsIn judges an object of a template. readErr is what workload.Of said of o.
func problemsIn(template string, o object.Object, readErr error) (problems []Problem) {
	if workload.IsTest(o) {
		return nil
	}
	add := func(fields *regexp.Regexp, format string, args ...any) {
		message := finding.Messagef("%s: %s", template, finding.Messagef(format, args...))
		problems = append(problems, Problem{Message: message, template: template, object: o.Key(), fields: fields})
	}
	if readErr != nil {
		add(placingFields, "%s", readErr)
	}
	var pod podTemplate
	if path := object.PodSpecPath(o.Ref()); path != nil {
		_ = values.To(o.Map(path[:len(path)-1]...), &pod) // a field of the wrong type stays empty, and the rest is still judged
	}
	for _, name := range repeatedVariables(pod.Spec) {
		add(variableFields, "%s sets the variable %s twice, which a server-side apply refuses", o.Key(), name)
	}
	for _, label := range slices.Concat(invalidLabels(o.Map("metadata", "labels")), invalidLabels(pod.Metadata.Labels)) {
		format := "%s has the invalid label %s"
		fromDigest := strings.Contains(label, "+"+chart.VersionSuffix)
		if fromDigest {
			format += ", as Flux adds +DIGEST to the version of a chart from a registry; " +
				"set plainVersion: true in the component's registry entry, and build the bundle again"
		}
		add(labelFields, format, o.Key(), label)
		problems[len(problems)-1].FromDigest = fromDigest
	}
	return problems
}

// Findings returns the problems of a component's chart.
func Findings(s chart.Subject, problems []Problem) (findings []finding.Finding) {
	for _, p := range problems {
		findings = append(findings, finding.Errorf(BadRender, "%s", p.Message).About(s.Name, s.Chart.Name))
	}
	return finding.Distinct(findings)
}

// HasProblem reports whether Problems already says what is wrong with a field of o, so that it need not be said twice.
func (s *Scan) HasProblem(doc *chart.Doc, o object.Object, field string) bool {
	return slices.ContainsFunc(s.Problems, func(p Problem) bool {
		return p.template == doc.Template && p.object == o.Key() && p.fields.MatchString(field)
	})
}

func repeatedVariables(pod corev1.PodSpec) (names []string) {
	for _, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		seen := map[string]bool{}
		for _, env := range container.Env {
			if seen[env.Name] {
				names = append(names, env.Name)
			}
			seen[env.Name] = true
		}
	}
	return names
}

// invalidLabels returns each as KEY=VALUE.
func invalidLabels(labels values.Map) (invalid []string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		value, isText := labels[key].(string)
		if labels[key] != nil && (!isText || len(validation.IsValidLabelValue(value)) > 0) {
			invalid = append(invalid, fmt.Sprintf("%s=%v", key, labels[key]))
		}
	}
	return invalid
}
