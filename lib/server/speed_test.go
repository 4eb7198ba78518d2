package server_test

import (
	"errors"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"hypkit/lib/base/catalog"
	"hypkit/lib/server"
	"hypkit/lib/server/servertest"
)

const (
	batchesPerRun = 32
	senders       = 4
)

// sampleBatches returns batches of 4 MiB. Rows have every column of a message, a random part id,
// and textSize bytes of Go source.
func sampleBatches(b *testing.B, textSize int) (batches []string, rows, size int) {
	sources, err := filepath.Glob(filepath.Join(build.Default.GOROOT, "src/net/http/*.go"))
	must(b, err)
	var text, nulls strings.Builder
	for _, source := range sources {
		content, err := os.ReadFile(source)
		must(b, err)
		text.Write(content)
	}
	dataset, _ := catalog.Lookup(catalog.Messages)
	const filled = `"part_id":"%s","session_id":"%s","client_name":"claude","message_created_at":"2026-11-02T09:00:00.000Z","content_text":%s}` + "\n"
	for _, column := range dataset.Columns {
		if !strings.Contains(filled, `"`+column.Name+`"`) {
			fmt.Fprintf(&nulls, "%q:null,", column.Name)
		}
	}
	for range batchesPerRun {
		var batch strings.Builder
		for session := servertest.BatchID(); batch.Len() < 4<<20; rows++ {
			start := rows * textSize % (text.Len() - textSize)
			content := gjson.AppendJSONString(nil, strings.ToValidUTF8(text.String()[start:start+textSize], ""))
			fmt.Fprintf(&batch, "{%s"+filled, nulls.String(), servertest.BatchID(), session, content)
		}
		batches, size = append(batches, batch.String()), size+batch.Len()
	}
	return batches, rows, size
}

// BenchmarkIngest sends 128 MiB over loopback, each time as a new org, so that every row is stored.
func BenchmarkIngest(b *testing.B) {
	for _, textSize := range []int{1500, 40_000} {
		batches, rows, size := sampleBatches(b, textSize)
		for name, database := range map[string]servertest.Database{"sqlite": servertest.SQLite, "postgres": servertest.Postgres} {
			b.Run(fmt.Sprintf("%s/%dkB", name, (size/rows+500)/1000), func(b *testing.B) {
				s := servertest.Start(b, database(b), server.Options{})
				b.SetBytes(int64(size))
				for b.Loop() {
					g := s.Join(servertest.BatchID())
					var group errgroup.Group
					group.SetLimit(senders)
					for _, batch := range batches {
						group.Go(func() error {
							if reply := g.Send("proxy", batch); reply.Status != 202 {
								return errors.Join(fmt.Errorf("got %d", reply.Status), reply.Err)
							}
							return nil
						})
					}
					must(b, group.Wait())
				}
				b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
				if got := servertest.Query(b, s.Store, `SELECT count(*) FROM records`)[0]; got != fmt.Sprint(rows*b.N) {
					b.Fatalf("stored %s of %d rows", got, rows*b.N)
				}
			})
		}
	}
}
