version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, lll, misspell, nilerr, nolintlint, unconvert, unparam, usestdlibvars]
  settings:
    staticcheck:
      # Errors are sentences for people: they may start with Flux or Kubernetes, and end with a question.
      checks: [all, -ST1005]
    lll:
      line-length: 140
    # One rule for each layer, from the top. A layer imports only those below it, and each large library stays in its own.
    depguard:
      rules:
        cli:
          files: ["**/internal/cli/**", "!$test"]
          list-mode: lax
          allow:
            - aicr.example/aicr/internal/cli
            - aicr.example/aicr/internal/command
            - aicr.example/aicr/internal/cluster
            - aicr.example/aicr/internal/render
            - aicr.example/aicr/internal/engine
            - aicr.example/aicr/internal/deploy
            - aicr.example/aicr/pkg
            - aicr.example/aicr/internal/format
            - aicr.example/aicr/internal/base
          deny:
            - {pkg: aicr.example/aicr, desc: imports point down; see docs/development/architecture.md}
            - {pkg: k8s.io/client-go, desc: requests belong to cluster}
            - {pkg: helm.sh, desc: charts belong to render}
            - {pkg: oras.land, desc: registries belong to pkg/oci}
        command:
          files: ["**/internal/command/**", "!$test"]
          list-mode: lax
          allow:
            - aicr.example/aicr/internal/command
            - aicr.example/aicr/internal/cluster
            - aicr.example/aicr/internal/render
            - aicr.example/aicr/internal/engine
            - aicr.example/aicr/internal/deploy
            - aicr.example/aicr/pkg
            - aicr.example/aicr/internal/format
            - aicr.example/aicr/internal/base
            - aicr.example/aicr/recipes
          deny:
            - {pkg: aicr.example/aicr, desc: imports point down; see docs/development/architecture.md}
            - {pkg: github.com/spf13, desc: flags belong to cli}
            - {pkg: k8s.io/client-go, desc: requests belong to cluster}
            - {pkg: helm.sh, desc: charts belong to render}
            - {pkg: oras.land, desc: registries belong to pkg/oci}
        cluster:
          files: ["**/internal/cluster/**", "!$test"]
          list-mode: lax
          allow:
            - aicr.example/aicr/internal/cluster
            - aicr.example/aicr/internal/engine
            - aicr.example/aicr/internal/deploy
            - aicr.example/aicr/pkg
            - aicr.example/aicr/internal/format
            - aicr.example/aicr/internal/base
          deny:
            - {pkg: aicr.example/aicr, desc: imports point down; see docs/development/architecture.md}
            - {pkg: github.com/spf13, desc: flags belong to cli}
            - {pkg: helm.sh, desc: charts belong to render}
            - {pkg: oras.land, desc: registries belong to pkg/oci}
        render:
          files: ["**/internal/render/**", "!$test"]
          list-mode: lax
          allow:
            - aicr.example/aicr/internal/render
            - aicr.example/aicr/internal/engine
            - aicr.example/aicr/internal/deploy
            - aicr.example/aicr/pkg
            - aicr.example/aicr/internal/format
            - aicr.example/aicr/internal/base
          deny:
            - {pkg: aicr.example/aicr, desc: imports point down; see docs/development/architecture.md}
            - {pkg: github.com/spf13, desc: flags belong to cli}
            - {pkg: oras.land, desc: registries belong to pkg/oci}
        engine:
          files: ["**/internal/engine/**", "!$test"]
          list-mode: lax
          allow:
            - aicr.example/aicr/internal/engine
            - aicr.example/aicr/internal/deploy
            - aicr.example/aicr/pkg
            - aicr.example/aicr/internal/format
            - aicr.example/aicr/internal/base
            - aicr.example/aicr/recipes
          deny:
            - {pkg: aicr.example/aicr, desc: imports point down; see docs/development/architecture.md}
            - {pkg: github.com/spf13, desc: flags belong to cli}
            - {pkg: k8s.io/client-go, desc: requests belong to cluster}
            - {pkg: helm.sh, desc: charts belong to render}
            - {pkg: oras.land, desc: registries belong to pkg/oci}
            - {pkg: net/http, desc: the engine does no I/O}
            - {pkg: os$, desc: the engine does no I/O}
            - {pkg: context, desc: the engine does no I/O}
        deploy:
          files: ["**/internal/deploy/**", "!$test"]
          list-mode: lax
          allow:
            - aicr.example/aicr/internal/deploy
            - aicr.example/aicr/pkg
            - aicr.example/aicr/internal/format
            - aicr.example/aicr/internal/base
          deny:
            - {pkg: aicr.example/aicr, desc: imports point down; see docs/development/architecture.md}
            - {pkg: github.com/spf13, desc: flags belong to cli}
            - {pkg: k8s.io/client-go, desc: requests belong to cluster}
            - {pkg: helm.sh, desc: charts belong to render}
            - {pkg: oras.land, desc: registries belong to pkg/oci}
        pkg:
          files: ["**/pkg/**", "!$test"]
          list-mode: lax
          allow:
            - aicr.example/aicr/pkg
            - aicr.example/aicr/internal/format
            - aicr.example/aicr/internal/base
            - aicr.example/aicr/recipes
          deny:
            - {pkg: aicr.example/aicr, desc: imports point down; see docs/development/architecture.md}
            - {pkg: github.com/spf13, desc: flags belong to cli}
            - {pkg: k8s.io/client-go, desc: requests belong to cluster}
            - {pkg: helm.sh, desc: charts belong to render}
        format:
          files: ["**/internal/format/**", "!$test"]
          list-mode: lax
          allow:
            - aicr.example/aicr/pkg/bundle$
            - aicr.example/aicr/pkg/scheduling
            - aicr.example/aicr/internal/format
            - aicr.example/aicr/internal/base
            - aicr.example/aicr/recipes
          deny:
            - {pkg: aicr.example/aicr, desc: imports point down; see docs/development/architecture.md}
            - {pkg: github.com/spf13, desc: flags belong to cli}
            - {pkg: k8s.io/client-go, desc: requests belong to cluster}
            - {pkg: helm.sh, desc: charts belong to render}
            - {pkg: oras.land, desc: registries belong to pkg/oci}
        base:
          files: ["**/internal/base/**", "!**/internal/base/ocirepo/**", "!$test"]
          list-mode: lax
          allow:
            - aicr.example/aicr/internal/base
          deny:
            - {pkg: aicr.example/aicr, desc: imports point down; see docs/development/architecture.md}
            - {pkg: github.com/spf13, desc: flags belong to cli}
            - {pkg: k8s.io/client-go, desc: requests belong to cluster}
            - {pkg: oras.land, desc: registries belong to pkg/oci}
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
