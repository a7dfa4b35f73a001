package gpuoperator

import "aicr.example/aicr/internal/base/values"

// What marks a driver's pod and its parts.
const (
	// DriverPodSelector picks the pods of every driver DaemonSet, and their ControllerRevisions.
	DriverPodSelector = "app.kubernetes.io/component=nvidia-driver"
	DriverContainer   = "nvidia-driver-ctr"
	// ConfigDigestVariable sums up what a driver is installed from. While it stays the same, a new pod needs no eviction.
	ConfigDigestVariable = "DRIVER_CONFIG_DIGEST"
)

// Upgrades reports whether the operator replaces the outdated pods of d. Their DaemonSet never does: it is OnDelete.
// It follows Reconcile in controllers/upgrade_controller.go.
func (o Operator) Upgrades(d Driver) bool {
	auto := values.Flag(o.Values, values.Path{"driver", "upgradePolicy", "autoUpgrade"}, true)
	if d.Name == "" || !o.PoolsUpgradeThemselves() {
		return auto && !o.sandboxed()
	}
	inherits := d.FromChart || d.FromSite
	return values.Flag(d.Spec, values.Path{"upgradePolicy", "autoUpgrade"}, auto || !inherits)
}

// PoolsUpgradeThemselves reports whether each NVIDIADriver has an upgrade policy of its own, in place of the ClusterPolicy's.
func (o Operator) PoolsUpgradeThemselves() bool { return o.AtLeast("v26.7.0") }

// RestartEvicts reports whether a change that leaves the driver itself alone, like a new toleration, still evicts GPU workloads.
func (o Operator) RestartEvicts() bool { return !o.AtLeast("v26.7.0") }

// DropsDriver says why going from before to o removes all the driver pods that run now.
func (o Operator) DropsDriver(before Operator) (cause string, drops bool) {
	oldKind, hadPolicy := before.Policy()
	newKind, hasPolicy := o.Policy()
	if hadPolicy && (!hasPolicy || newKind != oldKind) {
		return "the release no longer makes its " + oldKind.Kind, true
	}
	return "driver.enabled is false", before.ManagesDriver() && !o.ManagesDriver()
}
