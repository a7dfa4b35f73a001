package finding

import "aicr.example/aicr/internal/format/bundlefiles"

// Command is a program and its arguments, unquoted.
type Command []string

// Flag is a flag of aicr with its value, which is "" for a switch.
type Flag struct{ Name, Value string }

// Fix is the smallest change that removes a finding. Its parts apply in this order.
type Fix struct {
	// Advice is given where no command does it.
	Advice Message
	// Registry holds the lines to put in the component's registry entry.
	Registry string
	// BundleFlags are for aicr bundle --from. The new bundle is then installed, whatever Install says.
	BundleFlags []Flag
	// Install says to run aicr install, with InstallFlags added.
	Install      bool
	InstallFlags []Flag
	// Command is given whole, and is most often another program's.
	Command Command
}

// HasCommand reports whether there is something to run, and not only advice.
func (f Fix) HasCommand() bool { return f.Install || len(f.BundleFlags) > 0 || len(f.Command) > 0 }

// Install returns the fix that is to run aicr install with flags.
func Install(flags ...Flag) Fix { return Fix{Install: true, InstallFlags: flags} }

// Run returns the fix that is to run a whole command.
func Run(command ...string) Fix { return Fix{Command: command} }

// Advise returns a fix in words. Its arguments are those of Messagef.
func Advise(format string, args ...any) Fix { return Fix{Advice: Messagef(format, args...)} }

// Open is the fix for a bundle that has baked in what a site needs.
func Open(baked *bundlefiles.BakedError) (fix Fix) {
	for _, opening := range baked.Openings {
		fix.BundleFlags = append(fix.BundleFlags, Flag(opening))
	}
	return fix
}
