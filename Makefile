SHELL := bash

VERSION  ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PREFIX   ?= /usr/local
# What install and uninstall act on: hypkit is for a laptop, and hyp-central is the server.
PACKAGES ?= hypkit hyp-central
FUZZTIME ?= 10s

BIN      = bin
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

# $(call OF_PACKAGE,PATTERN) gives those of the matching files that belong to the package at hand.
SERVERS    = $(wildcard $(dir $(1))*hyp-central*)
OF_PACKAGE = $(if $(filter hyp-central,$(PACKAGE)),$(SERVERS),$(filter-out $(SERVERS),$(wildcard $(1))))
COMMANDS   = $(notdir $(call OF_PACKAGE,cmd/*))

# $(call EACH_SET,ACTION) calls ACTION with the mode, directory and files of each set that the package has.
define EACH_SET
	$(call $(1),755,bin,$(COMMANDS:%=$(BIN)/%))
	$(call $(1),644,share/man/man1,$(call OF_PACKAGE,share/man/man1/*))
	$(call $(1),644,share/bash-completion/completions,$(call OF_PACKAGE,share/bash-completion/completions/*))
	$(call $(1),644,share/zsh/$(ZSH_DIR),$(call OF_PACKAGE,share/zsh/site-functions/*))
	$(call $(1),644,share/fish/vendor_completions.d,$(call OF_PACKAGE,share/fish/vendor_completions.d/*))
	$(call $(1),644,share/doc/$(PACKAGE),$(wildcard README.md CHANGELOG.md))
	$(call $(1),644,share/doc/$(PACKAGE)/docs,$(wildcard docs/*.md))
	$(call SETS_OF_$(PACKAGE),$(1))
endef
define SETS_OF_hypkit
	$(call $(1),644,share/systemd/user,scripts/hyp-export.service scripts/hyp-export.timer)
	$(call $(1),644,share/hypkit,scripts/hyp-export.crontab scripts/hypkit.export.plist)
endef
SETS_OF_hyp-central = $(call $(1),644,lib/systemd/system,scripts/hyp-central.service)
# The tilde of PREFIX=~/.local is left to make by sh and zsh.
IN_ROOT = '$(if $(filter ~/%,$(firstword $(ROOT))),$(HOME)$(patsubst ~%,%,$(ROOT)),$(ROOT))'
COPY    = umask 022 && mkdir -p $(IN_ROOT)/$(2) $(if $(3),&& install -m $(1) $(3) $(IN_ROOT)/$(2))
REMOVE  = rm -f $(addprefix $(IN_ROOT)/$(2)/,$(notdir $(3)))

# This builds only what is stale, so that `make && sudo make install` needs no Go on root's PATH.
$(BIN)/hyp-export: go.mod go.sum $(shell find cmd lib -name '*.go' ! -name '*_test.go')
	$(MAKE) all

install: $(PACKAGES:%=install-%)
uninstall: $(PACKAGES:%=uninstall-%)

install-%: PACKAGE = $*
uninstall-%: PACKAGE = $*

install-hypkit install-hyp-central: install-%: $(BIN)/hyp-export
	@$(call EACH_SET,COPY)
	@echo Installed $* in $(IN_ROOT).

uninstall-hypkit uninstall-hyp-central: uninstall-%:
	@$(call EACH_SET,REMOVE)
	@rmdir $(addprefix $(IN_ROOT)/share/,$* doc/$*/docs doc/$*) 2>/dev/null || true
	@echo Removed $* from $(IN_ROOT).

dist:
	scripts/dist.sh '$(VERSION)'

clean:
	rm -rf bin dist .tools
