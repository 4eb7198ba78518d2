// Package enrol knows where a machine sends: its org and credential, the config layers, and its
// blob destinations. The enrolment is hypkit's own, or the one that HypAware made.
//
//	machine, err := enrol.Load(state, watch)
//	machine.By             // ByHypkit, ByHypAware, or "" if it isn't enrolled
//	machine.Managed()      // the clients that the org's config names, which can't be opted out
//	machine.Destinations() // each blob store, and then the org's server
package enrol

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/config"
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
	Name     string    `json:"name,omitempty"` // that the machine goes by at the org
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
	Local, Central config.Layer
	// HasCentralLayer is false if the machine isn't enrolled, or only has a sink in its local config.
	HasCentralLayer bool
	// Answered says that the org has answered a request for its config, which rows must wait for.
	Answered bool
	Stores   []Destination

	SinkName       string   // HypAware's name for its central sink
	BootstrapToken string   // HypAware's; hypkit doesn't keep its own
	Captured       []string // the sources that HypAware's own config layers turn on

	state        statefile.Dir
	identityPath string
	orgConfig    OrgConfig // hypkit's copy, if it has a valid one
	copyApplies  bool
	layerTime    time.Time // when HypAware's central layer was written
}

func recordPath(state statefile.Dir) string   { return state.HypkitPath("enrolment.json") }
func identityPath(state statefile.Dir) string { return state.HypkitPath("identity.json") }

// LocalLayerPath returns where the owner's own config is, if there is one.
func (m *Machine) LocalLayerPath() string {
	return cmp.Or(os.Getenv("HYP_CONFIG"), filepath.Join(filepath.Dir(string(m.state)), "hypaware-config.json"))
}

// Load reads the machine's enrolment. With an error, it still returns what could be read.
func Load(state statefile.Dir, watch *statefile.Watch) (*Machine, error) {
	m := &Machine{state: state}
	localErr := m.loadLocal(watch)
	storesErr := m.loadStores(watch)
	ownErr := m.loadOwn(watch)
	own := m.Record
	theirsErr := m.loadHypAware(watch)
	var conflict error
	if own.URL != "" && m.By == ByHypAware && own.Differs(m.Org) {
		conflict = errors.New("hypkit and HypAware have each enrolled this machine, with different orgs")
		conflict = fault.WithHint(conflict, "End one: `hyp-policy leave` for %s, or `hyp leave`.", own.URL)
	}
	return m, errors.Join(localErr, storesErr, ownErr, theirsErr, conflict, m.refuseNewLayout())
}

func (m *Machine) loadLocal(watch *statefile.Watch) error {
	path := m.LocalLayerPath()
	found, err := watch.Read(path, &m.Local)
	if !found && os.Getenv("HYP_CONFIG") != "" {
		err := fmt.Errorf("HYP_CONFIG names %s, which doesn't exist", path)
		return fault.WithHint(err, "Nothing is sent, since it may restrict what syncs.")
	}
	m.Captured = m.Local.Sources()
	return notOursToRepair(err)
}

func (m *Machine) loadOwn(watch *statefile.Watch) error {
	var record Record
	found, err := watch.Read(recordPath(m.state), &record)
	if !found || err != nil {
		return err
	}
	m.By = ByHypkit
	m.Record = record
	m.HasCentralLayer = true
	m.identityPath = identityPath(m.state)
	var stored OrgConfig
	found, err = watch.Load(m.orgConfigPath(), &stored)
	if found && err == nil {
		m.useCopy(stored)
	}
	return err
}

// Assume makes this the machine that a join would leave, for a preview. answer may be nil.
func (m *Machine) Assume(record Record, answer *OrgConfig) {
	m.By = ByHypkit
	m.Record = record
	if answer != nil {
		m.useCopy(*answer)
	}
}

// Managed returns the clients that the org's config names, sorted.
func (m *Machine) Managed() []string { return m.Central.Sources() }

// Join writes the enrolment, last of all its files. The caller holds the policy lock. answer is nil
// if the org has not answered the request for its config.
func Join(state statefile.Dir, record Record, identity Identity, answer *OrgConfig) error {
	path := ownConfigPath(state)
	if !HasOwnEnrolment(state) { // a config that is here is an interrupted leave's
		if err := statefile.Discard(path); err != nil {
			return err
		}
	}
	if answer != nil {
		if err := answer.saveAtJoin(path); err != nil {
			return err
		}
	}
	if err := statefile.Save(identityPath(state), identity); err != nil {
		return err
	}
	record.Version = statefile.V1
	return statefile.Save(recordPath(state), record)
}

// Leave removes hypkit's enrolment, first of all its files, and every copy of the credential. The
// caller holds the policy lock.
func Leave(state statefile.Dir) (wasEnrolled bool, err error) {
	wasEnrolled = HasOwnEnrolment(state)
	if err := statefile.Discard(recordPath(state)); err != nil {
		return wasEnrolled, err
	}
	return wasEnrolled, errors.Join(statefile.Erase(identityPath(state)), statefile.Erase(ownConfigPath(state)))
}

// whileEnrolled writes under the policy lock, unless a leave or another join has come between.
func (m *Machine) whileEnrolled(ctx context.Context, write func() error) error {
	return m.state.WithLock(ctx, statefile.PolicyLock, func() error {
		now, _ := Load(m.state, nil)
		if now.By != m.By || now.URL != m.URL || !now.JoinedAt.Equal(m.JoinedAt) {
			return errors.New("the enrolment changed while this ran")
		}
		return write()
	})
}

// HasOwnEnrolment reports whether hypkit has enrolled the machine, even if that record is damaged.
func HasOwnEnrolment(state statefile.Dir) bool { return statefile.Exists(recordPath(state)) }
