package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"aicr.example/aicr/internal/base/report"
	"aicr.example/aicr/internal/cluster/observe"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/deploy/record"
	"aicr.example/aicr/internal/format/fleetfile"
)

// findWayBack reads what a rollout that has stopped has left on record. It asks after Ctrl-C too, and so waits only briefly.
func (r *installer) findWayBack(ctx context.Context, s *step) {
	if s.unreachable != nil || s.IsUnwatched() || !s.touched && !s.begun {
		return
	}
	var recorded, proven record.Record
	s.unreachable = withTimeout(context.WithoutCancel(ctx), 5*time.Second, func(ctx context.Context) (err error) {
		if recorded, err = observe.FindRecord(ctx, s.client, s.Namespace); err == nil {
			proven, err = observe.ProvenIfReadable(ctx, s.client, recorded.Namespace)
		}
		return err
	})
	if s.unreachable != nil {
		return
	}
	s.runs = recorded.Bundle
	back, byUndo := recorded.WayBack(proven)
	hasNewBundle := s.runs.Identity == r.Bundle.Identity && (s.begun || s.before.Identity != r.Bundle.Identity)
	if byUndo || hasNewBundle {
		s.before = back
		s.canUndo = byUndo
	}
}

// goBack returns the undo, or else a command for each bundle that the changed clusters had before, and says where there is none.
func goBack(steps []*step, current bundlesource.Origin, flags []string) (lines []string) {
	var changed, earlier, others ByCluster
	var undone []string
	for _, s := range steps {
		if s.touched && s.newSigner && s.before.Identity != "" && s.before.Identity != current.Identity {
			others.Add(s.Name, "this run gave it a signer; if that has not signed the earlier bundle, add --verify-key -")
		}
		overwritten := s.before.Overwritten || s.before.Reference == current.Reference
		switch {
		case s.unreachable != nil:
			others.Add(s.Name, "it does not answer, so what it runs is not known")
		case !s.touched && !s.begun:
		case s.IsUnwatched():
			others.Add(s.Name, "it is unwatched; to take it back, revert its folder in Git")
		case s.canUndo && !s.newSigner: // an undo cannot end a signer
			undone = append(undone, s.Name)
		case s.before.Identity == current.Identity:
			others.Add(s.Name, "only the site has changed; restore its site files, and run the same command again")
		case s.isFirst:
			others.Add(s.Name, "it had no bundle before; aicr uninstall removes this one")
		case s.before.Identity == "":
			others.Add(s.Name, "no earlier bundle is known to have worked there")
		case overwritten:
			others.Add(s.Name, fmt.Sprintf("the folder of %s has been overwritten; build that again, and install it", s.before.Short()))
		case s.begun: // perhaps for months
			earlier.Add(s.Name, s.before.Reference)
		default:
			changed.Add(s.Name, s.before.Reference)
		}
	}
	commands := func(byReference ByCluster) (commands []string) {
		for _, reference := range byReference.order {
			words := []string{"aicr", "fleet", "install", reference, "-l", selectorOf(byReference.clusters[reference]), "--soak", "0s", "--prune"}
			commands = append(commands, report.Command(append(words, flags...)...))
		}
		return commands
	}
	if len(undone) > 0 {
		lines = append(lines, report.Command(append([]string{"aicr", "fleet", "rollout", "undo", "-l", selectorOf(undone)}, flags...)...))
	}
	lines = append(lines, commands(changed)...)
	if len(earlier.order) > 0 {
		lines = append(lines, "# These had the bundle when this run began. If they are to go back too:")
	}
	return slices.Concat(lines, prefixed("# ", commands(earlier)), prefixed("# ", others.Lines()))
}

func selectorOf(clusters []string) string {
	return fmt.Sprintf("%s in (%s)", fleetfile.NameLabel, strings.Join(clusters, ","))
}

func prefixed(prefix string, texts []string) (out []string) {
	for _, text := range texts {
		out = append(out, prefix+text)
	}
	return out
}
