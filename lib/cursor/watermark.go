package cursor

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/cache"
	"hypkit/lib/enrol"
	"hypkit/lib/ledger"
	"hypkit/lib/policy"
	"hypkit/lib/statefile"
)

// watermarks are the files by which HypAware's exporter knows how far it has got.
type watermarks struct {
	root string
	// shared says that HypAware is still enrolled. Otherwise they are what `hyp leave` left behind, and
	// are heeded once: the rows that they passed were sent, or were withheld and must stay so.
	shared bool
}

func findWatermarks(machine *enrol.Machine) *watermarks {
	instances := machine.PluginPath("sink-instances")
	if machine.By == enrol.ByHypAware {
		return &watermarks{filepath.Join(instances, filepath.Base("/"+machine.SinkName), "watermarks"), true}
	}
	names := []string{enrol.Central}
	entries, _ := os.ReadDir(instances)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(instances, name, "watermarks")); err == nil && info.IsDir() {
			return &watermarks{root: filepath.Join(instances, name, "watermarks")}
		}
	}
	return nil
}

func (c *Cursor) shares(partition *cache.Partition) bool {
	return c.theirs != nil && c.theirs.shared && !partition.Own
}

type watermark struct {
	V            int `json:"v"`
	Continuation struct {
		V   int    `json:"v"`
		Seq string `json:"seq"`
	} `json:"continuation"`
	ExportedRowCount uint64 `json:"exportedRowCount"`
	UpdatedAt        string `json:"updatedAt"`

	seq uint64
}

func (w *watermark) Validate() (err error) {
	if w.seq, err = strconv.ParseUint(w.Continuation.Seq, 10, 63); err != nil || w.V != 1 || w.Continuation.V != 1 {
		return errors.New("it is not a watermark of version 1")
	}
	return nil
}

func newWatermark(seq, exported uint64) *watermark {
	w := &watermark{V: 1, ExportedRowCount: exported, UpdatedAt: time.Now().UTC().Format(policy.ISOTime)}
	w.Continuation.V, w.Continuation.Seq = 1, strconv.FormatUint(seq, 10)
	return w
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._=,/-]`)

func (w *watermarks) dir(partition *cache.Partition) string {
	return filepath.Join(w.root, partition.Dataset.Name)
}

func (w *watermarks) path(partition *cache.Partition) string {
	name, nested := strings.CutPrefix(partition.Name, "datasets/"+partition.Dataset.Name+"/")
	if !nested {
		name = "_partition"
	}
	return filepath.Join(w.dir(partition), unsafeInName.ReplaceAllString(name, "_")+".json")
}

func (w *watermarks) hasAny(partition *cache.Partition) bool {
	entries, _ := os.ReadDir(w.dir(partition))
	return len(entries) > 0
}

// inherit passes the rows at or below a watermark that HypAware has moved. One that hypkit wrote
// says nothing new, and would hide rows that were committed late.
func (c *Cursor) inherit(partition *cache.Partition, present *roaring64.Bitmap) error {
	record := c.Of(partition.Name)
	before := record.Watermark
	if !c.shares(partition) && (c.theirs == nil || before == nil) {
		return nil
	}
	var theirs watermark
	found, err := statefile.Read(c.theirs.path(partition), &theirs)
	if err != nil {
		return err
	}
	if record.Watermark = nil; found && c.theirs.shared {
		record.Watermark = &ledger.Watermark{Known: []uint64{theirs.seq}}
	}
	switch {
	case found && (before == nil || !slices.Contains(before.Known, theirs.seq)):
	case !found && before != nil && before.FromNow:
		theirs.seq = cache.Unnumbered - 1
	default:
		return nil
	}
	passed := roaring64.AndNot(record.Unpassed(present), record.Aside.Bitmap)
	passed.RemoveRange(theirs.seq+1, math.MaxUint64)
	record.Inherited.Or(passed)
	return nil
}

// moveWatermark lets HypAware's exporter take over from here.
func (c *Cursor) moveWatermark(partition *cache.Partition) error {
	record := c.Of(partition.Name)
	passed := roaring64.FastOr(record.Sent.Bitmap, record.Withheld.Bitmap, record.Inherited.Bitmap)
	if !c.shares(partition) || passed.IsEmpty() {
		return nil
	}
	var theirs watermark
	found, err := statefile.Read(c.theirs.path(partition), &theirs)
	if err != nil || found && theirs.seq >= passed.Maximum() {
		return err
	}
	next := newWatermark(passed.Maximum(), theirs.ExportedRowCount+record.Sent.GetCardinality())
	record.Watermark = &ledger.Watermark{Known: []uint64{passed.Maximum()}}
	if found {
		next.ExportedRowCount -= record.Sent.Rank(theirs.seq)
		record.Watermark.Known = append(record.Watermark.Known, theirs.seq)
	}
	if err := c.Save(); err != nil { // first, or after a crash the move would pass for HypAware's
		return err
	}
	return statefile.WriteJSON(c.theirs.path(partition), next)
}
