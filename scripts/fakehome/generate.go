package fakehome

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hypkit/lib/base/catalog"
)

// Shape describes a cache to generate.
type Shape struct {
	Rows, Files int
	// Live rows each repeat a system prompt and a tool list, as a gateway captures them.
	Live bool
}

// Clients are those whose rows are generated.
var Clients = []string{"claude", "codex", "hermes"}

// Generator makes the same rows from the same seed and text.
type Generator struct {
	dice  *rand.Rand
	text  string
	Next  int // the next row's sequence number
	tools Variant
}

// NewGenerator takes its text from the Go files under a directory.
func NewGenerator(seed uint64, sourceTree string) (*Generator, error) {
	const enough = 48 << 20
	var text strings.Builder
	err := filepath.WalkDir(sourceTree+"/", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case text.Len() > enough:
			return filepath.SkipAll
		case entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == "cmd"):
			return filepath.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			data, err := os.ReadFile(path)
			text.Write(data[:min(len(data), 100<<10)]) // longer ones are mostly generated tables
			return err
		}
		return nil
	})
	if err != nil || text.Len() < 1<<20 {
		return nil, errors.Join(fmt.Errorf("%s has too little Go source", sourceTree), err)
	}
	return NewGeneratorOf(seed, text.String())
}

// NewGeneratorOf takes its text from a string, of at least 256 KB.
func NewGeneratorOf(seed uint64, text string) (*Generator, error) {
	g := &Generator{dice: rand.New(rand.NewPCG(seed, 0)), text: text, Next: 1}
	var tools []any
	for i := range 20 {
		tools = append(tools, map[string]any{"name": fmt.Sprint("tool_", i), "description": g.excerpt(900)})
	}
	var err error
	g.tools, err = NewVariant(tools)
	return g, err
}

func (g *Generator) excerpt(length int) string {
	start := g.dice.IntN(len(g.text) - length)
	return strings.ToValidUTF8(g.text[start:start+length], "")
}

func (g *Generator) uuid() string {
	return fmt.Sprintf("%08x-%04x-4000-8000-%012x", g.dice.Uint32(), g.dice.IntN(1<<16), g.Next)
}

// epoch is when generated history starts.
var epoch = time.Date(2026, 10, 1, 0, 0, 0, 0, time.UTC)

const rowsInSession = 240

// Rows yields sessions of messages, tool calls and their results.
func (g *Generator) Rows(client string, count int, live bool) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		var session, cwd, prompt, message, call string
		for i := range count {
			if i%rowsInSession == 0 {
				session = g.uuid()
				cwd = fmt.Sprint("/home/dev/work/project-", g.dice.IntN(40))
				prompt = g.excerpt(24_000)
			}
			previous := message
			message = g.uuid()
			row := g.newRow(client, session, cwd, message, previous)
			row["message_index"] = i % rowsInSession
			g.Next++
			switch i % 3 {
			case 0:
				row["part_type"] = "text"
				row["content_text"] = g.excerpt(min(int(g.dice.ExpFloat64()*500), 20_000))
			case 1:
				call = fmt.Sprintf("toolu_%08x%016x", g.Next, g.dice.Uint64())
				arguments := object{"file_path": cwd + "/main.go", "new_string": g.excerpt(g.dice.IntN(600))}
				maps.Copy(row, Row{"part_type": "tool_call", "tool_name": "Edit", "tool_call_id": call, "tool_args": arguments})
			default:
				text := g.excerpt(min(int(g.dice.ExpFloat64()*3000), 200_000))
				maps.Copy(row, Row{"part_type": "tool_result", "role": "user", "tool_result_for": call, "content_text": text})
			}
			if live {
				maps.Copy(row, Row{"system_text": prompt, "tools": g.tools})
			}
			if !yield(row) {
				return
			}
		}
	}
}

func (g *Generator) newRow(client, session, cwd, message, previous string) Row {
	at := epoch.Add(time.Duration(g.Next) * 10 * time.Second)
	return Row{
		Seq: g.Next, "gateway_id": "local", "schema_version": 7, "session_id": session, "conversation_id": session,
		"provider": "anthropic", "model": "model-1", "client_name": client, "cwd": cwd, "git_branch": "main",
		"conversation_started_at": at.Truncate(time.Hour), "message_created_at": at, "date": at.Format(time.DateOnly),
		"message_id": message, "part_id": message + "#0", "part_index": 0, "role": "assistant",
		"previous_message_id": []any{previous}, "provider_uuid": message, "parent_uuid": previous, "is_sidechain": false,
		"git_remote": "git@git.example.com:acme/api.git", "repo_root": cwd, "entrypoint": "cli",
		"attributes": object{
			"client": object{"name": client, "version": "2.1.0"},
			"timing": object{"latency_ms": float64(g.dice.IntN(50_000)) / 10},
		},
	}
}

// Generate writes a cache with a partition for each client, and four files to a manifest.
func (g *Generator) Generate(state string, shape Shape) error {
	clients := Clients[:min(len(Clients), shape.Files)]
	for i, client := range clients {
		files := (shape.Files - i + len(clients) - 1) / len(clients)
		if err := g.generatePartition(state, client, files, shape); err != nil {
			return err
		}
	}
	return nil
}

func (g *Generator) generatePartition(state, client string, count int, shape Shape) error {
	table, err := Open(state, catalog.Messages, "source="+client)
	if err != nil {
		return err
	}
	var files []File
	for range count {
		file, err := table.Write(g.Rows(client, shape.Rows/shape.Files, shape.Live))
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	for manifest := range slices.Chunk(files, 4) {
		if err := table.Add(manifest...); err != nil {
			return err
		}
	}
	return table.Commit()
}
