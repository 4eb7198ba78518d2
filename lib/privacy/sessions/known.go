package sessions

import "hypkit/lib/privacy/policy"

// Knows reports whether the index has a place or a relative of the session. It is quicker than Family.
func (x *Index) Knows(session policy.SessionKey) (bool, error) {
	hasPlace, err := x.has(factKey(placeOfSession, uint64(session)))
	if hasPlace || err != nil {
		return hasPlace, err
	}
	return x.has(factKey(linkedSession, uint64(session)))
}

// IDs returns the id of every session of which a line has been read, pruned or not, perhaps more than once.
func (x *Index) IDs() (ids []string, err error) {
	err = x.eachFact(detailOfSession, func(_ uint64, value []byte) {
		if detailKind(value[0]) == began {
			ids = append(ids, decodeDetail(value).subject)
		}
	})
	return ids, err
}
