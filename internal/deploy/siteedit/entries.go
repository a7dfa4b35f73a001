package siteedit

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/scheduling"
	"aicr.example/aicr/pkg/site"
)

// Entry is one thing that a site holds, or one removal. JSON and YAML hold it as its String.
type Entry struct {
	// Flag is like "--toleration". What only a site file can set has its field here, like "verify" or "flux.runAs", or "gate".
	Flag string
	// Value is the flag's argument. In a removal it keeps its trailing "-".
	Value string
}

func (e Entry) String() string {
	if e.Value == "" {
		return e.Flag
	}
	return e.Flag + " " + e.Value
}

// Quoted is the entry as a shell takes it. A toleration that only a site file can hold does not pose as a flag.
func (e Entry) Quoted() string {
	name, isFlag := strings.CutPrefix(e.Flag, "--")
	if !isFlag || e.Value == "" {
		return e.String()
	}
	if strings.HasSuffix(name, "toleration") {
		if parsed, err := scheduling.ParseTolerations(e.Value); err != nil || len(parsed) != 1 || parsed[0].String() != e.Value {
			return name + " " + e.Value + " (from a site file)"
		}
	}
	return report.Command(e.Flag, e.Value)
}

// MarshalText writes the entry as it would be typed.
func (e Entry) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (e *Entry) UnmarshalText(text []byte) error {
	e.Flag, e.Value, _ = strings.Cut(string(text), " ")
	return nil
}

// Strings returns each entry as it would be typed.
func Strings(entries []Entry) []string {
	var out []string
	for _, entry := range entries {
		out = append(out, entry.String())
	}
	return out
}

// Removals are the arguments that removed something from a site.
type Removals []Entry

// NodeSelectors returns the selectors of the --exclude-nodes and --deploy-label entries that they remove.
func (r Removals) NodeSelectors() (selectors []labels.Selector) {
	for _, e := range r {
		text, _, _ := strings.Cut(strings.TrimSuffix(e.Value, "-"), ":")
		if selector, err := labels.Parse(text); err == nil && (e.Flag == excludeNodesFlag || e.Flag == deployLabelFlag) {
			selectors = append(selectors, selector)
		}
	}
	return selectors
}

// Entries lists what a site holds, each as the flag that adds it. Values show by their path alone, as one may be a secret.
func Entries(s site.Site) []Entry {
	var out []Entry
	for _, flag := range Table() {
		if flag.list == nil {
			continue
		}
		for _, value := range flag.list(s) {
			out = append(out, Entry{Flag: "--" + flag.Name, Value: value})
		}
	}
	out = slices.Concat(out, listEntries(s), releaseNameEntries(s))
	for _, gate := range s.Gates {
		out = append(out, Entry{Flag: "gate", Value: gate.String()})
	}
	if s.Verify != (site.Signer{}) {
		out = append(out, Entry{Flag: "verify", Value: s.Verify.String()})
	}
	for _, field := range slices.Sorted(maps.Keys(values.From(s.Flux).(values.Map))) {
		out = append(out, Entry{Flag: "flux." + field})
	}
	return out
}

// removableBy returns the values of the site's entries that flag can remove.
func removableBy(flag string, s site.Site) []string {
	if flag == unsetFlag || flag == valuesFlag {
		flag = setFlag
	}
	var out []string
	for _, entry := range Entries(s) {
		if entry.Flag == flag {
			out = append(out, entry.Value)
		}
	}
	return out
}
