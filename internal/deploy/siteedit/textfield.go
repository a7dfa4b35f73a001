package siteedit

import (
	"errors"

	"aicr.example/aicr/internal/format/imageref"
	"aicr.example/aicr/pkg/site"
)

// textField picks a field of the site that holds one text, which its flag replaces.
type textField func(*site.Site) *string

var (
	platformName textField = func(s *site.Site) *string { return &s.Platform }
	imageMirror  textField = func(s *site.Site) *string { return &s.Images.Mirror }
	pullSecret   textField = func(s *site.Site) *string { return &s.Images.PullSecret }
)

func (field textField) flag(name, help string) Flag {
	return Flag{Name: name, Help: help, edit: entryEdit{add: field.set, remove: field.remove}.apply, list: field.list}
}

// set leaves a platform's name for site.Fill to check.
func (field textField) set(e *editor, arg string) (key string, err error) {
	if arg == "" {
		return "", errors.New("it is empty: give it a value, or drop it")
	}
	*field(&e.site) = arg
	return "the text", e.site.Images.Validate()
}

func (field textField) remove(e *editor, arg string) (found bool, err error) {
	value := field(&e.site)
	if *value == "" || *value != imageref.Prefix(arg) { // a mirror is stored without its oci://
		return false, nil
	}
	*value = ""
	return true, nil
}

func (field textField) list(s site.Site) []string {
	if value := *field(&s); value != "" {
		return []string{value}
	}
	return nil
}
