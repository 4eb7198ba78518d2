// Package row reads one line of a batch. In one pass it takes all that the server keeps beside the
// line: what it deduplicates and deletes by, and what the org's questions need.
//
//	parser := row.NewParser(dataset)
//	parsed, ok := parser.Parse(`{"session_id":"s","model":"big","attributes":{"usage":{"output_tokens":7}}}`)
//
// Every field that it takes is UTF-8 without NUL, and of a bounded size. One of the wrong type counts as absent.
package row

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"
	"unsafe"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/jsonscan"
	"hypkit/lib/format/timetext"
	"hypkit/lib/privacy/policy"
)

const (
	// maxDepth is how deeply a row may nest. SQLite's JSON functions go no deeper.
	maxDepth = 1000
	// PostgreSQL can't index much more than one key and three names.
	maxKey  = 1024 // bytes
	maxName = 256
	// maxRules bounds a row's counts of masks.
	maxRules = 64
)

// Row is a line, and what was taken from it.
type Row struct {
	Doc      string // the line, as Queryable leaves it
	Original string // the line as it came, if Doc differs

	Client  string
	Session string    // as SessionKey gives it
	Time    time.Time // zero if it gives none

	// The rest is only for ai_gateway_messages.
	PartID string
	Source string // the client, with Claude Desktop told apart
	Model  string
	Repo   string           // host/owner/name
	Usage  *Tokens          // nil unless the row ends a response
	Masks  map[string]int64 // by rule
	Title  Title
}

// SessionKey returns what the column session_id holds for a session: its id, or a digest of a long one.
func SessionKey(id string) string {
	if len(id) <= maxKey {
		return id
	}
	return digest(id)
}

func digest(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }

// Parser reads the lines of one dataset.
type Parser struct {
	isMessages bool
	timeFields [][]byte // the preferred one first

	remote, repo string // of the last line, since the next is likely to have the same
}

// NewParser returns a parser for use by one goroutine.
func NewParser(dataset *catalog.Dataset) *Parser {
	p := &Parser{isMessages: dataset.Name == catalog.Messages}
	for _, name := range dataset.TimeFields() {
		p.timeFields = append(p.timeFields, []byte(name))
	}
	return p
}

// fields are the values that a row is made from.
type fields struct {
	partID, client, session, entrypoint, model, remote jsonscan.Value
	Said
}

// Parse reads a line. ok is false unless it is one JSON object, in UTF-8 and at most maxDepth deep.
func (p *Parser) Parse(line string) (row Row, ok bool) {
	row.Doc = Queryable(line)
	if row.Doc != line {
		row.Original = line
	}
	doc := unsafe.Slice(unsafe.StringData(row.Doc), len(row.Doc)) // which is only read
	s := jsonscan.NewDeep(doc, maxDepth-1)                        // it doesn't count the innermost value
	if s.Peek() != '{' {
		return Row{}, false
	}
	f := p.scan(s, &row)
	if !s.Done() || !hasSoundStrings(row.Doc) {
		return Row{}, false
	}
	row.Client = nameOf(f.client.Text())
	row.Session = SessionKey(f.session.Text())
	if p.isMessages {
		row.PartID = partKey(f.partID, row.Original)
		row.Source = catalog.Source(row.Client, f.entrypoint.Text())
		row.Model = nameOf(f.model.Text())
		row.Repo = p.repoOf(f.remote)
		row.Title = f.title(row.Time.UnixMicro())
	}
	return row, true
}

func (p *Parser) scan(s *jsonscan.Scanner, row *Row) (f fields) {
	timeFields := p.timeFields // those that would date the row better than it is so far
	for key := range s.Members() {
		switch string(key) {
		case "part_id":
			f.partID = s.Value()
		case "client_name":
			f.client = s.Value()
		case "session_id":
			f.session = s.Value()
		case "entrypoint":
			f.entrypoint = s.Value()
		case "model":
			f.model = s.Value()
		case "git_remote":
			f.remote = s.Value()
		case "attributes":
			readAttributes(s, row)
		default:
			if field := f.field(key); field != nil {
				*field = s.Value()
				continue
			}
			timeFields = readTime(s, key, timeFields, row)
		}
	}
	return f
}

// readTime dates the row if the key is one of the fields, in any case. It returns those that could do better.
func readTime(s *jsonscan.Scanner, key []byte, timeFields [][]byte, row *Row) [][]byte {
	for i, name := range timeFields {
		if len(key) != len(name) || !bytes.EqualFold(key, name) {
			continue
		}
		if micros, ok := timetext.ParseValue(gjson.ParseBytes(s.Value())); ok {
			row.Time = time.UnixMicro(micros)
			return timeFields[:i]
		}
		break
	}
	return timeFields
}

func readAttributes(s *jsonscan.Scanner, row *Row) {
	for key := range s.Members() {
		switch {
		case s.Peek() != '{':
		case string(key) == "usage":
			row.Usage = readTokens(s)
		case string(key) == "redacted":
			row.Masks = readMasks(s)
		}
	}
}

func readMasks(s *jsonscan.Scanner) map[string]int64 {
	masks := map[string]int64{}
	for rule := range s.Members() {
		if count := countOf(s.Value()); count > 0 && len(masks) < maxRules {
			masks[nameOf(string(rule))] += count
		}
	}
	return masks
}

func (p *Parser) repoOf(remote jsonscan.Value) string {
	if text := remote.TextLike(p.remote); text != p.remote {
		p.remote = text
		p.repo = nameOf(policy.RepoName(text))
	}
	return p.repo
}

// nameOf cuts a name to maxName, at the start of a character.
func nameOf(text string) string {
	if len(text) <= maxName {
		return text
	}
	return strings.Clone(strings.ToValidUTF8(text[:maxName], "")) // lets go of the rest
}

// partKey returns the part id, or a digest of one that a column can't hold exactly, so that
// different ids never pass for duplicates.
func partKey(value jsonscan.Value, original string) string {
	id := value.Text()
	asSent := string(value)
	if original != "" {
		asSent = gjson.Get(original, "part_id").Raw
	}
	if id == "" || len(id) <= maxKey && asSent == string(value) {
		return id
	}
	return digest(asSent)
}
