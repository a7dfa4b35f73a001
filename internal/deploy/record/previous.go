package record

import (
	"strings"

	"aicr.example/aicr/internal/deploy/bundlesource"
)

// Previous is the bundle to go back to.
type Previous struct {
	bundlesource.Origin
	// Overwritten says that its folder holds another bundle now, so that it has to be built again.
	Overwritten bool `json:"overwritten,omitempty"`
}

const overwrittenRemark = " (since overwritten; build it again to go back)"

func (p Previous) String() string {
	if p.Overwritten {
		return p.Origin.String() + overwrittenRemark
	}
	return p.Origin.String()
}

// After returns what p becomes when next takes the place of replaced. A bundle that is failing is no way back, and nor is one
// that the user goes back from.
func (p Previous) After(replaced, next bundlesource.Origin, isFailing bool) Previous {
	switch {
	case replaced.Identity == next.Identity:
		return p
	case p.Identity == next.Identity:
		return Previous{}
	case !isFailing:
		p = Previous{Origin: replaced}
	}
	p.Overwritten = p.Overwritten || p.Reference == next.Reference
	return p
}

// migrate reads a stored reference that ends in the remark as the field.
func (p *Previous) migrate() {
	if reference, found := strings.CutSuffix(p.Reference, overwrittenRemark); found {
		p.Reference = reference
		p.Overwritten = true
	}
}
