package cache

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
)

// Witnesses holds the fingerprints of a few rows, by number. They show later whether a partition's
// numbers still mean the same rows.
type Witnesses map[uint64]uint64

const witnessCount = 32

// Compare checks the witnesses against the fingerprints that a scan found for their numbers.
func (w Witnesses) Compare(found Witnesses) (confirmed, contradicted bool) {
	for key, fingerprint := range w {
		if now, ok := found[key]; ok {
			confirmed, contradicted = confirmed || now == fingerprint, contradicted || now != fingerprint
		}
	}
	return confirmed, contradicted
}

// With returns a sample of both: the lowest number, the highest, and an even spread of the rest.
func (w Witnesses) With(more Witnesses) Witnesses {
	all := Witnesses{}
	maps.Copy(all, w)
	maps.Copy(all, more)
	if keys := slices.Sorted(maps.Keys(all)); len(keys) > witnessCount {
		between := keys[1 : len(keys)-1]
		slices.SortFunc(between, func(a, b uint64) int { return cmp.Compare(lot(a), lot(b)) })
		for _, key := range between[witnessCount-2:] {
			delete(all, key)
		}
	}
	return all
}

// lot orders numbers evenly and the same way every time.
func lot(key uint64) uint64 { return key * 0x9e3779b97f4a7c15 }

// Sampler picks witnesses during a scan, and finds those that it is told to watch for.
type Sampler struct {
	Watched Witnesses
	Found   Witnesses

	picked          Witnesses
	worstLot        uint64
	lowest, highest [2]uint64 // number and fingerprint
}

// See considers one row.
func (s *Sampler) See(row *Row) {
	if row.Key >= Unnumbered {
		return
	}
	if s.picked == nil {
		s.Found, s.picked, s.worstLot, s.lowest[0] = Witnesses{}, Witnesses{}, math.MaxUint64, math.MaxUint64
	}
	if _, ok := s.Watched[row.Key]; ok {
		s.Found[row.Key] = row.Fingerprint()
	}
	if row.Key < s.lowest[0] {
		s.lowest = [2]uint64{row.Key, row.Fingerprint()}
	}
	if row.Key >= s.highest[0] {
		s.highest = [2]uint64{row.Key, row.Fingerprint()}
	}
	if lot(row.Key) < s.worstLot {
		if s.picked[row.Key] = row.Fingerprint(); len(s.picked) > 4*witnessCount {
			s.picked = s.picked.With(nil)
			keys := slices.Sorted(maps.Keys(s.picked))
			s.worstLot = lot(slices.MaxFunc(keys[1:len(keys)-1], func(a, b uint64) int { return cmp.Compare(lot(a), lot(b)) }))
		}
	}
}

// Sample returns the witnesses picked.
func (s *Sampler) Sample() Witnesses {
	if s.picked == nil {
		return nil
	}
	return s.picked.With(Witnesses{s.lowest[0]: s.lowest[1], s.highest[0]: s.highest[1]})
}

// Sample shows the sampler the rows of a few files, spread over the partition.
func (p *Partition) Sample(ctx context.Context, sampler *Sampler) error {
	const files = 8
	return p.Read(nil, func(t *Table) error {
		var some []*File
		for i := len(t.Files) - 1; i >= 0; i -= max(len(t.Files)/files, 1) {
			some = append(some, t.Files[i])
		}
		return t.visit(ctx, some, sampler.See)
	})
}
