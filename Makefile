VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BUILD    = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X hypkit/lib/cli.Version=$(VERSION)'

.PHONY: all
all:
	$(BUILD) -o bin/ ./cmd/...
