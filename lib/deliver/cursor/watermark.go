package cursor

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"hypkit/lib/base/statefile"
	"hypkit/lib/cache"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/seam"
)

// watermarks are the files by which HypAware's exporter knows how far it has got.
type watermarks struct {
	root string
	// shared says that HypAware is still enrolled. Otherwise they are what `hyp leave` left behind, and
	// are heeded once: the rows that they passed were sent, or were withheld and must stay so.
	shared  bool
	history string
}

func findWatermarks(view *seam.View) *watermarks {
	machine := view.Machine
	instances := machine.PluginPath("sink-instances")
	if machine.By == enrol.ByHypAware {
		return &watermarks{filepath.Join(instances, filepath.Base("/"+machine.SinkName), "watermarks"), true, view.HistoryID()}
	}
	names := []string{enrol.Central}
	entries, _ := os.ReadDir(instances)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(instances, name, "watermarks")); err == nil && info.IsDir() {
			return &watermarks{filepath.Join(instances, name, "watermarks"), false, view.HistoryID()}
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

	Ours *signature `json:"hypkit,omitempty"` // HypAware drops it when it writes

	seq uint64
}

// signature marks a watermark as hypkit's. Such a one says nothing new, and would hide rows that were
// committed late. It counts only beside the history that holds the withheld rows back in its stead.
type signature struct {
	History string  `json:"history"`
	Seq     uint64  `json:"seq"`
	Theirs  *uint64 `json:"theirs"` // HypAware's last value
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

// read returns a partition's watermark, and the last value that HypAware gave it, if any.
func (w *watermarks) read(partition *cache.Partition) (mark *watermark, theirs *uint64, err error) {
	mark = &watermark{}
	if found, err := statefile.Read(w.path(partition), mark); !found || err != nil {
		return mark, nil, err
	}
	if ours := mark.Ours; ours != nil && ours.History == w.history && ours.Seq == mark.seq {
		return mark, ours.Theirs, nil
	}
	return mark, &mark.seq, nil
}

func (w *watermarks) signed(seq, exported uint64, theirs *uint64) *watermark {
	mark := newWatermark(seq, exported)
	mark.Ours = &signature{w.history, seq, theirs}
	return mark
}
