package finding

import (
	"fmt"
	"slices"

	"aicr.example/aicr/internal/base/report"
)

// Message is a sentence that is not printed yet.
type Message struct {
	format string
	args   []any
}

// Messagef takes a format as fmt.Sprintf does. The printer caps an argument that is a []string, and quotes a Command.
func Messagef(format string, args ...any) Message { return Message{format, args} }

// IsZero reports whether there is no message.
func (m Message) IsZero() bool { return m.format == "" }

// namesInMessage is how many names a list in a sentence shows before it counts the rest.
const namesInMessage = 5

// String words the message as it stands, for a line of progress or a key. A report's printer also knows the cluster and the secrets.
func (m Message) String() string { return m.Words(func(arg any) any { return arg }) }

// Words is String with each argument passed through adapt first.
func (m Message) Words(adapt func(arg any) any) string {
	args := make([]any, len(m.args))
	for i, arg := range m.args {
		switch arg := adapt(arg).(type) {
		case []string:
			args[i] = report.Some(arg, namesInMessage)
		case Command:
			args[i] = report.Command(arg...)
		case Message:
			args[i] = arg.Words(adapt)
		default:
			args[i] = arg
		}
	}
	return fmt.Sprintf(m.format, args...)
}

// Lists reports whether the sentence itself names these subjects.
func (m Message) Lists(names []string) bool {
	return slices.ContainsFunc(m.args, func(arg any) bool {
		list, isList := arg.([]string)
		return isList && slices.Equal(list, names)
	})
}

// WithoutNodes returns f as it reads for any cluster that has the same problem.
func (f Finding) WithoutNodes() Finding {
	f.Message = f.Message.without(f.Nodes)
	f.Fix.Advice = f.Fix.Advice.without(f.Nodes)
	f.Nodes = nil
	return f
}

func (m Message) without(nodes []string) Message {
	m.args = slices.Clone(m.args)
	for i, arg := range m.args {
		switch arg := arg.(type) {
		case []string:
			if len(nodes) > 0 && slices.Equal(arg, nodes) {
				m.args[i] = "some nodes"
			}
		case Message:
			m.args[i] = arg.without(nodes)
		}
	}
	return m
}
