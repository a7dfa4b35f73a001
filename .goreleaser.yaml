version: 2
project_name: aicr
builds:
  - main: ./cmd/aicr
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ignore: [{goos: windows, goarch: arm64}]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - README.md
      - CHANGELOG.md
      - docs
      - recipes/**/*.yaml
      - recipes/*.yaml
      - {src: internal/format/schemas/*.json, dst: schemas, strip_parent: true}
checksum:
  name_template: checksums.txt
changelog:
  disable: true
