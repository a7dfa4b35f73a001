package platform

import (
	"fmt"
	"maps"
	"slices"

	"aicr.example/aicr/internal/base/suggest"
	"aicr.example/aicr/internal/base/values"
)

// Catalog holds platforms, and the values that follow from others.
type Catalog struct {
	// Platforms are in the order in which a node is tested for them.
	Platforms []Platform `json:"platforms,omitempty"`
	Follows   []Rule     `json:"follows,omitempty"`
}

// IsZero reports whether the catalog has no platform.
func (c Catalog) IsZero() bool { return len(c.Platforms) == 0 }

// Validate checks each entry, and refuses two platforms of one name.
func (c Catalog) Validate() error {
	for i, p := range c.Platforms {
		if err := p.Validate(); err != nil {
			return err
		}
		if slices.ContainsFunc(c.Platforms[:i], func(earlier Platform) bool { return earlier.Name == p.Name }) {
			return fmt.Errorf("the platform %s is listed twice; keep one", p.Name)
		}
	}
	for _, rule := range c.Follows {
		if err := rule.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// Offered lists the names that --platform takes.
func (c Catalog) Offered() (names []string) {
	for _, p := range c.Platforms {
		if p.Unsupported == "" {
			names = append(names, p.Name)
		}
	}
	return names
}

// Find returns the platform called name, even an unsupported one.
func (c Catalog) Find(name string) (Platform, error) {
	if i := c.index(name); i >= 0 {
		return c.Platforms[i], nil
	}
	return Platform{}, suggest.Unknown("platform", name, c.Offered())
}

// Choose is Find for a platform that is to be applied.
func (c Catalog) Choose(name string) (Platform, error) {
	p, err := c.Find(name)
	if p.Unsupported != "" {
		return Platform{}, fmt.Errorf("aicr does not offer this platform: %s", p.Unsupported)
	}
	return p, err
}

func (c Catalog) index(name string) int {
	return slices.IndexFunc(c.Platforms, func(p Platform) bool { return p.Name == name })
}

// Over returns c, and behind it the platforms of base that c does not replace. It has base's rules unless c has its own.
func (c Catalog) Over(base Catalog) Catalog {
	out := Catalog{Platforms: slices.Clone(c.Platforms), Follows: c.Follows}
	for _, p := range base.Platforms {
		if c.index(p.Name) < 0 {
			out.Platforms = append(out.Platforms, p)
		}
	}
	if len(out.Follows) == 0 {
		out.Follows = base.Follows
	}
	return out
}

// ShownBy returns the first platform that a node with these facts shows, and with it all that have the same marks.
func (c Catalog) ShownBy(kubeletVersion, osImage string, labels map[string]string) (shown []Platform) {
	for _, p := range c.Platforms {
		if p.Nodes.Match(kubeletVersion, osImage, labels) && (shown == nil || shown[0].Nodes == p.Nodes) {
			shown = append(shown, p)
		}
	}
	return shown
}

// Component is one of a bundle's, with the name of its chart.
type Component struct{ Name, Chart string }

// For returns the part of the catalog that concerns releases, with each component under its release's name.
// A catalog names a component as the registry does, or by its chart.
func (c Catalog) For(releases []Component) (out Catalog) {
	nameOf := func(component string) (string, bool) {
		i := slices.IndexFunc(releases, func(r Component) bool { return r.Name == component })
		if i < 0 {
			i = slices.IndexFunc(releases, func(r Component) bool { return r.Chart == component })
		}
		if i < 0 {
			return "", false
		}
		return releases[i].Name, true
	}
	narrow := func(all Values) Values {
		kept := Values{}
		for _, component := range all.Components() {
			if name, found := nameOf(component); found {
				kept[name] = values.Merge(kept[name], all[component])
			}
		}
		return kept
	}
	for _, p := range c.Platforms {
		alternatives := p.Alternatives
		p.Values = narrow(c.withFollowers(p.Values, nameOf))
		p.Alternatives = nil
		for _, alternative := range alternatives {
			if kept := narrow(alternative); len(kept) == len(alternative) {
				p.Alternatives = append(p.Alternatives, kept)
			}
		}
		out.Platforms = append(out.Platforms, p)
	}
	for _, rule := range c.Follows {
		follower, hasFollower := nameOf(rule.Component)
		cause, hasCause := nameOf(rule.When.Component)
		if hasFollower && hasCause {
			rule.Component = follower
			rule.When.Component = cause
			out.Follows = append(out.Follows, rule)
		}
	}
	return out
}

// withFollowers adds to a platform's values what would follow from them, where the component that it follows is not there to do that.
func (c Catalog) withFollowers(given Values, nameOf func(component string) (string, bool)) Values {
	all := Values{}
	maps.Copy(all, given)
	for _, rule := range c.Follows {
		if _, hasCause := nameOf(rule.When.Component); hasCause {
			continue
		}
		if value, due := rule.Due(nil, given, given); due {
			all[rule.Component] = values.DeepCopy(all[rule.Component])
			values.Set(all[rule.Component], rule.Path, value)
		}
	}
	return all
}

// Paths returns every path of a component that a platform sets, or that follows from another value.
func (c Catalog) Paths(component string) (paths []values.Path) {
	for _, p := range c.Platforms {
		paths = append(paths, values.Leaves(p.Values[component])...)
	}
	for _, rule := range c.Follows {
		if rule.Component == component {
			paths = append(paths, rule.Path)
		}
	}
	return paths
}
