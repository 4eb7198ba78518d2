# Turns the output of `go test -v` into that of `go test`, and then says what was skipped.

/^=== (RUN|PAUSE|CONT|NAME)/ { test = $3; next }

/^ *--- (PASS|FAIL|SKIP): / {
	count[$2]++
	if ($2 == "FAIL:") printf "%s\n%s", $0, output[$3]
	if ($2 == "SKIP:") {
		reason = last[$3]
		sub(/^ *([^ ]+\.go:[0-9]+: )?(skipped: )?/, "", reason)
		if (!skips[reason]++) reasons[++kinds] = reason
	}
	delete output[$3]
	test = ""
	next
}

# A package's last line. What is still held for a failed one is a panic, or a test that never ended.
/^(ok  |FAIL|\?   )\t/ {
	if ($1 == "FAIL") for (test in output) printf "%s", output[test]
	if ($1 == "FAIL") failed_packages++
	if ($1 != "?") print
	fflush()
	split("", output)
	split("", last)
	test = ""
	next
}

/^(PASS|FAIL)$/ { next }

{
	output[test] = output[test] $0 "\n"
	if (/\.go:[0-9]+: /) last[test] = $0
}

END {
	for (i = 1; i <= kinds; i++) printf "skipped (%d): %s\n", skips[reasons[i]], reasons[i]
	printf "%d passed, %d failed, %d skipped\n", count["PASS:"], count["FAIL:"] ? count["FAIL:"] : failed_packages, count["SKIP:"]
}
