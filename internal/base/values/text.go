package values

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// WantsText reports whether Kubernetes needs a string at p, whatever the scalar there looks like:
// in a selector, a label, an annotation, a toleration or an environment variable.
// List indexes are left out of p.
func WantsText(p Path) bool {
	if len(p) < 2 {
		return false
	}
	parent := strings.ToLower(p[len(p)-2])
	key := p[len(p)-1]
	switch {
	case IsTolerationsKey(parent):
		return key == "key" || key == "value"
	case parent == "env" || parent == "extraenv":
		return key == "value"
	case parent == "matchexpressions":
		return key == "values"
	case strings.HasSuffix(parent, "nodeselector"):
		return true
	case key == "enabled" || key == "create":
		// Some charts put a switch in such a map, and a template takes the string "false" for true.
		return false
	}
	return parent == "selectors" || strings.HasSuffix(parent, "labels") || strings.HasSuffix(parent, "annotations")
}

// normalize makes what Helm's --set parser built equal to what the same text in a file gives.
func normalize(at Path, v any) any {
	switch v := v.(type) {
	case Map:
		for k, item := range v {
			v[k] = normalize(at.Child(k), item)
		}
	case []any:
		for i, item := range v {
			v[i] = normalize(at, item)
		}
	case string:
		if digits, marked := strings.CutPrefix(v, integerMark); marked {
			if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
				return normalize(at, n)
			}
		}
	case float64:
		if v == math.Trunc(v) && math.Abs(v) <= 1<<53 {
			return normalize(at, int64(v))
		}
		if WantsText(at) {
			return fmt.Sprint(v)
		}
	case bool, int64:
		if WantsText(at) {
			return fmt.Sprint(v)
		}
	}
	return v
}

// IsTolerationsKey reports whether a key of that name holds tolerations, as tolerations and additionalTolerations do.
func IsTolerationsKey(key string) bool { return strings.HasSuffix(strings.ToLower(key), "tolerations") }
