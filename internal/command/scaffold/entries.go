package scaffold

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"aicr.example/aicr/internal/format/fleetfile"
)

// sharedName is that of the site file which all clusters have, and so no cluster's.
const sharedName = "shared"

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// entriesFor gives each context a name that suits a label and a file.
func entriesFor(contexts []string, kubeconfig string) (entries []fleetfile.Cluster, err error) {
	taken := map[string]bool{sharedName: true}
	for i, context := range contexts {
		if slices.Contains(contexts[:i], context) {
			return nil, fmt.Errorf("--context %s is given twice: keep one", context)
		}
		base := nameOf(context)
		name := base
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s-%d", base, n)
		}
		taken[name] = true
		entries = append(entries, fleetfile.Cluster{
			Name: name, Context: context, Kubeconfig: kubeconfig,
			Sites: []string{sitePath(sharedName), sitePath(name)}, Snapshot: "snapshots/" + name + ".json",
		})
	}
	return entries, nil
}

// nameOf keeps a context's end, where clouds put the cluster's name, as in arn:aws:eks:REGION:ACCOUNT:cluster/NAME.
func nameOf(context string) string {
	const maxLength = 56 // a label's value has up to 63 characters, and a number may follow
	name := notInName.ReplaceAllString(strings.ToLower(path.Base(context)), "-")
	return cmp.Or(strings.Trim(name[max(0, len(name)-maxLength):], "-"), "cluster")
}

func sitePath(name string) string { return "sites/" + name + ".yaml" }

// chooseCanary returns the cluster in which a bad driver can do the least harm, and still shows: the first with the fewest GPU nodes.
func chooseCanary(clusters []*cluster) *cluster {
	withGPUs := slices.DeleteFunc(slices.Clone(clusters), func(c *cluster) bool { return c.gpuNodes() == 0 })
	if len(withGPUs) == 0 {
		return clusters[0]
	}
	return slices.MinFunc(withGPUs, func(a, b *cluster) int { return a.gpuNodes() - b.gpuNodes() })
}
