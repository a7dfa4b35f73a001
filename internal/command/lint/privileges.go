package lint

import (
	"slices"
	"strings"

	"aicr.example/aicr/internal/render/chart"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/workload"
)

const (
	// HostAccess is a pod beyond the baseline Pod Security Standard, in an entry without hostAccess.
	HostAccess finding.Kind = "host-access"
	// CriticalPriority is a pod of a critical priority class, in an entry without criticalPriority.
	CriticalPriority finding.Kind = "critical-priority"
)

// checkPrivileges names the first object that needs hostAccess, and the first that needs criticalPriority.
func (v variant) checkPrivileges(docs []*chart.Doc) {
	hasHost := v.component.Traits.HostAccess
	hasPriority := v.component.Traits.CriticalPriority
	for _, doc := range docs {
		if doc.IsCRD() || doc.Kind == "ConfigMap" {
			continue
		}
		objects, _ := doc.Objects() // the scan has reported what does not parse
		for _, o := range objects {
			field, class := privilegesOf(o, v.subject.Namespace)
			if field != "" && !hasHost {
				hasHost = true
				v.report(finding.Errorf(HostAccess, "its pods use %s, so a cluster that enforces the baseline Pod Security Standard "+
					"refuses them unless their namespace is privileged", field), o.Key(), "hostAccess: true")
			}
			if class != "" && !hasPriority {
				hasPriority = true
				v.report(finding.Errorf(CriticalPriority, "its pods have the priority class %s, which GKE admits only in a namespace "+
					"with a quota for it", class), o.Key(), "criticalPriority: true")
			}
		}
	}
}

// privilegesOf returns the first field of o's pods that the baseline standard forbids, and their critical priority class.
// It goes by the names of fields, as custom resources use those of a pod too. Pods in another namespace do not count.
func privilegesOf(o object.Object, namespace string) (field, class string) {
	ref := o.Ref()
	makesPods := object.PodSpecPath(ref) != nil || ref.IsCustom() && ref.Group() != "security.openshift.io"
	if !makesPods || workload.IsTest(o) || ref.Namespace != "" && ref.Namespace != namespace {
		return "", ""
	}
	values.Visit(o.Map("spec"), func(p values.Path, value any) {
		key := p[len(p)-1]
		if field == "" && exceedsBaseline(key, value) {
			field = key
		}
		if text, _ := value.(string); key == "priorityClassName" && (text == "system-node-critical" || text == "system-cluster-critical") {
			class = text
		}
	})
	return field, class
}

// What the baseline Pod Security Standard allows.
var (
	baselineCapabilities = []string{
		"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE",
		"SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
	}
	baselineSELinuxTypes = []string{"", "container_t", "container_init_t", "container_kvm_t", "container_engine_t"}
)

func exceedsBaseline(key string, value any) bool {
	fields, _ := value.(values.Map)
	switch key {
	case "hostNetwork", "hostPID", "hostIPC", "hostProcess", "privileged":
		return value == true
	case "hostPath":
		return fields != nil
	case "hostPort":
		return value != nil && !values.Equal(value, 0)
	case "procMount":
		return value == "Unmasked"
	case "seccompProfile", "appArmorProfile":
		return strings.EqualFold(values.At[string](fields, "type"), "Unconfined")
	case "seLinuxOptions":
		return !slices.Contains(baselineSELinuxTypes, values.At[string](fields, "type")) ||
			values.At[string](fields, "user")+values.At[string](fields, "role") != ""
	case "capabilities":
		return slices.ContainsFunc(values.At[[]any](fields, "add"), func(added any) bool {
			name, _ := added.(string)
			return !slices.Contains(baselineCapabilities, name)
		})
	}
	return false
}
