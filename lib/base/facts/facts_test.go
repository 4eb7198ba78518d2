package facts_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"hypkit/lib/base/facts"
	"hypkit/lib/base/statefile"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fill saves batches of very different sizes, each through a store that is opened anew.
func fill(t *testing.T, dir string, saves int) (manifest facts.Manifest, want map[uint64][]string) {
	t.Helper()
	dice := rand.New(rand.NewPCG(1, 2))
	want = map[uint64][]string{}
	for save := range saves {
		store, err := facts.Open(dir, manifest)
		check(t, err)
		var batch facts.Pending
		for i := range 1 << dice.IntN(12) {
			key, value := dice.Uint64N(5000)<<40, fmt.Sprint(save, "-", i)
			batch.Add(key, []byte(value))
			want[key] = append(want[key], value)
		}
		store.Add(&batch)
		manifest, err = store.Save()
		check(t, err)
		store.RemoveUnused()
	}
	return manifest, want
}

func TestEveryFactIsFoundInFewFiles(t *testing.T) {
	dir := t.TempDir()
	manifest, want := fill(t, dir, 60)
	store, err := facts.Open(dir, manifest)
	check(t, err)
	for key, wanted := range want {
		values, err := store.Get(key)
		check(t, err)
		var got []string
		for _, value := range values {
			got = append(got, string(value))
		}
		slices.Sort(got)
		slices.Sort(wanted)
		if !slices.Equal(got, wanted) {
			t.Fatalf("key %d has %q, want %q", key, got, wanted)
		}
	}
	if values, _ := store.Get(1); len(values) > 0 {
		t.Errorf("a key that was never added has %q", values)
	}
	if len(manifest.Files) == 0 || len(manifest.Files) > 8 {
		t.Errorf("60 saves left %d runs", len(manifest.Files))
	}
}

func TestDamageIsFoundAndRepaired(t *testing.T) {
	dir := t.TempDir()
	manifest, _ := fill(t, dir, 10)
	runs, err := filepath.Glob(dir + "/*.facts")
	check(t, err)
	whole, err := os.ReadFile(runs[0])
	check(t, err)
	for _, position := range []int{0, len(whole) / 2, len(whole) - 1} {
		damaged := slices.Clone(whole)
		damaged[position] ^= 1
		check(t, os.WriteFile(runs[0], damaged, 0o600))
		store, err := facts.Open(dir, manifest)
		if err == nil {
			err = store.Verify()
		}
		if !statefile.IsDamage(err) {
			t.Fatalf("a flipped bit at %d gave: %v", position, err)
		}
		_, lost, err := facts.Repair(dir, manifest, &statefile.Repairs{})
		check(t, err)
		if mended, _ := os.ReadFile(runs[0]); lost || !slices.Equal(mended, whole) {
			t.Fatalf("a flipped bit at %d was not mended", position)
		}
	}
}

// No stored run makes a reader panic.
func FuzzRun(f *testing.F) {
	store, _ := facts.Open(f.TempDir(), facts.Manifest{})
	var batch facts.Pending
	batch.Add(7, []byte("seven"))
	store.Add(&batch)
	manifest, _ := store.Save()
	f.Add(manifest.Inline)
	f.Fuzz(func(t *testing.T, inline []byte) {
		manifest := facts.Manifest{Inline: inline}
		if manifest.Validate() != nil {
			return
		}
		store, err := facts.Open("", manifest)
		check(t, err)
		_, err = store.Get(7)
		check(t, err)
	})
}
