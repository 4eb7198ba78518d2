package transcript

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"

	"hypkit/lib/cache/imports"
	"hypkit/lib/format/jsonscan"
	"hypkit/lib/format/rowfile"
	"hypkit/lib/job/transcript/reader"
)

// maxWaitBytes bounds the lines that wait for a response to finish. They are held in memory, and are
// read again by each run until it does.
const maxWaitBytes = 16 << 20

// outcome is what came of reading a file.
type outcome struct {
	bookmark   []byte // nil if the file was not read at all
	finished   bool   // it was read to its end
	waiting    bool   // more rows come once it is idle
	counts     map[string]*Counts
	damagedFor string // the client to name it to, if it had damaged lines
	err        error
}

// fileReader reads one file from its bookmark on.
type fileReader struct {
	round  *round
	worker *worker
	task   *task

	out     *outcome
	lines   *lineReader
	mark    bookmark
	log     reader.Log
	reader  reader.Reader
	state   any    // the reader's, at the bookmark
	perFile Counts // those counts that no one row gives
	host    hostState
}

func (w *worker) readFile(ctx context.Context, t *task) *outcome {
	f := &fileReader{round: w.round, worker: w, task: t, out: &outcome{counts: map[string]*Counts{}}}
	f.log.Host = f
	f.host.pathHash = reader.ShortHash([]byte(t.Path))
	lines, err := openLines(t.Path, w.buffer)
	if errors.Is(err, fs.ErrNotExist) {
		return &outcome{finished: true} // it was moved or deleted after the listing
	}
	if err != nil {
		return &outcome{err: err}
	}
	defer lines.close()
	f.lines = lines
	err = f.start()
	if err == nil {
		err = f.read(ctx)
		f.saveBookmark()
	}
	if errors.Is(err, errCompressed) && !f.isIdle() { // it may still be being written
		f.out.finished = true
		f.out.waiting = true
	} else {
		f.out.err = err
	}
	return f.out
}

func (f *fileReader) start() error {
	var saved []byte
	if f.task.resume >= 0 {
		offsets := f.round.offsets
		saved = offsets.Place(&offsets.Entries[f.task.resume])
	}
	mark, err := f.lines.resume(saved)
	if err != nil {
		return err
	}
	f.mark = mark
	f.reader, err = reader.New(f.task.tree.Format, f.task.Path, mark.Reader, &f.log)
	if err != nil {
		return err
	}
	f.state = f.reader.State()
	return nil
}

func (f *fileReader) read(ctx context.Context) error {
	documents, takesDocuments := f.reader.(reader.DocumentReader)
	if takesDocuments && strings.HasSuffix(f.task.Path, ".json") {
		return f.readDocument(documents)
	}
	began := f.mark.Offset
	for f.worker.err == nil && ctx.Err() == nil {
		if f.round.isFull() && f.mark.Offset > began {
			f.noteHeld()
			return nil
		}
		start := f.lines.at
		line, err := f.lines.next()
		if errors.Is(err, io.EOF) {
			f.finish(start)
			return nil
		}
		if err != nil {
			f.noteHeld()
			return err
		}
		if line.torn && !f.isWhole(line) { // the rest of it may still come
			f.out.waiting = !f.isIdle()
			f.finish(start)
			return nil
		}
		f.readLine(line, start)
	}
	return nil
}

func (f *fileReader) isIdle() bool {
	info, err := f.lines.file.Stat()
	return err == nil && isIdle(info.ModTime(), time.Now())
}

// isWhole reports whether a last line with no LF is all there will be of it.
func (f *fileReader) isWhole(last line) bool {
	return f.isIdle() && (last.tooLong || f.reader.Parse(trimLine(last.text)) != reader.Corrupt)
}

func trimLine(text []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF"))) }

// readLine takes the line that begins at start, and records whatever is then final.
func (f *fileReader) readLine(l line, start position) {
	record := trimLine(l.text)
	kind := reader.Corrupt
	if !l.tooLong && bytes.IndexByte(record, 0) < 0 {
		kind = f.reader.Parse(record)
	}
	waitedTooLong := start.Offset-f.mark.Offset > maxWaitBytes
	if kind == reader.NewResponse && !f.mustHold() || waitedTooLong {
		f.release(start)
	}
	understood := kind == reader.Known || kind == reader.NewResponse
	damaged := kind == reader.Corrupt && len(record) > 0
	if damaged {
		understood = f.salvage(record, l.tooLong)
	} else if len(record) > 0 {
		f.reader.Apply()
	}
	f.count(start.Offset, f.lines.at.Offset, understood, damaged)
	if f.log.Response == "" && !f.mustHold() {
		f.release(f.lines.at)
	}
}

// mustHold reports whether the held messages wait for something other than the end of a response.
func (f *fileReader) mustHold() bool {
	return f.log.Unplaced() || f.log.OwnerUnsure && len(f.log.Held) > 0 && !f.host.sawOpenCode
}

// count adds a line to the client's totals, unless an earlier run has.
func (f *fileReader) count(start, end int64, understood, damaged bool) {
	if end <= f.mark.Counted {
		return
	}
	f.mark.Counted = end
	f.perFile.newBytes += end - start
	f.perFile.understood = f.perFile.understood || understood
	if damaged {
		f.perFile.DamagedLines++
	}
}

// release records the held messages, and moves the bookmark to the first line after them.
func (f *fileReader) release(next position) {
	f.recordHeld()
	f.mark.position = next
	f.state = f.reader.State()
}

// finish ends the reading of a file whose whole lines end at a position.
func (f *fileReader) finish(end position) {
	f.out.finished = true
	f.perFile.Files = 1
	switch {
	case f.log.Unplaced(): // the bookmark stays, in case a later line names the directory
		f.countUnplaced()
		f.noteHeld()
	case f.isIdle():
		f.release(end)
	default:
		f.out.waiting = f.out.waiting || len(f.log.Held) > 0
		f.countWaiting()
		f.noteHeld()
	}
}

// readDocument reads a session that is one JSON document. It is rewritten as it grows, so it is read
// whole each time, and its bookmark stays at the start.
func (f *fileReader) readDocument(documents reader.DocumentReader) error {
	info, err := f.lines.file.Stat()
	if err != nil {
		return err
	}
	var document []byte
	if info.Size() <= rowfile.MaxRowBytes {
		document = make([]byte, info.Size())
		n, err := io.ReadFull(f.lines.file, document)
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
			return err
		}
		document = document[:n]
	}
	s := jsonscan.New(trimLine(document))
	value := s.Value()
	if !s.Done() && !f.isIdle() {
		f.out.finished = true
		f.out.waiting = true
		return nil
	}
	understood := false
	if s.Done() {
		understood = f.applyRecords(documents.Records(value))
	}
	f.count(f.mark.Counted, info.Size(), understood, !s.Done())
	f.finish(position{})
	f.mark = bookmark{Counted: f.mark.Counted, Client: f.mark.Client, Unplaced: f.mark.Unplaced}
	f.state = nil
	return nil
}

func (f *fileReader) applyRecords(records []jsonscan.Value) (understood bool) {
	for _, record := range records {
		kind := f.reader.Parse(record)
		if kind == reader.NewResponse && !f.mustHold() {
			f.recordHeld()
		}
		if kind != reader.Corrupt {
			f.reader.Apply()
		}
		if f.log.Response == "" && !f.mustHold() {
			f.recordHeld()
		}
		understood = understood || kind == reader.Known || kind == reader.NewResponse
	}
	return understood
}

// saveBookmark puts the bookmark and the file's own counts in the outcome.
func (f *fileReader) saveBookmark() {
	f.mark.Inode, f.mark.Tail = f.lines.identify(f.mark.Offset)
	if f.state != nil {
		f.mark.Reader, _ = json.Marshal(f.state) // plain data always encodes
	}
	f.out.bookmark, _ = json.Marshal(&f.mark)
	client := f.client()
	if _, taken := f.task.tree.taken[client]; !taken {
		return
	}
	f.countsOf(client).add(&f.perFile)
	if f.perFile.DamagedLines > 0 {
		f.out.damagedFor = client
	}
}

// client returns whose file this is. With no message to tell by, it is the tree's first client's.
func (f *fileReader) client() string {
	if f.mark.Client != "" {
		return f.mark.Client
	}
	for _, id := range imports.IDs {
		if _, taken := f.task.tree.taken[id]; taken {
			return id
		}
	}
	return ""
}

func (f *fileReader) countsOf(client string) *Counts {
	if f.out.counts[client] == nil {
		f.out.counts[client] = &Counts{}
	}
	return f.out.counts[client]
}
