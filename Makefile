export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: build test lint demo tools docs bench fuzz release

build:
	go build -o bin/ ./cmd/aicr

# Tests that need a server skip until `make tools` has installed it. They never count towards the coverage.
test:
	@mkdir -p bin
	go run ./internal/test/summary bin/cover.out ./...

# The linter's cache names files by their paths, so one that checkouts share would replay findings about another's files.
lint:
	go vet ./...
	GOLANGCI_LINT_CACHE=$(CURDIR)/.tools/lint-cache golangci-lint run ./...

demo:
	@go run ./internal/test/demo

tools:
	sh .ci/tools

docs:
	AICR_UPDATE=1 go test ./pkg/site ./pkg/recipe ./internal/format/fleetfile -run TestTheSchema
	AICR_UPDATE=1 go test ./internal/engine/diagnosis -run TestTheGuide
	go test ./internal/cli -run TestCommandReference -update

# Without cgo, as a release is built: with it, aicr takes longer to start.
bench:
	CGO_ENABLED=0 go test ./internal/test/e2e -run '^$$' -bench . -benchtime 1x -timeout 60m

fuzz:
	sh .ci/fuzz

release:
	goreleaser release --snapshot --clean --parallelism 1
