package simulator

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

type containerID struct {
	pod  types.UID
	name string
}

// logHandler answers the request into which the API server turns one for pods/log.
func (k *Kubelet) logHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		var pod corev1.Pod
		key := types.NamespacedName{Namespace: r.PathValue("namespace"), Name: r.PathValue("pod")}
		if err := k.cluster.api.Get(r.Context(), key, &pod); err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
			return
		}
		text, err := k.log(&pod, r.PathValue("container"), r.FormValue("previous") == "true")
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		lines := slices.Collect(strings.Lines(text))
		if count, err := strconv.Atoi(r.FormValue("tailLines")); err == nil {
			lines = lines[max(0, len(lines)-count):]
		}
		fmt.Fprint(w, strings.Join(lines, ""))
	})
	return mux
}

// log returns what a container printed in its latest run or, with previous, in the last one that crashed.
func (k *Kubelet) log(pod *corev1.Pod, container string, previous bool) (string, error) {
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == container })
	switch {
	case i < 0 || !hasRun(statuses[i]):
		return "", fmt.Errorf("container %q in pod %q is waiting to start", container, pod.Name)
	case previous && statuses[i].LastTerminationState.Terminated == nil:
		return "", fmt.Errorf("previous terminated container %q in pod %q not found", container, pod.Name)
	case !previous && statuses[i].Ready:
		return container + " has started\n", nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.failureLogs[containerID{pod.UID, container}], nil
}
