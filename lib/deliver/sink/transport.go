package sink

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/privacy/seam"
)

// Window is the most batches that are in flight at once. Each holds 4 MiB and its compressed copy.
const Window = 5

// Transport is the HTTP transport of every destination. It gives each request a deadline, follows no
// redirect, and stops a request whose rows were judged by a policy that has since changed.
type Transport struct {
	next         *http.Transport
	loadCA       func() error
	stallTimeout atomic.Int64
}

// ErrTimeout means that a request made no progress for too long.
var ErrTimeout = errors.New("the server stopped answering")

var errCAFile = errors.New("the CA file can't be used")

// A server gets more time once it has shown that it is there.
const (
	stallTimeoutAtFirst      = 12 * time.Second
	stallTimeoutOnceAnswered = 30 * time.Second
)

// NewTransport honours the proxy variables, and trusts caFile, if given, beside the system's roots.
func NewTransport(caFile string) *Transport {
	t := &Transport{next: &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            dial,
		TLSHandshakeTimeout:    connectTimeout,
		MaxIdleConnsPerHost:    Window,
		MaxResponseHeaderBytes: 64 << 10,
		DisableCompression:     true,
	}}
	t.SetStallTimeout(stallTimeoutAtFirst)
	t.loadCA = sync.OnceValue(func() error { return t.trust(caFile) })
	return t
}

func (t *Transport) trust(caFile string) error {
	if caFile == "" {
		return nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return fmt.Errorf("%w: %w", errCAFile, err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return fmt.Errorf("%w: %w", errCAFile, err)
	}
	if !roots.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%w: %s has no PEM certificate", errCAFile, caFile)
	}
	t.next.TLSClientConfig = &tls.Config{RootCAs: roots}
	return nil
}

// SetStallTimeout sets how long an upload may stall, and how long the whole answer may then take.
func (t *Transport) SetStallTimeout(timeout time.Duration) { t.stallTimeout.Store(int64(timeout)) }

// Close drops idle connections.
func (t *Transport) Close() { t.next.CloseIdleConnections() }

type batchKey struct{}

// Carrying marks the requests made with the context as carrying the batch.
func Carrying(ctx context.Context, batch *seam.Batch) context.Context {
	return context.WithValue(ctx, batchKey{}, batch)
}

// RoundTrip makes one request. Once the response is closed, the request's body is read no more.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.loadCA(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(request.Context())
	x := &exchange{source: request.Body, timeout: time.Duration(t.stallTimeout.Load()), cancel: cancel}
	x.batch, _ = ctx.Value(batchKey{}).(*seam.Batch)
	if x.batch != nil && x.batch.Check() != nil {
		cancel(seam.ErrStale)
	}
	x.watchdog = time.AfterFunc(x.timeout, func() { cancel(ErrTimeout) })
	request = request.WithContext(ctx)
	if request.Body != nil && request.Body != http.NoBody {
		request.Body = io.NopCloser(x)
		request.GetBody = nil
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, errors.Join(err, x.Close())
	}
	t.SetStallTimeout(stallTimeoutOnceAnswered)
	x.answer = response.Body
	response.Body = struct {
		io.Reader
		io.Closer
	}{response.Body, x}
	return response, nil
}

// exchange is one request's body and watchdog.
type exchange struct {
	mu       sync.Mutex
	source   io.ReadCloser // nil once closed
	answer   io.Closer
	batch    *seam.Batch // nil once checked
	watchdog *time.Timer
	timeout  time.Duration
	cancel   context.CancelCauseFunc
}

// Read checks the policy again before the first byte, since connecting may have taken seconds.
func (x *exchange) Read(p []byte) (int, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.source == nil {
		return 0, net.ErrClosed
	}
	if x.batch != nil && x.batch.Check() != nil {
		x.cancel(seam.ErrStale)
		return 0, seam.ErrStale
	}
	x.batch = nil
	x.watchdog.Reset(x.timeout)
	return x.source.Read(p)
}

func (x *exchange) Close() (err error) {
	if x.answer != nil {
		err = x.answer.Close()
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.source != nil {
		_ = x.source.Close()
	}
	x.source = nil
	x.watchdog.Stop()
	x.cancel(nil)
	return err
}

// Classify makes a Failure of an error from the transport, if another attempt might do better.
func Classify(ctx context.Context, err error) error {
	var network net.Error
	var certificate *tls.CertificateVerificationError
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, seam.ErrStale):
		return seam.ErrStale
	case errors.As(err, &certificate):
		return fault.WithHint(err, "If your org has its own CA, name its certificate with --ca-file or SSL_CERT_FILE.")
	case errors.Is(err, errCAFile), errors.Is(err, ErrTimeout), errors.As(err, &network) && network.Timeout():
		return err
	}
	return &Failure{Kind: ConnectionLost, Err: err}
}
