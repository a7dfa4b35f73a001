// Package yamlfile is the one reader for the YAML and JSON that people write, and the writer of ours.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"aicr.example/aicr/internal/base/hint"
)

// MaxSize is the limit on a recipe, registry, values or site file. The API server stores no object this large.
const MaxSize = 2 << 20

// MaxItems bounds the parser's memory, which grows with the number of values and not with their size.
const MaxItems = 150_000

// Read returns the content of a file that people write.
func Read(path string) ([]byte, error) {
	data, err := ReadLimited(path, MaxSize)
	if Items(data) > MaxItems {
		return nil, hint.Errorf("%s has more than the limit of %d lines and commas together", path, MaxItems).
			WithHint("check that it is the right file, or split it")
	}
	return data, err
}

// Items is the measure of a file that MaxItems bounds.
func Items(data []byte) int { return bytes.Count(data, []byte(",")) + bytes.Count(data, []byte("\n")) }

// ReadLimited reads a file of at most limit bytes, which may be a pipe, or for "-" standard input.
func ReadLimited(path string, limit int64) ([]byte, error) {
	file := os.Stdin
	if path != "-" {
		opened, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
		}
		defer opened.Close()
		file = opened
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, fmt.Errorf("%s is a folder: name a file", path)
	}
	var data bytes.Buffer
	if info.Size() <= limit {
		data.Grow(int(info.Size()) + bytes.MinRead)
		_, err = data.ReadFrom(io.LimitReader(file, limit+1))
	}
	if max(info.Size(), int64(data.Len())) > limit {
		return nil, hint.Errorf("%s is larger than the limit of %d MiB", file.Name(), limit>>20).
			WithHint("check that it is the right file, or split it")
	}
	return data.Bytes(), err
}

// Text reads data without a byte-order mark. If that mark says UTF-16, as PowerShell's does, it converts the text.
func Text(data []byte) io.Reader {
	return transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop))
}

// UTF8 returns all of Text, and refuses what is not text.
func (r Reader) UTF8(data []byte) ([]byte, error) {
	data, err := io.ReadAll(Text(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w; save it as UTF-8", r.Name, err)
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, r.errorf(number, "this is not UTF-8, nor UTF-16 with a byte-order mark; save the file as UTF-8")
		}
	}
	return data, nil
}
