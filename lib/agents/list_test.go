package agents

import (
	"os"
	"path/filepath"
	"testing"
)

type databases struct{ Source }

func (databases) Holds(_, _, name string) bool { return filepath.Ext(name) == ".db" }

func TestACommitToTheLogChangesADatabaseAndAnEmptyLogDoesNot(t *testing.T) {
	dir := t.TempDir()
	stampAfter := func(name, content string) uint64 {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		files, _ := List(databases{}, dir)
		if len(files) != 1 {
			t.Fatalf("listed %v", files)
		}
		return files[0].Stamp
	}
	closed := stampAfter("a.db", "pages")
	if stampAfter("a.db-wal", "") != closed || stampAfter("other.db-wal", "commit") != closed {
		t.Error("the stamp changed with no commit")
	}
	first := stampAfter("a.db-wal", "commit")
	if first == closed || stampAfter("a.db-wal", "two commits") == first {
		t.Error("a commit went unseen")
	}
}
