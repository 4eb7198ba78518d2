package ledger

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/seam"
)

// Rows is a set of row keys that is stored packed.
type Rows struct{ *roaring64.Bitmap }

// MarshalJSON packs the set.
func (r Rows) MarshalJSON() ([]byte, error) {
	r.RunOptimize()
	data, err := r.ToBytes()
	return slices.Concat([]byte(`"`), statefile.Pack(data), []byte(`"`)), err
}

// UnmarshalText unpacks the set.
func (r *Rows) UnmarshalText(text []byte) error {
	data, err := statefile.Unpack(text)
	if r.Bitmap = roaring64.New(); err != nil {
		return err
	}
	return r.UnmarshalBinary(data)
}

// Partition is what became of one partition's rows.
type Partition struct {
	Sent      Rows             `json:"sent"`
	Withheld  Rows             `json:"withheld"`
	Inherited Rows             `json:"inherited"` // passed by HypAware's exporter
	Aside     Rows             `json:"set_aside"`
	Flights   map[string]*Rows `json:"in_flight"` // by batch id
	Witnesses cache.Witnesses  `json:"witnesses,omitempty"`

	// The rest is a cursor's alone.
	Done      statefile.Hashes `json:"done,omitempty"`  // units with no pending or set-aside row
	Stamp     string           `json:"stamp,omitempty"` // of the partition when all its units were done
	Calls     statefile.Hashes `json:"sensitive_calls,omitempty"`
	TriedAt   int64            `json:"set_aside_tried_at,omitempty"` // in seconds
	Watermark *Watermark       `json:"watermark,omitempty"`
}

// Watermark is what a cursor knows of HypAware's watermark for the partition.
type Watermark struct {
	Seen    *uint64 `json:"seen,omitempty"` // the last value that HypAware gave it
	FromNow bool    `json:"from_now,omitempty"`
}

func newPartition() *Partition {
	return &Partition{
		Sent: Rows{roaring64.New()}, Withheld: Rows{roaring64.New()}, Inherited: Rows{roaring64.New()}, Aside: Rows{roaring64.New()},
		Flights: map[string]*Rows{},
	}
}

func (p *Partition) sets() []Rows { return []Rows{p.Sent, p.Withheld, p.Inherited, p.Aside} }

func (p *Partition) isWhole() bool {
	for _, rows := range p.Flights {
		if rows == nil {
			return false
		}
	}
	return p.Flights != nil && !slices.ContainsFunc(p.sets(), func(rows Rows) bool { return rows.Bitmap == nil })
}

// Unpassed returns those of the rows that were neither sent nor passed over.
func (p *Partition) Unpassed(rows *roaring64.Bitmap) *roaring64.Bitmap {
	left := roaring64.AndNot(rows, p.Sent.Bitmap)
	left.AndNot(p.Withheld.Bitmap)
	left.AndNot(p.Inherited.Bitmap)
	return left
}

// Renumbered reports whether the survey's numbers mean other rows than the record's do, as after a
// rebuild. Where nothing shows either way it says yes, since a repeat is better than a gap.
func (p *Partition) Renumbered(survey *seam.Survey) bool {
	confirmed, contradicted := p.Witnesses.Compare(survey.Found)
	if contradicted || confirmed || slices.ContainsFunc(survey.Units, p.Done.Contains) {
		return contradicted
	}
	recorded := p.sets()
	for _, rows := range p.Flights {
		recorded = append(recorded, *rows)
	}
	return slices.ContainsFunc(recorded, func(rows Rows) bool { return rows.Intersects(survey.All) })
}

// Align makes the record agree with a survey, which must be complete if the rows were renumbered.
// Numbers that have left the cache are forgotten, in case other rows come to have them.
func (p *Partition) Align(survey *seam.Survey) {
	if p.Renumbered(survey) {
		watermark := p.Watermark
		*p = *newPartition()
		p.Watermark = watermark
	}
	if survey.Complete {
		for _, rows := range p.sets() {
			rows.And(survey.All)
		}
		for id, rows := range p.Flights {
			if rows.And(survey.All); rows.IsEmpty() {
				delete(p.Flights, id)
			}
		}
		p.Witnesses, p.Calls = nil, nil
	}
	p.Witnesses, p.Calls = p.Witnesses.With(survey.Sample), statefile.NewHashes(p.Calls, survey.Calls)
}
