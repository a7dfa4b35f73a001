package redact

import (
	"strings"
	"unicode"
)

// terminalCode matches what sets a colour or a title, or moves the cursor.
var terminalCode = lazyRegexp(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\))`)

// privateKey also matches a key of which the start or the end of a log has cut a part off.
var privateKey = lazyRegexp(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*?(-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----|\z)|` +
	`\A[\sA-Za-z0-9+/=]*-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----`)

// Log returns a container's log as plain lines: without colours, control characters and private keys.
// Any line that is shown or saved also has to pass through Text, which is too slow for whole logs.
func Log(raw string) string {
	plain := strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case r == '\t':
			return ' '
		case r != '\n' && !unicode.IsGraphic(r):
			return -1
		}
		return r
	}, terminalCode().ReplaceAllString(strings.ReplaceAll(raw, "\r\n", "\n"), ""))
	if strings.Contains(plain, "PRIVATE KEY") {
		plain = privateKey().ReplaceAllString(plain, Hidden)
	}
	return plain
}

// secretAfterFlag captures the value of a flag in a command that a script has echoed, and what signs a URL.
var secretAfterFlag = lazyRegexp(`(?i)(?:^|\s)(?P<name>--?[\w-]*(?:` + plainSecretWord + `)) +([^\s-]\S*)|` +
	`\bcurl .*(?:-u|--user|--proxy-user) +['"]?[^\s:]+:(\S+)|[?&][\w-]*(?:sig|signature|credential)=([^\s&"]+)`)

// Text hides whatever looks like a credential in others' text, of whose secrets nothing is known.
func Text(text string) string {
	hide := func(match) string { return Hidden }
	return replaceCaptured(secretAfterFlag(), nil, replaceInText(nil, text, hide), hide, unchanged)
}
