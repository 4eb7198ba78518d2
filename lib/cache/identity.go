package cache

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"hypkit/lib/base/catalog"
)

// Fingerprint tells this row from another that has the same number in a rebuilt cache. It leaves
// out part_id, which HypAware's compaction can change.
func (r *Row) Fingerprint() uint64 {
	return xxh3.HashStringSeed(r.Origin.Session, uint64(r.Time()))
}

// Identities returns two hashes by which the row is known again. The first is of its part_id, or else
// of its content, and holds in any dataset and under any number. The second is of its number, and
// holds through a compaction that changes the first.
func (r *Row) Identities() [2]uint64 {
	byNumber := xxh3.HashSeed(nil, r.Key) ^ r.Fingerprint()
	if id := r.PartID(); len(id) > 0 {
		return [2]uint64{xxh3.Hash(id), byNumber}
	}
	return [2]uint64{r.contentHash(), byNumber}
}

// contentHash is the same however the row is stored: in columns or not, with its keys in any order,
// with or without its nulls, and with its date in any spelling.
func (r *Row) contentHash() (sum uint64) {
	hasOwnTime := r.HasOwnTime()
	if hasOwnTime {
		sum = uint64(r.Time())
	}
	add := func(name string, value uint64) {
		name = strings.ToLower(name)
		if !hasOwnTime || !slices.Contains(catalog.AnyTimeFields, name) {
			sum += hashMember(name, value)
		}
	}
	for i := range r.Group.Fields {
		field := &r.Group.Fields[i]
		value, err := r.Value(field)
		switch {
		case value == nil || err != nil: // a row that can't be decoded is never sent
		case field.Spread:
			gjson.ParseBytes(value).ForEach(func(key, member gjson.Result) bool {
				add(key.Str, hashJSON(member, 0))
				return true
			})
		default:
			add(field.Name, hashColumn(field.Type, value))
		}
	}
	return sum
}

// hashMember returns 0 for a null value, whose own hash is 0, so that it is as good as absent.
func hashMember(name string, value uint64) uint64 {
	if value == 0 {
		return 0
	}
	return xxh3.HashStringSeed(name, value)
}

// hashColumn agrees with hashJSON on the JSON form of the same value.
func hashColumn(kind catalog.Type, value []byte) uint64 {
	switch {
	case kind == catalog.String:
		return xxh3.Hash(value)
	case kind == catalog.JSON:
		return hashJSON(gjson.ParseBytes(value), 0)
	case kind == catalog.Boolean:
		return hashBool(value[0] != 0)
	case kind == catalog.Double:
		return hashNumber(math.Float64frombits(binary.LittleEndian.Uint64(value)))
	case len(value) == 4:
		return hashNumber(float64(int32(binary.LittleEndian.Uint32(value))))
	}
	return hashNumber(float64(int64(binary.LittleEndian.Uint64(value))))
}

func hashNumber(number float64) uint64 {
	return xxh3.HashSeed([]byte("number"), math.Float64bits(number))
}

func hashBool(value bool) uint64 {
	if value {
		return 1
	}
	return 2
}

func hashJSON(value gjson.Result, depth int) (sum uint64) {
	const deepest = 8 // each level reads its content again, so below this the text is hashed as it is
	switch {
	case value.Type == gjson.Null:
		return 0
	case value.Type == gjson.String:
		return xxh3.HashString(value.Str)
	case value.Type == gjson.Number:
		return hashNumber(value.Num)
	case value.IsBool():
		return hashBool(value.Bool())
	case depth == deepest:
		return xxh3.HashString(value.Raw)
	}
	sum = uint64(value.Raw[0]) // tells {} from []
	value.ForEach(func(key, member gjson.Result) bool {
		sum += hashMember(key.String(), hashJSON(member, depth+1)) // an array's keys are its positions
		return true
	})
	return sum
}
