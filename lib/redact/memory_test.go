package redact

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// rememberingFrom returns a masker that knows only the fingerprints of what another has masked in a text.
func rememberingFrom(t testing.TB, text string) *Masker {
	first, later := newMasker(t), newMasker(t)
	if _, _, err := first.Text([]byte(text)); err != nil {
		t.Fatal(err)
	}
	later.Remember(NewMemory(fingerprintsOf(first.Secrets())))
	return later
}

func TestALaterCopyIsMaskedAsAWholeWord(t *testing.T) {
	expectMarked(t, rememberingFrom(t, `{"password":"p@ss/w0rd!x","url":"db://me:tulip7tulip@host"}`),
		"it is `«tulip7tulip»`, or «p@ss/w0rd!x».", "git log -S«tulip7tulip»", `{"a":["«tulip7tulip»"]}`,
		`{"«tulip7tulip»":1}`, `said: a\n«tulip7tulip»`, "\x1b[1m«tulip\x1b[31m7tulip»\x1b[0m", "?a=«p%40ss%2Fw0rd!x»",
		"tulip7tulips", "mytulip7tulip", "Tulip7tulip", "tulip7tuli",
	)
}

func TestACopyIsMaskedThroughoutItsOwnValue(t *testing.T) {
	expectMarked(t, newMasker(t), "run «tulip7tulip»; export DB_PASSWORD=«tulip7tulip»", "and then tulip7tulip stays")
}

func TestShortAndPlainValuesAreNotRemembered(t *testing.T) {
	m := rememberingFrom(t, "A_PASSWORD=postgres B_PASSWORD=tulip7 C_PASSWORD=83920174")
	expectMarked(t, m, "postgres tulip7 83920174")
}

func TestAnyPasswordWithALetterAndADigitIsFoundAgain(t *testing.T) {
	parent := t
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[!-~é]{3,20}a7[!-~é]{3,20}`).Draw(t, "password")
		m := rememberingFrom(parent, `{"password":`+quoted(password)+`}`)
		text := "use" + rapid.SampledFrom([]string{" ", " '", "=", "\n", ":"}).Draw(t, "joint") + password + " now"
		if out, _, _ := m.JSON([]byte(quoted(text))); strings.Contains(string(out), "a7") {
			t.Fatalf("%q became %s", text, out)
		}
	})
}

func TestFingerprintsMeanNothingUnderAnotherKey(t *testing.T) {
	m := rememberingFrom(t, "password=tulip7tulip")
	other := m.redactor.Masker(Key{1})
	other.Remember(m.memories[0])
	expectMarked(t, other, "tulip7tulip")
}

func TestWhichValuesOfASensitiveFileAreRemembered(t *testing.T) {
	file := "     1\tUPSTREAM=q7k2m9x4w1z8v5j3\n     2\texport DB_PASS='tulip7tulip'\nAPP=storefront2024\n" +
		"AWS_S3_BUCKET_NAME_2=\nPOSTGRES_PASSWORD=postgres\nSECRET=correcthorsebattery\n[profile2024]\nbare7word\n" +
		`{"a":"z9y8x7w6v5u4t3s2","b":"short1"}` + "\n  relay: cTdrMm05eDR3MXo4dg==\n" +
		"/home/me/shop-v1\n/q7K2m9X4w1Z8v5/j3H6d0F2\n" +
		"API=http://localhost:3000\nDB=ws://10.0.0.7:5432/rpc\nHOOK=http://localhost:3000/in/9f3c1a7e5b2d8046c7e1f93a\n"
	m := newMasker(t)
	m.Remember(NewMemory(fingerprintsOf(m.SecretsOfFile([]byte(file)))))
	expectMarked(t, m,
		"«q7k2m9x4w1z8v5j3» «tulip7tulip» «correcthorsebattery» «bare7word» «z9y8x7w6v5u4t3s2» «cTdrMm05eDR3MXo4dg==»",
		"«9f3c1a7e5b2d8046c7e1f93a» «/q7K2m9X4w1Z8v5/j3H6d0F2»",
		"http://localhost:3000 ws://10.0.0.7:5432/rpc /home/me/shop-v1",
		"storefront2024 AWS_S3_BUCKET_NAME_2 postgres [profile2024] short1",
	)
}

func TestWhatABrowserTypesIntoAPasswordFieldIsMasked(t *testing.T) {
	expectMarked(t, newMasker(t),
		`{"element":"Password textbox","ref":"e14","text":"«sunshine»"}`,
		`{"text":"«sunshine»","selector":"input[type=password]"}`,
		`{"fields":[{"name":"Email","value":"me@example.test"},{"name":"Password","value":"«sunshine»"}]}`,
		`{"fields":[{"name":"Password field","type":"textbox","value":"«sunshine»"}]}`,
		`await page.getByRole('textbox', { name: 'Password' }).fill('«sunshine»');`,
		`{"element":"Email textbox","ref":"e9","text":"sunshine"}`,
	)
}

func TestATextThatWouldTakeTooLongToSearchIsMaskedWhole(t *testing.T) {
	var secrets strings.Builder
	for length := range 200 {
		secrets.WriteString("PASSWORD=a1-a1-a1-" + strings.Repeat("b", length) + "\n")
	}
	expectMarked(t, rememberingFrom(t, secrets.String()), "«"+strings.Repeat("a1-", 1000)+"»")
}
