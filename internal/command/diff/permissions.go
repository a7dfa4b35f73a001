package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"aicr.example/aicr/internal/base/report"
)

// permission is one verb on one resource. Its namespace is "" across the cluster, and its name "" for every object.
type permission struct{ namespace, group, resource, name, verb string }

func (perm permission) covers(other permission) bool {
	matches := func(have, want string) bool { return have == "*" || have == want }
	return (perm.namespace == "" || perm.namespace == other.namespace) && (perm.name == "" || perm.name == other.name) &&
		matches(perm.group, other.group) && matches(perm.resource, other.resource) && matches(perm.verb, other.verb)
}

func (perm permission) clusterWide() permission {
	perm.namespace = ""
	return perm
}

func covered(permissions []permission, perm permission) bool {
	return slices.ContainsFunc(permissions, func(have permission) bool { return have.covers(perm) })
}

// permissionsOf spells out rules, as they hold in namespace.
func permissionsOf(rules []rbacv1.PolicyRule, namespace string) (out []permission) {
	for _, rule := range rules {
		for _, group := range orEmptyName(rule.APIGroups) {
			for _, resource := range slices.Concat(rule.Resources, rule.NonResourceURLs) {
				for _, name := range orEmptyName(rule.ResourceNames) {
					for _, verb := range rule.Verbs {
						out = append(out, permission{namespace: namespace, group: group, resource: resource, name: name, verb: verb})
					}
				}
			}
		}
	}
	return out
}

func orEmptyName(names []string) []string {
	if len(names) == 0 {
		return []string{""}
	}
	return names
}

// permissions returns what each subject may do. A role that nothing here binds counts as a subject of its own.
func (s side) permissions() map[string][]permission {
	// The cluster-wide kinds read as the namespaced ones, which have the same rules, subjects and roleRef.
	roles := map[string]rbacv1.Role{}
	var bindings []rbacv1.RoleBinding
	for _, o := range s.rbac {
		switch o.Kind() {
		case "Role", "ClusterRole":
			role := as[rbacv1.Role](o)
			if role.Kind == "ClusterRole" {
				role.Namespace = ""
			}
			roles[roleKey(role.Kind, role.Namespace, role.Name)] = role
		case "RoleBinding", "ClusterRoleBinding":
			binding := as[rbacv1.RoleBinding](o)
			if binding.Kind == "ClusterRoleBinding" {
				binding.Namespace = ""
			}
			bindings = append(bindings, binding)
		}
	}
	out := map[string][]permission{}
	bound := map[string]bool{}
	for _, binding := range bindings {
		ref := binding.RoleRef
		key := roleKey(ref.Kind, binding.Namespace, ref.Name)
		granted := []permission{{namespace: binding.Namespace, resource: "the " + ref.Kind + " " + ref.Name, verb: "all of"}}
		if role, rendered := roles[key]; rendered {
			granted = permissionsOf(role.Rules, binding.Namespace)
			bound[key] = true
		}
		for _, subject := range binding.Subjects {
			who := subject.Kind + " " + subject.Name
			if subject.Namespace != "" && subject.Namespace != s.component.Namespace {
				who += " in " + subject.Namespace
			}
			out[who] = append(out[who], granted...)
		}
	}
	for key, role := range roles {
		if !bound[key] {
			out["whoever has "+role.Kind+"/"+role.Name] = permissionsOf(role.Rules, role.Namespace)
		}
	}
	return out
}

func roleKey(kind, namespace, name string) string {
	if kind == "ClusterRole" {
		namespace = ""
	}
	return namespace + "/" + name
}

// comparePermissions compares what subjects may do, not the text of their roles.
func (p *pair) comparePermissions() {
	before, after := p.old.permissions(), p.new.permissions()
	for _, who := range sortedKeys(before, after) {
		changes := map[string][]permission{}
		for _, perm := range after[who] {
			if label := gain(before[who], after[who], perm); label != "" {
				changes[label] = append(changes[label], perm)
			}
		}
		for _, perm := range before[who] {
			narrowed := perm.namespace == "" && slices.ContainsFunc(after[who], func(now permission) bool {
				return now.clusterWide().covers(perm)
			})
			if !narrowed && !covered(after[who], perm) {
				changes["loses "+scope(perm)] = append(changes["loses "+scope(perm)], perm)
			}
		}
		for _, label := range slices.Sorted(maps.Keys(changes)) {
			p.add(Permissions, "%s", report.Wrap(who+" "+label+": "+describePermissions(changes[label]), 130))
		}
	}
}

// gain words what is new about perm, one of after, or returns "".
func gain(before, after []permission, perm permission) string {
	wide := perm.clusterWide()
	local := slices.DeleteFunc(slices.Clone(before), func(have permission) bool { return have.namespace == "" })
	switch {
	case !covered(before, perm):
		return "gains " + scope(perm)
	case perm.namespace == "" || !covered(before, wide):
		return ""
	case !covered(after, wide):
		return "is narrowed from the cluster to the namespace " + perm.namespace + " for"
	case !covered(local, perm):
		return "gains " + scope(perm) + " what it keeps across the cluster"
	}
	return ""
}

func scope(perm permission) string {
	if perm.namespace == "" {
		return "across the cluster"
	}
	return "in the namespace " + perm.namespace
}

// describePermissions lists resources that share their verbs together.
func describePermissions(permissions []permission) string {
	verbs := map[string][]string{}
	for _, perm := range permissions {
		what := strings.TrimSuffix(perm.resource+"."+perm.group, ".")
		if perm.name != "" {
			what += " named " + perm.name
		}
		verbs[what] = append(verbs[what], perm.verb)
	}
	byVerbs := map[string][]string{}
	for _, what := range slices.Sorted(maps.Keys(verbs)) {
		slices.Sort(verbs[what])
		list := strings.Join(slices.Compact(verbs[what]), ",")
		byVerbs[list] = append(byVerbs[list], what)
	}
	var parts []string
	for _, list := range slices.Sorted(maps.Keys(byVerbs)) {
		parts = append(parts, fmt.Sprintf("%s (%s)", strings.Join(byVerbs[list], ", "), list))
	}
	return strings.Join(parts, "; ")
}
