package hypcentral

import (
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/cli"
	"hypkit/lib/server"
	"hypkit/lib/server/store"
)

const (
	defaultListen = "127.0.0.1:8750"
	shutdownGrace = 20 * time.Second
)

const serveHelp = `Prints its URL as the first line of stdout once it is ready, so a script can
give port 0 and read the real one. A batch is acknowledged only after it is
committed. SIGTERM or Ctrl-C lets the requests in flight finish, for up to 20 s.`

type serveOptions struct {
	listen, certFile, keyFile string
	jwtLife                   time.Duration
	backlogMiB                int64
}

func serveCommand(db *database) *cli.Command {
	var o serveOptions
	return &cli.Command{
		Name:    "serve",
		Args:    "[--listen ADDR] [--tls-cert FILE --tls-key FILE]",
		Summary: "run the server",
		Help:    serveHelp,
		Examples: []cli.Example{
			{Does: "Serve on a free port of loopback", Line: "hyp-central serve --listen 127.0.0.1:0"},
			{Does: "Serve a fleet, with HYP_DB holding a PostgreSQL URL", Line: "hyp-central serve --listen :8443 --tls-cert cert.pem --tls-key key.pem"},
		},
		Flags: func(flags *flag.FlagSet) {
			flags.StringVar(&o.listen, "listen", defaultListen, "listen on `ADDR`, as host:port")
			flags.StringVar(&o.certFile, "tls-cert", "", "serve HTTPS with the PEM certificate chain in `FILE`")
			flags.StringVar(&o.keyFile, "tls-key", "", "the certificate's PEM private key is in `FILE`")
			flags.DurationVar(&o.jwtLife, "jwt-life", server.DefaultJWTLife, "a gateway's credential lasts for `DURATION` unless refreshed")
			flags.Int64Var(&o.backlogMiB, "backlog", server.DefaultBacklog>>20, "hold `MIB` of batches in memory, and answer more with 429")
		},
		Settings: []string{"listen", "tls-cert", "tls-key", "jwt-life", "backlog"},
		Run: func(ctx context.Context, env *cli.Env, args []string) error {
			if err := o.check(); err != nil {
				return err
			}
			return db.run(need{}, o.serve)(ctx, env, args)
		},
	}
}

func (o *serveOptions) check() error {
	switch _, _, err := net.SplitHostPort(o.listen); {
	case err != nil:
		return fault.New(fault.Usage, "--listen takes host:port, such as %s", defaultListen)
	case (o.certFile == "") != (o.keyFile == ""):
		return fault.New(fault.Usage, "--tls-cert and --tls-key go together")
	case o.jwtLife < time.Second:
		return fault.New(fault.Usage, "--jwt-life must be at least 1s")
	case o.backlogMiB < 1 || o.backlogMiB > 1<<20:
		return fault.New(fault.Usage, "--backlog must be from 1 to 1048576 MiB")
	}
	return nil
}

func (o *serveOptions) serve(ctx context.Context, env *cli.Env, db *store.Store, _ []string) error {
	listener, url, err := o.open(env)
	if err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	if env.Quiet {
		log = slog.New(slog.DiscardHandler)
	}
	web := &http.Server{
		Handler:           server.New(db, server.Options{JWTLife: o.jwtLife, Backlog: o.backlogMiB << 20, Log: log}),
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		MaxHeaderBytes:    32 << 10,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       5 * time.Minute,
		WriteTimeout:      6 * time.Minute,
		IdleTimeout:       2 * time.Minute,
	}
	if err := env.Result(map[string]string{"url": url}, func(w *cli.Text) { w.Line("%s", url) }); err != nil {
		return errors.Join(err, listener.Close())
	}
	log.Info("serving", "url", url, "database", db.String())
	stopped := make(chan error, 1)
	go func() { stopped <- web.Serve(listener) }()
	select {
	case err := <-stopped:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if web.Shutdown(grace) != nil {
		log.Warn("cut off unfinished requests, which their clients will send again")
		return web.Close()
	}
	return nil
}

// open listens, and returns a URL that works on this host.
func (o *serveOptions) open(env *cli.Env) (net.Listener, string, error) {
	var secure *tls.Config
	if o.certFile != "" {
		certificate, err := tls.LoadX509KeyPair(o.certFile, o.keyFile)
		if err != nil {
			return nil, "", fmt.Errorf("can't load the TLS certificate: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return nil, "", fmt.Errorf("%w\nChoose another address with --listen", err)
	}
	address := *listener.Addr().(*net.TCPAddr)
	if secure == nil && !address.IP.IsLoopback() {
		env.Note("Tokens and rows will cross the network unencrypted. Give --tls-cert and --tls-key, unless a proxy in front does TLS.")
	}
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	if secure != nil {
		return tls.NewListener(listener, secure), "https://" + address.String(), nil
	}
	return listener, "http://" + address.String(), nil
}
