package site

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/yamlfile"
	"aicr.example/aicr/internal/format/imageref"
	"aicr.example/aicr/pkg/scheduling"
)

// ParseTest reads a file that holds one Job, to be a site's Test. Errors call it name.
func ParseTest(name string, data []byte) (*batchv1.Job, error) {
	var job batchv1.Job
	// The kind comes first, so that the wrong file is named as that.
	if err := (yamlfile.Reader{Name: name, Lenient: true}).Decode(data, &job.TypeMeta); err != nil {
		return nil, err
	}
	if err := checkIsJob(job.TypeMeta); err != nil {
		return nil, err
	}
	if err := (yamlfile.Reader{Name: name}).Decode(data, &job); err != nil {
		return nil, err
	}
	return normalizedTest(&job)
}

// TestName returns what messages call the site's test, which it must have.
func (s Site) TestName() string { return cmp.Or(s.Test.Name, "job") }

func checkIsJob(kind metav1.TypeMeta) error {
	const example = "kubectl create job NAME --image IMAGE --dry-run=client -o yaml writes one"
	switch {
	case kind.Kind == "" || kind.APIVersion == "":
		return hint.Errorf(`it must be a Job, with "apiVersion: batch/v1" and "kind: Job"`).WithHint(example)
	case kind.Kind != "Job" || kind.APIVersion != batchv1.SchemeGroupVersion.String():
		return hint.Errorf("it is a %s of %s, and one Job of batch/v1 is needed", kind.Kind, kind.APIVersion).WithHint(example)
	}
	return nil
}

// normalizedTest leaves out what a cluster has added to a Job that was saved from it.
func normalizedTest(given *batchv1.Job) (*batchv1.Job, error) {
	if given == nil {
		return nil, nil
	}
	if err := checkIsJob(given.TypeMeta); err != nil {
		return nil, err
	}
	job := &batchv1.Job{TypeMeta: given.TypeMeta, ObjectMeta: authored(given.ObjectMeta), Spec: *given.Spec.DeepCopy()}
	job.Name = cmp.Or(given.Name, strings.TrimRight(given.GenerateName, "-"))
	job.Namespace = given.Namespace
	job.Spec.Selector = nil
	job.Spec.ManualSelector = nil
	job.Spec.Template.ObjectMeta = authored(job.Spec.Template.ObjectMeta)
	return job, errors.Join(checkNames(job.ObjectMeta), checkRuns(job.Spec), checkTestPod(job.Spec.Template.Spec))
}

// generatedKeys are the labels and annotations that Kubernetes and kubectl put on a Job.
var generatedKeys = []string{
	batchv1.ControllerUidLabel, batchv1.JobNameLabel, "controller-uid", "job-name", corev1.LastAppliedConfigAnnotation,
}

// authored returns just the labels and annotations that a person wrote.
func authored(meta metav1.ObjectMeta) metav1.ObjectMeta {
	own := metav1.ObjectMeta{Labels: maps.Clone(meta.Labels), Annotations: maps.Clone(meta.Annotations)}
	for _, key := range generatedKeys {
		delete(own.Labels, key)
		delete(own.Annotations, key)
	}
	return own
}

func checkNames(meta metav1.ObjectMeta) error {
	switch {
	case meta.Name != "" && len(validation.IsDNS1123Subdomain(meta.Name)) > 0:
		return fmt.Errorf("metadata.name %q is not a Job's name: use lower-case letters, digits and dashes", meta.Name)
	case meta.Namespace != "" && len(validation.IsDNS1123Label(meta.Namespace)) > 0:
		return fmt.Errorf("metadata.namespace %q is not a namespace's name: correct it, or remove it for the GPU Operator's", meta.Namespace)
	}
	return nil
}

func checkRuns(spec batchv1.JobSpec) error {
	switch {
	case spec.Suspend != nil && *spec.Suspend:
		return errors.New("spec.suspend is true, so it would never start: remove that")
	case spec.Parallelism != nil && *spec.Parallelism < 1:
		return errors.New("spec.parallelism is below 1, so it would never start: remove that")
	case spec.Completions != nil && *spec.Completions < 1:
		return errors.New("spec.completions is below 1, so it would pass without running: remove that")
	}
	return nil
}

func checkTestPod(pod corev1.PodSpec) error {
	const at = "spec.template.spec."
	isIncomplete := func(c corev1.Container) bool { return c.Name == "" || c.Image == "" }
	switch {
	case len(pod.Containers) == 0:
		return errors.New(at + "containers is empty: add the container that tests a GPU")
	case slices.ContainsFunc(slices.Concat(pod.InitContainers, pod.Containers), isIncomplete):
		return errors.New("a container lacks its name or its image: give each one both")
	case pod.NodeName != "":
		return errors.New(at + "nodeName is set, and aicr chooses the node: remove it")
	case !slices.Contains([]corev1.RestartPolicy{"", corev1.RestartPolicyNever, corev1.RestartPolicyOnFailure}, pod.RestartPolicy):
		return fmt.Errorf(at+"restartPolicy is %s, and a test has to end: write Never", pod.RestartPolicy)
	}
	for _, t := range pod.Tolerations {
		if t.Key == "" {
			return errors.New(at + "tolerations has one without a key, which passes every taint: remove it; the test gets the driver's")
		}
		if err := scheduling.Toleration(t).Validate(); err != nil {
			return fmt.Errorf(at+"tolerations: %w", err)
		}
	}
	return nil
}

// checkTest needs every gate, so it comes after the parts are merged.
func (f *filler) checkTest() error {
	if f.site.Test == nil {
		return nil
	}
	undo := "--test " + report.Shell(f.site.TestName()+"-")
	if f.operator == nil {
		return hint.Errorf("the site has a test for new drivers, and this bundle has no GPU Operator to install any").
			WithHint("to do without it: %s", undo)
	}
	pod := f.site.Test.Spec.Template.Spec
	for _, t := range pod.Tolerations {
		if err := f.Gates.Check(scheduling.Toleration(t)); err != nil {
			return hint.Errorf("the site's test: %w", err).WithHint("to do without it: %s", undo)
		}
	}
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		if mirror := f.site.Images.Mirror; mirror != "" && !strings.HasPrefix(c.Image, mirror+"/") {
			const format = "the site's test pulls %s, which is outside the mirror; copy it to %s, and name that in the Job"
			f.Warnings = append(f.Warnings, fmt.Sprintf(format, c.Image, imageref.Mirrored(mirror, c.Image)))
		}
	}
	return nil
}
