package diagnosis_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"aicr.example/aicr/internal/engine/diagnosis"
	"aicr.example/aicr/internal/engine/upgrade"
)

func TestADriverPodWhoseDaemonSetGoesIsNeverTakenForCurrent(t *testing.T) {
	s := newScene(t, "a"+inState+"upgrade-done")
	s.pod(driver, "a").App = driver
	successor := *s.pod(driver, "a")
	successor.Name = "successor"
	successor.Created = successor.Created.Add(time.Minute)

	s.pod(driver, "a").Owner = "DaemonSet/" + driver + "-deleted"
	assert.False(t, diagnosis.DriverNodes(s.Observed)[0].Settled)

	s.pod(driver, "a").Owner = ""
	s.Pods = append(s.Pods, successor)
	orphan := diagnosis.DriverNodes(s.Observed)[0]
	assert.True(t, orphan.Settled)
	assert.Equal(t, upgrade.Eviction, orphan.Need)
}

func TestANodeIsSettledOnlyWhileItsDaemonSetHasACurrentRevision(t *testing.T) {
	for name, test := range map[string]struct {
		change  func(*appsv1.DaemonSet)
		settled bool
	}{
		"the revision has the template":  {func(*appsv1.DaemonSet) {}, true},
		"the template is newer":          {func(ds *appsv1.DaemonSet) { ds.Spec.Template.Spec.Containers[0].Image += "-next" }, false},
		"the DaemonSet is being deleted": {func(ds *appsv1.DaemonSet) { ds.DeletionTimestamp = &metav1.Time{Time: now} }, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, "a"+inState+"upgrade-done")
			s.pod(driver, "a").App = driver
			ds := &s.DaemonSets[slices.Index(order, driver)]
			revision := appsv1.ControllerRevision{Revision: 1}
			revision.Labels = map[string]string{appsv1.DefaultDaemonSetUniqueLabelKey: "first"}
			revision.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(ds, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))}
			var err error
			revision.Data.Raw, err = json.Marshal(ds)
			require.NoError(t, err)
			s.Revisions = append(s.Revisions, revision)

			test.change(ds)
			assert.Equal(t, test.settled, diagnosis.DriverNodes(s.Observed)[0].Settled)
		})
	}
}
