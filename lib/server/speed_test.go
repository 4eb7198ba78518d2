package server_test

import (
	"fmt"
	"testing"
	"time"

	"hypkit/lib/server"
	"hypkit/lib/server/servertest"
)

// BenchmarkIngest sends 32 batches of about 4 MiB over loopback, each time as a new org, so that
// every row is stored.
func BenchmarkIngest(b *testing.B) {
	const otherColumns = 1400 // bytes
	databases := map[string]servertest.Database{"sqlite": servertest.SQLite, "postgres": servertest.Postgres}
	for _, textSize := range []int{1500, 40_000} {
		sampler := servertest.NewSampler(b, textSize)
		perBatch := 4 << 20 / (textSize + otherColumns)
		var batches []string
		size := 0
		for range 32 {
			batch := sampler.Session(servertest.BatchID(), perBatch, time.Now())
			batches = append(batches, batch)
			size += len(batch)
		}
		rows := perBatch * len(batches)
		for name, database := range databases {
			b.Run(fmt.Sprintf("%s/%dkB", name, (size/rows+500)/1000), func(b *testing.B) {
				s := servertest.Start(b, database(b), server.Options{})
				b.SetBytes(int64(size))
				for b.Loop() {
					g := s.Join(servertest.BatchID())
					servertest.SendAll(b, batches, func(int) servertest.Gateway { return g })
				}
				b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "rows/s")
				wantRows(b, s, `SELECT count(*) FROM records`, fmt.Sprint(rows*b.N))
			})
		}
	}
}
