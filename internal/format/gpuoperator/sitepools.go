package gpuoperator

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
)

// OwnerLabel is how the operator gives a node to one NVIDIADriver.
const OwnerLabel = "nvidia.com/gpu-operator.driver.owner"

var driverCRDSection = values.Path{"driver", "nvidiaDriverCRD"}

// The values that a site's pools bear on, besides ExtraObjectsPath.
var (
	UsePoolsPath      = driverCRDSection.Child("enabled")
	DriverVersionPath = values.Path{"driver", "version"}
)

// ParsePoolSelector reads the selector of a site's pool.
func ParsePoolSelector(text string) (labels.Set, error) {
	selector, err := ParseNodeSelector(text)
	if err != nil {
		return nil, err
	}
	set := labels.Set{}
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if r.Operator() != selection.Equals && r.Operator() != selection.DoubleEquals {
			return nil, fmt.Errorf("%q is more than an NVIDIADriver can select on: write only KEY=VALUE pairs, like pool=v100", text)
		}
		value := r.ValuesUnsorted()[0]
		if earlier, seen := set[r.Key()]; seen && earlier != value {
			return nil, fmt.Errorf("%q wants two values of %s, and so matches no node: make a pool for each", text, r.Key())
		}
		set[r.Key()] = value
	}
	if set.Has(OwnerLabel) {
		return nil, fmt.Errorf("%q selects on a label that the operator reserves: select on a label of your own", text)
	}
	return set, nil
}

// NeedsADriver returns a key of the selector that a node gets only once a driver runs there.
func (p Pool) NeedsADriver() (key string, found bool) {
	for _, key := range slices.Sorted(maps.Keys(p.Selector)) {
		if discoveryLabel.MatchString(key) {
			return key, true
		}
	}
	return "", false
}

// Covers reports whether p selects every node that other does.
func (p Pool) Covers(other Pool) bool {
	for key, value := range p.Selector { // this runs for each pair of pools, so it builds no selector
		if theirs, has := other.Selector[key]; !has || theirs != value {
			return false
		}
	}
	return true
}

var notInAName = regexp.MustCompile(`[^a-z0-9]+`)

// PoolName names a site's pool after its selector alone, as a new name would replace every pod. The name is also a label's value.
func PoolName(selector labels.Set) string { return nameAfter(selector.String(), 50) }

// nameAfter returns at most maxWords characters of a selector, and a hash of it.
func nameAfter(selector string, maxWords int) string {
	words := notInAName.ReplaceAllString(strings.ToLower(selector), "-")
	hash := sha256.Sum256([]byte(selector))
	return fmt.Sprintf("%s-%x", strings.Trim(words[max(0, len(words)-maxWords):], "-"), hash[:4])
}

// CheckPoolSpec refuses a field that a site's pool cannot have, or that the API server would drop.
func (o Operator) CheckPoolSpec(spec values.Map) error {
	for _, leaf := range values.Leaves(spec) {
		switch value, _ := values.Get(spec, leaf); {
		case leaf[0] == "version", leaf[0] == "nodeSelector", leaf[0] == "default":
			return errors.New("spec." + leaf[0] + " follows from the pool's nodes and version: remove it")
		case !slices.Contains(table().PoolFields, leaf[0]) && !o.AtLeast("v26.8.0"): // a later operator may have more
			return fmt.Errorf("spec: %w", suggest.Unknown("field", leaf[0], table().PoolFields))
		case value == nil:
			return fmt.Errorf("spec.%s is null, which cannot remove what the pool inherits: give it a value, or leave it out", leaf)
		}
	}
	return nil
}

// A site's pool is a template in extraObjects. It runs the chart's own template for the default NVIDIADriver, so that it inherits
// whatever that gets from the final values, and lays the pool's own fields over the result. Those stand in a quoted string, which
// Helm never runs. Clusters hold this text, so a change to it must leave readSitePool able to read the earlier form.
const (
	poolPrefix = "{{- /* a driver pool of aicr's */}}\n{{- $pool := fromJson "
	poolSuffix = ` }}
{{- $values := deepCopy .Values }}
{{- $_ := set $values.driver.nvidiaDriverCRD "deployDefaultCR" true }}
{{- $default := include (print .Template.BasePath "/nvidiadriver.yaml") (set (omit . "Values") "Values" $values) | fromYaml }}
{{- $spec := omit (required "the chart makes no NVIDIADriver for a pool to inherit from" $default.spec) "default" }}
{{- $tolerations := concat ($spec.tolerations | default list) ($pool.spec.tolerations | default list) }}
{{- $spec = mergeOverwrite $spec $pool.spec }}
{{- if $tolerations }}{{ $_ = set $spec "tolerations" $tolerations }}{{ end }}
{{- toYaml (set $pool "spec" $spec) }}
`
)

// SitePool returns the entry of extraObjects that makes a pool's NVIDIADriver.
func SitePool(selector labels.Set, version string, spec values.Map) string {
	pool := object.Object{"apiVersion": NVIDIADriver.APIVersion, "kind": NVIDIADriver.Kind}
	pool.Set(PoolName(selector), "metadata", "name")
	pool.Set(values.Merge(spec, values.Map{"version": version, "nodeSelector": values.From(selector)}), "spec")
	return poolPrefix + strconv.Quote(string(values.JSON(pool))) + poolSuffix
}

// readSitePool returns a pool's own fields from what SitePool wrote, and nil from any other entry of extraObjects.
func readSitePool(entry any) object.Object {
	text, _ := entry.(string)
	rest, isPool := strings.CutPrefix(text, poolPrefix)
	quoted, _ := strconv.QuotedPrefix(rest)
	data, _ := strconv.Unquote(quoted)
	var pool values.Map
	if !isPool || utiljson.Unmarshal([]byte(data), &pool) != nil {
		return nil
	}
	return pool
}

// LiftSitePools moves each pool in tree out of extraObjects, to stand under its KIND/NAME as a manifest does. That is for comparing.
func LiftSitePools(tree values.Map) {
	entries := values.At[[]any](tree, ExtraObjectsPath...)
	var others []any
	for _, entry := range entries {
		if pool := readSitePool(entry); pool != nil {
			tree[pool.Key()] = pool.Map("spec")
		} else {
			others = append(others, entry)
		}
	}
	if len(others) > 0 {
		values.Set(tree, ExtraObjectsPath, others)
	} else if entries != nil {
		values.Delete(tree, ExtraObjectsPath)
	}
}

// inherit completes a site's pool with what the chart's values say of the driver.
func (o Operator) inherit(pool object.Object) Driver {
	inherited := values.DeepCopy(values.At[values.Map](o.Values, "driver"))
	inherited["driverType"] = values.At[string](o.Values, driverCRDSection.Child("driverType")...)
	d := ReadDriver(pool.Name(), values.Merge(inherited, pool.Map("spec")))
	d.Spec = pool.Map("spec")
	d.FromSite = true
	return d
}
