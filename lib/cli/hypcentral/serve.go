package hypcentral

import (
	"context"
	"crypto/tls"
	"flag"
	"fmt"
	"log/slog"
	"net"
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
committed. SIGTERM or Ctrl-C lets the requests in flight finish, for up to 20 s.

Prometheus metrics are served only on --metrics-listen, with no credential, and
their URL is the second line.`

type serveOptions struct {
	listen, metricsListen string
	certFile, keyFile     string
	jwtLife               time.Duration
	backlogMiB            int64
}

func serveCommand(db *database) *cli.Command {
	var o serveOptions
	return &cli.Command{
		Name:    "serve",
		Args:    "[--listen ADDR] [--tls-cert FILE --tls-key FILE]",
		Summary: "run the server",
		Help:    serveHelp,
		Examples: []cli.Example{{
			Does: "Serve on a free port of loopback",
			Line: "hyp-central serve --listen 127.0.0.1:0",
		}, {
			Does: "Serve a fleet, with HYP_DB holding a PostgreSQL URL",
			Line: "hyp-central serve --listen :8443 --tls-cert cert.pem --tls-key key.pem",
		}},
		Flags:    o.define,
		Settings: []string{"listen", "metrics-listen", "tls-cert", "tls-key", "jwt-life", "backlog"},
		Run:      func(ctx context.Context, env *cli.Env, _ []string) error { return o.run(ctx, env, db) },
	}
}

func (o *serveOptions) define(flags *flag.FlagSet) {
	flags.StringVar(&o.listen, "listen", defaultListen, "listen on `ADDR`, as host:port")
	flags.StringVar(&o.metricsListen, "metrics-listen", "", "serve /metrics on `ADDR`, as host:port")
	flags.StringVar(&o.certFile, "tls-cert", "", "serve HTTPS with the PEM certificate chain in `FILE`")
	flags.StringVar(&o.keyFile, "tls-key", "", "the certificate's PEM private key is in `FILE`")
	flags.DurationVar(&o.jwtLife, "jwt-life", server.DefaultJWTLife,
		"a gateway's credential lasts for `DURATION` unless refreshed")
	flags.Int64Var(&o.backlogMiB, "backlog", server.DefaultBacklog>>20,
		"hold `MIB` of batches in memory, and answer more with 429")
}

func (o *serveOptions) check() error {
	switch {
	case !isAddress(o.listen):
		return fault.New(fault.Usage, "--listen takes host:port, such as %s", defaultListen)
	case o.metricsListen != "" && !isAddress(o.metricsListen):
		return fault.New(fault.Usage, "--metrics-listen takes host:port, such as 127.0.0.1:8751")
	case (o.certFile == "") != (o.keyFile == ""):
		return fault.New(fault.Usage, "--tls-cert and --tls-key go together")
	case o.jwtLife < time.Second:
		return fault.New(fault.Usage, "--jwt-life must be at least 1s")
	case o.backlogMiB < 1 || o.backlogMiB > 1<<20:
		return fault.New(fault.Usage, "--backlog must be from 1 to 1048576 MiB")
	}
	return nil
}

func isAddress(text string) bool {
	_, _, err := net.SplitHostPort(text)
	return err == nil
}

func (o *serveOptions) run(ctx context.Context, env *cli.Env, db *database) error {
	if err := o.check(); err != nil {
		return err
	}
	secure, err := o.loadCertificate()
	if err != nil {
		return err
	}
	if !env.DryRun {
		return db.use(ctx, env, store.Create, func(db *store.Store) error { return o.serve(ctx, env, db, secure) })
	}
	if err := db.previewCreation(ctx, env); err != nil {
		return err
	}
	return env.Result(map[string]any{"listen": o.listen, "dry_run": true}, func(w *cli.Text) {
		w.Line("Would serve on %s.", o.listen)
	})
}

// loadCertificate returns nil if the server is to speak plain HTTP.
func (o *serveOptions) loadCertificate() (*tls.Config, error) {
	if o.certFile == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(o.certFile, o.keyFile)
	if err != nil {
		return nil, fmt.Errorf("can't load the TLS certificate: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}

func (o *serveOptions) serve(ctx context.Context, env *cli.Env, db *store.Store, secure *tls.Config) error {
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	if env.Quiet {
		log = slog.New(slog.DiscardHandler)
	}
	central := server.New(db, server.Options{JWTLife: o.jwtLife, Backlog: o.backlogMiB << 20, Log: log})
	defer central.Close()
	failed := make(chan error, 2)

	wire, err := listen(o.listen, secure, central, log, failed)
	if err != nil {
		return fault.WithHint(err, "Choose another address with --listen.")
	}
	defer wire.shutDown(log)
	if secure == nil && !wire.onLoopback {
		env.Note("Tokens and rows will cross the network unencrypted. " +
			"Give --tls-cert and --tls-key, unless a proxy in front does TLS.")
	}
	report := map[string]string{"url": wire.url}
	if o.metricsListen != "" {
		metrics, err := listen(o.metricsListen, nil, central.Metrics(), log, failed)
		if err != nil {
			return fault.WithHint(err, "Choose another address with --metrics-listen.")
		}
		defer metrics.shutDown(log)
		report["metrics_url"] = metrics.url + "/metrics"
	}
	err = env.Result(report, func(w *cli.Text) {
		w.Line("%s", wire.url)
		if o.metricsListen != "" {
			w.Line("%s", report["metrics_url"])
		}
	})
	if err != nil {
		return err
	}
	log.Info("serving", "url", wire.url, "database", db.String())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}
