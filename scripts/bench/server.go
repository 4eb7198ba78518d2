package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// discarder is a loopback server that acknowledges everything and keeps nothing.
type discarder struct {
	*httptest.Server
	received atomic.Int64
}

var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

func newDiscarder(latency time.Duration, invite string) *discarder {
	d := &discarder{}
	d.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		buffer := buffers.Get().(*[256 << 10]byte)
		defer buffers.Put(buffer)
		size, _ := io.CopyBuffer(struct{ io.Writer }{io.Discard}, r.Body, buffer[:])
		time.Sleep(latency)
		switch {
		case r.URL.Path == "/v1/identity/bootstrap":
			_, _ = fmt.Fprintf(w, `{"jwt":"a.b.c","expires_at":%d}`, time.Now().AddDate(0, 1, 0).Unix())
		case strings.HasPrefix(r.URL.Path, "/v1/ingest/"):
			d.received.Add(size)
			w.Header().Set("Accept-Encoding", invite)
			w.WriteHeader(http.StatusAccepted)
		case r.Method == http.MethodGet:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	return d
}
