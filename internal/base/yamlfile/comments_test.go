package yamlfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKeepComments(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, earlier, next, want string }{
		{name: "none", earlier: "{a: '#1'}", next: "a: 2\n", want: "a: 2\n"},
		{name: "by key", earlier: "# top\n\n# b\nb: 1 # one\n", next: "a: null\nb: 2\n", want: "# top\n\na: null\n# b\nb: 2 # one\n"},
		{
			name: "an item that moves down", earlier: "list: # all\n  - y # why\n", next: "list:\n  - x\n  - y\n",
			want: "list: # all\n  - x\n  - y # why\n",
		},
		{name: "a list on one line", earlier: "list: [y] # why\n", next: "list:\n  - x\n  - y\n", want: "# why\nlist:\n  - x\n  - y\n"},
		{
			name: "an item on one line", earlier: "list:\n  - {k: y} # why\n", next: "list:\n  - k: x\n  - k: y\n",
			want: "list:\n  - k: x\n  # why\n  - k: y\n",
		},
		{name: "an entry that is gone", earlier: "a: 1\n# old\nb: 2 # two\n", next: "a: 1\n", want: "a: 1\n\n# old\n# two\n"},
		{name: "an empty map", earlier: "a: # mine\n  b: 1\nc: 2\n", next: "a: {}\nc: 2\n", want: "# mine\na: {}\nc: 2\n"},
		{name: "text of several lines", earlier: "a: x # why\n", next: "a: |\n  x\n  y\n", want: "a: | # why\n  x\n  y\n"},
		{name: "Windows", earlier: "\ufeff# top\r\na: 1\r\n", next: "a: 2\n", want: "# top\n\na: 2\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, c.want, string(KeepComments([]byte(c.earlier), []byte(c.next))))
		})
	}
}
