package watermark_test

import (
	"testing"

	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/watermark"
	"hypkit/test/fixture"
)

func TestOnlyAValueOfHypAwaresHoldsRowsBack(t *testing.T) {
	m := fixture.New(t)
	m.Capture("claude", "a", 1)
	snap := m.Snapshot()
	partition := snap.Listing.Partitions[0]
	machine := *snap.Machine
	machine.By = enrol.ByHypAware
	machine.SinkName = "central"
	ours := watermark.Shared(&machine, "this history")
	passedByHypAware := func(set *watermark.Set) uint64 {
		value, err := set.Read(partition)
		m.Check(err)
		return *value.LastByHypAware
	}

	m.Check(statefile.Write(ours.Path(partition), []byte(`{"v":1,"continuation":{"v":1,"seq":"11"}}`)))
	m.Check(ours.Write(partition, watermark.Value{Seq: 14, LastByHypAware: new(passedByHypAware(ours))}))
	if got := passedByHypAware(ours); got != 11 {
		t.Errorf("after hypkit moved it to 14, HypAware has passed %d", got)
	}
	if got := passedByHypAware(watermark.Shared(&machine, "a history that was lost")); got != 14 {
		t.Errorf("without the cutoffs that stood in for it, it holds back up to %d", got)
	}

	m.Check(statefile.Write(ours.Path(partition), []byte(`{"v":1,"continuation":{"v":1,"seq":"x"}}`)))
	if _, err := ours.Read(partition); !statefile.IsDamage(err) {
		t.Errorf("one that can't be understood gives %v", err)
	}
}
