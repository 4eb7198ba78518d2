package ingest

import (
	"github.com/zeebo/xxh3"

	"hypkit/lib/format/rowfile"
)

// maxBlockLines bounds what is kept for each line, when lines are short.
const maxBlockLines = 32 << 10

// block is a run of input lines on its way to being one row group.
type block struct {
	text  []byte
	lines []span

	parser        *parser
	group         *rowfile.Group
	keys          []xxh3.Uint128 // of the rows in group, if they have part ids
	rows, ignored int64
	done          chan error
}

type span struct {
	position
	end int // in text
}

func newBlock(l *layout) *block {
	p := l.newParser()
	return &block{text: make([]byte, 0, rowfile.GroupBytes+readBytes), parser: p, group: rowfile.NewGroup(p.row.Columns), done: make(chan error, 1)}
}

func (b *block) add(at position, line []byte) (full bool) {
	b.text = append(b.text, line...)
	b.lines = append(b.lines, span{at, len(b.text)})
	return len(b.text) >= rowfile.GroupBytes || len(b.lines) >= maxBlockLines
}

// recycled returns an empty block: this one, unless a huge row made it grow.
func (b *block) recycled() *block {
	if len(b.text) > 2*rowfile.GroupBytes {
		return nil
	}
	b.text, b.lines, b.keys, b.rows, b.ignored = b.text[:0], b.lines[:0], b.keys[:0], 0, 0
	return b
}

func (b *block) encode(policy Policy) error {
	var cwd string
	var ignored bool
	p, start := b.parser, 0
	for _, span := range b.lines {
		line := b.text[start:span.end]
		if err := p.parse(line); err != nil {
			return span.blame(withAdvice(err, line))
		}
		start = span.end
		if value := p.row.Values[p.cwd]; string(value) != cwd {
			cwd = string(value)
			ignored = cwd != "" && policy.Ignores(cwd)
		}
		if ignored {
			b.ignored++
			continue
		}
		if p.partID >= 0 {
			b.keys = append(b.keys, xxh3.Hash128(p.row.Values[p.partID]))
		}
		b.group.Add(p.row.Values)
		b.rows++
	}
	return b.group.Encode()
}
