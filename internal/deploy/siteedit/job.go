package siteedit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"

	"aicr.example/aicr/internal/base/values"
	"aicr.example/aicr/pkg/site"
)

// setTest replaces the site's test. The site keeps the Job, and not the file's name.
func setTest(e *editor, file string) (key string, err error) {
	if file == "" {
		return "", errors.New("it is empty: name a file that holds a Job, or drop it")
	}
	e.site.Test, err = e.flags.readTest(file)
	return "the test", err
}

// removeTest takes the test's name, its entry, or a file with a Job of that name.
func removeTest(e *editor, arg string) (found bool, err error) {
	if arg == "" {
		return false, errors.New("write --test NAME- to remove the test, or --test /dev/stdin to read one from a pipe")
	}
	if e.site.Test == nil {
		return false, nil
	}
	found = arg == e.site.TestName() || slices.Contains(listTest(e.site), arg)
	if !found {
		job, err := e.flags.readTest(arg)
		found = err == nil && job.Name == e.site.Test.Name
	}
	if found {
		e.site.Test = nil
	}
	return found, nil
}

// listTest gives NAME@HASH, so that a change to the Job shows as one.
func listTest(s site.Site) []string {
	if s.Test == nil {
		return nil
	}
	return []string{fmt.Sprintf("%s@%.3x", s.TestName(), sha256.Sum256(values.JSON(s.Test)))}
}

func (f *Flags) readTest(file string) (*batchv1.Job, error) {
	data, err := f.readFile(file)
	if err != nil {
		return nil, err
	}
	return site.ParseTest(file, data)
}

// TestComponent stands for a component's name where a secret lies in the site's test.
const TestComponent = "test"

// TestTree returns the site's test as values, or nil.
func TestTree(s site.Site) values.Map {
	tree, _ := values.From(s.Test).(values.Map)
	return tree
}
