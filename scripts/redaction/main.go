// Command redaction measures what hypkit's commands mask, and prints the figures of docs/redaction.md.
//
//	go run ./scripts/redaction [-bin DIR] [-sessions FILE] [-v] [CORPUS...]
//
// Recall is measured on made-up secrets in whole sessions, which are imported and then printed as they would leave.
// Each CORPUS is a directory of text files, in which the masks are counted.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"hypkit/lib/redact"
)

func main() {
	log.SetFlags(0)
	bin := flag.String("bin", "bin", "the directory of hypkit's commands")
	kinds := flag.String("sessions", "scripts/redaction/testdata/sessions-unseen.json", "the kinds of session to make")
	verbose := flag.Bool("v", false, "name each kind of which a secret is left")
	flag.Parse()
	if err := printRecall(*bin, *kinds, *verbose); err != nil {
		log.Fatal(err)
	}
	for _, corpus := range flag.Args() {
		if err := printMasks(*bin, corpus); err != nil {
			log.Fatal(err)
		}
	}
}

// A machine is a scratch home in which the commands run.
type machine struct{ bin, home string }

// exported returns the rows that would leave a new machine, once fill has put some there.
func exported(bin string, fill func(machine) error) ([]byte, error) {
	home, err := os.MkdirTemp("", "redaction")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(home) }()
	m := machine{bin, home}
	if err := fill(m); err != nil {
		return nil, err
	}
	return m.run(nil, "hyp-export", "--print")
}

func (m machine) run(input []byte, program string, arguments ...string) ([]byte, error) {
	var said bytes.Buffer
	command := exec.Command(filepath.Join(m.bin, program), arguments...)
	command.Env = []string{"HOME=" + m.home}
	command.Stdin = bytes.NewReader(input)
	command.Stderr = &said
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", program, err, &said)
	}
	return output, nil
}

// printMasks ingests each file below a directory as a session of one message.
func printMasks(bin, corpus string) error {
	var rows bytes.Buffer
	size := 0
	err := filepath.WalkDir(corpus, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		size += len(text)
		row := map[string]string{"part_id": path, "session_id": path, "client_name": "claude", "content_text": string(text)}
		return json.NewEncoder(&rows).Encode(row)
	})
	if err != nil {
		return err
	}
	left, err := exported(bin, func(m machine) error {
		_, err := m.run(rows.Bytes(), "hyp-ingest")
		return err
	})
	if err != nil {
		return err
	}
	masks := bytes.Count(left, []byte(redact.Mask)) - bytes.Count(rows.Bytes(), []byte(redact.Mask))
	fmt.Printf("%s: %d masks in %.1f MB\n", corpus, masks, float64(size)/1e6)
	return nil
}
