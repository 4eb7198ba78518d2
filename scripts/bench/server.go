package main

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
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

// refusedText makes the server refuse a batch, if it comes in the first 4 KiB of a plain body.
const refusedText = "refuse_this"

func newDiscarder(latency time.Duration, invite string) *discarder {
	d := newUnstartedDiscarder(latency, invite)
	d.Start()
	return d
}

// newTLSDiscarder writes the server's certificate to caFile.
func newTLSDiscarder(invite, caFile string) *discarder {
	d := newUnstartedDiscarder(0, invite)
	d.StartTLS()
	check(os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: d.Certificate().Raw}), 0o600))
	return d
}

func newUnstartedDiscarder(latency time.Duration, invite string) *discarder {
	d := &discarder{}
	d.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		buffer := buffers.Get().(*[256 << 10]byte)
		defer buffers.Put(buffer)
		start, _ := io.ReadFull(r.Body, buffer[:4096])
		isRefused := bytes.Contains(buffer[:start], []byte(refusedText))
		rest, _ := io.CopyBuffer(struct{ io.Writer }{io.Discard}, r.Body, buffer[:])
		time.Sleep(latency)
		switch {
		case r.URL.Path == "/v1/identity/bootstrap":
			_, _ = fmt.Fprintf(w, `{"jwt":"a.b.c","expires_at":%d}`, time.Now().AddDate(0, 1, 0).Unix())
		case isRefused:
			w.WriteHeader(http.StatusUnprocessableEntity)
		case strings.HasPrefix(r.URL.Path, "/v1/ingest/"):
			d.received.Add(int64(start) + rest)
			w.Header().Set("Accept-Encoding", invite)
			w.WriteHeader(http.StatusAccepted)
		case r.Method == http.MethodGet:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	return d
}
