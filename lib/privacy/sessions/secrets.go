package sessions

import (
	"crypto/rand"
	"maps"
	"slices"

	"hypkit/lib/base/facts"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/redact"
)

// This file remembers each session's secrets by their keyed hashes, so that later copies are masked too.

// mostSecrets bounds a session's secrets of each of two kinds: those that are known by their own shape, and the rest.
// So a flood of tokens can't keep out a password.
const mostSecrets = 4096

// secretSet is one session's secrets, with whether each has a shape.
type secretSet struct {
	all    map[redact.Fingerprint]bool
	shaped int
}

// add reports whether the secret was new, and there was room for it.
func (s *secretSet) add(secret redact.Secret) bool {
	ofItsKind := s.shaped
	if !secret.HasShape {
		ofItsKind = len(s.all) - s.shaped
	}
	if _, isKnown := s.all[secret.Fingerprint]; isKnown || ofItsKind >= mostSecrets {
		return false
	}
	if s.all == nil {
		s.all = map[redact.Fingerprint]bool{}
	}
	s.all[secret.Fingerprint] = secret.HasShape
	if secret.HasShape {
		s.shaped++
	}
	return true
}

func (n *maskNotes) remember(session policy.SessionKey, secrets ...redact.Secret) {
	if len(secrets) == 0 {
		return
	}
	if n.secrets == nil {
		n.secrets = map[policy.SessionKey]secretSet{}
	}
	set := n.secrets[session]
	for _, secret := range secrets {
		set.add(secret)
	}
	n.secrets[session] = set
}

// readValue notes the secrets that one of the masker's methods finds, and reports whether it left the value as it was.
// A value on which it fails will not be sent.
func (r *maskReader) readValue(value []byte, mask func([]byte) ([]byte, []redact.Rule, error)) (isHarmless bool) {
	if len(value) == 0 {
		return true
	}
	_, masks, err := mask(value)
	r.remember(r.session, r.masker.Secrets()...)
	return err == nil && len(masks) == 0
}

// readOtherColumns reads the columns beside a row's text and arguments in which a secret can first appear. The rest
// identify the row, or repeat those two.
func (r *maskReader) readOtherColumns() {
	if r.row.Group != r.group {
		r.group = r.row.Group
		r.others = r.others[:0]
		for i, field := range r.group.Fields {
			if field.Spread || field.Name == "system_text" || field.Name == "git_remote" {
				r.others = append(r.others, otherColumn{Field: &r.group.Fields[i]})
			}
		}
	}
	for i := range r.others {
		column := &r.others[i]
		value, entry := column.Values.Get(r.row.Index)
		isRepeat := entry >= 0 && entry == column.entry && r.session == column.session
		column.entry, column.session = entry, r.session
		switch {
		case isRepeat:
		case column.Spread:
			r.readValue(value, r.masker.Fields)
		default:
			r.readValue(value, r.masker.Text)
		}
	}
}

// otherColumn is such a column, with the entry of its dictionary that was last read, and for which session.
type otherColumn struct {
	*cache.Field
	entry   int
	session policy.SessionKey
}

func (x *Index) addSecrets(found map[policy.SessionKey]secretSet) error {
	var pending facts.Pending
	for session, secrets := range found {
		known, err := x.secretsOf(session)
		if err != nil {
			return err
		}
		for fingerprint, hasShape := range secrets.all {
			if known.add(redact.Secret{Fingerprint: fingerprint, HasShape: hasShape}) {
				pending.Add(factKey(secretOfSession, uint64(session)), append(fingerprint[:], flagByte(hasShape)))
			}
		}
	}
	x.addFacts(&pending)
	return nil
}

func (x *Index) secretsOf(session policy.SessionKey) (set secretSet, err error) {
	key := factKey(secretOfSession, uint64(session))
	err = x.facts.Range(key, key, func(_ uint64, value []byte) {
		set.add(redact.Secret{Fingerprint: redact.Fingerprint(value), HasShape: value[len(value)-1] == 1})
	})
	return set, err
}

func newKey() []byte {
	var key redact.Key
	_, _ = rand.Read(key[:]) // it never fails
	return key[:]
}

// Key returns the key of the remembered secrets' hashes.
func (m *Masking) Key() redact.Key { return redact.Key(m.index.file.Key) }

// Secrets returns what is remembered of a session's family, and of the sessions that it draws on: a plan may repeat a
// password too. It also returns the members of the family.
func (m *Masking) Secrets(session policy.SessionKey) (*redact.Memory, []policy.SessionKey, error) {
	var secrets []redact.Fingerprint
	var family []policy.SessionKey
	seen := map[policy.SessionKey]bool{}
	for waiting := []policy.SessionKey{session}; len(waiting) > 0; waiting = waiting[1:] {
		members, err := m.index.linkedTo(waiting[0], seen)
		if err != nil {
			return nil, nil, err
		}
		if family == nil {
			family = members
		}
		for _, member := range members {
			set, err := m.index.secretsOf(member)
			if err != nil {
				return nil, nil, err
			}
			secrets = slices.AppendSeq(secrets, maps.Keys(set.all))
			if waiting, err = m.index.appendSources(waiting, member); err != nil {
				return nil, nil, err
			}
		}
	}
	return redact.NewMemory(secrets), family, nil
}

// linkedTo returns the family of a session unless it has been seen, and marks its members as seen.
func (x *Index) linkedTo(session policy.SessionKey, seen map[policy.SessionKey]bool) ([]policy.SessionKey, error) {
	if seen[session] {
		return nil, nil
	}
	seen[session] = true
	members := []policy.SessionKey{session}
	for i := 0; i < len(members); i++ {
		links, err := x.facts.Get(factKey(linkedSession, uint64(members[i])))
		if err != nil {
			return nil, err
		}
		for _, link := range links {
			if other := decodeSession(link); !seen[other] {
				seen[other] = true
				members = append(members, other)
			}
		}
	}
	return members, nil
}

// appendSources appends the sessions that one draws on.
func (x *Index) appendSources(sources []policy.SessionKey, session policy.SessionKey) ([]policy.SessionKey, error) {
	key := factKey(detailOfSession, uint64(session))
	err := x.facts.Range(key, key, func(_ uint64, value []byte) {
		if detailKind(value[0]) == drawsOn {
			sources = append(sources, policy.KeyOf(decodeDetail(value).subject))
		}
	})
	return sources, err
}
