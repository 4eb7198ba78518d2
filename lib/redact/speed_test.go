package redact

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"
)

// hostileUnits, repeated, start matches that never finish.
var hostileUnits = []string{
	"a", "-", " ", `\`, `"`, `\"`, "[", "{", ":", "@", "a/", "a.", "0", "aB3", "Qk7xZ2pL9vW4mN8rT5yH.", "\x1b[", "[0m",
	"eyJ-", "eyJ", "sk-", "AKIA", "toolu_", "sha1-", "ya29.", "abc_01",
	"-us1", "re_a_", "a7Q~", "a:b@c:1", "%3D", "%253D",
	"&quot;", "password", "password=", "password=a(", "password: '", `token="`, `token=\"`, "token=a,", `"secret":[`,
	`x "secret":{`, `"secret":{"type":`, "password: |\n ", "password=$", "password:\n ", "token='a''", "value:",
	"passphrase: a ", "<password>", "name=token ", "auth=(", "secret=Some(",
	"Cookie: a=b; ", "cookie=", "cookie:a=cookie:",
	"Authorization: Basic ", "Bearer ", "bearer%20", "Bearer a:", "--token ", "identified by ", "${token:-",
	"://", "://a:", "://a:1/", "://a:b@", `:\\`, "/.ssh", ".ssh/a.pub/", `\n.a`, `\.env.md`,
	"curl ", `curl "`, "curl a", `"curl",`, "echo a|", "<<<", "mysql -p", `["a","b",`, `"a"]`,
	"password,a\n", "pw,pw,pw\n", "|pw|a|\n|-|-|\n", "PW  A\n", "password ", "password:\n", "login ", "-p ", "-p '", ":*",
	"a:5432:", "passwd <<EOF\n", "curl, -a", "curl\n- -a\n- ", "jwt.sign(", "jwt.sign('", ",password:e)", "name: pw\n",
	"a_" + strings.Repeat("0a", 16) + "/", "\"curl\",\n 1\t", "password=abc(", "password:{'", "密码",
	"mysql -p'\"'\"'",
	"kind: Secret\n", " kind: Secret\n  a: b\n", "kind: Secret data:{", `{"kind":"Secret","data":`, "\n",
	strings.Repeat("aB3+", 16) + "\n", strings.Repeat("aB3c", 16) + "\n", "base64," + strings.Repeat("aB3c", 8) + "%2B",
	strings.Repeat("YSBi", 16) + "\n", `{"ghp_` + strings.Repeat("A", 20) + `":1,`,
	marker("BEGIN", "PRIVATE KEY"), marker("END", "PRIVATE KEY"), "---BEGIN A KEY ", "-- BEGIN CERTIFICATE",
}

// cpuTime is how long this process has run, which others on the machine hardly change.
func cpuTime(t *testing.T) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano())
}

// Sixteen times the text would take 256 times as long if a matcher read it again and again.
func TestTimeIsLinear(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: reads 50 MB")
	}
	m := newMasker(t)
	timeFor := func(in string) time.Duration {
		began := cpuTime(t)
		if _, _, err := m.Text([]byte(in)); err != nil {
			t.Fatal(err)
		}
		return cpuTime(t) - began
	}
	check := func(opening, unit string) {
		small := strings.Repeat(unit, 1<<15/len(unit))
		short, long := timeFor(opening+small), timeFor(opening+strings.Repeat(small, 16))
		if long > 64*max(short, 5*time.Millisecond) {
			t.Errorf("%.20q and %q: 32 KiB took %v, and 512 KiB took %v", opening, unit, short, long)
		}
	}
	for _, unit := range hostileUnits {
		check("", unit)
	}
	check("kind: Secret\n", "\n")
	check(`["`+strings.Repeat("a", 1<<16)+`"]`, `"mysql"]`)
}

// BenchmarkHostile shows the same rate at both sizes if time is linear.
func BenchmarkHostile(b *testing.B) {
	m := newMasker(b)
	for _, unit := range hostileUnits {
		for _, size := range []int{1 << 16, 1 << 20} {
			in := []byte(strings.Repeat(unit, size/len(unit)))
			b.Run(fmt.Sprintf("%q/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(len(in)))
				for b.Loop() {
					_, _, _ = m.Text(in)
				}
			})
		}
	}
}

func BenchmarkSmallJSON(b *testing.B) {
	m := newMasker(b)
	for name, doc := range map[string]string{
		"uuid":  `["48827846-2e81-43c6-ab57-8876f2ef3847"]`,
		"usage": `{"usage":{"input_tokens":5}}`,
	} {
		in := []byte(doc)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _, _ = m.JSON(in)
			}
		})
	}
}

func BenchmarkBuildIndex(b *testing.B) {
	for b.Loop() {
		newIndex()
	}
}
