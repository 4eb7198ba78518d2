package sessions

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"hypkit/lib/base/facts"
	"hypkit/lib/base/sorted"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
)

// Family is a session with its forks, its subagents, and any session that shares a message with them.
type Family struct {
	Keys   []policy.SessionKey
	Places []dirs.Place
}

// Family returns the family of a session. All its members get the same pointer.
func (x *Index) Family(session policy.SessionKey) (*Family, error) {
	if family := x.families[session]; family != nil {
		return family, nil
	}
	family := &Family{Keys: []policy.SessionKey{session}}
	isMember := map[policy.SessionKey]bool{session: true}
	for i := 0; i < len(family.Keys); i++ {
		member := uint64(family.Keys[i])
		places, err := x.facts.Get(factKey(placeOfSession, member))
		if err != nil {
			return nil, err
		}
		for _, place := range places {
			family.Places = append(family.Places, decodePlace(place))
		}
		links, err := x.facts.Get(factKey(linkedSession, member))
		if err != nil {
			return nil, err
		}
		for _, link := range links {
			if other := decodeSession(link); !isMember[other] {
				isMember[other] = true
				family.Keys = append(family.Keys, other)
			}
		}
	}
	for _, member := range family.Keys {
		x.families[member] = family
	}
	return family, nil
}

// Sighting is what was on disk when rows of one session and place were first seen. It is recorded, so
// that a verdict doesn't change when a directory is deleted or another checkout takes its name.
type Sighting struct {
	WasGone bool
	// Origins are those of the checkout around the cwd, with "" for none. They are empty if the place
	// has a git_remote of its own.
	Origins []string
}

// Sighting returns what is recorded of a place. The session may be "".
func (x *Index) Sighting(session string, place Place) (Sighting, error) {
	sighting, _, err := x.sighting(sessionPlace{policy.KeyOf(session), place})
	return sighting, err
}

func (x *Index) sighting(p sessionPlace) (sighting Sighting, found bool, err error) {
	values, err := x.facts.Get(p.factKey())
	for _, value := range values {
		sighting.WasGone = sighting.WasGone || value[0] == 1
		if p.Remote == "" {
			sighting.Origins = append(sighting.Origins, string(value[1:]))
		}
	}
	return sighting, len(values) > 0, err
}

func (p sessionPlace) factKey() uint64 {
	place := encodePlace(dirs.Place{Cwd: p.Cwd, Remote: p.Remote, RepoRoot: p.RepoRoot})
	return factKey(originOfPlace, xxh3.HashSeed(place, uint64(p.session)))
}

// Add takes in the notes, and looks at their directories.
func (x *Index) Add(notes *Notes, resolver *dirs.Resolver) error {
	var batch facts.Batch
	for place := range notes.places {
		if err := x.addPlace(&batch, place, resolver); err != nil {
			return err
		}
	}
	if err := x.addMessages(&batch, notes); err != nil {
		return err
	}
	for pair := range notes.links {
		if err := x.addLink(&batch, pair[0], pair[1]); err != nil {
			return err
		}
	}
	x.addFacts(&batch)
	return nil
}

func (x *Index) addFacts(batch *facts.Batch) {
	if batch.Len() > 0 {
		x.facts.Add(batch)
		x.changed = true
		clear(x.families)
	}
}

func (x *Index) addPlace(batch *facts.Batch, p sessionPlace, resolver *dirs.Resolver) error {
	if p.Cwd == "" {
		return nil
	}
	before, known, err := x.sighting(p)
	if err != nil {
		return err
	}
	result := resolver.LookAtCwd(p.Cwd)
	remote := policy.RepoName(p.Remote) // the name has no credentials, as a URL may
	origin := policy.RepoName(resolver.Origin(result.Checkout))
	wasGone := result.Real == "" || remote != "" && remote != origin
	if p.Remote != "" {
		origin = "" // the row names its repository itself
	}
	if known {
		if origin != "" && !slices.Contains(before.Origins, origin) {
			batch.Add(p.factKey(), append([]byte{0}, origin...))
		}
		return nil
	}
	place := dirs.Place{Cwd: p.Cwd, Remote: remote, RepoRoot: p.RepoRoot, WasGone: wasGone}
	if err := x.lookForRepo(batch, place, resolver); err != nil {
		return err
	}
	resolver.LookAtPlace(place)
	batch.Add(p.factKey(), append([]byte{flagByte(place.WasGone)}, origin...))
	batch.Add(factKey(knownDirectory, xxh3.HashString(p.Cwd)), []byte(p.Cwd))
	if p.session != noSession {
		batch.Add(factKey(placeOfSession, uint64(p.session)), encodePlace(place))
	}
	return nil
}

// lookForRepo searches the marks for the repository of a worktree that is gone, once for each such place.
func (x *Index) lookForRepo(batch *facts.Batch, place dirs.Place, resolver *dirs.Resolver) error {
	if !place.WasGone || place.Remote == "" {
		return nil
	}
	key := factKey(goneWorktree, xxh3.Hash(encodePlace(place)))
	earlier, err := x.facts.Get(key)
	if err == nil && len(earlier) == 0 {
		resolver.LookBelowAllMarks()
		batch.Add(key, nil)
	}
	return err
}

// addMessages links each session to the first one that held the same message.
func (x *Index) addMessages(batch *facts.Batch, notes *Notes) error {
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

func (x *Index) addLink(batch *facts.Batch, a, b policy.SessionKey) error {
	links, err := x.facts.Get(factKey(linkedSession, uint64(a)))
	if err != nil || slices.ContainsFunc(links, func(link []byte) bool { return decodeSession(link) == b }) {
		return err
	}
	batch.Add(factKey(linkedSession, uint64(a)), binary.LittleEndian.AppendUint64(nil, uint64(b)))
	batch.Add(factKey(linkedSession, uint64(b)), binary.LittleEndian.AppendUint64(nil, uint64(a)))
	return nil
}

func (x *Index) addClients(clients map[string]bool) {
	all := sorted.Union(x.file.Clients, sorted.Keys(clients))
	x.changed = x.changed || len(all) > len(x.file.Clients)
	x.file.Clients = all
}

func decodeSession(value []byte) policy.SessionKey {
	return policy.SessionKey(binary.LittleEndian.Uint64(value))
}

func flagByte(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// encodePlace writes a flag, and then each text after its length.
func encodePlace(place dirs.Place) []byte {
	value := []byte{flagByte(place.WasGone)}
	for _, text := range []string{place.Cwd, place.Remote, place.RepoRoot} {
		value = binary.AppendUvarint(value, uint64(len(text)))
		value = append(value, text...)
	}
	return value
}

func decodePlace(value []byte) dirs.Place {
	place := dirs.Place{WasGone: value[0] == 1}
	rest := value[1:]
	for _, text := range []*string{&place.Cwd, &place.Remote, &place.RepoRoot} {
		length, width := binary.Uvarint(rest)
		*text = string(rest[width:][:length])
		rest = rest[width+int(length):]
	}
	return place
}

// Resolve returns the family as the rules see it, with each of its directories under every spelling.
func (f *Family) Resolve(memory *dirs.Memory) policy.Session {
	session := policy.Session{Keys: f.Keys}
	for _, place := range f.Places {
		session.Cwds = append(session.Cwds, place.Cwd)
		session.Dirs = append(session.Dirs, memory.Dirs(place)...)
	}
	return session
}
