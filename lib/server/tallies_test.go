package server_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/server/row"
	"hypkit/lib/server/servertest"
	"hypkit/lib/server/store"
)

// Whatever is sent, repeated, recalled and deleted, the tallies and titles are those of the rows that are left.
func TestTalliesFollowTheRows(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		random := rand.New(rand.NewPCG(3, 4))
		gateways := []servertest.Gateway{g, s.Join("acme"), s.Join("acme")}
		start := time.Date(2026, 11, 2, 0, 0, 0, 0, time.UTC)
		anyTime := func() store.Time { return store.TimeOf(start.Add(time.Duration(random.IntN(72)) * time.Hour)) }
		for step := range 60 {
			anySession := func() string { return fmt.Sprint("s", step/4+random.IntN(3)) }
			from := gateways[random.IntN(len(gateways))]
			deletions := []store.Deletion{{Session: anySession()}, {Gateway: from.ID(t)}, {Before: anyTime()}}
			switch choice := random.IntN(14); {
			case choice < len(deletions):
				deletions[choice].Org = "acme"
				_, err := s.Store.Delete(t.Context(), deletions[choice], nil)
				must(t, err)
			case choice == len(deletions):
				from.Recall(anySession()).Want(t, 200)
			default:
				var batch strings.Builder
				for range 30 {
					n := random.IntN(1500)
					fmt.Fprintf(&batch, `{"part_id":"%d","message_index":%[1]d,"role":"user","content_text":"%[1]d",`+
						`"session_id":%q,"message_created_at":%q,"model":"m%d",`+
						`"attributes":{"usage":{"input_tokens":%d},"redacted":{"rule%d":1}}}`+"\n",
						n, []string{anySession(), ""}[n%8/7], anyTime(), n%2, n*200, n%3)
				}
				from.Send("proxy", batch.String()).Want(t, 202)
			}
			since, before := anyTime(), anyTime()
			for _, q := range []store.Question{{}, {Since: min(since, before), Before: max(since, before)}} {
				q.Org = "acme"
				q.PromptSizes = func(string) []int64 { return []int64{150_000} }
				wantEqual(t, fmt.Sprint(tallied(t, s.Store, &q)), fmt.Sprint(counted(t, s.Store, &q)))
			}
		}
	})
}

// answers holds sums, and titles, under keys that say what they are of.
type answers map[string]string

func describe(sums map[string]*store.Tally, titles map[string]row.Title) answers {
	all := answers{}
	for key, sum := range sums {
		all[key] = fmt.Sprint(*sum)
	}
	for key, title := range titles {
		all[key] = title.Text
	}
	return all
}

func addTo(sums map[string]*store.Tally, t *store.Tally) {
	key := fmt.Sprintln(t.Gateway, t.Session, t.Day, t.Model, t.LongestPrompt > 150_000)
	if sums[key] == nil {
		sums[key] = &store.Tally{}
	}
	sums[key].Add(t)
}

func tallied(t *testing.T, db *store.Store, q *store.Question) answers {
	sums, titles := map[string]*store.Tally{}, map[string]row.Title{}
	must(t, db.Tallies(t.Context(), q, func(tally *store.Tally) { addTo(sums, tally) }))
	must(t, db.Titles(t.Context(), q, func(gateway, session string, title row.Title) {
		if title.IsBetterThan(titles[gateway+session]) {
			titles[gateway+session] = title
		}
	}))
	return describe(sums, titles)
}

// counted reads the rows themselves, and with no code of the server's.
func counted(t *testing.T, db *store.Store, q *store.Question) answers {
	sums, titles := map[string]*store.Tally{}, map[string]row.Title{}
	must(t, db.Dump(t.Context(), store.Filter{Org: q.Org}, func(r store.Record) error {
		n := gjson.Get(r.Line, "message_index").Int()
		title := row.Title{Text: fmt.Sprint(n), Precedence: fmt.Sprintf("%s %04d", r.Time, n)}
		if r.Session != "" && title.IsBetterThan(titles[r.Gateway+r.Session]) {
			titles[r.Gateway+r.Session] = title
		}
		if r.Time < q.Since || q.Before != "" && r.Time >= q.Before {
			return nil
		}
		addTo(sums, &store.Tally{
			Key:   store.Key{Gateway: r.Gateway, Session: r.Session, Day: r.Time.Day(), Model: fmt.Sprint("m", n%2)},
			First: r.Time, Last: r.Time, Rows: 1, Responses: 1, LongestPrompt: n * 200,
			Tokens: row.Tokens{Input: n * 200}, Masks: store.Masks{fmt.Sprint("rule", n%3): 1},
		})
		return nil
	}))
	return describe(sums, titles)
}
