package server

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"hypkit/lib/server/store"
)

const (
	quietAfter    = 72 * time.Hour // longer than a weekend
	scrapeTimeout = 5 * time.Second
)

// metrics counts requests and machines. Every label's value is the server's own or the admin's, so
// nothing that a machine sends can show in one.
type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
	stored   prometheus.Counter
	skipped  prometheus.Counter
}

// Metrics returns the handler of GET /metrics, for a listener of its own. It asks for no credential.
func (s *Server) Metrics() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	return routes
}

func newMetrics(db *store.Store, room *backlog) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(newFleetCollector(db), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	add.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "hyp_central_backlog_bytes", Help: "Memory that batches in flight hold."},
		func() float64 { return float64(room.bytesUsed()) })
	add.NewGauge(
		prometheus.GaugeOpts{Name: "hyp_central_backlog_limit_bytes", Help: "Memory that batches in flight may hold."},
	).Set(float64(room.limit))
	return &metrics{
		registry: registry,
		requests: add.NewCounterVec(
			prometheus.CounterOpts{Name: "hyp_central_requests_total", Help: "Requests answered."},
			[]string{"route", "code"}),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "hyp_central_request_seconds",
			Help:    "Time from a request's headers to its answer.",
			Buckets: []float64{0.01, 0.1, 1, 10, 60},
		}, []string{"route"}),
		stored: add.NewCounter(prometheus.CounterOpts{Name: "hyp_central_rows_stored_total", Help: "Rows stored."}),
		skipped: add.NewCounter(prometheus.CounterOpts{
			Name: "hyp_central_rows_skipped_total",
			Help: "Rows acknowledged and not stored: repeats, and those of deleted sessions.",
		}),
	}
}

func (m *metrics) instrument(route string, next http.Handler) http.Handler {
	label := prometheus.Labels{"route": route}
	timed := promhttp.InstrumentHandlerDuration(m.seconds.MustCurryWith(label), next)
	return promhttp.InstrumentHandlerCounter(m.requests.MustCurryWith(label), timed)
}

func (m *metrics) countRows(stored, skipped int) {
	m.stored.Add(float64(stored))
	m.skipped.Add(float64(skipped))
}

// fleetCollector asks the database about the machines at each scrape.
type fleetCollector struct {
	store             *store.Store
	up, active, quiet *prometheus.Desc
}

func newFleetCollector(db *store.Store) fleetCollector {
	byOrg := []string{"org"}
	return fleetCollector{
		store:  db,
		up:     prometheus.NewDesc("hyp_central_database_up", "1 if the database answers.", nil, nil),
		active: prometheus.NewDesc("hyp_central_machines", "Machines that are not revoked.", byOrg, nil),
		quiet:  prometheus.NewDesc("hyp_central_machines_quiet", "Those of them not seen for 72 hours.", byOrg, nil),
	}
}

func (c fleetCollector) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- c.up
	descriptions <- c.active
	descriptions <- c.quiet
}

func (c fleetCollector) Collect(samples chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	gateways, err := c.store.Gateways(ctx, "")
	if err != nil {
		samples <- prometheus.MustNewConstMetric(c.up, prometheus.GaugeValue, 0)
		return
	}
	samples <- prometheus.MustNewConstMetric(c.up, prometheus.GaugeValue, 1)
	active := map[string]float64{}
	quiet := map[string]float64{}
	quietBefore := store.TimeOf(time.Now().Add(-quietAfter))
	for _, gateway := range gateways {
		if gateway.State != store.Active {
			continue
		}
		active[gateway.Org]++
		if gateway.LastSeen < quietBefore {
			quiet[gateway.Org]++
		}
	}
	for org, count := range active {
		samples <- prometheus.MustNewConstMetric(c.active, prometheus.GaugeValue, count, org)
		samples <- prometheus.MustNewConstMetric(c.quiet, prometheus.GaugeValue, quiet[org], org)
	}
}
