package diff

import (
	"context"

	"aicr.example/aicr/internal/base/values"
)

// maskRandom renders the new side again, and takes from both sides the fields that differ from run to run.
func (p *pair) maskRandom(ctx context.Context) error {
	if len(p.common()) == 0 || !p.new.component.HasChart() {
		return nil
	}
	subject := p.new.subject()
	subject.OnlyRandom = true
	docs, err := p.new.renderer.Render(ctx, subject)
	if err != nil {
		return err
	}
	first := map[string]bool{}
	for _, doc := range p.new.docs {
		first[doc.Text] = true
	}
	for _, doc := range docs {
		if first[doc.Text] {
			continue
		}
		objects, err := p.new.objectsOf(doc)
		if err != nil {
			return err
		}
		for _, again := range objects {
			key := p.new.key(again)
			next := values.Map(p.new.objects[key])
			maskDifferences(values.Map(p.old.objects[key]), next, values.Map(again))
			maskDifferences(next, next, values.Map(again))
		}
	}
	return nil
}

const randomValue = "(generated on each run)"

// maskDifferences writes randomValue into v wherever two renderings, first and second, differ. It returns v, or what replaces it.
func maskDifferences(v, first, second any) any {
	switch v := v.(type) {
	case values.Map:
		a, _ := first.(values.Map)
		b, _ := second.(values.Map)
		for key := range v {
			v[key] = maskDifferences(v[key], a[key], b[key])
		}
	case []any:
		a, _ := first.([]any)
		b, _ := second.([]any)
		for i := range min(len(v), len(a), len(b)) {
			v[i] = maskDifferences(v[i], a[i], b[i])
		}
	default:
		if v != nil && first != nil && !values.Equal(first, second) {
			return randomValue
		}
	}
	return v
}
