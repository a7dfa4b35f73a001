package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"aicr.example/aicr/internal/base/values"
)

// MaxAliasNodes is how many nodes the aliases of one document may expand to.
const MaxAliasNodes = 200_000

// Reader reads one file. Its errors give the file and the line.
type Reader struct {
	// Name is how errors call the file.
	Name string
	// Offset is the number of lines before the data, where that is part of a file.
	Offset int
	// Lenient skips fields that the target lacks, for a format that is not ours.
	Lenient bool
	// Exact gives each scalar its YAML type, for text that a program wrote.
	Exact bool
}

// Decode reads the one document in data into out, following json struct tags.
// A type that implements encoding.TextUnmarshaler takes a scalar, and one with a Validate method is validated.
func (r Reader) Decode(data []byte, out any) error {
	doc, err := r.Parse(data)
	if err != nil {
		return err
	}
	return doc.Decode(out)
}

// Document is a file that has been parsed, for a caller that picks its target by the Header.
type Document struct {
	reader Reader
	// root is nil for an empty file.
	root *yaml.Node
}

// Parse returns the one document in data.
func (r Reader) Parse(data []byte) (Document, error) {
	docs, err := r.documents(data)
	switch {
	case err != nil || len(docs) == 0:
		return Document{reader: r}, err
	case len(docs) > 1:
		return Document{reader: r}, r.errorf(docs[1].Line, "a second document starts here; keep one document in this file")
	}
	return Document{reader: r, root: docs[0]}, nil
}

// Decode is the rest of Reader.Decode.
func (d Document) Decode(out any) error {
	if d.root == nil {
		return nil
	}
	return d.reader.into(d.root, reflect.ValueOf(out).Elem(), nil)
}

// Header reads apiVersion and kind alone.
func (d Document) Header() (h Header, err error) {
	d.reader.Lenient = true
	err = d.Decode(&h)
	return h, err
}

// DecodeKind is Decode for one of our own formats. It checks apiVersion and kind before any other field,
// so that the wrong file is named as that. Then comes requires, if out has that field, so that a newer file is too.
func (r Reader) DecodeKind(data []byte, kind string, out any) error {
	doc, err := r.Parse(data)
	if err != nil {
		return err
	}
	return doc.DecodeKind(kind, out)
}

// DecodeKind is the rest of Reader.DecodeKind.
func (d Document) DecodeKind(kind string, out any) error {
	r := d.reader
	doc := d.root
	if doc == nil {
		return fmt.Errorf("%s is empty: it must start with \"apiVersion: %s\" and \"kind: %s\"", r.Name, APIVersion, kind)
	}
	h, err := d.Header()
	if err != nil {
		return err
	}
	if h.Kind != "" && h.Kind != kind {
		return r.errorf(doc.Line, "its kind is %q, and a %s is needed here", h.Kind, kind)
	}
	if err := r.decodeField(doc, "requires", reflect.ValueOf(out).Elem()); err != nil {
		return err
	}
	switch {
	case h.Kind == "" || h.APIVersion == "":
		return r.errorf(doc.Line, "the file must start with \"apiVersion: %s\" and \"kind: %s\"", APIVersion, kind)
	case h.APIVersion != APIVersion:
		return r.errorf(doc.Line, "apiVersion is %q, and this aicr reads %s; correct it, or %w", h.APIVersion, APIVersion, ErrUpgrade)
	}
	return d.Decode(out)
}

// decodeField reads one field of the mapping n into the struct v, if both have it.
func (r Reader) decodeField(n *yaml.Node, name string, v reflect.Value) error {
	index, known := fieldsOf(v.Type())[name]
	if !known {
		return nil
	}
	entries, err := r.entries(resolve(n))
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.key.Value == name {
			return r.into(e.value, v.FieldByIndex(index), values.Path{name})
		}
	}
	return nil
}

// APIVersion is the version of our file formats.
const APIVersion = "aicr/v1"

// ErrUpgrade ends the error for a file of another apiVersion.
var ErrUpgrade = errors.New("upgrade aicr")

// Header is what each of our files starts with.
type Header struct {
	// APIVersion is the version of the format.
	APIVersion string `json:"apiVersion"`
	// Kind says which file this is.
	Kind string `json:"kind"`
}

// Stream reads every document in data as a tree.
func (r Reader) Stream(data []byte) ([]values.Map, error) {
	docs, err := r.documents(data)
	if err != nil {
		return nil, err
	}
	out := make([]values.Map, len(docs))
	for i, doc := range docs {
		if err := r.into(doc, reflect.ValueOf(&out[i]).Elem(), nil); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// documents parses data and leaves out the empty documents that a stray "---" makes.
func (r Reader) documents(data []byte) ([]*yaml.Node, error) {
	data, err := r.UTF8(data)
	if err != nil {
		return nil, err
	}
	// JSON has escapes that the YAML parser lacks, which formatting it anew spells out. Other text is left as it is.
	_ = (*jsontext.Value)(&data).Format(jsontext.WithIndent(""), jsontext.EscapeForJS(true))
	var docs []*yaml.Node
	dec := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var doc yaml.Node
		err := dec.Decode(&doc)
		if errors.Is(err, io.EOF) {
			return docs, nil
		}
		if err != nil {
			return nil, r.syntaxError(data, err)
		}
		if len(doc.Content) == 0 || isNull(doc.Content[0]) {
			continue
		}
		budget := MaxAliasNodes
		if err := r.measure(doc.Content[0], 0, nil, &budget); err != nil {
			return nil, err
		}
		docs = append(docs, doc.Content[0])
	}
}

// measure enforces the limits, and looks for false spaces, before anything is expanded. via is the alias being followed, if any.
func (r Reader) measure(n *yaml.Node, depth int, via *yaml.Node, budget *int) error {
	if depth > values.MaxDepth {
		return r.errorf(n.Line, "nested more than %d levels deep; flatten it, and check that no anchor contains itself", values.MaxDepth)
	}
	if !r.Exact && hasFalseSpace(n) {
		return r.errorf(n.Line, noBreakSpaceAdvice)
	}
	if via != nil {
		// A long scalar costs what its bytes would cost as nodes.
		*budget -= 1 + len(n.Value)/32
		if *budget < 0 {
			return r.errorf(via.Line, "aliases expand to more than %d values; write the values out", MaxAliasNodes)
		}
	}
	if n.Kind == yaml.AliasNode {
		if via == nil {
			via = n
		}
		return r.measure(n.Alias, depth+1, via, budget)
	}
	for _, child := range n.Content {
		if err := r.measure(child, depth+1, via, budget); err != nil {
			return err
		}
	}
	return nil
}

func (r Reader) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", r.Name, line+r.Offset, fmt.Errorf(format, args...))
}

// Embedded returns a function that decodes a built-in file, once.
func Embedded[T any](files fs.FS, name string) func() T {
	return sync.OnceValue(func() (decoded T) {
		data, err := fs.ReadFile(files, name)
		if err == nil {
			err = Reader{Name: name}.Decode(data, &decoded)
		}
		if err != nil {
			panic(fmt.Errorf("a built-in file is broken: %w", err))
		}
		return decoded
	})
}
