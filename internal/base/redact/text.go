package redact

import (
	"regexp"
	"strings"

	"aicr.example/aicr/internal/base/values"
)

const (
	// assigned is what stands between a name and its value.
	assigned = `"?[ \t]*[:=][ \t]*"?`
	// filledIn is a command, a variable, a template or a blank, which is part of one value although it may have spaces.
	filledIn = `\$\([^)]*\)|\$\{[^}]*}|{{.*?}}|<[\w ]+>`
)

// harmless only looks like a name with its secret. It captures nothing, so the search goes on after it.
var harmless = []string{
	`(?-i:[a-z] (?:[Tt]oken|secret|credentials?): (?:[a-z]+ |[\d.]{1,5}[a-z%]{0,2}(?:\s|$)))`, // a sentence
	`\w:\w+_(?:token|secret|key):\b`,        // the name of a Prometheus recording rule
	`\w\{(?:\w+[=!~]+"[^"@]*", *)*secret="`, // a Prometheus selector
	`checksum/[\w.-]+`,
}

// credentials each capture the secret alone, after its name if it has one.
var credentials = []string{
	`://[^\s/:@]*:((?:\d*[^\d\s/"][^\s"]*|/[^\s"]*|\d+))@`, // a URL's password, which is not a port before a path
	`://([^\s/:@]{16,})@`, // a token in a URL's place for the user
	`\w:([^\s"]+)@(?:tcp|unix)\(`,
	`\w:([^\s"/]+)@[\w.-]+:\d{2,5}\b`, // with no scheme, only the port tells it from a mail address
	`://(?:hooks\.slack\.com|discord\.com/api/webhooks|[\w.-]+\.webhook\.office\.com|[\w.]+\.pagerduty\.com/integration)/([^\s"]+)`,
	`[?&](?:sig|signature|code)=([\w%+/-]{20,})`,
	`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(.*?)-----END`,
	`authorization:\s+(?:type: *\w+\s+)?credentials` + assigned + `((?:` + filledIn + `|[^\s"])+)`,
	`(?:authorization` + assigned + `\w+|^Bearer) +((?:` + filledIn + `|[^\s"])+)|\bBearer +([^\s"]{12,})`,
	`"auth" *: *"([^\s"]+)`, // in a Docker configuration
	`(?-i:\b((?:nvapi-|gh[pousr]_|github_pat_|glpat-|hf_|xox[abp]-)[\w-]{24,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+))`,
	`(?P<name>[\w.-]*(?:` + plainSecretWord + `|[._-](?:pass|pwd)))` + assigned + `((?:` + filledIn + `|[^\s",])+)`,
	`(?P<name>[\w.-]*(?:[._-]key|(?:webhook|api).?url))` + assigned + `'?(https?://[^\s",]+|[a-z0-9+/=-]{16,}[^\s",]*)`,
}

var (
	// inText finds credentials inside a longer text.
	inText = lazyRegexp(`(?is)` + strings.Join(harmless, "|") + "|" + strings.Join(credentials, "|"))
	// secretKind picks the manifest of a Secret, in YAML or JSON. It may be a template, which no parser takes.
	secretKind = lazyRegexp(`(?m)(?:^|\A\s*\{(?s:.*))"?kind"?: *["']?Secret\b`)
	// secretData captures the entries of that manifest's data, and dataValue the value on one line of those.
	secretData = lazyRegexp(`(?m)(?:^|[{,]\s*)"?(?:data|stringData)"?: *(?:\{([^{}]*)}|((?:\r?\n(?:[ {#].*)?)+))`)
	dataValue  = lazyRegexp(`(?m)^ *(?:#.*|[\w."-]+:\s*?$|(?:[\w."-]+: +)?(\S.*))`)
)

// replaceInManifests is replaceInText for a text that may be YAML documents. All the data of a Secret among them is secret.
func replaceInManifests(path values.Path, text string, f replaceFunc) string {
	if !strings.Contains(text, "Secret") {
		return replaceInText(path, text, f)
	}
	inRest := func(rest string) string { return replaceInText(path, rest, f) }
	inData := func(data match) string { return replaceCaptured(dataValue(), path, data.text, f, unchanged) }
	var out strings.Builder
	for document := range strings.SplitAfterSeq(text, "\n---\n") {
		if secretKind().MatchString(document) {
			out.WriteString(replaceCaptured(secretData(), path, document, inData, inRest))
		} else {
			out.WriteString(inRest(document))
		}
	}
	return out.String()
}

// shortestToken is the least length of what inText knows by its start alone.
const shortestToken = 25

func replaceInText(path values.Path, text string, f replaceFunc) string {
	if !strings.ContainsAny(text, ":= ") && len(text) < shortestToken || !hasClue(text) {
		return text
	}
	return replaceCaptured(inText(), path, text, f, unchanged)
}

func unchanged(text string) string { return text }

// replaceCaptured passes what pattern captures through f, and the text around that through rest. A group "name" names the next one.
func replaceCaptured(pattern *regexp.Regexp, path values.Path, text string, f replaceFunc, rest func(string) string) string {
	var out strings.Builder
	done := 0
	for _, bounds := range pattern.FindAllStringSubmatchIndex(text, -1) {
		m := match{path: path}
		for group := 1; 2*group < len(bounds); group++ {
			start := bounds[2*group]
			end := bounds[2*group+1]
			switch {
			case start < 0:
			case pattern.SubexpNames()[group] == "name":
				m.name = text[start:end]
			default:
				m.text = text[start:end]
				out.WriteString(rest(text[done:start]) + f(m))
				done = end
			}
		}
	}
	return out.String() + rest(text[done:])
}
