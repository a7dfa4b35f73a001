version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nilerr, nolintlint, unconvert, unparam, usestdlibvars]
  settings:
    staticcheck:
      # Errors are sentences for people: they may start with Flux or Kubernetes, and end with a question.
      checks: [all, -ST1005]
    # Imports point one way: cli, then the commands' work, then site and bundler, then bundle and recipe,
    # then scheduling and values. Each large library has one importer.
    depguard:
      rules:
        cli-is-on-top:
          files: ["**/pkg/**", "**/internal/**", "!**/internal/cli/**", "!**/internal/demo/**", "!$test"]
          deny:
            - {pkg: aicr.example/aicr/internal/cli, desc: only main and cli know the command line}
            - {pkg: github.com/spf13/cobra, desc: only main and cli know the command line}
        commands-are-next:
          files: ["**/pkg/**", "**/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: aicr.example/aicr/internal/install, desc: only cli calls the work of a command}
            - {pkg: aicr.example/aicr/internal/check, desc: only cli calls the work of a command}
            - {pkg: aicr.example/aicr/internal/diff, desc: only cli calls the work of a command}
            - {pkg: aicr.example/aicr/internal/export, desc: only cli calls the work of a command}
            - {pkg: aicr.example/aicr/internal/lint, desc: only cli calls the work of a command}
            - {pkg: aicr.example/aicr/internal/mirror, desc: only cli calls the work of a command}
        pkg-needs-no-cluster:
          files: ["**/pkg/**", "!$test"]
          deny:
            - {pkg: aicr.example/aicr/internal/kube, desc: pkg needs no cluster or chart}
            - {pkg: aicr.example/aicr/internal/chart, desc: pkg needs no cluster or chart}
            - {pkg: aicr.example/aicr/internal/stack, desc: pkg needs no cluster or chart}
            - {pkg: aicr.example/aicr/internal/ui, desc: pkg needs no cluster or chart}
        formats-are-below-site:
          files: ["**/pkg/bundle/**", "**/pkg/recipe/**", "**/internal/content/**", "**/internal/flux/**", "**/internal/gpu/**", "**/internal/rules/**", "!$test"]
          deny:
            - {pkg: aicr.example/aicr/pkg/site, desc: this is a layer above}
            - {pkg: aicr.example/aicr/pkg/bundler, desc: this is a layer above}
            - {pkg: aicr.example/aicr/internal/stack, desc: this is a layer above}
        scheduling-is-lowest:
          files: ["**/pkg/scheduling/**", "**/internal/values/**", "!$test"]
          deny:
            - {pkg: aicr.example/aicr/pkg, desc: this is a layer above}
            - {pkg: aicr.example/aicr/internal/rules, desc: this is a layer above}
            - {pkg: aicr.example/aicr/internal/flux, desc: this is a layer above}
            - {pkg: aicr.example/aicr/internal/gpu, desc: this is a layer above}
            - {pkg: aicr.example/aicr/internal/object, desc: this is a layer above}
            - {pkg: aicr.example/aicr/internal/yamlfile, desc: this is a layer above}
        oras:
          files: ["$all", "!**/pkg/oci/**", "!$test"]
          deny:
            - {pkg: oras.land, desc: use pkg/oci}
        client-go:
          files: ["$all", "!**/internal/kube/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: use internal/kube}
        helm:
          files: ["$all", "!**/internal/chart/**", "!**/internal/values/set.go", "!$test"]
          deny:
            - {pkg: helm.sh, desc: use internal/chart}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [goimports]
  settings:
    goimports:
      local-prefixes: [aicr.example]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
