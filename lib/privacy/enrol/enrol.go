// Package enrol knows where a machine sends: its org and credential, the config layers, and its
// blob destinations. The enrolment is hypkit's own or the one that HypAware made.
package enrol

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
)

// Who enrolled a machine.
const (
	ByHypkit   = "hypkit"
	ByHypAware = "hypaware"
)

// Org identifies an organisation.
type Org struct {
	URL   string `json:"url"`
	Claim string `json:"org"` // from the JWT, if it has one
}

// Differs reports whether the two are known to be different orgs.
func (o Org) Differs(other Org) bool {
	return o.URL != other.URL || o.Claim != other.Claim && o.Claim != "" && other.Claim != ""
}

// Record is hypkit's own enrolment.
type Record struct {
	statefile.Version
	Org
	JoinedAt time.Time `json:"joined_at"`
	CAFile   string    `json:"ca_file,omitempty"`
}

// Validate refuses a record that names no server.
func (r *Record) Validate() error {
	if _, err := ServerURL(r.URL); err != nil {
		return errors.New("it has no server URL")
	}
	return r.Version.Validate()
}

// Machine is a machine's enrolment and configuration at one moment.
type Machine struct {
	By             string // "" if it isn't enrolled
	Record                // URL is "" if there is no server to send to
	Local, Central Layer
	// Answered says that the org has answered a request for its config, which rows must wait for.
	Answered bool
	Stores   []Destination

	SinkName       string // HypAware's name for its central sink
	BootstrapToken string // HypAware's; hypkit doesn't keep its own

	state        statefile.Dir
	identityPath string
	config       OrgConfig
}

func recordPath(state statefile.Dir) string    { return state.HypkitPath("enrolment.json") }
func identityPath(state statefile.Dir) string  { return state.HypkitPath("identity.json") }
func orgConfigPath(state statefile.Dir) string { return state.HypkitPath("org-config.json") }

// Load reads the machine's enrolment. With an error, it still returns what could be read.
func Load(state statefile.Dir, watch *statefile.Watch) (*Machine, error) {
	m := &Machine{state: state}
	found, localErr := watch.Read(localLayerPath(state), &m.Local)
	if !found && os.Getenv("HYP_CONFIG") != "" {
		localErr = fmt.Errorf("HYP_CONFIG names %s, which doesn't exist\nNothing is sent, since it may restrict what syncs.", localLayerPath(state))
	}
	err := errors.Join(theirs(localErr), m.loadStores(watch), m.loadOwn(watch))
	own := m.Record
	err = errors.Join(err, m.loadHypAware(watch))
	if own.URL != "" && m.By == ByHypAware && own.Differs(m.Org) {
		err = errors.Join(err, fmt.Errorf("hypkit and HypAware have each enrolled this machine, with different orgs\nEnd one: `hyp-policy leave` for %s, or `hyp leave`.", own.URL))
	}
	return m, err
}

func (m *Machine) loadOwn(watch *statefile.Watch) error {
	var record Record
	if found, err := watch.Read(recordPath(m.state), &record); !found || err != nil {
		return err
	}
	m.By, m.Record, m.identityPath = ByHypkit, record, identityPath(m.state)
	var config OrgConfig
	found, err := watch.Load(orgConfigPath(m.state), &config)
	if found && err == nil {
		m.Answered, m.config, m.Central = true, config, config.Layer
	}
	return err
}

// Join writes the enrolment, last of all its files. The caller holds the policy lock. config is nil
// if the org has not answered.
func Join(state statefile.Dir, record Record, identity Identity, config *OrgConfig) error {
	var before Record
	if found, _ := statefile.Read(recordPath(state), &before); !found {
		if err := statefile.Discard(orgConfigPath(state)); err != nil { // an interrupted leave's
			return err
		}
	}
	if config != nil {
		if err := config.save(state); err != nil {
			return err
		}
	}
	if err := statefile.Save(identityPath(state), identity); err != nil {
		return err
	}
	record.Version = statefile.V1
	return statefile.Save(recordPath(state), record)
}

// Leave removes hypkit's enrolment, first of all its files. The caller holds the policy lock.
func Leave(state statefile.Dir) (wasEnrolled bool, err error) {
	wasEnrolled, _ = statefile.Read(recordPath(state), &Record{})
	for _, path := range []string{recordPath(state), identityPath(state), identityPath(state) + ".damaged", orgConfigPath(state)} {
		if err := statefile.Discard(path); err != nil {
			return wasEnrolled, err
		}
	}
	return wasEnrolled, nil
}

// whileEnrolled writes under the policy lock, unless a leave or another join has come between.
func (m *Machine) whileEnrolled(ctx context.Context, write func() error) error {
	unlock, err := m.state.Lock(ctx, statefile.PolicyLock)
	if err != nil {
		return err
	}
	defer unlock()
	now, _ := Load(m.state, nil)
	if now.By != m.By || now.URL != m.URL || !now.JoinedAt.Equal(m.JoinedAt) {
		return fault.New(fault.Failed, "the enrolment changed while this ran")
	}
	return write()
}
