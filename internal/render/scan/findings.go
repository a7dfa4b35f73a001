package scan

import (
	"aicr.example/aicr/internal/engine/finding"
	"aicr.example/aicr/internal/render/chart"
)

const (
	// BadRender is a chart that does not render, or renders what Flux or the API server would refuse.
	BadRender finding.Kind = "bad-render"
	// ChartUnavailable is a chart that could not be had.
	ChartUnavailable finding.Kind = "chart-unavailable"
	// AssumedVersion says for which Kubernetes the charts were rendered, where no cluster told.
	AssumedVersion finding.Kind = "assumed-kubernetes"
)

// Assumption returns the note on what renderer has assumed, if anything.
func Assumption(renderer chart.Renderer) []finding.Finding {
	if renderer.Assumption == "" {
		return nil
	}
	return []finding.Finding{finding.Notef(AssumedVersion, "%s", renderer.Assumption)}
}
