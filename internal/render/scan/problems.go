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

// problemsIn finds what Helm renders without complaint, and the cluster then refuses. readErr is what workload.Of said of o.
func problemsIn(o object.Object, readErr error) (problems []string) {
	if workload.IsTest(o) {
		return nil
	}
	if readErr != nil {
		problems = append(problems, readErr.Error())
	}
	var pod podTemplate
	if path := object.PodSpecPath(o.Ref()); path != nil {
		_ = values.To(o.Map(path[:len(path)-1]...), &pod) // a field of the wrong type stays empty, and the rest is still judged
	}
	for _, name := range repeatedVariables(pod.Spec) {
		problems = append(problems, fmt.Sprintf("%s sets the variable %s twice, which a server-side apply refuses", o.Key(), name))
	}
	problems = append(problems, invalidLabels(o.Key(), o.Map("metadata", "labels"))...)
	problems = append(problems, invalidLabels(o.Key(), pod.Metadata.Labels)...)
	return slices.Compact(problems)
}

// HasProblem reports whether Problems already says what is wrong with a field of o, so that it need not be said twice.
func (s *Scan) HasProblem(doc *chart.Doc, o object.Object, field string) bool {
	return slices.ContainsFunc(s.Problems, func(problem string) bool {
		rest, isAbout := strings.CutPrefix(problem, doc.Template+": "+o.Key())
		switch {
		case !isAbout:
			return false
		case strings.HasPrefix(rest, " sets the variable "):
			return strings.HasSuffix(field, ".env")
		case strings.HasPrefix(rest, " has the invalid label "):
			return strings.Contains(field, "metadata.labels")
		}
		return strings.HasPrefix(rest, ": ") && placingField.MatchString(field)
	})
}

// placingField matches the fields that workload.Of reads.
var placingField = regexp.MustCompile(`\.(tolerations|additionalTolerations|nodeSelectors?|affinity)\b`)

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

func invalidLabels(owner string, labels values.Map) (problems []string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		value, isText := labels[key].(string)
		if labels[key] == nil || (isText && len(validation.IsValidLabelValue(value)) == 0) {
			continue
		}
		problem := fmt.Sprintf("%s has the invalid label %s=%v", owner, key, labels[key])
		if strings.Contains(value, "+"+chart.VersionSuffix) {
			problem += `, as Flux adds +DIGEST to the version of a chart from a registry; the template needs: replace "+" "_"`
		}
		problems = append(problems, problem)
	}
	return problems
}
