package snapshotfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"aicr.example/aicr/internal/base/parallel"
	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/internal/base/yamlfile"
)

// maxYAMLItems bounds the YAML that is parsed in one piece. The parser takes several hundred bytes for each.
const maxYAMLItems = 3_000_000

// list is a file's document, with each item as JSON.
type list struct {
	Kind  string           `json:"kind"`
	Items []jsontext.Value `json:"items"`
}

// parseList gives JSON to a JSON parser, and YAML to its parser one item at a time. All at once would take gigabytes.
func parseList(reader yamlfile.Reader, data []byte) (l list, err error) {
	if l, isLaidOut := splitLines(data); isLaidOut {
		return l, nil
	}
	if data, err = reader.UTF8(data); err != nil {
		return l, err
	}
	err = json.Unmarshal(data, &l)
	if err == nil {
		return l, nil
	}
	if errors.Is(err, io.ErrUnexpectedEOF) && len(bytes.TrimSpace(data)) > 0 {
		return l, fmt.Errorf("%s was cut off", reader.Name)
	}
	frame, pieces := splitItems(data)
	var whole struct {
		Kind  string       `json:"kind"`
		Items []values.Map `json:"items"`
	}
	if err := decodeYAML(reader, frame, &whole); err != nil {
		return l, err
	}
	l = list{Kind: whole.Kind, Items: asJSON(whole.Items)}
	parsed := make([][]jsontext.Value, len(pieces))
	failures := make([]error, len(pieces))
	parallel.Regardless(runtime.GOMAXPROCS(0), pieces, func(i int, p piece) {
		var items []values.Map
		failures[i] = decodeYAML(yamlfile.Reader{Name: reader.Name, Offset: p.linesBefore, Exact: true}, p.text, &items)
		parsed[i] = asJSON(items)
	})
	l.Items = append(l.Items, slices.Concat(parsed...)...)
	return l, cmp.Or(failures...)
}

func decodeYAML(reader yamlfile.Reader, text []byte, out any) error {
	if yamlfile.Items(text) > maxYAMLItems {
		return fmt.Errorf("%s is not laid out as aicr writes it, and has more than the limit of %d lines and commas", reader.Name, maxYAMLItems)
	}
	return reader.Decode(text, out)
}

func asJSON(trees []values.Map) (items []jsontext.Value) {
	for _, tree := range trees {
		items = append(items, values.JSON(tree))
	}
	return items
}

// piece is a list of one item.
type piece struct {
	text        []byte
	linesBefore int
}

// itemsStart captures the dash of the first item, with its indentation.
var itemsStart = regexp.MustCompile(`(?m)^items:\r?\n( *- )`)

// splitItems cuts the items out of a List in block style. frame is the rest with its lines in place, or all of any other document.
func splitItems(data []byte) (frame []byte, pieces []piece) {
	match := itemsStart.FindSubmatchIndex(data)
	if match == nil {
		return data, nil
	}
	first := match[2]
	dash := data[first:match[3]]
	linesAbove := bytes.Count(data[:first], []byte("\n"))
	var start, lines int
	end := first
	for line := range bytes.Lines(data[first:]) {
		if bytes.HasPrefix(line, dash) {
			start = end
			pieces = append(pieces, piece{linesBefore: linesAbove + lines})
		} else if !bytes.ContainsAny(line[:1], " #\r\n") {
			break
		}
		end += len(line)
		lines++
		pieces[len(pieces)-1].text = data[start:end]
	}
	return slices.Concat(data[:first], bytes.Repeat([]byte("\n"), lines), data[end:]), pieces
}
