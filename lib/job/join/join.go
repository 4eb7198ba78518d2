// Package join enrols a machine with an org's server. It is safe to run again: for the same org it
// keeps the gateway and leaves the review window as it is.
package join

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"hypkit/lib/base/fault"
	"hypkit/lib/deliver/sink"
	"hypkit/lib/deliver/sink/central"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/snapshot"
)

const longestName = 128

// Request describes a join. Its URL has been checked.
type Request struct {
	URL, Name, CAFile string // the last two may be ""
	NoReview          bool
}

// Proof is what a token was exchanged for. Nothing has been written yet.
type Proof struct {
	Record   enrol.Record
	Identity enrol.Identity
	Config   *enrol.OrgConfig // nil if the org didn't answer
	// Unanswered is why it didn't.
	Unanswered error
	// Changed is false if the machine was already enrolled just so.
	Changed bool

	noReview bool
}

// ErrEnrolledByHypAware refuses to join or leave a machine whose enrolment is HypAware's.
var ErrEnrolledByHypAware = fault.WithHint(
	fault.New(fault.AlreadyEnrolled, "HypAware enrolled this machine, and hypkit uses that enrolment as it is"),
	"End it with `hyp leave`, or take the central sink out of hypaware-config.json if that is where it is.")

// MayJoin refuses a machine that is enrolled with another org.
func MayJoin(machine *enrol.Machine, org enrol.Org) error {
	switch {
	case machine.By == enrol.ByHypAware:
		return ErrEnrolledByHypAware
	case machine.By != "" && machine.Differs(org):
		err := fault.New(fault.AlreadyEnrolled, "this machine is enrolled with another org, at %s", machine.URL)
		return fault.WithHint(err, "Run `hyp-policy leave` first.")
	}
	return nil
}

// Record returns the enrolment that the request asks for. What it doesn't give is kept from the present one.
func (r Request) Record(machine *enrol.Machine) (enrol.Record, error) {
	record := enrol.Record{
		Org:      enrol.Org{URL: r.URL},
		JoinedAt: machine.JoinedAt,
		CAFile:   cmp.Or(r.CAFile, machine.CAFile),
		Name:     cmp.Or(strings.TrimSpace(r.Name), machine.Name, defaultName()),
	}
	isUnprintable := func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError }
	if len(record.Name) > longestName || strings.ContainsFunc(record.Name, isUnprintable) {
		return record, fault.New(fault.Usage, "a machine's name is up to %d bytes of printable text", longestName)
	}
	return record, nil
}

func defaultName() string {
	name := cmp.Or(os.Getenv("USER"), "unknown")
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	host, _ := os.Hostname()
	name += "@" + cmp.Or(host, "unknown")
	return strings.ToValidUTF8(name[:min(len(name), longestName)], "")
}

// Prove gets an identity and the org's config for a token.
func Prove(ctx context.Context, machine *enrol.Machine, request Request, token string) (*Proof, error) {
	record, err := request.Record(machine)
	if err != nil {
		return nil, err
	}
	current, _ := machine.Identity() // a damaged one is replaced
	transport := sink.NewTransport(record.CAFile)
	defer transport.Close()
	client, identity, err := central.Join(ctx, record, token, current, transport)
	if err != nil {
		return nil, fmt.Errorf("not joined, and nothing was changed: %w", err)
	}
	record.Claim = cmp.Or(identity.Org(), machine.Claim)
	if err := MayJoin(machine, record.Org); err != nil {
		return nil, err
	}
	p := &Proof{Record: record, noReview: request.NoReview}
	p.Config, p.Unanswered = client.FetchConfig(ctx, "")
	p.Identity = client.Identity()
	p.Changed = current == nil || current.Gateway() != p.Identity.Gateway() ||
		record.Name != machine.Name || record.CAFile != machine.CAFile
	return p, context.Cause(ctx)
}

// Apply adds the enrolment to an edit. Only a machine that wasn't enrolled gets a review window.
func (p *Proof) Apply(editor *snapshot.Editor) error {
	machine := editor.Machine
	if err := MayJoin(machine, p.Record.Org); err != nil {
		return err
	}
	if machine.By == "" {
		p.Record.JoinedAt = time.Now().UTC()
		if !p.noReview {
			editor.OpenWindow(false)
		}
	} else if !p.Changed {
		return nil // a tick refreshes the config and the credential
	}
	editor.Join(p.Record, p.Identity, p.Config)
	return nil
}
