package lines

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"slices"
	"strings"
	"time"

	"hypkit/lib/agents"
	"hypkit/lib/format/jsonscan"
	"hypkit/lib/format/rowfile"
)

// maxWaitBytes bounds the lines that wait for a response to finish. They are held in memory, and are
// read again by each run until it does.
const maxWaitBytes = 16 << 20

// reading is the reading of one file from its bookmark on.
type reading struct {
	file   *file
	reader Reader
	log    *Log
	take   agents.Take

	mark      bookmark
	state     any // the reader's, at the bookmark
	stop      agents.Stop
	wantsMore bool
}

// Read does the work of agents.Source's Read, with a new reader that writes to an empty log.
func Read(from agents.Start, reader Reader, log *Log, take agents.Take) (agents.Stop, error) {
	file, err := open(from.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return agents.Stop{Finished: true}, nil // it was moved or deleted after the listing
	}
	if err != nil {
		return agents.Stop{}, err
	}
	defer file.close()
	r := &reading{file: file, reader: reader, log: log, take: take, wantsMore: true}
	err = r.start(from)
	if err == nil {
		err = r.read(from.Path)
		r.saveBookmark()
	}
	if errors.Is(err, errCompressed) && !r.isIdle() { // it may still be being written
		r.stop.Finished = true
		r.stop.Waiting = true
		return r.stop, nil
	}
	return r.stop, err
}

// All yields the lines of a file, as far as it can be read. Each is valid until the next.
func All(path string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		file, err := open(path)
		if err != nil {
			return
		}
		defer file.close()
		for {
			line, err := file.next()
			if err != nil || !yield(trim(line.text)) {
				return
			}
		}
	}
}

func (r *reading) start(from agents.Start) error {
	mark, err := r.file.resume(from)
	if err != nil {
		return err
	}
	r.mark = mark
	if mark.Reader != nil {
		err = r.reader.Restore(mark.Reader)
	}
	r.state = r.reader.State()
	return err
}

func (r *reading) read(path string) error {
	documents, takesDocuments := r.reader.(DocumentReader)
	if takesDocuments && strings.HasSuffix(path, ".json") {
		return r.readDocument(documents)
	}
	for r.wantsMore {
		start := r.file.at
		line, err := r.file.next()
		if errors.Is(err, io.EOF) {
			r.finish(start)
			return nil
		}
		if err != nil {
			r.showWaiting()
			return err
		}
		if line.torn && !r.isWhole(line) { // the rest of it may still come
			r.stop.Waiting = !r.isIdle()
			r.finish(start)
			return nil
		}
		r.readLine(line, start)
	}
	return nil
}

func (r *reading) isIdle() bool {
	info, err := r.file.file.Stat()
	return err == nil && agents.IsIdle(info.ModTime(), time.Now())
}

// isWhole reports whether a last line with no LF is all there will be of it.
func (r *reading) isWhole(last line) bool {
	return r.isIdle() && (last.tooLong || r.reader.Parse(trim(last.text)) != Corrupt)
}

func trim(text []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF"))) }

// readLine takes the line that begins at start, and hands over whatever is then final.
func (r *reading) readLine(l line, start position) {
	record := trim(l.text)
	kind := Corrupt
	if !l.tooLong && bytes.IndexByte(record, 0) < 0 {
		kind = r.reader.Parse(record)
	}
	endsResponse := kind == NewResponse && len(r.log.Messages) > 0 && !r.log.isUnplaced()
	if endsResponse || start.Offset-r.mark.Offset > maxWaitBytes {
		r.release(start)
	}
	understood := kind.isUnderstood()
	damaged := kind == Corrupt && len(record) > 0
	if damaged {
		understood = r.salvage(record, l.tooLong)
	} else if len(record) > 0 {
		r.reader.Apply()
	}
	r.count(start.Offset, r.file.at.Offset, understood, damaged)
	if len(record) > readBytes { // making its rows takes several copies more, so let go of this one
		r.reader.Parse(nil)
		r.file.shrink()
	}
	if r.log.Response == "" && !r.log.isUnplaced() {
		r.release(r.file.at)
	}
}

// count adds a line to the totals, unless an earlier run has.
func (r *reading) count(start, end int64, understood, damaged bool) {
	if end <= r.mark.Counted {
		return
	}
	r.mark.Counted = end
	r.stop.NewBytes += end - start
	r.stop.Understood = r.stop.Understood || understood
	if damaged {
		r.stop.DamagedLines++
	}
}

// release hands the log over as final, and moves the bookmark to the first line after it.
func (r *reading) release(next position) {
	r.handOver()
	r.mark.position = next
	r.state = r.reader.State()
}

func (r *reading) handOver() {
	for i := range r.log.Messages {
		message := &r.log.Messages[i]
		r.mark.Client = message.Client
		r.mark.History.Follow(message)
	}
	r.countUnplaced()
	r.log.Response = ""
	r.wantsMore = r.take(&r.log.Log)
}

// showWaiting shows the messages that are left for a later run.
func (r *reading) showWaiting() {
	if len(r.log.Messages) > 0 {
		r.mark.Client = r.log.Messages[0].Client
	}
	r.log.Waiting = true
	r.take(&r.log.Log)
}

// finish ends the reading of a file whose whole lines end at a position.
func (r *reading) finish(end position) {
	r.stop.Finished = true
	switch {
	case r.log.isUnplaced(): // the bookmark stays, in case a later line names the directory
		r.countUnplaced()
		r.showWaiting()
	case r.isIdle():
		r.release(end)
	default:
		r.stop.Waiting = r.stop.Waiting || len(r.log.Messages) > 0
		r.showWaiting()
	}
}

// countUnplaced counts the file's session as one whose directory can't be told, if it is, and only once.
func (r *reading) countUnplaced() {
	lacksPlace := func(m agents.Message) bool { return m.Cwd == "" && len(m.Blocks) > 0 && !m.Aside }
	if !r.mark.Unplaced && slices.ContainsFunc(r.log.Messages, lacksPlace) {
		r.mark.Unplaced = true
		r.stop.Unplaced++
	}
}

// readDocument reads a session that is one JSON document. It is rewritten as it grows, so it is read
// whole each time, and its bookmark stays at the start.
func (r *reading) readDocument(documents DocumentReader) error {
	info, err := r.file.file.Stat()
	if err != nil {
		return err
	}
	var document []byte
	if info.Size() <= rowfile.MaxRowBytes {
		document = make([]byte, info.Size())
		n, err := io.ReadFull(r.file.file, document)
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
			return err
		}
		document = document[:n]
	}
	s := jsonscan.New(trim(document))
	value := s.Value()
	if !s.Done() && !r.isIdle() {
		r.stop.Finished = true
		r.stop.Waiting = true
		return nil
	}
	understood := false
	if s.Done() {
		understood = r.applyRecords(documents.Records(value))
	}
	r.count(r.mark.Counted, info.Size(), understood, !s.Done())
	r.finish(position{})
	r.mark = r.mark.atStart()
	r.state = nil
	return nil
}

func (r *reading) applyRecords(records []jsonscan.Value) (understood bool) {
	for _, record := range records {
		kind := r.reader.Parse(record)
		if kind == NewResponse && !r.log.isUnplaced() {
			r.handOver()
		}
		if kind != Corrupt {
			r.reader.Apply()
		}
		if r.log.Response == "" && !r.log.isUnplaced() {
			r.handOver()
		}
		understood = understood || kind.isUnderstood()
	}
	return understood
}

func (r *reading) saveBookmark() {
	r.mark.Inode, r.mark.Tail = r.file.identify(r.mark.Offset)
	if r.state != nil {
		r.mark.Reader, _ = json.Marshal(r.state) // plain data always encodes
	}
	r.stop.Bookmark, _ = json.Marshal(&r.mark)
	r.stop.Client = r.mark.Client
}
