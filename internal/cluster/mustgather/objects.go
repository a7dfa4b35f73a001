package mustgather

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/cluster/kube"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// operatorLabel is the one by which the script finds the operator's pod, in all namespaces.
const operatorLabel = "app"

// readPods takes an empty list for a failure, since the script only goes on where it has found the operator's pod.
func (r *reader) readPods() error {
	err := r.eachObject(podsFile, func(o object.Object) error {
		var pod corev1.Pod
		err := values.To(o, &pod)
		r.saved.Pods = append(r.saved.Pods, pod)
		r.namespace = pod.Namespace
		return err
	})
	r.setGathered(object.Pod, len(r.saved.Pods) > 0, podsFile)
	if r.gathered[object.Pod] {
		r.saved.PodLists = []kube.Filter{{Labels: operatorLabel + "=" + gpuoperator.OperatorApp}}
	}
	return err
}

// setGathered says whether a kind was gathered into its file.
func (r *reader) setGathered(kind object.Ref, gathered bool, file string) {
	r.gathered[kind] = gathered
	if !gathered {
		r.gaps[kind] = fmt.Sprintf("must-gather.sh saved no %s objects in %s", kind.Kind, file)
	}
}

// readKind passes over any other kind: an early script asks for "clusterpolicy", and may get Kyverno's.
func (r *reader) readKind(kind object.Ref, file string) (found bool, err error) {
	err = r.eachObject(file, func(o object.Object) error {
		if o.Ref().In("", "") == kind {
			found = true
			r.saved.Objects = append(r.saved.Objects, o)
			r.namespace = cmp.Or(r.namespace, o.Ref().Namespace, o.Text("status", "namespace"))
		}
		return nil
	})
	return found, err
}

// wasRefused looks for the API server's message. kubectl then prints an empty list, and the script takes that for none.
func (r *reader) wasRefused(resource string) (bool, error) {
	return r.mentions(errorsFile, fmt.Sprintf("cannot list resource %q", resource))
}

// readPolicy knows that there is no GPUCluster only where there is a ClusterPolicy. The script saves none.
func (r *reader) readPolicy() error {
	found, err := r.readKind(gpuoperator.ClusterPolicy, policyFile)
	if err != nil {
		return err
	}
	refused, err := r.wasRefused("clusterpolicies")
	r.setGathered(gpuoperator.ClusterPolicy, found || r.exists(noPolicyFile) && !refused, policyFile)
	r.gathered[gpuoperator.GPUCluster] = found
	return err
}

// readDrivers tells a script that has found none from one before v26.3, which does not look.
func (r *reader) readDrivers() error {
	found, err := r.readKind(gpuoperator.NVIDIADriver, driversFile)
	if err != nil {
		return err
	}
	foundNone, err := r.mentions(progressFile, "NVIDIADriver resource(s) not found")
	if err != nil {
		return err
	}
	refused, err := r.wasRefused("nvidiadrivers")
	r.setGathered(gpuoperator.NVIDIADriver, found || foundNone && !refused, driversFile)
	return err
}

func (r *reader) readDaemonSets() error {
	found, err := r.readKind(object.DaemonSet, daemonSetsFile)
	if err != nil {
		return err
	}
	isList, err := r.mentions(daemonSetsFile, "kind: List")
	if err != nil {
		return err
	}
	refused, err := r.wasRefused("daemonsets")
	r.setGathered(object.DaemonSet, found || isList && !refused, daemonSetsFile)
	return err
}
