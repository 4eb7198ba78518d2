package sessions

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"hypkit/lib/base/sorted"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
)

// Family is a session with its forks, its subagents, and any session that shares a message with them.
type Family struct {
	Keys []policy.SessionKey
	IDs  []string // of those members of which a line has been read
	dirs.Trail
	HandedTo []string // the sessions that were handed a member's plan or context, or copy one

	workers    []policy.SessionKey // the member that worked in each of the places
	clients    []string
	sources    []detail // of kind drawsOn
	drawsOnAll string
	unplaced   []policy.Unplaced
	summaries  []uint64
	began      int64
}

// byFamily keeps a value for each of the latest families, under the key of every member. So a large family is worked
// out once, and a great many small ones don't fill the memory. The zero value is empty.
type byFamily[T any] struct {
	values   map[policy.SessionKey]*T
	families int
}

func (b *byFamily[T]) put(family *Family, value *T) {
	if b.values == nil {
		b.values = map[policy.SessionKey]*T{}
	}
	for _, member := range family.Keys {
		b.values[member] = value
	}
	b.families++
}

// makeRoom forgets all, if there are many.
func (b *byFamily[T]) makeRoom() {
	const mostFamilies = 512
	if b.families > mostFamilies {
		*b = byFamily[T]{}
	}
}

// Family returns the family of a session.
func (x *Index) Family(session policy.SessionKey) (*Family, error) {
	if family := x.families.values[session]; family != nil {
		return family, nil
	}
	x.families.makeRoom()
	family := &Family{Keys: []policy.SessionKey{session}, began: math.MaxInt64}
	isMember := map[policy.SessionKey]bool{session: true}
	for i := 0; i < len(family.Keys); i++ {
		if err := x.readMember(family, family.Keys[i]); err != nil {
			return nil, err
		}
		links, err := x.facts.Get(factKey(linkedSession, uint64(family.Keys[i])))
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
	family.IDs = sorted.Union(family.IDs)
	family.clients = sorted.Union(family.clients)
	slices.Sort(family.summaries)
	x.families.put(family, family)
	return family, nil
}

func (x *Index) readMember(family *Family, member policy.SessionKey) error {
	places, err := x.facts.Get(factKey(placeOfSession, uint64(member)))
	if err != nil {
		return err
	}
	for _, place := range places {
		family.Places = append(family.Places, decodePlace(place))
		family.workers = append(family.workers, member)
	}
	return x.eachDetail(member, family.add)
}

func (f *Family) add(d detail) {
	switch d.kind {
	case began:
		f.IDs = append(f.IDs, d.subject)
		f.began = min(f.began, d.time)
	case belongsTo:
		f.clients = append(f.clients, d.subject)
	case drawsOn:
		f.sources = append(f.sources, d)
	case handedTo:
		f.HandedTo = append(f.HandedTo, d.subject)
	case drawsOnAll:
		f.drawsOnAll = d.remark
	case unplaced:
		f.unplaced = append(f.unplaced, policy.Unplaced{Cwd: d.subject, Elements: strings.Split(d.remark, "/")})
	case sawDir:
		dir, identity, _ := strings.Cut(d.subject, "\x00")
		f.Seen = append(f.Seen, dirs.Seen{Dir: dir, Identity: identity})
	case summary:
		f.summaries = append(f.summaries, binary.LittleEndian.Uint64([]byte(d.subject)))
	default:
		kind := policy.EvidenceKind(d.kind - touched)
		f.Named = append(f.Named, policy.Evidence{Path: d.subject, Kind: kind, Tool: d.remark, At: d.time})
	}
}

// DrawsOnAll reports whether a member may have seen any other session.
func (f *Family) DrawsOnAll() bool { return f.drawsOnAll != "" }

func decodeSession(value []byte) policy.SessionKey {
	return policy.SessionKey(binary.LittleEndian.Uint64(value))
}
