package redact

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"hypkit/lib/format/jsonscan"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line overrides.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// fragments are what the matchers care about.
var fragments = []string{
	"password", "token", "Authorization", "passphrase", "--secret ", "Bearer ",
	"Basic ", "https://", "me:", "@", "/", "=", ":", ": ", " = ",
	`"`, `'`, `\`, `\n`, `\"`, `\u00`, "\n", "  ", " ", ",", "&", "(", ")", "{", "}", "[", "]",
	"|", "$", ".", "-", "é", "\xff", "x", "hunter2hunter", "12", Mask,
	"curl", "-u", " -u ", "mysql", "-p", "echo ", " | sudo -S", "kind", "Secret", "data", "name", "value", "Cookie", ";",
	"<", ">", "</", "%3D", "%2", "&quot;", "\x1b[1m", "[0m", "auth", "${", " for ", "<<<", "identified by ", "+", "- ",
	"ghp_", "eyJ", "AKIA", "toolu_", madeUp(newDice(), alphanumeric, 36),
	marker("BEGIN", "PRIVATE KEY"), marker("END", "PRIVATE KEY"),
}

var anyText = rapid.Map(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 12), func(parts []string) string {
	return strings.Join(parts, "")
})

func drawJSON(t *rapid.T, depth int) string {
	switch rapid.IntRange(0, 1+3*min(depth, 1)).Draw(t, "shape") {
	case 0:
		return quoted(anyText.Draw(t, "text"))
	case 1:
		return rapid.SampledFrom([]string{"12", "-1e3", "null", "true", "{}", "[ ]"}).Draw(t, "scalar")
	case 2:
		return quoted(drawJSON(t, depth-1))
	case 3:
		return "[" + drawJSON(t, depth-1) + ", " + drawJSON(t, depth-1) + "]"
	}
	key := rapid.OneOf(anyText, rapid.SampledFrom(fragments)).Draw(t, "key")
	other := rapid.SampledFrom(fragments).Draw(t, "other key")
	return "{" + quoted(key) + ":" + drawJSON(t, depth-1) + "," + quoted(other) + ":" + drawJSON(t, depth-1) + "}"
}

// checkMasking holds what must be true of any input.
func checkMasking(t interface{ Fatalf(string, ...any) }, m *Masker, in []byte) {
	original := bytes.Clone(in)
	for _, mask := range []maskFunc{m.Text, m.JSON, m.Fields} {
		out, hits, err := mask(in)
		switch {
		case err != nil:
			t.Fatalf("%q: %v", in, err)
		case !bytes.Equal(in, original):
			t.Fatalf("the input %q was changed to %q", original, in)
		case len(hits) == 0 && !bytes.Equal(out, in), len(hits) > 0 && !bytes.Contains(out, []byte(Mask)):
			t.Fatalf("%q became %q with hits %v", in, out, hits)
		case opensLikeJSON(in) && json.Valid(in) && !json.Valid(out):
			t.Fatalf("%q became the invalid %q", in, out)
		}
	}
}

var testPatterns = []Pattern{{`x\W+\w`, ""}, {`\d\d`, ""}}

func TestJSONStaysValidInEveryLayer(t *testing.T) {
	maskers := []*Masker{newMasker(t), newMasker(t, testPatterns...)}
	rapid.Check(t, func(t *rapid.T) {
		doc := "[" + drawJSON(t, 4) + "]"
		for _, m := range maskers {
			checkMasking(t, m, []byte(doc))
			out, _, _ := m.JSON([]byte(quoted(doc)))
			var inner string
			if json.Unmarshal(out, &inner) != nil || !json.Valid([]byte(inner)) {
				t.Fatalf("%s became %s", quoted(doc), out)
			}
		}
	})
}

func TestMaskingIsIdempotent(t *testing.T) {
	m := newMasker(t)
	rapid.Check(t, func(t *rapid.T) {
		in := anyText.Draw(t, "text")
		out, _, _ := m.Text([]byte(in))
		once := string(out)
		if twice, _, _ := m.Text([]byte(once)); string(twice) != once {
			t.Fatalf("%q became %q and then %q", in, once, twice)
		}
	})
}

func TestNoSurroundingsHideAKey(t *testing.T) {
	m := newMasker(t)
	secret := madeUp(newDice(), lowercase, 36)
	rapid.Check(t, func(t *rapid.T) {
		in := anyText.Draw(t, "before") + "ghp_" + secret + anyText.Draw(t, "after")
		if out, _, _ := m.Text([]byte(in)); leaks(string(out), secret) {
			t.Fatalf("%q became %q", in, out)
		}
	})
}

// knownForms are texts that lead deep into each matcher.
func knownForms() []string {
	lines := randomBase64(newDice(), 150, 64)
	forms := slices.Concat(commandForms, unsureCommandForms, syntaxForms, unsureSyntaxForms, proseForms)
	forms = slices.Concat(forms, hostileUnits, fragments)
	return append(forms, marker("BEGIN", "PRIVATE KEY")+"\n"+lines+"\n"+marker("END", "PRIVATE KEY"))
}

// Tools cut their output off anywhere.
func TestPiecesOfKnownFormsAreHandled(t *testing.T) {
	m := newMasker(t)
	dice := newDice()
	forms := knownForms()
	for range 20 * *trials {
		var text []byte
		for range 1 + dice.IntN(4) {
			form := strings.ReplaceAll(pick(dice, forms...), "§", pick(dice, "", "tulip7", "Maple-Otter471"))
			cut := dice.IntN(len(form) + 1)
			text = append(text, pick(dice, form, form[:cut], form[cut:])...)
		}
		checkMasking(t, m, slices.Clip(text))
	}
}

func FuzzMask(f *testing.F) {
	for _, form := range knownForms() {
		f.Add([]byte(form))
	}
	f.Add([]byte(strings.Join(fragments, "")))
	f.Add([]byte(`{"password":[1],"a":"{\"secret\":2,\"b\":\"token=\\u0061 https://a:b@c\"}","cwd":"cat .env"}`))
	maskers := []*Masker{newMasker(f), newMasker(f, testPatterns...)}
	f.Fuzz(func(t *testing.T, in []byte) {
		for _, m := range maskers {
			checkMasking(t, m, in)
		}
	})
}

func FuzzUnescape(f *testing.F) {
	f.Add(`a\n\"\\\/\u00e9\ud83d\ude00\ud800x\u12`)
	f.Add(`\udc00\ud800\u0041é`)
	f.Fuzz(func(t *testing.T, raw string) {
		got := jsonEscapes.appendDecoded(nil, []byte(raw))
		whole := []span{{end: len(got)}}
		jsonEscapes.mapBack(whole, []byte(raw), 0)
		if whole[0].end != len(raw) {
			t.Fatalf("the end of %q maps to %d", raw, whole[0].end)
		}
		if text := jsonscan.Value(`"` + raw + `"`).Text(); len(text) != len(got) {
			t.Fatalf("%q: got both %q and %q", raw, got, text)
		}
		var want string
		if utf8.ValidString(raw) && json.Unmarshal([]byte(`"`+raw+`"`), &want) == nil && string(got) != want {
			t.Fatalf("%q: got %q, want %q", raw, got, want)
		}
	})
}

func FuzzPattern(f *testing.F) {
	f.Add(`(?<=a)[\w-]+(?!\d)`, "iv")
	f.Fuzz(func(t *testing.T, pattern, flags string) {
		r, err := New([]Pattern{{pattern, flags}})
		if err != nil {
			return
		}
		if out, _, err := r.Masker(Key{}).Text([]byte(`{"ab":[12,"é\n[\"a-b\"]"]}`)); err == nil && !json.Valid(out) {
			t.Fatalf("/%s/%s made the invalid %s", pattern, flags, out)
		}
	})
}
