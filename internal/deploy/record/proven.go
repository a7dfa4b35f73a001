package record

import (
	"bytes"

	"aicr.example/aicr/internal/base/object"
	"aicr.example/aicr/internal/deploy/bundlesource"
	"aicr.example/aicr/internal/format/flux"
	"aicr.example/aicr/pkg/site"
)

// ProvenRef names the last record that was proven healthy. Its Previous is the proven bundle before it.
func ProvenRef(namespace string) object.Ref { return object.ConfigMap.In(namespace, name+"-proven") }

// AsProven returns the ConfigMap at ProvenRef. earlier is the one that it replaces, and may be empty.
func (r Record) AsProven(earlier Record) (object.Object, error) {
	r.Previous = earlier.Previous
	if earlier.Exists() && earlier.Bundle.Identity != r.Bundle.Identity {
		r.Previous = Previous{Origin: earlier.Bundle}
	}
	r.Previous = r.withOverwritten(r.Previous)
	o, err := r.encodeAt(ProvenRef(r.Namespace))
	if err == nil {
		flux.KeepFromPruning(o)
	}
	return o, err
}

// HasStack reports whether r is the record of this bundle with this site.
func (r Record) HasStack(b bundlesource.Origin, s site.Site) bool {
	return r.Bundle.Identity == b.Identity && bytes.Equal(r.Site.Marshal(), s.Marshal())
}

// IsSameStack reports whether both records have the same bundle and site.
func (r Record) IsSameStack(other Record) bool { return r.HasStack(other.Bundle, other.Site) }

// WayBack returns the bundle to go back to from r, or zero if there is none. byUndo says that it is the one in proven, with its site.
func (r Record) WayBack(proven Record) (back Previous, byUndo bool) {
	switch {
	case !r.Exists() || !proven.Exists():
		return r.Previous, false
	case r.IsSameStack(proven):
		return r.withOverwritten(proven.Previous), false
	}
	return r.withOverwritten(Previous{Origin: proven.Bundle}), true
}

// withOverwritten returns p marked as Overwritten if r shows that p's folder holds another bundle now.
func (r Record) withOverwritten(p Previous) Previous {
	holdsAnother := p.Reference == r.Bundle.Reference && p.Identity != r.Bundle.Identity
	p.Overwritten = p.Overwritten || holdsAnother || p.Origin == r.Previous.Origin && r.Previous.Overwritten
	return p
}
