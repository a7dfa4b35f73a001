package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/component-helpers/auth/rbac/validation"

	rbacv1 "k8s.io/api/rbac/v1"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
)

// grants are one subject's rules by namespace. Those under "" hold across the cluster.
type grants map[string][]rbacv1.PolicyRule

// rbacObject has the fields of either kind of role, and of either kind of binding.
type rbacObject struct {
	Rules    []rbacv1.PolicyRule `json:"rules"`
	RoleRef  rbacv1.RoleRef      `json:"roleRef"`
	Subjects []rbacv1.Subject    `json:"subjects"`
}

// permissions returns what each subject may do. A role that nothing here binds counts as a subject of its own.
func (s side) permissions() map[string]grants {
	parsed := map[object.Ref]rbacObject{}
	for _, o := range s.rbac {
		var r rbacObject
		_ = values.To(o, &r) // a field of the wrong type stays empty; the field-level diff still shows it
		parsed[rbacRef(o.Kind(), o.Ref().Namespace, o.Name())] = r
	}
	out := map[string]grants{}
	grant := func(who, namespace string, rules []rbacv1.PolicyRule) {
		if out[who] == nil {
			out[who] = grants{}
		}
		out[who][namespace] = append(out[who][namespace], rules...)
	}
	unbound := maps.Clone(parsed)
	for ref, binding := range parsed {
		roleRef := rbacRef(binding.RoleRef.Kind, ref.Namespace, binding.RoleRef.Name)
		delete(unbound, roleRef)
		bound, rendered := parsed[roleRef]
		if !rendered {
			name := "the " + roleRef.Kind + " " + roleRef.Name
			bound.Rules = []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{name}, Verbs: []string{"all of"}}}
		}
		for _, subject := range binding.Subjects {
			who := subject.Kind + " " + subject.Name
			if subject.Namespace != "" && subject.Namespace != s.component.Namespace {
				who += " in " + subject.Namespace
			}
			grant(who, ref.Namespace, bound.Rules)
		}
	}
	for ref, r := range unbound {
		grant("whoever has "+ref.Kind+"/"+ref.Name, ref.Namespace, r.Rules)
	}
	return out
}

func rbacRef(kind, namespace, name string) object.Ref {
	if strings.HasPrefix(kind, "Cluster") {
		namespace = ""
	}
	return object.Ref{Kind: kind, Namespace: namespace, Name: name}
}

// comparePermissions compares what subjects may do, not the text of their roles.
func (p *pair) comparePermissions() {
	before := p.old.permissions()
	after := p.new.permissions()
	for _, who := range sortedKeys(before, after) {
		changes := changedGrants(before[who], after[who])
		for _, label := range slices.Sorted(maps.Keys(changes)) {
			if len(changes[label]) > 0 {
				p.add(Permissions, "%s", report.Wrap(who+" "+label+": "+describePermissions(changes[label]), 130))
			}
		}
	}
}

// changedGrants returns the rules that differ, under the words for how they do.
func changedGrants(was, now grants) map[string][]rbacv1.PolicyRule {
	changes := map[string][]rbacv1.PolicyRule{
		"gains across the cluster": beyond(now[""], was[""]),
		"loses across the cluster": beyond(was[""], slices.Collect(maps.Values(now))...),
	}
	for _, namespace := range minus(sortedKeys(was, now), []string{""}) {
		in := "in the namespace " + namespace
		changes["gains "+in] = beyond(now[namespace], was[""], was[namespace])
		changes["loses "+in] = beyond(was[namespace], now[""], now[namespace])
		wasClusterWide := beyond(now[namespace], beyond(now[namespace], was[""]))
		narrowed := beyond(wasClusterWide, now[""])
		changes["is narrowed from the cluster to the namespace "+namespace+" for"] = narrowed
		changes["gains "+in+" what it keeps across the cluster"] = beyond(wasClusterWide, narrowed, was[namespace])
	}
	return changes
}

// beyond returns what rules allow and none of held does, as rules of one verb on one resource.
func beyond(rules []rbacv1.PolicyRule, held ...[]rbacv1.PolicyRule) []rbacv1.PolicyRule {
	_, uncovered := validation.Covers(slices.Concat(held...), rules)
	return uncovered
}

// describePermissions lists resources that share their verbs together. The rules come from beyond.
func describePermissions(rules []rbacv1.PolicyRule) string {
	verbs := map[string][]string{}
	for _, rule := range rules {
		what := strings.TrimSuffix(strings.Join(slices.Concat(rule.NonResourceURLs, rule.Resources, rule.APIGroups), "."), ".")
		for _, name := range rule.ResourceNames {
			what += " named " + name
		}
		verbs[what] = append(verbs[what], rule.Verbs...)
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
