SHELL := bash

VERSION  ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PREFIX   ?= /usr/local
FUZZTIME ?= 10s

BIN      = bin
COMMANDS = $(notdir $(wildcard cmd/*))
BUILD    = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X hypkit/lib/base/build.Version=$(VERSION)'
# Only -v shows why a test was skipped. The summary drops the rest of what it adds.
TEST     = set -o pipefail; go test -v -count 1 $(1) ./... | awk -f .ci/test-summary.awk

.PHONY: all test race lint fuzz soak bench demo manual install uninstall dist clean

all:
	$(BUILD) -o '$(BIN)/' ./cmd/...

test:
	@$(call TEST)

race:
	@$(call TEST,-race -timeout 1h)

lint:
	@! gofmt -l cmd lib scripts test | sed 's/$$/ needs gofmt/' | grep .
	go vet ./...
	GOOS=darwin go vet ./...
	golangci-lint run
	shellcheck .ci/run scripts/*.sh share/bash-completion/completions/*

fuzz:
	@set -e; for file in $$(grep -rl --include '*_test.go' '^func Fuzz' cmd lib scripts test); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p' $$file); do \
			(set -x; go test ./$${file%/*} -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1s); \
		done; \
	done

soak:
	go test ./test -run 'TestModel|TestKill' -timeout 0 -v -soak

bench: all
	go run ./scripts/bench $(BENCH)

demo:
	@scripts/demo.sh

manual:
	go run ./scripts/manual share

ROOT = $(DESTDIR)$(PREFIX)
# Where zsh looks under /usr/local. Under /usr, Debian's looks in vendor-completions.
ZSH_DIR = site-functions

# $(call EACH_SET,ACTION) calls ACTION with the mode, directory and files of each set to install.
define EACH_SET
	$(call $(1),755,bin,$(COMMANDS:%=$(BIN)/%))
	$(call $(1),644,share/man/man1,$(wildcard share/man/man1/*))
	$(call $(1),644,share/bash-completion/completions,$(wildcard share/bash-completion/completions/*))
	$(call $(1),644,share/zsh/$(ZSH_DIR),$(wildcard share/zsh/site-functions/*))
	$(call $(1),644,share/fish/vendor_completions.d,$(wildcard share/fish/vendor_completions.d/*))
	$(call $(1),644,share/systemd/user,scripts/hyp-export.service scripts/hyp-export.timer)
	$(call $(1),644,lib/systemd/system,scripts/hyp-central.service)
	$(call $(1),644,share/hypkit,scripts/hyp-export.crontab scripts/hypkit.export.plist)
	$(call $(1),644,share/doc/hypkit,$(wildcard README.md CHANGELOG.md))
	$(call $(1),644,share/doc/hypkit/docs,$(wildcard docs/*.md))
endef
# The tilde of PREFIX=~/.local is left to make by sh and zsh.
IN_ROOT = '$(if $(filter ~/%,$(firstword $(ROOT))),$(HOME)$(patsubst ~%,%,$(ROOT)),$(ROOT))'
COPY    = umask 022 && mkdir -p $(IN_ROOT)/$(2) $(if $(3),&& install -m $(1) $(3) $(IN_ROOT)/$(2))
REMOVE  = rm -f $(addprefix $(IN_ROOT)/$(2)/,$(notdir $(3)))

# This builds only what is stale, so that `make && sudo make install` needs no Go on root's PATH.
$(BIN)/hyp-export: go.mod go.sum $(shell find cmd lib -name '*.go' ! -name '*_test.go')
	$(MAKE) all

install: $(BIN)/hyp-export
	@$(call EACH_SET,COPY)
	@echo Installed hypkit in $(IN_ROOT).

uninstall:
	@$(call EACH_SET,REMOVE)
	@rmdir $(addprefix $(IN_ROOT)/share/,hypkit doc/hypkit/docs doc/hypkit) 2>/dev/null || true
	@echo Removed hypkit from $(IN_ROOT).

dist:
	scripts/dist.sh '$(VERSION)'

clean:
	rm -rf bin dist .tools
