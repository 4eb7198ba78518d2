package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/server/row"
)

// The org's questions are answered from two small tables, which change in the same commit as records:
//
//   - tallies sums the messages that share a Key.
//   - titles has each day's best title for a session. It is apart since it holds text, so its rows must
//     never be updated in place: see sqliteerase.go.
//
// Nothing is ever subtracted. A deletion drops the tallies that it touches, and recounts the rows that are left.

// Key is what the rows of a tally share.
type Key struct {
	Gateway, Session    string
	Day                 string // in UTC
	Client, Model, Repo string
	PromptsAbove        int64 // the largest of longContexts that each response's prompt exceeds, or 0
}

// longContexts are the prompt sizes above which providers are known to charge more. Keeping such
// responses apart only saves time: for any other size, Tallies reads the rows.
var longContexts = []int64{100_000, 128_000, 200_000, 256_000, 272_000, 512_000}

// Tally sums some messages.
type Tally struct {
	Key
	LongestPrompt   int64
	First, Last     Time
	Masks           Masks
	Rows, Responses int64
	row.Tokens
}

const keyColumns = `gateway, session_id, day, client_name, model, repo, prompts_above`

var (
	summedColumns = append([]string{"row_count", "responses"}, row.TokenNames[:]...)
	tallyColumns  = keyColumns + `, longest_prompt, first_at, last_at, masks, ` + strings.Join(summedColumns, ", ")
)

// fields follows tallyColumns.
func (t *Tally) fields() []any {
	fields := []any{
		&t.Gateway, &t.Session, &t.Day, &t.Client, &t.Model, &t.Repo, &t.PromptsAbove,
		&t.LongestPrompt, &t.First, &t.Last, &t.Masks, &t.Rows, &t.Responses,
	}
	for _, count := range t.Counts() {
		fields = append(fields, count)
	}
	return fields
}

// tallyOf returns the tally of one message.
func tallyOf(gateway string, message *row.Row, at Time) Tally {
	t := Tally{
		Key: Key{
			Gateway: gateway, Session: message.Session, Day: at.Day(),
			Client: message.Source, Model: message.Model, Repo: message.Repo,
		},
		First: at, Last: at, Masks: message.Masks, Rows: 1,
	}
	// A client's own notice, such as that of a failed request, names no model and has counts of 0.
	if message.Usage == nil || message.Model == "" && message.Usage.Total() == 0 {
		return t
	}
	t.Responses = 1
	t.Tokens = *message.Usage
	t.LongestPrompt = t.Prompt()
	for _, size := range longContexts {
		if t.LongestPrompt > size {
			t.PromptsAbove = size
		}
	}
	return t
}

// Add adds more to t, whose Key stays as it is.
func (t *Tally) Add(more *Tally) {
	if t.Rows == 0 || more.First < t.First {
		t.First = more.First
	}
	t.Last = max(t.Last, more.Last)
	t.LongestPrompt = max(t.LongestPrompt, more.LongestPrompt)
	t.Rows += more.Rows
	t.Responses += more.Responses
	t.Tokens.Add(more.Tokens)
	for rule, count := range more.Masks {
		t.Masks.add(rule, count)
	}
}

// Masks counts masked secrets by rule. Its column has a line of JSON for each batch that had any, so
// that SQL can add to it.
type Masks map[string]int64

func (m *Masks) add(rule string, count int64) {
	if *m == nil {
		*m = Masks{}
	}
	(*m)[rule] += count
}

// Scan implements sql.Scanner.
func (m *Masks) Scan(value any) error {
	*m = nil
	lines, _ := value.(string)
	for line := range strings.Lines(lines) {
		for rule, count := range gjson.Parse(line).ForEach {
			m.add(rule.Str, count.Int())
		}
	}
	return nil
}

// summary is what some of one gateway's messages add to the two tables.
type summary struct {
	gateway string
	tallies map[Key]*Tally
	titles  map[sessionDay]row.Title
}

type sessionDay struct{ session, day string }

func newSummary(gateway string) *summary {
	return &summary{gateway: gateway, tallies: map[Key]*Tally{}, titles: map[sessionDay]row.Title{}}
}

func (m *summary) add(message *row.Row, at Time) {
	one := tallyOf(m.gateway, message, at)
	sum := m.tallies[one.Key]
	if sum == nil {
		sum = &Tally{Key: one.Key}
		m.tallies[one.Key] = sum
	}
	sum.Add(&one)
	if message.Title.Text == "" || message.Session == "" {
		return
	}
	when := sessionDay{message.Session, one.Day}
	if message.Title.IsBetterThan(m.titles[when]) {
		m.titles[when] = message.Title
	}
}

// save adds the summary to the tables. The caller holds the gateway's commitLock, or has its inserts to itself.
func (s *Store) save(ctx context.Context, tx *sql.Tx, m *summary) error {
	var tallies, titles [][]any
	for _, t := range m.tallies {
		tallies = append(tallies, t.fields())
	}
	for when, title := range m.titles {
		titles = append(titles, []any{m.gateway, when.session, when.day, title.Precedence, title.Text})
	}
	if err := execWithList(ctx, tx, s.addTallies(), tallies); err != nil {
		return err
	}
	return execWithList(ctx, tx, `
		INSERT INTO titles SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4 FROM `+s.spell.list+`
		WHERE NOT EXISTS (
			SELECT 1 FROM titles t WHERE t.gateway = value ->> 0 AND t.session_id = value ->> 1
				AND t.day = value ->> 2 AND t.precedence <= value ->> 3)`, titles)
}

func (s *Store) addTallies() string {
	var values, sums []string
	for i, field := range new(Tally).fields() {
		value := fmt.Sprint("value ->> ", i)
		switch field.(type) {
		case *int64:
			value = "CAST(" + value + " AS BIGINT)"
		case *Time:
			value = "CAST(" + value + " AS " + s.spell.time + ")"
		case *Masks:
			value = "coalesce((" + value + ") || '\n', '')"
		}
		values = append(values, value)
	}
	for _, column := range summedColumns {
		sums = append(sums, fmt.Sprintf("%[1]s = tallies.%[1]s + excluded.%[1]s", column))
	}
	return `
		INSERT INTO tallies (` + tallyColumns + `) SELECT ` + strings.Join(values, ", ") + ` FROM ` + s.spell.list + `
		WHERE true ON CONFLICT (` + keyColumns + `) DO UPDATE SET
			longest_prompt = ` + s.spell.greatest + `(tallies.longest_prompt, excluded.longest_prompt),
			first_at = ` + s.spell.least + `(tallies.first_at, excluded.first_at),
			last_at = ` + s.spell.greatest + `(tallies.last_at, excluded.last_at),
			masks = tallies.masks || excluded.masks, ` + strings.Join(sums, ", ")
}

// execWithList runs a statement that reads spelling.list, unless the list is empty. A list of any
// length is then one round trip, on either database.
func execWithList[T any](ctx context.Context, tx *sql.Tx, statement string, list []T) error {
	if len(list) == 0 {
		return nil
	}
	encoded, err := json.Marshal(list)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, statement, string(encoded))
	return err
}

// recount adds the stored messages of one gateway and day to the tables, which must have none of them.
func (s *Store) recount(ctx context.Context, tx *sql.Tx, gateway, day string) error {
	m := newSummary(gateway)
	if err := s.eachMessage(ctx, tx, Key{Gateway: gateway, Day: day}, m.add); err != nil {
		return err
	}
	return s.save(ctx, tx, m)
}

// eachMessage parses the stored messages of the key's gateway and day, and of its session if it has one.
func (s *Store) eachMessage(ctx context.Context, db querier, of Key, visit func(*row.Row, Time)) error {
	c := &conditions{}
	c.add("gateway = " + c.bind(of.Gateway))
	c.add(s.spell.day + " = " + c.bind(of.Day))
	c.add("dataset = " + c.bind(catalog.Messages))
	if of.Session != "" {
		c.add("session_id = " + c.bind(of.Session))
	}
	messages, _ := catalog.Lookup(catalog.Messages)
	parser := row.NewParser(messages)
	query := `SELECT coalesce(session_id, ''), ` + rowTime + `, CAST(doc AS TEXT) FROM records WHERE ` + c.String()
	return eachRow(ctx, db, query, c.args, func(rows *sql.Rows) error {
		var session, doc string
		var at Time
		if err := rows.Scan(&session, &at, &doc); err != nil {
			return err
		}
		message, _ := parser.Parse(doc) // one that was spoilt by hand still counts as a row
		message.Session = session       // which deletions go by
		visit(&message, at)
		return nil
	})
}
