#!/bin/sh
# Runs a command with HYPKIT_TEST_POSTGRES naming a throwaway PostgreSQL on loopback:
#
#   scripts/with-postgres.sh go test ./...
#
# It needs Debian's postgresql package, or PG_BIN naming a directory that has initdb and pg_ctl.
set -eu

fail() {
	echo "with-postgres: $1" >&2
	exit "${2:-1}"
}

[ $# -gt 0 ] || fail "usage: $0 COMMAND [ARGUMENT...]" 2
bin=${PG_BIN:-$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)}
[ -x "$bin/initdb" ] || fail "no initdb in $bin; install the postgresql package, or set PG_BIN"

# PostgreSQL refuses to run as root, and its own user may not reach root's TMPDIR.
if [ "$(id -u)" -eq 0 ]; then
	owner=nobody
	dir=$(mktemp -d /tmp/hypkit-postgres.XXXXXX)
else
	owner=
	dir=$(mktemp -d)
fi

pg() (
	program=$bin/$1
	shift
	cd "$dir"
	if [ -n "$owner" ]; then
		set -- setpriv --reuid "$owner" --regid "$(id -g "$owner")" --clear-groups "$program" "$@"
	else
		set -- "$program" "$@"
	fi
	"$@" --pgdata "$dir/data" >>"$dir/log" 2>&1
)

trap 'pg pg_ctl stop --mode immediate || true; rm -rf "$dir"' EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

random() { od -An -N"$1" -t"$2" /dev/urandom | tr -d ' \n'; }

password=$(random 16 x1)
echo "$password" >"$dir/password"
touch "$dir/log"
[ -z "$owner" ] || chown -R "$owner" "$dir"
pg initdb --username hypkit --pwfile "$dir/password" --auth scram-sha-256 --encoding UTF8 --locale C --no-sync ||
	fail "initdb failed: $(cat "$dir/log")"

# PostgreSQL can't pick a free port itself. These are below the range that the kernel hands out.
tries=0
until
	port=$((20000 + $(random 2 u2) % 10000))
	pg pg_ctl start --wait --options "-p $port -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
do
	tries=$((tries + 1))
	[ "$tries" -lt 5 ] || fail "PostgreSQL did not start: $(cat "$dir/log")"
done

HYPKIT_TEST_POSTGRES="postgres://hypkit:$password@127.0.0.1:$port/postgres?sslmode=disable" "$@"
