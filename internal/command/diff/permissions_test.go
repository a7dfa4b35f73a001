package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func role(kind, rule string) string {
	return fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: r}, rules: [{%s}]}", kind, rule)
}

func binding(kind, roleKind string) string {
	return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: b},
  roleRef: {kind: %s, name: r}, subjects: [{kind: User, name: u}]}`, kind, roleKind)
}

func TestPermissionChanges(t *testing.T) {
	const getPods = "apiGroups: [''], resources: [pods], verbs: [get]"
	everywhere := func(rule string) []string {
		return []string{role("ClusterRole", rule), binding("ClusterRoleBinding", "ClusterRole")}
	}
	for _, c := range []struct {
		before, after []string
		want          string
	}{
		{everywhere(getPods), everywhere("apiGroups: [''], resources: [pods], verbs: [get, get]"), ""},
		{everywhere(getPods), everywhere("apiGroups: [''], resources: ['*'], verbs: [get]"), "User u gains across the cluster: * (get)"},
		{nil, everywhere(getPods + ", resourceNames: [a]"), "User u gains across the cluster: pods named a (get)"},
		{everywhere("nonResourceURLs: [/metrics], verbs: [get]"), nil, "User u loses across the cluster: /metrics (get)"},
		{nil, []string{role("Role", getPods)}, "whoever has Role/r gains in the namespace home: pods (get)"},
		{nil, []string{binding("RoleBinding", "ClusterRole")}, "User u gains in the namespace home: the ClusterRole r (all of)"},
		{
			everywhere(getPods), []string{role("ClusterRole", getPods), binding("RoleBinding", "ClusterRole")},
			"User u is narrowed from the cluster to the namespace home for: pods (get)",
		},
	} {
		p := parsedPair(t, c.before, c.after)
		p.comparePermissions()
		assert.Equal(t, c.want, strings.Join(texts(p.out.Changes), "\n"))
	}
}
