package values

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/strvals"

	"aicr.example/aicr/internal/base/hint"
)

// Assignments are the arguments of the --set flags, each COMPONENT:PATH=VALUE.
type Assignments struct {
	JSON, Typed, String []string
}

// Apply writes each assignment into the tree that find returns for its component,
// in Helm's order: --set-json, --set, --set-string.
func (a Assignments) Apply(find func(component string) (Map, error)) error {
	for _, kind := range []struct {
		flag  string
		args  []string
		parse func(string, Map) error
	}{
		{"--set-json", a.JSON, parseJSON},
		{"--set", a.Typed, strvals.ParseInto},
		{"--set-string", a.String, strvals.ParseIntoString},
	} {
		for _, arg := range kind.args {
			if err := assign(arg, kind.parse, find); err != nil {
				// The value may be a secret, and the path is enough to find the flag.
				path, _, hasValue := strings.Cut(arg, "=")
				if !hasValue {
					path = componentAndPath.FindString(arg)
				}
				return fmt.Errorf("%s %s: %w", kind.flag, path, err)
			}
		}
	}
	return nil
}

// componentAndPath matches an argument up to whatever was typed in place of its "=".
var componentAndPath = regexp.MustCompile(`^\s*[^:\s]*:?[^:\s]*`)

// Readings returns the trees that PATH=VALUE gives as --set-string and as --set-json, where it is valid as that.
func Readings(expr string) (trees []Map) {
	for _, parse := range []func(string, Map) error{strvals.ParseIntoString, parseJSON} {
		tree := Map{}
		if err := parse(expr, tree); err == nil {
			normalize(nil, tree)
			trees = append(trees, tree)
		}
	}
	return trees
}

// jsonToken matches a string or a number's whole text, so that digits inside either are never taken alone.
var jsonToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[\w.+-]+`)

// integerMark is a noncharacter. It starts a string that stands for an integer until normalize.
const integerMark = "\uFDD0"

// parseJSON is Helm's parser, which rounds an integer past 2^53, with such integers carried through it as text.
func parseJSON(expr string, tree Map) error {
	path, value, _ := strings.Cut(expr, "=")
	return strvals.ParseJSON(path+"="+jsonToken.ReplaceAllStringFunc(value, func(token string) string {
		if n, err := strconv.ParseInt(token, 10, 64); err == nil && (n > 1<<53 || n < -1<<53) {
			return `"` + integerMark + token + `"`
		}
		return token
	}), tree)
}

// CutComponent splits COMPONENT:REST.
func CutComponent(arg string) (component, rest string, ok bool) {
	component, rest, ok = strings.Cut(strings.TrimLeft(arg, " "), ":")
	return component, rest, ok && component != "" && rest != "" && !strings.Contains(component, "=")
}

func assign(arg string, parse func(string, Map) error, find func(string) (Map, error)) error {
	component, expr, ok := CutComponent(arg)
	if !ok || !strings.Contains(expr, "=") {
		return errors.New("write it as COMPONENT:PATH=VALUE, like gpu-operator:driver.version=580.105.08")
	}
	tree, err := find(component)
	if err != nil {
		return err
	}
	path, value, _ := strings.Cut(expr, "=")
	if strings.Contains(path, `"`) {
		p, err := ParsePath(path)
		if err != nil {
			return err
		}
		expr = p.String() + "=" + value
	}
	alone := Map{}
	if err := parse(expr, alone); err != nil {
		return fmt.Errorf(`%w; write a comma inside a value as \, or use --set-json`, err)
	}
	if err := checkKeys(alone); err != nil {
		return err
	}
	before := gaps(tree)
	if err := parse(expr, tree); err != nil {
		return fmt.Errorf("it does not fit the value that is already there (%w); replace the parent with --set-json", err)
	}
	if gaps(tree) > before && !strings.Contains(expr, "null") {
		return hint.Errorf("the index leaves empty entries before it, as the list starts from the recipe's and not from the chart's").
			WithHint("count from there, or use --set-json")
	}
	normalize(nil, tree)
	return nil
}

// gaps counts the nulls in lists, with which Helm's parser pads up to an index.
func gaps(tree Map) (n int) {
	Visit(tree, func(_ Path, v any) {
		list, _ := v.([]any)
		for _, item := range list {
			if item == nil {
				n++
			}
		}
	})
	return n
}

// checkKeys catches spellings that Helm's parser takes without complaint and that never mean what was typed.
func checkKeys(m Map) (err error) {
	if len(m) == 0 {
		return errors.New("the path is empty")
	}
	Visit(m, func(p Path, _ any) {
		key := p[len(p)-1]
		switch {
		case len(p) > MaxDepth:
			err = fmt.Errorf("the value is nested more than %d levels deep", MaxDepth)
		case len(p) == 1 && strings.Contains(key, ":"):
			err = fmt.Errorf("%q starts a second component: give each its own flag", key)
		case isSplitLabel(p):
			err = fmt.Errorf(`a dot splits the label that ends in %s.%s into several keys: write a dot inside a key as \.`, p[len(p)-2], key)
		}
	})
	return err
}

// isSplitLabel reports whether p ends in a label such as nvidia.com/gpu whose dots were read as separators.
func isSplitLabel(p Path) bool {
	hasSlash := strings.Contains(p[len(p)-1], "/")
	if len(p) > 2 && WantsText(p[:len(p)-1]) {
		// A nodeSelector is flat, unless it is a label selector with matchLabels or matchExpressions.
		inNodeSelector := strings.HasSuffix(strings.ToLower(p[len(p)-3]), "nodeselector") && !strings.HasPrefix(p[len(p)-2], "match")
		if hasSlash || inNodeSelector {
			return true
		}
	}
	return len(p) > 3 && hasSlash && WantsText(p[:len(p)-2])
}

// ReadAsSet returns what Helm's --set makes of the text of one value, or with asString its --set-string.
func ReadAsSet(text string, asString bool) (any, error) {
	parse := strvals.Parse
	if asString {
		parse = strvals.ParseString
	}
	tree, err := parse("value=" + text)
	return tree["value"], err
}
