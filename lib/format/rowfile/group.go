package rowfile

import (
	"bytes"

	"github.com/parquet-go/parquet-go"
)

// GroupBytes is the size at which a row group should close.
const GroupBytes = 4 << 20

// parquet-go is quick when it is given many values of a column at once. Up to this much waits for that.
const (
	waitingRows  = 128
	waitingBytes = 128 << 10
)

// GroupWriter builds one row group after another for a file. Several can be built at once.
type GroupWriter struct {
	file   *File
	writer *parquet.ConcurrentRowGroupWriter
	err    error
	rows   int
	size   int

	waiting int // the rows that writer hasn't been given
	columns []waitingColumn
	text    []byte // holds their values
}

type waitingColumn struct {
	values [waitingRows]parquet.Value // null beyond the rows that wait
	last   []byte                     // the last value that is not null, or nil
	lastAt int
}

// NewGroup returns an empty row group, which only this file can take.
func (f *File) NewGroup() *GroupWriter {
	return &GroupWriter{
		file: f, writer: f.writer.BeginRowGroup(),
		columns: make([]waitingColumn, len(f.kinds)), text: make([]byte, 0, waitingBytes),
	}
}

// Add copies a row, given as Row.Values gives it. Encode reports any fault.
func (g *GroupWriter) Add(values [][]byte) {
	isBorrowed := false
	for i, value := range values {
		if value == nil {
			continue
		}
		g.size += len(value)
		column := &g.columns[i]
		if column.last != nil && bytes.Equal(column.last, value) { // as most are
			column.values[g.waiting] = column.values[column.lastAt]
			continue
		}
		if start := len(g.text); len(value) <= cap(g.text)-start {
			g.text = append(g.text, value...)
			value = g.text[start:]
		} else {
			isBorrowed = true // and so handed over before Add returns
		}
		column.last, column.lastAt = value, g.waiting
		column.values[g.waiting] = g.file.kinds[i].Value(value).Level(0, 1, i)
	}
	g.size += len(values)
	g.rows++
	g.waiting++
	if isBorrowed || g.waiting == waitingRows {
		g.handOver()
	}
}

// handOver gives parquet-go the rows that wait, which it copies.
func (g *GroupWriter) handOver() {
	for i, writer := range g.writer.ColumnWriters() {
		column := &g.columns[i]
		if g.err == nil {
			_, g.err = writer.WriteRowValues(column.values[:g.waiting])
		}
		if column.last != nil {
			clear(column.values[:g.waiting])
			column.last = nil
		}
	}
	g.text = g.text[:0]
	g.waiting = 0
}

// Encode compresses the rows, so that File.WriteGroup has little left to do.
func (g *GroupWriter) Encode() error {
	g.handOver()
	if g.err == nil {
		g.err = g.writer.Flush()
	}
	return g.err
}

func (g *GroupWriter) commit() error {
	if g.rows == 0 {
		return nil
	}
	if err := g.Encode(); err != nil {
		return err
	}
	g.rows = 0
	g.size = 0
	_, err := g.writer.Commit()
	return err
}
