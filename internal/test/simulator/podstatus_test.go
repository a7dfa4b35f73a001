package simulator

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

// failures are keyed by container.
type failures map[string]Failure

func TestPodStatus(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name          string
		restartPolicy corev1.RestartPolicy
		// rounds are the failures in force in each of the kubelet's rounds.
		rounds []failures

		wantPhase corev1.PodPhase
		// wantStates has the state and the restart count of the containers first, second and main.
		wantStates []string
		wantReady  bool
	}{
		{
			name: "all is well", rounds: []failures{{}},
			wantPhase: corev1.PodRunning, wantStates: []string{"Completed 0", "Completed 0", "Running 0"}, wantReady: true,
		},
		{
			name: "an init container holds those after it", rounds: []failures{{"first": {Restarts: 4}}},
			wantPhase: corev1.PodPending, wantStates: []string{"CrashLoopBackOff 4", "PodInitializing 0", "PodInitializing 0"},
		},
		{
			name: "an init container hangs", rounds: []failures{{"second": {Mode: Hang}}},
			wantPhase: corev1.PodPending, wantStates: []string{"Completed 0", "Running 0", "PodInitializing 0"},
		},
		{
			name: "a cure takes one more restart", rounds: []failures{{"first": {Restarts: 4}}, {}, {}},
			wantPhase: corev1.PodRunning, wantStates: []string{"Completed 5", "Completed 0", "Running 0"}, wantReady: true,
		},
		{
			name: "a ready container crashes", rounds: []failures{{}, {"first": {}, "main": {}}},
			wantPhase: corev1.PodRunning, wantStates: []string{"Completed 0", "Completed 0", "CrashLoopBackOff 1"},
		},
		{
			name: "a ready container has its image", rounds: []failures{{}, {"main": {Mode: ImagePull}}},
			wantPhase: corev1.PodRunning, wantStates: []string{"Completed 0", "Completed 0", "Running 0"}, wantReady: true,
		},
		{
			name: "a Job succeeds", restartPolicy: corev1.RestartPolicyNever, rounds: []failures{{}},
			wantPhase: corev1.PodSucceeded, wantStates: []string{"Completed 0", "Completed 0", "Completed 0"},
		},
		{
			name: "a Job fails", restartPolicy: corev1.RestartPolicyNever, rounds: []failures{{"main": {}}},
			wantPhase: corev1.PodFailed, wantStates: []string{"Completed 0", "Completed 0", "Error 0"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			pod := corev1.Pod{Spec: corev1.PodSpec{
				RestartPolicy:  cmp.Or(test.restartPolicy, corev1.RestartPolicyAlways),
				InitContainers: []corev1.Container{{Name: "first"}, {Name: "second"}},
				Containers:     []corev1.Container{{Name: "main"}},
			}}
			for _, round := range test.rounds {
				pod.Status = podStatus(&pod, func(container string) (Failure, bool) {
					f, found := round[container]
					return f, found
				})
			}
			var states []string
			for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
				states = append(states, fmt.Sprint(stateName(s.State), " ", s.RestartCount))
			}
			assert.Equal(t, test.wantPhase, pod.Status.Phase)
			assert.Equal(t, test.wantStates, states)
			assert.Equal(t, test.wantReady, isReady(pod))
		})
	}
}

func stateName(state corev1.ContainerState) string {
	switch {
	case state.Waiting != nil:
		return state.Waiting.Reason
	case state.Terminated != nil:
		return state.Terminated.Reason
	}
	return "Running"
}
