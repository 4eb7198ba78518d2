#!/bin/sh
# Runs a command beside a throwaway S3 server on loopback, which has the bucket hypkit-test:
#
#   scripts/with-seaweedfs.sh go test ./...
#
# The command gets HYPKIT_TEST_S3_ENDPOINT, HYPKIT_TEST_S3_ACCESS_KEY and HYPKIT_TEST_S3_SECRET_KEY.
# It needs curl, and SeaweedFS's weed on PATH (conda-forge's seaweedfs package).
set -eu

fail() {
	echo "with-seaweedfs: $1" >&2
	exit "${2:-1}"
}

[ $# -gt 0 ] || fail "usage: $0 COMMAND [ARGUMENT...]" 2
command -v weed >/dev/null || fail "no weed on PATH; install conda-forge's seaweedfs package"
command -v curl >/dev/null || fail "no curl on PATH"

dir=$(mktemp -d)
server=

# Its data is thrown away, so it needn't shut down cleanly, which is slow.
stop() {
	[ -n "$server" ] || return 0
	{ kill -KILL "$server" && wait "$server"; } 2>/dev/null || true
	server=
	rm -f /tmp/seaweedfs-*-grpc-$((port / 10))?.sock # no flag moves these
}

trap 'stop; rm -rf "$dir"' EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

random() { od -An -N"$1" -t"$2" /dev/urandom | tr -d ' \n'; }

access_key=hypkit
secret_key=$(random 16 x1)
cat >"$dir/s3.json" <<JSON
{"identities": [{"name": "hypkit", "actions": ["Admin", "Read", "List", "Write"],
  "credentials": [{"accessKey": "$access_key", "secretKey": "$secret_key"}]}]}
JSON

# SeaweedFS can't pick free ports itself. These are below the range that the kernel hands out.
start() {
	port=$((10000 + $(random 2 u2) % 1000 * 10))
	endpoint=http://127.0.0.1:$port
	data=$(mktemp -d "$dir/data.XXXXXX")
	# It would take settings from its directory, HOME and the AWS variables.
	(cd "$data" && exec env -i HOME="$data" "$(command -v weed)" -logtostderr server \
		-dir . -ip 127.0.0.1 -ip.bind 127.0.0.1 -master.telemetry=false \
		-master.volumeSizeLimitMB 256 -master.electionTimeout 1s -volume.max 32 -volume.minFreeSpace 100MiB \
		-s3 -s3.config ../s3.json -s3.port.iceberg 0 -s3.localSocket s3.sock -filer.localSocket filer.sock \
		-s3.port "$port" -s3.port.grpc $((port + 1)) \
		-master.port $((port + 2)) -master.port.grpc $((port + 3)) \
		-volume.port $((port + 4)) -volume.port.grpc $((port + 5)) \
		-filer.port $((port + 6)) -filer.port.grpc $((port + 7))) </dev/null >"$dir/log" 2>&1 &
	server=$!
}

put() {
	echo "user = $access_key:$secret_key" |
		curl --config - --silent --fail --output /dev/null --noproxy '*' --max-time 5 --request PUT \
			--aws-sigv4 aws:amz:us-east-1:s3 --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "$endpoint/$1"
}

make_bucket() {
	deadline=$(($(date +%s) + 60))
	until put hypkit-test; do
		kill -0 "$server" 2>/dev/null && [ "$(date +%s)" -lt "$deadline" ] || return 1
		sleep 0.2
	done
}

tries=0
until start && make_bucket; do
	stop
	tries=$((tries + 1))
	[ "$tries" -lt 3 ] || fail "SeaweedFS did not start: $(tail -n 20 "$dir/log")"
done

HYPKIT_TEST_S3_ENDPOINT=$endpoint HYPKIT_TEST_S3_ACCESS_KEY=$access_key HYPKIT_TEST_S3_SECRET_KEY=$secret_key "$@"
