package server_test

import (
	"bytes"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"hypkit/lib/server"
	"hypkit/lib/server/servertest"
)

var (
	must     = servertest.Must
	messages = servertest.Messages
)

// onBoth runs test with a server on each database, and a gateway of the org acme.
func onBoth(t *testing.T, test func(*testing.T, *servertest.Server, servertest.Gateway)) {
	servertest.OnBoth(t, func(t *testing.T, location string) {
		s := servertest.Start(t, location, server.Options{})
		test(t, s, s.Join("acme"))
	})
}

func wantRows(t testing.TB, s *servertest.Server, query string, want ...string) {
	t.Helper()
	got := servertest.Query(t, s.Store, query)
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Fatalf("%s\n got %.300q\nwant %.300q", query, got, want)
	}
}

func pack(t testing.TB, encoding, text string) string {
	t.Helper()
	switch encoding {
	case "gzip":
		var packed bytes.Buffer
		writer, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
		must(t, err)
		_, err = writer.Write([]byte(text))
		must(t, err)
		must(t, writer.Close())
		return packed.String()
	case "zstd":
		writer, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
		must(t, err)
		return string(writer.EncodeAll([]byte(text), nil))
	}
	return text
}

func wantEqual[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("\n got %v\nwant %v", got, want)
	}
}

// scrape returns the server's metrics.
func scrape(s *servertest.Server) string {
	reply := httptest.NewRecorder()
	s.Handler.Metrics().ServeHTTP(reply, httptest.NewRequest("GET", "/metrics", nil))
	return reply.Body.String()
}

// metric returns the value of a series, spelt as in a scrape, or -1 if there is none.
func metric(t *testing.T, s *servertest.Server, series string) int64 {
	for line := range strings.Lines(scrape(s)) {
		if text, ok := strings.CutPrefix(strings.TrimSpace(line), series+" "); ok {
			value, err := strconv.ParseFloat(text, 64)
			must(t, err)
			return int64(value)
		}
	}
	return -1
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(20 * time.Second)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatal("it never came about that " + what)
		}
		time.Sleep(2 * time.Millisecond)
	}
}
