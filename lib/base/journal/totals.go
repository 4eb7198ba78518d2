package journal

import (
	"cmp"
	"slices"
)

// Totals counts what left, or would leave. Bytes are those of the rows as NDJSON, uncompressed.
type Totals struct {
	Rows     int64            `json:"rows"`
	Bytes    int64            `json:"bytes"`
	Withheld int64            `json:"withheld"`
	SetAside int64            `json:"set_aside"`
	Clients  []Share          `json:"clients"`
	Masks    map[string]int64 `json:"masks"` // by redaction rule
}

// Share is one client's part of one dataset. Source is "" for rows that name no client.
type Share struct {
	Source  string `json:"source"`
	Dataset string `json:"dataset"`
	Rows    int64  `json:"rows"`
	Bytes   int64  `json:"bytes"`
}

// NewTotals returns zero totals whose lists show in JSON as empty, not null.
func NewTotals() Totals { return Totals{Clients: []Share{}, Masks: map[string]int64{}} }

// AddShare counts rows that leave.
func (t *Totals) AddShare(share Share) {
	t.Rows += share.Rows
	t.Bytes += share.Bytes
	i, found := slices.BinarySearchFunc(t.Clients, share, func(a, b Share) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Dataset, b.Dataset))
	})
	if found {
		t.Clients[i].Rows += share.Rows
		t.Clients[i].Bytes += share.Bytes
	} else {
		t.Clients = slices.Insert(t.Clients, i, share)
	}
}

// Add counts more.
func (t *Totals) Add(more Totals) {
	t.Withheld += more.Withheld
	t.SetAside += more.SetAside
	for _, share := range more.Clients {
		t.AddShare(share)
	}
	for rule, count := range more.Masks {
		if t.Masks == nil {
			t.Masks = map[string]int64{}
		}
		t.Masks[rule] += count
	}
}

// IsZero reports whether nothing was counted.
func (t Totals) IsZero() bool { return t.Rows+t.Withheld+t.SetAside == 0 }
