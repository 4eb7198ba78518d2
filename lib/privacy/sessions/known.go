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
