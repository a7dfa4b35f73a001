package diagnosis

import (
	"cmp"
	"slices"
	"strings"

	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/format/gpuoperator"
)

// leaveToOthers marks a stop that another finding accounts for: the operator's, or one of the checks that came before.
func (c *cluster) leaveToOthers(s, operator *stop) {
	isAboutPlacement := s.container.Name == "" && s.pod.Deleted.IsZero() &&
		!slices.Contains([]string{"node", MIGLink, UpgradeLink, GPUsLink}, s.link)
	if s.state != Broken && s.state != Starting || !isAboutPlacement {
		return
	}
	kind, owner, _ := strings.Cut(s.pod.Owner, "/")
	for _, key := range []string{s.node.Name, s.pod.Ref().String(), kind + "/" + s.pod.Namespace + "/" + owner} {
		s.follows = cmp.Or(s.follows, c.foundAbout(key))
	}
	waitsForOperator := s.link == "labels" || s.pod.Owner == "" && (s.state == Starting && s.link != "discovery" || s.is(noPod))
	if s.follows == "" && operator.state == Broken && waitsForOperator {
		s.follows = operator.cause.Name
	}
	if s.follows != "" {
		s.fail(noPod, "")
	}
}

func (s *stop) is(cause finding.Kind) bool { return s.state == Broken && s.cause.Name == cause }

// foundAbout returns the kind of an error that names a node or an object, or "".
func (c *cluster) foundAbout(name string) finding.Kind {
	if c.found == nil {
		c.found = map[string]finding.Kind{}
		for _, f := range finding.Select(c.Found, finding.IsError) {
			for _, name := range slices.Concat(f.Nodes, f.Subjects) {
				c.found[name] = cmp.Or(c.found[name], f.Kind)
			}
		}
	}
	return c.found[name]
}

// coveredWorkloads returns those of which each unready pod is just starting, or has its cause in a finding.
func (c *cluster) coveredWorkloads(operator *stop, stops []*stop) map[string]bool {
	stopped := map[string]bool{}
	for _, s := range stops {
		stopped[s.node.Name] = s.state == Broken || s.state == Starting
	}
	covered := map[string]bool{}
	for _, pod := range c.Pods {
		if pod.Ready || pod.Ended {
			continue
		}
		name := pod.Owner
		if replicaSet, found := strings.CutPrefix(name, "ReplicaSet/"); found { // its Deployment's name and a hash
			name = "Deployment/" + replicaSet[:max(0, strings.LastIndex(replicaSet, "-"))]
		}
		stuck := pod.stuckAt()
		isStarting := !keepsFailing(stuck) && !stuck.isBlocked() && !c.hasLasted(latest(pod.Since, pod.Deleted), usualLimit)
		isNamed := pod.App == gpuoperator.OperatorApp && operator.state == Broken || stopped[pod.Node] && c.isLink(pod)
		all, seen := covered[name]
		covered[name] = (all || !seen) && (isStarting || isNamed)
	}
	return covered
}

// isLink reports whether a pod is one that its node's chain has, or would have come to.
func (c *cluster) isLink(pod Pod) bool {
	name, ofDaemonSet := strings.CutPrefix(pod.Owner, "DaemonSet/")
	return ofDaemonSet && roleOf(name, pod.Namespace == c.Namespace) != ""
}
