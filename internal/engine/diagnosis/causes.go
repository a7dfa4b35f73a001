package diagnosis

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"aicr.example/aicr/internal/base/redact"
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/engine/node"
)

// Cause is one reason for which a node has no working GPU. recipes/nodes/causes.yaml describes the fields.
type Cause struct {
	Name       finding.Kind   `json:"name"`
	Says       string         `json:"says"`
	Containers []string       `json:"containers"`
	Log        patterns       `json:"log"`
	Message    patterns       `json:"message"`
	Unless     patterns       `json:"unless"`
	Passing    patterns       `json:"passing"`
	After      *regexp.Regexp `json:"after"`
	Quote      patterns       `json:"quote"`
	HostDriver bool           `json:"hostDriver"`
	ShownBy    string         `json:"shownBy"`
	Patience   duration       `json:"patience"`
	Source     string         `json:"source"`
	Fix        struct {
		Advice   string `json:"advice"`
		WithAicr string `json:"withAicr"`
		Set      string `json:"set"`
		OnNode   string `json:"onNode"`
	} `json:"fix"`
}

// The causes that the code finds in the objects, or treats in a way of their own.
const (
	nodeDown             finding.Kind = "node-down"
	notDiscovered        finding.Kind = "not-discovered"
	noDeployLabels       finding.Kind = "no-deploy-labels"
	leftPaused           finding.Kind = "left-paused"
	noPod                finding.Kind = "no-pod"
	podNotDeleted        finding.Kind = "pod-not-deleted"
	migFailed            finding.Kind = "mig-failed"
	unhealthyGPU         finding.Kind = "unhealthy-gpu"
	noAllocatableGPU     finding.Kind = "no-allocatable-gpu"
	notShared            finding.Kind = "not-shared"
	missingGPU           finding.Kind = "missing-gpu"
	evictionEmptyDir     finding.Kind = "eviction-empty-dir"
	evictionNoController finding.Kind = "eviction-no-controller"
	evictionDaemonSet    finding.Kind = "eviction-daemonset"
	evictionBudget       finding.Kind = "eviction-budget"
	staleDriverPod       finding.Kind = "stale-driver-pod"
	upgradeFailed        finding.Kind = "upgrade-failed"
	upgradeStalled       finding.Kind = "upgrade-stalled"
	// Unknown is a failing container that no rule matches.
	Unknown finding.Kind = "unknown"
)

var causeTable = node.Table[struct {
	Causes []*Cause `json:"causes"`
}]("causes.yaml")

// Causes lists all that the diagnosis knows, in the order in which they are tried.
func Causes() []*Cause { return causeTable().Causes }

func causeNamed(name finding.Kind) *Cause {
	i := slices.IndexFunc(Causes(), func(c *Cause) bool { return c.Name == name })
	if i < 0 {
		panic(fmt.Sprintf("causes.yaml lacks %s", name))
	}
	return Causes()[i]
}

// duration is written as Go writes one, like 10m.
type duration struct{ time.Duration }

func (d *duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = time.ParseDuration(string(text))
	return err
}

// patterns are regular expressions, each for a line.
type patterns []*regexp.Regexp

// find returns the last of lines that the first pattern with a match has matched.
func (p patterns) find(lines []string) (line string, found bool) {
	for _, pattern := range p {
		for _, line := range slices.Backward(lines) {
			if pattern.MatchString(line) {
				return line, true
			}
		}
	}
	return "", false
}

// Symptom is all the text that there is about a failing container.
type Symptom struct {
	Container string
	// Messages are the kubelet's. Log has passed through redact.Log.
	Messages []string
	Log      string
	// HasDriverPod says that the operator installs the node's driver.
	HasDriverPod bool
}

// Match is a cause with the line that shows it.
type Match struct {
	*Cause
	Line  string
	InLog bool
	// Wait is for how long it is progress.
	Wait time.Duration
}

// Match returns the first cause that the text shows.
func (s Symptom) Match() (match Match, found bool) {
	log := linesOf(s.Log)
	for _, c := range Causes() {
		if len(c.Containers) > 0 && !slices.Contains(c.Containers, s.Container) || c.HostDriver && s.HasDriverPod {
			continue
		}
		if line, found := c.Message.find(s.Messages); found {
			match = Match{Cause: c, Line: line, Wait: c.Patience.Duration}
			if _, mayPass := c.Passing.find(s.Messages); mayPass {
				match.Wait = usualLimit
			}
			return match, true
		}
		attempt := log
		for i, line := range log {
			if c.After != nil && c.After.MatchString(line) {
				attempt = log[i:]
			}
		}
		if line, found := c.Log.find(attempt); found {
			if _, doubtful := c.Unless.find(attempt); !doubtful {
				return Match{Cause: c, Line: line, InLog: true, Wait: c.Patience.Duration}, true
			}
		}
	}
	return Match{}, false
}

func linesOf(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

const (
	// tailLines is how much of a log a finding quotes where no rule matches.
	tailLines = 6
	// longestLine is where a quoted line is cut.
	longestLine = 400
)

// quoted returns others' lines as a finding may show them. It hides before it cuts, as half a credential would not be found.
func quoted(lines ...string) (shown []string) {
	for _, line := range lines {
		text := []rune(redact.Text(strings.Join(linesOf(redact.Log(line)), " ")))
		if len(text) > longestLine {
			text = append(text[:longestLine], '…')
		}
		shown = append(shown, string(text))
	}
	return shown
}

func tailOf(log string) []string {
	lines := linesOf(log)
	return lines[max(0, len(lines)-tailLines):]
}
