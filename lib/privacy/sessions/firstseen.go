package sessions

import (
	"encoding/binary"
	"math"

	"hypkit/lib/base/facts"
	"hypkit/lib/cache"
)

// FirstSeen says that a row with this identity had been in the cache by a time, in microseconds.
type FirstSeen struct {
	Identity uint64
	At       int64
}

// RecordFirstSeen adds the sightings that are earlier than what is known.
func (x *Index) RecordFirstSeen(sightings []FirstSeen) error {
	var batch facts.Pending
	var room [8]byte
	for _, sighting := range sightings {
		known, err := x.firstSeen(sighting.Identity)
		if err != nil {
			return err
		}
		if sighting.At < known {
			at := binary.LittleEndian.AppendUint64(room[:0], uint64(sighting.At))
			batch.Add(factKey(firstSeenOfRow, sighting.Identity), at)
			x.file.HasFirstSeen = true
		}
	}
	x.addFacts(&batch)
	return nil
}

// firstSeen returns math.MaxInt64 for an identity that isn't recorded.
func (x *Index) firstSeen(identity uint64) (int64, error) {
	earliest := int64(math.MaxInt64)
	key := factKey(firstSeenOfRow, identity)
	err := x.facts.Range(key, key, func(_ uint64, at []byte) {
		earliest = min(earliest, int64(binary.LittleEndian.Uint64(at)))
	})
	return earliest, err
}

// GoesByDatesAlone reports whether DateOf gives every row its own date.
func (x *Index) GoesByDatesAlone() bool { return !x.file.HasFirstSeen }

// DateOf returns the time by which cutoffs judge a row: its date, or when it was first seen if that is
// earlier. It is safe for concurrent use.
func (x *Index) DateOf(row *cache.Row) (int64, error) {
	date := row.Time()
	if x.GoesByDatesAlone() {
		return date, nil
	}
	earliest := int64(math.MaxInt64)
	if date != cache.Undated {
		earliest = date
	}
	identities := row.Identities()
	// State of version 1 knew a row with no part_id by its fingerprint.
	for _, identity := range [...]uint64{identities[0], identities[1], row.Fingerprint()} {
		seen, err := x.firstSeen(identity)
		if err != nil {
			return 0, err
		}
		earliest = min(earliest, seen)
	}
	if earliest == math.MaxInt64 {
		return cache.Undated, nil // it should have been recorded, so it gets the date that every cutoff covers
	}
	return earliest, nil
}
