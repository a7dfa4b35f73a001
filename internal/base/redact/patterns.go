package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// lazyRegexp compiles expr on first use. This package's are large, and most runs need few of them.
func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// clues has a part of whatever secretName, holder or one of credentials matches. A word that is added there may need one here.
var clues = []string{
	"pass", "pwd", "bindpw", "secret", "secure", "token", "credential", "key", "auth", "bearer", "dockerconfigjson", "stringdata", "dsn",
	"@", "url", "hook", "pagerduty", "sig=", "signature=", "code=",
	"nvapi-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "hf_", "xox", "eyj",
}

// hasClue reports whether those patterns are worth running on text. They are slow, and few texts have a clue.
func hasClue(text string) bool {
	lower := strings.ReplaceAll(strings.ToLower(text), "ſ", "s") // (?i) takes the long s for an s, and ToLower does not
	return slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(lower, clue) })
}
