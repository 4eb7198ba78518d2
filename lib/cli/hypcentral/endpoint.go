package hypcentral

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// endpoint is an address that is being served.
type endpoint struct {
	web        *http.Server
	url        string // one that works on this host
	onLoopback bool
}

// listen starts to serve an address, and sends failed the error that ends that.
func listen(
	address string, secure *tls.Config, handler http.Handler, log *slog.Logger, failed chan<- error,
) (*endpoint, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	bound := *listener.Addr().(*net.TCPAddr)
	e := &endpoint{onLoopback: bound.IP.IsLoopback()}
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	e.url = "http://" + bound.String()
	if secure != nil {
		listener = tls.NewListener(listener, secure)
		e.url = "https://" + bound.String()
	}
	e.web = &http.Server{
		Handler:           handler,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		MaxHeaderBytes:    32 << 10,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute, // for a body that no handler reads; the server times the others
		WriteTimeout:      6 * time.Minute,
		IdleTimeout:       2 * time.Minute,
	}
	go func() { failed <- e.web.Serve(listener) }()
	return e, nil
}

// shutDown lets the requests in flight finish, for a while.
func (e *endpoint) shutDown(log *slog.Logger) {
	grace, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	if err := e.web.Shutdown(grace); err != nil {
		log.Warn("cut off unfinished requests, which their clients will send again")
		_ = e.web.Close() // its only error is the listener's, which is closed already
	}
}
