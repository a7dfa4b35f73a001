// Package recipes holds the component registry and the recipes that are built into aicr.
package recipes

import "embed"

// Files are registry.yaml, each recipe as NAME.yaml, and the files that the recipes name.
//
//go:embed *.yaml manifests values
var Files embed.FS
