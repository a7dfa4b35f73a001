package siteedit

func disable(e *editor, arg string) (string, error) {
	c, err := e.bundle.Component(arg)
	if err == nil {
		e.site.Disabled = append(e.site.Disabled, c.Name)
	}
	return "", err
}

func enable(e *editor, arg string) (bool, error) {
	return deleteItem(&e.site.Disabled, e.bundle.NameOf(arg)), nil
}
