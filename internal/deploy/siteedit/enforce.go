package siteedit

import (
	"fmt"
	"strconv"

	"aicr.example/aicr/pkg/site"
)

func editEnforce(e *editor, flag string, args []string) (err error) {
	for _, arg := range args {
		e.site.Enforce, err = strconv.ParseBool(arg)
		if err != nil {
			return fmt.Errorf("%s=%s: write %[1]s, or %[1]s=false to turn it off", flag, arg)
		}
	}
	return nil
}

func listEnforce(s site.Site) []string {
	if s.Enforce {
		return []string{""}
	}
	return nil
}
