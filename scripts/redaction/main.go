// Command redaction measures what hypkit's redaction finds, beside gitleaks. It prints the tables of
// docs/redaction.md.
//
//	go run ./scripts/redaction [-kinds FILE] [-gitleaks PATH] [-v] [CORPUS...]
//
// Recall is measured on made-up secrets. Each CORPUS is a directory, or an NDJSON file of rows, in which the masks are
// counted.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"hypkit/lib/redact"
)

// A bench holds the two scanners.
type bench struct {
	masker   *redact.Masker
	kinds    string
	gitleaks string
	verbose  bool
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.kinds, "kinds", "scripts/redaction/testdata/held-out.json", "the kinds of secret to make")
	flag.StringVar(&b.gitleaks, "gitleaks", "gitleaks", "the gitleaks program")
	flag.BoolVar(&b.verbose, "v", false, "print each case that hypkit misses")
	flag.Parse()
	if err := b.run(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(corpora []string) error {
	redactor, err := redact.New(nil)
	if err != nil {
		return err
	}
	b.masker = redactor.Masker(redact.Key{})
	k, err := readKinds(b.kinds)
	if err != nil {
		return err
	}
	fmt.Print("| Secrets | Kinds | Cases | hypkit | gitleaks |\n|---|---|---|---|---|\n")
	for _, g := range generate(k) {
		if err := b.printRecall(g); err != nil {
			return err
		}
	}
	fmt.Print("\n| Text | MB | hypkit's masks | Per MB | gitleaks' findings | Per MB |\n|---|---|---|---|---|---|\n")
	for _, path := range corpora {
		if err := b.printMasks(path); err != nil {
			return err
		}
	}
	return nil
}

// printRecall credits hypkit only if the secret is gone, and gitleaks for any finding in the case's text.
func (b *bench) printRecall(g group) error {
	missed, err := g.missedBy(b.masker)
	if err != nil {
		return err
	}
	if b.verbose {
		for _, out := range missed {
			log.Printf("missed: %q", out)
		}
	}
	var texts [][]byte
	for _, c := range g.cases {
		texts = append(texts, []byte(c.text))
	}
	files, err := runGitleaks(b.gitleaks, texts)
	if err != nil {
		return err
	}
	slices.Sort(files)
	found := len(slices.Compact(files))
	fmt.Printf("| %s | %d | %d | %.1f%% | %.1f%% |\n",
		g.name, len(g.cases)/casesPerKind, len(g.cases), g.percent(len(g.cases)-len(missed)), g.percent(found))
	return nil
}

// missedBy returns what a masker makes of each case whose secret it leaves.
func (g group) missedBy(masker *redact.Masker) (missed []string, err error) {
	for _, c := range g.cases {
		out, _, err := masker.Text([]byte(c.text))
		if err != nil {
			return nil, err
		}
		if leaks(string(out), c.secret) {
			missed = append(missed, string(out))
		}
	}
	return missed, nil
}

func (g group) percent(cases int) float64 { return 100 * float64(cases) / float64(len(g.cases)) }

// leaks reports whether any eight bytes in a row of the secret are left.
func leaks(out, secret string) bool {
	width := min(8, len(secret))
	for i := range len(secret) - width + 1 {
		if strings.Contains(out, secret[i:i+width]) {
			return true
		}
	}
	return false
}

func (b *bench) printMasks(path string) error {
	texts, err := readCorpus(path)
	if err != nil {
		return err
	}
	masks, size := 0, 0
	for _, text := range texts {
		_, hits, err := b.masker.Text(text)
		if err != nil {
			return err
		}
		masks += len(hits)
		size += len(text)
	}
	files, err := runGitleaks(b.gitleaks, texts)
	if err != nil {
		return err
	}
	megabytes := float64(size) / 1e6
	fmt.Printf("| %s | %.1f | %d | %.2f | %d | %.2f |\n",
		filepath.Base(path), megabytes, masks, float64(masks)/megabytes, len(files), float64(len(files))/megabytes)
	return nil
}

// readCorpus returns the files below a directory, or the text and tool arguments of an NDJSON file's rows.
func readCorpus(root string) (texts [][]byte, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		if path != root {
			texts = append(texts, text)
			return err
		}
		for row := range bytes.Lines(text) {
			for _, value := range gjson.GetManyBytes(row, "content_text", "tool_args") {
				if value.String() != "" {
					texts = append(texts, []byte(value.String()))
				}
			}
		}
		return err
	})
	return texts, err
}
