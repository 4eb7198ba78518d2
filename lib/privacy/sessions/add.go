package sessions

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"hypkit/lib/base/facts"
	"hypkit/lib/base/sorted"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
)

// Add takes in the notes, and looks at their directories. It only ever adds to what is known.
func (x *Index) Add(notes *Notes, resolver *dirs.Resolver, now time.Time) error {
	var batch facts.Pending
	if err := x.addPlaces(&batch, notes, resolver); err != nil {
		return err
	}
	if err := x.resolveResults(&batch, notes, resolver); err != nil {
		return err
	}
	if err := x.addMessages(&batch, notes); err != nil {
		return err
	}
	for pair := range notes.links {
		if err := x.addLink(&batch, pair[0], pair[1]); err != nil {
			return err
		}
	}
	x.addFacts(&batch) // the details need the sessions' places
	if err := x.lookAtTouched(&batch, notes, resolver, now); err != nil {
		return err
	}
	for session, all := range notes.details {
		if err := x.addDetails(&batch, session, all, now); err != nil {
			return err
		}
	}
	x.addFacts(&batch)
	return nil
}

func (x *Index) addFacts(batch *facts.Pending) {
	if batch.Len() > 0 {
		x.facts.Add(batch)
		x.changed = true
		x.families = byFamily[Family]{}
	}
}

// lookAtTouched looks for marks on the way to each path that the notes name, and notes the directories there.
func (x *Index) lookAtTouched(batch *facts.Pending, notes *Notes, resolver *dirs.Resolver, now time.Time) error {
	found := map[string]bool{}
	for session, all := range notes.details {
		var seen []dirs.Seen
		for key := range all {
			if key.kind != touched {
				continue
			}
			family, err := x.Family(session)
			if err != nil {
				return err
			}
			if resolver.MayAskAbout(key.subject, family.Places) {
				resolver.Look(key.subject)
				seen = append(seen, resolver.SeenAt(key.subject)...)
			}
		}
		notes.noteSeen(session, seen)
		for _, dir := range seen {
			found[dir.Dir] = true
		}
	}
	for dir := range found {
		x.file.NewDirs[dir] = now.UnixMicro()
		if err := x.addDirectory(batch, dir, true); err != nil {
			return err
		}
	}
	return nil
}

func (x *Index) addDetails(batch *facts.Pending, session policy.SessionKey, added details, now time.Time) error {
	known := details{}
	err := x.eachDetail(session, func(d detail) { known.add(d) })
	wasKnown := len(known) > 0
	for _, d := range added {
		if d.kind == began {
			d.time = min(d.time, now.UnixMicro())
		}
		if !known.add(d) {
			continue
		}
		batch.Add(factKey(detailOfSession, uint64(session)), d.encode())
		if wasKnown {
			x.grown[session] = true
		}
	}
	return err
}

// noteGrowth notes that more is now known of a session, if any of it was before.
func (x *Index) noteGrowth(session policy.SessionKey) {
	wasKnown, err := x.has(factKey(detailOfSession, uint64(session)))
	if wasKnown || err != nil {
		x.grown[session] = true
	}
}

// TakeGrown returns the sessions that were known, and of which more has been learnt since the last call.
// An export may be sending their earlier rows.
func (x *Index) TakeGrown() []policy.SessionKey {
	grown := slices.Collect(maps.Keys(x.grown))
	clear(x.grown)
	return grown
}

// addMessages links each session to the first one that held the same message.
func (x *Index) addMessages(batch *facts.Pending, notes *Notes) error {
	slices.SortFunc(notes.messages, func(a, b sessionMessage) int { return cmp.Compare(a.message, b.message) })
	var holder policy.SessionKey
	var room [8]byte
	for i, held := range notes.messages {
		if i == 0 || held.message != notes.messages[i-1].message {
			key := factKey(holderOfMessage, held.message)
			holders, err := x.facts.Get(key)
			if err != nil {
				return err
			}
			if len(holders) > 0 {
				holder = decodeSession(holders[0])
			} else {
				holder = held.session
				batch.Add(key, binary.LittleEndian.AppendUint64(room[:0], uint64(holder)))
			}
		}
		notes.link(holder, held.session)
	}
	return nil
}

func (x *Index) addLink(batch *facts.Pending, a, b policy.SessionKey) error {
	links, err := x.facts.Get(factKey(linkedSession, uint64(a)))
	if err != nil || slices.ContainsFunc(links, func(link []byte) bool { return decodeSession(link) == b }) {
		return err
	}
	batch.Add(factKey(linkedSession, uint64(a)), binary.LittleEndian.AppendUint64(nil, uint64(b)))
	batch.Add(factKey(linkedSession, uint64(b)), binary.LittleEndian.AppendUint64(nil, uint64(a)))
	x.noteGrowth(a)
	x.noteGrowth(b)
	return nil
}

func (x *Index) addClients(clients map[string]bool) {
	all := sorted.Union(x.file.Clients, sorted.Keys(clients))
	x.changed = x.changed || len(all) > len(x.file.Clients)
	x.file.Clients = all
}
