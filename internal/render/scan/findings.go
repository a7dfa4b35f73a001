package scan

import "aicr.example/aicr/internal/engine/finding"

// BadRender is a chart that does not render, or renders what Flux or the API server would refuse.
const BadRender finding.Kind = "bad-render"
