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

# The made-up transcripts are dated a minute back, before any change of policy below.
when=$(date -u -d '1 minute ago' +%Y-%m-%dT%H:%M:%SZ 2>/dev/null || date -u -v-1M +%Y-%m-%dT%H:%M:%SZ)

# claude_says SESSION DIRECTORY ROLE TEXT adds a line to a transcript of Claude Code's.
claude_says() {
	lines=$((${lines:-0} + 1))
	mkdir -p ".claude/projects/$2"
	{
		printf '{"type":"%s","uuid":"%s-%d","sessionId":"%s",' "$3" "$1" "$lines" "$1"
		printf '"cwd":"%s","timestamp":"%s",' "$HOME/$2" "$when"
		printf '"message":{"role":"%s","content":"%s"' "$3" "$4"
		[ "$3" = user ] || printf ',"id":"msg-%d","model":"demo-large","usage":{"input_tokens":1200,"output_tokens":340}' "$lines"
		printf '}}\n'
	} >>".claude/projects/$2/$1.jsonl"
	touch -t 202001010000 ".claude/projects/$2/$1.jsonl" # a response waits until its file has been idle a while
}

# codex_session THREAD DIRECTORY PROMPT... writes a transcript of Codex's.
codex_session() {
	local line='{"timestamp":"%s","type":"%s","payload":%s}\n' prompt
	mkdir -p .codex/sessions
	# shellcheck disable=SC2059 # the format is the constant above
	{
		printf "$line" "$when" session_meta "{\"id\":\"$1\",\"cwd\":\"$HOME/$2\"}"
		for prompt in "${@:3}"; do
			printf "$line" "$when" response_item \
				"{\"type\":\"message\",\"role\":\"user\",\"content\":[{\"text\":\"$prompt\"}]}"
		done
	} >".codex/sessions/rollout-$1.jsonl"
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
for command in hyp-central hyp-export hyp-import hyp-policy hyp-replay hyp-status; do
	[ -x "$HYPKIT_BIN/$command" ] || fail "there is no $command in $HYPKIT_BIN"
done
PATH=$(cd "$HYPKIT_BIN" && pwd):$PATH

# With none of these variables and a HOME of its own, no command can find real state or transcripts.
for variable in $(compgen -e HYP_); do unset "$variable"; done
unset CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME GEMINI_CLI_HOME
export HOME=$scratch
cd "$HOME"
mkdir shop diary

say "Claude Code and Codex have left transcripts in this home. One holds a secret."
claude_says checkout shop user "Why does checkout time out?"
claude_says checkout shop assistant "It connects with password=made-up-for-the-demo"
claude_says birthday diary user "Help me plan a surprise party."
codex_session refactor shop "Split cart.go in two." "Now run the tests."
run "hyp-import list"
run "hyp-import add --all"

say "Start the org's server, and join it."
echo '$ hyp-central serve --listen 127.0.0.1:0 &'
mkfifo ready
hyp-central serve --listen 127.0.0.1:0 </dev/null >ready 2>server.log &
server=$!
read -r -t 30 url <ready || fail "hyp-central did not start: $(cat server.log)"
echo "$url"
run "hyp-central token mint acme >token"
run "hyp-policy join $url --token-file token --name demo-laptop --no-review"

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
expect_on_server "claude=2"

say "Opt codex back in. That sends none of its history."
run "hyp-policy client codex sync"
run "hyp-export"
expect_on_server "claude=2"

say "Only a replay sends it, after a preview and with consent."
run "hyp-replay codex --dry-run"
run "hyp-replay codex --yes"
run "hyp-central rows"
expect_on_server "claude=2 codex=2"

say "From now on, each scheduled run reads and sends only what is new."
claude_says checkout shop user "Thanks, that was it."
run "hyp-import"
run "hyp-export"
expect_on_server "claude=3 codex=2"

say "What has left this machine, and is export working?"
run "hyp-status"
run "hyp-status --check"

say "The org finds a session, reads it, and sums its usage at made-up prices."
echo '{"demo-large": {"input_cost_per_token": 0.001, "output_cost_per_token": 0.005}}' >prices.json
run "hyp-central sessions acme --secrets"
run "hyp-central show acme checkout"
run "hyp-central usage acme --by client --prices prices.json"
[[ $(hyp-central usage acme --by model --prices prices.json --csv) == *demo-large,1,1,1200,340,*,2.900000,* ]] ||
	fail "the org's usage is wrong"
