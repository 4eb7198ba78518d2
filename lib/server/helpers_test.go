package server_test

import (
	"bytes"
	"slices"
	"testing"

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

func wantRows(t *testing.T, s *servertest.Server, query string, want ...string) {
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
