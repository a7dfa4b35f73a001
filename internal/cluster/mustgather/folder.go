package mustgather

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"aicr.example/aicr/internal/base/hint"
	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/base/yamlfile"
)

// maxPiece is how much of a line is held at once.
const maxPiece = 64 << 10

// folder is the script's output. A file that is missing reads as empty: the script goes on after a command that fails.
type folder struct {
	files fs.FS
	// dir is for messages.
	dir string
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) exists(name string) bool {
	_, err := fs.Stat(f.files, name)
	return err == nil
}

// eachPiece calls visit for each line, without its end. A long line comes in several pieces, and only the last has endsLine.
func (f folder) eachPiece(name string, visit func(piece []byte, endsLine bool) error) error {
	file, err := f.files.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.dir, err)
	}
	defer file.Close()
	lines := bufio.NewReaderSize(file, maxPiece)
	const byteOrderMark = "\ufeff"
	if start, _ := lines.Peek(len(byteOrderMark)); string(start) == byteOrderMark { // a shorter file has none
		_, _ = lines.Discard(len(start))
	}
	for {
		piece, goesOn, err := lines.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.path(name), err)
		}
		if err := visit(piece, !goesOn); err != nil {
			return err
		}
	}
}

// eachLine is for kubectl's tables and descriptions. It cuts a long line short.
func (f folder) eachLine(name string, visit func(line string)) error {
	startsLine := true
	return f.eachPiece(name, func(piece []byte, endsLine bool) error {
		if startsLine {
			visit(string(piece))
		}
		startsLine = endsLine
		return nil
	})
}

func (f folder) mentions(name, text string) (found bool, err error) {
	err = f.eachLine(name, func(line string) { found = found || strings.Contains(line, text) })
	return found, err
}

// eachObject reads what kubectl get -o yaml wrote. It parses a list one item at a time, as a tree is many times the size of its text.
func (f folder) eachObject(name string, visit func(object.Object) error) error {
	var item, rest bytes.Buffer
	var line, itemAt int
	parse := func(text *bytes.Buffer, offset int) error {
		defer text.Reset()
		objects, err := object.Read(yamlfile.Reader{Name: f.path(name), Offset: offset, Exact: true}, text.Bytes())
		if err != nil {
			return hint.Wrap(err).WithHint("the file is cut short or was changed; run must-gather.sh again")
		}
		for _, o := range objects {
			if err := visit(o); err != nil {
				return fmt.Errorf("%s: %s: %w", f.path(name), o.Ref(), err)
			}
		}
		return nil
	}
	target := &rest
	startsLine := true
	err := f.eachPiece(name, func(piece []byte, endsLine bool) error {
		if startsLine && len(piece) > 0 && piece[0] != ' ' {
			if err := parse(&item, itemAt); err != nil {
				return err
			}
			target = &rest
			if first, startsItem := bytes.CutPrefix(piece, []byte("- ")); startsItem {
				target = &item
				itemAt = line
				piece = append([]byte("  "), first...)
			}
		}
		target.Write(piece)
		startsLine = endsLine
		if endsLine {
			target.WriteByte('\n')
			line++
		}
		return nil
	})
	if err == nil {
		err = parse(&item, itemAt)
	}
	if err == nil {
		err = parse(&rest, 0) // a list's kind comes after its items, so this fails for one that is cut short
	}
	return err
}
