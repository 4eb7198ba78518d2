package redact

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
)

func newMasker(t testing.TB, custom ...Pattern) *Masker {
	t.Helper()
	r, err := New(custom)
	if err != nil {
		t.Fatal(err)
	}
	return r.Masker()
}

// madeUp builds secrets at run time, so that none is in the repository.
func madeUp(dice *rand.Rand, alphabet string, n int) string {
	s := make([]byte, n)
	for i := range s {
		s[i] = alphabet[dice.IntN(len(alphabet))]
	}
	return string(s)
}

func quoted(s string) string {
	doc, _ := json.Marshal(s)
	return string(doc)
}

func TestCommonFormsAreMasked(t *testing.T) {
	m, secret := newMasker(t), madeUp(rand.New(rand.NewPCG(1, 1)), lowercase, 36)
	for _, form := range [][3]string{{"", "ghp_", ""}, {"", "sk-ant-api03-", ""}, {"Bearer ", "", ""}, {"postgres://app:", "", "@db/x"}, {"DB_PASSWORD=", "", ""}, {"api_key: '", "", "'"}} {
		in, want := "a\n"+form[0]+form[1]+secret+form[2]+"\nb", "a\n"+form[0]+Mask+form[2]+"\nb"
		if got, _, _ := m.JSON([]byte(quoted(in))); string(got) != quoted(want) {
			t.Errorf("got %s, want %q", got, want)
		}
	}
}
