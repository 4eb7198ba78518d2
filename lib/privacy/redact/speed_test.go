package redact

import (
	"fmt"
	"strings"
	"testing"
)

// hostileUnits, repeated, start matches that never finish.
var hostileUnits = []string{
	"a", "-", " ", `\`, `"`, `\"`, "[", ":", "a/", "a.", "0", "aB3", "eyJ-", "sk-", "AKIA", "toolu_", "sha1-", "ya29.",
	"password=", "password=a(", "password: '", `token="`, `token=\"`, "token=a,", `"secret":[`, `x "secret":{`, "password: |\n ", "password=$",
	"Authorization: Basic ", "Bearer ", "bearer%20", "--token ", "://", "://a:", "://a:1/", "://a:b@", `:\\`, "/.ssh", ".ssh/a.pub/", "value:", "password:\n ", "token='a''", "Bearer a:", `\n.a`,
	marker("BEGIN", "PRIVATE KEY"), "---BEGIN A KEY ", "-- BEGIN CERTIFICATE",
}

// A matcher that rereads the text would take hours here, not milliseconds.
func TestHostileTextIsHandled(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: reads 40 MB")
	}
	m := newMasker(t)
	for _, unit := range hostileUnits {
		in := []byte(strings.Repeat(unit, 1<<20/len(unit)))
		NamesSensitiveFile(in)
		if out, _, err := m.Text(in); err != nil || len(out) > 3*len(in) {
			t.Errorf("%q: %d bytes became %d (error %v)", unit, len(in), len(out), err)
		}
	}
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
					NamesSensitiveFile(in)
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
