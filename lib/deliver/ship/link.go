package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/deliver/health"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/deliver/sink/central"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/snapshot"
)

// Link is a destination, ready to be sent to.
type Link struct {
	enrol.Destination
	Sink   sink.Sink
	Health *health.Record

	key       string
	transport *sink.Transport
}

// NewLink prepares to send to a destination through the sink that newSink makes. It uses no network
// and writes nothing.
func NewLink(
	snap *snapshot.Snapshot, destination enrol.Destination, caFile string, newSink func(*sink.Transport) sink.Sink,
) *Link {
	link := newLink(snap, destination, caFile)
	link.Sink = newSink(link.transport)
	return link
}

func newLink(snap *snapshot.Snapshot, destination enrol.Destination, caFile string) *Link {
	key := snap.Key(destination)
	return &Link{
		Destination: destination, Health: health.Read(snap.State, key),
		key: key, transport: sink.NewTransport(cmp.Or(caFile, snap.Machine.CAFile)),
	}
}

// Close drops the link's connections.
func (l *Link) Close() { l.transport.Close() }

// IsIn reports whether a later snapshot still has the destination, and for the org whether it is the same org.
func (l *Link) IsIn(snap *snapshot.Snapshot) bool {
	return slices.Contains(snap.Machine.Destinations(), l.Destination) && snap.Key(l.Destination) == l.key
}

// OrgLink is the link to the org's server.
type OrgLink struct {
	*Link
	Client *central.Client
}

// NewOrgLink is NewLink for the org's server.
func NewOrgLink(snap *snapshot.Snapshot, caFile string) *OrgLink {
	link := newLink(snap, enrol.Destination{Name: enrol.Central, URL: snap.Machine.URL}, caFile)
	receipts := central.ReceiptsOf(snap.State, link.key)
	client := central.New(snap.Machine, link.transport, &link.Health.Capabilities, receipts)
	link.Sink = client
	return &OrgLink{link, client}
}

// Refresh is how a request for the org's config went. The zero value is success.
type Refresh struct {
	Unanswered error // the last config holds, if there is one
	Unusable   error // nothing may be sent
}

// RefreshConfig asks the org for its config, and stores the answer.
func (l *OrgLink) RefreshConfig(ctx context.Context, machine *enrol.Machine) Refresh {
	refresh := l.askForConfig(ctx, machine)
	if refresh.Unanswered == nil {
		l.Health.ConfigIsBad = errors.Is(refresh.Unusable, central.ErrBadConfig)
	} else if l.Health.ConfigIsBad { // the config before it may restrict less than the org now means to
		const text = "%w, and no other has arrived: %w"
		refresh.Unusable = fault.New(fault.Damaged, text, central.ErrBadConfig, refresh.Unanswered)
	}
	return refresh
}

func (l *OrgLink) askForConfig(ctx context.Context, machine *enrol.Machine) Refresh {
	if deadline, ok := ctx.Deadline(); ok && l.Health.NotBefore.After(deadline) {
		return Refresh{Unanswered: askedToWait(l.Health.NotBefore)}
	}
	asked := time.Now()
	answer, err := l.Client.FetchConfig(ctx, machine.ETag())
	failure, isFailure := errors.AsType[*sink.Failure](err)
	switch {
	case isFailure && failure.Wait > 0:
		l.Health.Postpone(time.Now().Add(failure.Wait))
		return Refresh{Unanswered: askedToWait(l.Health.NotBefore)}
	case errors.Is(err, central.ErrBadConfig), statefile.IsDamage(err), fault.KindOf(err) == fault.Permission:
		return Refresh{Unusable: err}
	case err != nil:
		l.Health.CredentialRefused = l.Health.CredentialRefused || fault.KindOf(err) == fault.BadCredential
		return Refresh{Unanswered: err}
	}
	l.Health.CredentialRefused = false
	if answer == nil {
		return Refresh{}
	}
	return Refresh{Unusable: machine.SaveConfig(ctx, answer, asked)}
}

// AwaitsConfig is the error for rows that wait for the org's first answer.
func (r Refresh) AwaitsConfig() error {
	const text = "nothing goes to the org until it has answered a request for its config"
	if r.Unanswered == nil {
		return errors.New(text)
	}
	return fmt.Errorf("%s: %w", text, r.Unanswered)
}

func askedToWait(until time.Time) error {
	when := until.Local().Format("2006-01-02 15:04:05 MST")
	return fault.New(fault.RetryLater, "the server asked for a wait until %s", when)
}
