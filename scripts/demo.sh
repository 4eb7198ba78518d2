#!/usr/bin/env bash
# Shows hypkit's main job from end to end, in a scratch directory and on loopback.
# It builds the commands first, unless HYPKIT_BIN names a directory that has them.
set -euo pipefail

fail() {
	echo "demo: $1" >&2
	exit 1
}

say() { printf '\n# %s\n' "$1"; }

# Output goes through a pipe, since a command that sees a terminal may prompt.
run() {
	printf '$ %s\n' "$1"
	eval "$1" </dev/null 2>&1 | cat
}

# row CLIENT SESSION DIRECTORY TEXT
row() {
	rows=$((${rows:-0} + 1))
	printf '{"part_id":"%s#%d","session_id":"%s","client_name":"%s","cwd":"%s","message_created_at":"%s","role":"user","part_type":"text","content_text":"%s"}\n' \
		"$2" "$rows" "$2" "$1" "$HOME/$3" "$(date -u +%Y-%m-%dT%H:%M:%SZ)" "$4"
}

expect_on_server() {
	local held
	held=$(hyp-central rows | awk '$1 == "acme" { printf "%s%s=%s", gap, $3, $4; gap = " " }')
	[ "$held" = "$1" ] || fail "the server should hold $1, but holds ${held:-nothing}"
}

clean_up() {
	trap '' HUP INT TERM PIPE
	[ -z "$server" ] || { kill "$server" && wait "$server"; } 2>/dev/null || true
	rm -rf "$scratch"
}

server=
scratch=$(mktemp -d "${TMPDIR:-/tmp}/hypkit-demo.XXXXXX")
scratch=$(cd "$scratch" && pwd -P)
trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 141' PIPE
trap 'exit 143' TERM

if [ -z "${HYPKIT_BIN:-}" ]; then
	HYPKIT_BIN=$(dirname "$0")/../bin
	echo '$ make'
	make --silent --no-print-directory -C "$(dirname "$0")/.."
fi
for command in hyp-central hyp-export hyp-ingest hyp-policy hyp-replay hyp-status; do
	[ -x "$HYPKIT_BIN/$command" ] || fail "there is no $command in $HYPKIT_BIN"
done
PATH=$(cd "$HYPKIT_BIN" && pwd):$PATH

# With no HYP_* variable and a HOME of its own, no command can find the real state.
for variable in $(compgen -e HYP_); do unset "$variable"; done
export HOME=$scratch
cd "$HOME"
mkdir shop diary

say "Start the org's server, and join it."
echo '$ hyp-central serve --listen 127.0.0.1:0 &'
mkfifo ready
hyp-central serve --listen 127.0.0.1:0 </dev/null >ready 2>server.log &
server=$!
read -r -t 30 url <ready || fail "hyp-central did not start: $(cat server.log)"
echo "$url"
run "hyp-central token mint acme >token"
run "hyp-policy join $url --token-file token --no-review"

say "Add the history of three clients. One row holds a secret."
{
	row claude checkout shop "Why does checkout time out?"
	row claude checkout shop "It connects with password=made-up-for-the-demo"
	row claude birthday diary "Help me plan a surprise party."
	row codex refactor shop "Split cart.go in two."
	row codex refactor shop "Now run the tests."
	row cursor styles shop "Centre the logo."
} >rows.ndjson
run "hyp-ingest rows.ndjson"

say "Keep one client and one directory on this machine."
run "hyp-policy client codex local-only"
run "hyp-policy dir ~/diary local-only"

say "See what would leave. The secret is masked."
run "hyp-export --dry-run"
run "hyp-export --print | grep -o 'It connects[^\"]*'"
[[ $(hyp-export --print) != *made-up-for-the-demo* ]] || fail "the secret was not masked"

say "Export, and see what the server holds."
run "hyp-export"
run "hyp-central rows"
expect_on_server "claude=2 cursor=1"

say "Opt codex back in. That sends none of its history."
run "hyp-policy client codex sync"
run "hyp-export"
expect_on_server "claude=2 cursor=1"

say "Only a replay sends it, after a preview and with consent."
run "hyp-replay codex --dry-run"
run "hyp-replay codex --yes"
run "hyp-central rows"
expect_on_server "claude=2 codex=2 cursor=1"

say "What does the org see, and is export working?"
run "hyp-status"
run "hyp-status --check"
