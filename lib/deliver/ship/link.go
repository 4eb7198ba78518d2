package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/deliver/ledger"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/deliver/sink/blob"
	"hypkit/lib/deliver/sink/central"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/seam"
)

// Link is a destination, ready to be sent to.
type Link struct {
	enrol.Destination
	Key     string
	Sink    sink.Sink
	Outcome *ledger.Outcome

	transport *sink.Transport
}

// Connect prepares to send to a destination. It uses no network and writes nothing.
func Connect(view *seam.View, destination enrol.Destination, caFile string) *Link {
	link := &Link{Destination: destination, Key: view.Key(destination), transport: sink.NewTransport(cmp.Or(caFile, view.Machine.CAFile))}
	if link.Outcome = ledger.ReadOutcome(view.State, link.Key); destination.IsOrg() {
		link.Sink = central.New(view.Machine, link.transport, &link.Outcome.Memory)
	} else {
		link.Sink = blob.New(destination, link.transport)
	}
	return link
}

// Close drops the link's connections.
func (l *Link) Close() { l.transport.Close() }

// RefreshConfig asks the org for its config and stores the answer, on a machine that hypkit enrolled.
// After unanswered the last config holds; after unusable nothing may be sent.
func (l *Link) RefreshConfig(ctx context.Context, machine *enrol.Machine) (unanswered, unusable error) {
	client, ok := l.Sink.(*central.Client)
	if !ok || machine.By != enrol.ByHypkit {
		return nil, nil
	}
	if deadline, ok := ctx.Deadline(); ok && l.Outcome.NotBefore.After(deadline) {
		return askedToWait(l.Outcome.NotBefore), nil
	}
	config, err := client.FetchConfig(ctx, machine.ETag())
	var damaged *statefile.Damaged
	var failure *sink.Failure
	switch {
	case errors.As(err, &failure) && failure.Wait > 0:
		l.postpone(failure.Wait)
		return askedToWait(l.Outcome.NotBefore), nil
	case errors.Is(err, central.ErrBadConfig), errors.As(err, &damaged):
		return nil, err
	case err != nil, config == nil:
		return err, nil
	}
	return nil, machine.SaveConfig(ctx, config)
}

// Unanswered is the error for rows that wait for the org's first config. cause may be nil.
func Unanswered(cause error) error {
	const text = "nothing goes to the org until it has answered a request for its config"
	if cause == nil {
		return errors.New(text)
	}
	return fmt.Errorf("%s: %w", text, cause)
}

func askedToWait(until time.Time) error {
	return fault.New(fault.Locked, "the server asked for a wait until %s", until.Local().Format("2006-01-02 15:04:05 MST"))
}

// postpone records that the destination asked to be left alone for a while.
func (l *Link) postpone(wait time.Duration) {
	if until := time.Now().Add(wait); until.After(l.Outcome.NotBefore) {
		l.Outcome.NotBefore = until
	}
}
