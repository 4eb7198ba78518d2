package cutoff_test

import (
	"slices"
	"testing"

	"hypkit/lib/base/catalog"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/policy"
)

var (
	codex      = policy.Rule{Kind: policy.Client, Name: "codex"}
	claude     = policy.Rule{Kind: policy.Client, Name: "claude"}
	home       = policy.Rule{Kind: policy.Directory, Name: "/home", Dir: "/home"}
	homeNotDev = policy.Rule{Kind: policy.Directory, Name: "/home", Dir: "/home", Except: []string{"/home/dev"}}
	dev        = policy.Rule{Kind: policy.Directory, Name: "/home/dev", Dir: "/home/dev"}
	earlierOrg = policy.Rule{Kind: policy.EarlierOrg}
	everything = policy.Rule{Kind: policy.Everything}
	watermark  = policy.Rule{Kind: policy.PassedByHypAware, Partition: "p", UpTo: 50}
)

func at(time int64, rule policy.Rule) cutoff.Cutoff { return cutoff.Cutoff{Rule: rule, At: time} }

func TestACutoffHoldsWhatItsRuleCoveredUpToItsTime(t *testing.T) {
	// The row is number 50 of partition p. It is codex's, was made in /home/dev, and is dated 100.
	messages, _ := catalog.Lookup(catalog.Messages)
	row := policy.Row{Dataset: messages, Partition: "p", Client: "codex", Source: "codex", Cwd: "/home/dev"}
	session := &policy.Session{Dirs: []policy.Dir{{Path: row.Cwd}}}
	lowerWatermark := policy.Rule{Kind: policy.PassedByHypAware, Partition: "p", UpTo: 49}
	otherWatermark := policy.Rule{Kind: policy.PassedByHypAware, Partition: "q", UpTo: 50}
	for _, c := range []struct {
		name    string
		cutoffs cutoff.List
		want    policy.Reason
	}{
		{"no cutoff", nil, policy.None},
		{"dated before it", cutoff.List{at(101, codex)}, policy.HeldBack},
		{"dated at it", cutoff.List{at(100, codex)}, policy.HeldBack},
		{"dated after it", cutoff.List{at(99, codex)}, policy.None},
		{"another client's", cutoff.List{at(101, claude)}, policy.None},
		{"a directory's", cutoff.List{at(101, home)}, policy.HeldBack},
		{"the old rule made an exception", cutoff.List{at(101, homeNotDev)}, policy.None},
		{"any one is enough", cutoff.List{at(99, codex), at(101, dev)}, policy.HeldBack},
		{"for the org alone", cutoff.List{at(101, earlierOrg)}, policy.EarlierOrg},
		{"one for all comes before that", cutoff.List{at(101, earlierOrg), at(101, codex)}, policy.HeldBack},
		{"at a watermark", cutoff.List{at(101, watermark)}, policy.PassedByHypAware},
		{"above a watermark", cutoff.List{at(101, lowerWatermark)}, policy.None},
		{"another partition's watermark", cutoff.List{at(101, otherWatermark)}, policy.None},
	} {
		index := cutoff.NewIndex(c.cutoffs, false)
		covering := index.Covering(index.CoveringSession(session), index.CoveringRow(row))
		if got := covering.Judge(50, 100); got.Reason != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got.Reason, c.want)
		}
	}
}

func TestACutoffIsDroppedOnlyForOneThatCoversAllThatItDid(t *testing.T) {
	for _, c := range []struct {
		name       string
		old, added cutoff.Cutoff
		want       []int64 // the times of those that are kept
	}{
		{"the same rule, later", at(1, codex), at(2, codex), []int64{2}},
		{"the same rule, after the clock was set back", at(2, codex), at(1, codex), []int64{2}},
		{"another client", at(1, codex), at(2, claude), []int64{1, 2}},
		{"the directory above", at(1, dev), at(2, home), []int64{2}},
		{"a directory below", at(1, home), at(2, dev), []int64{1, 2}},
		{"above, but with an exception for it", at(1, dev), at(2, homeNotDev), []int64{1, 2}},
		{"for the org alone", at(1, codex), at(2, earlierOrg), []int64{1, 2}},
		{"everything", at(1, codex), at(2, everything), []int64{2}},
	} {
		var got []int64
		for _, kept := range (cutoff.List{c.old}).With(c.added.At, &c.added.Rule) {
			got = append(got, kept.At)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: kept %v, want %v", c.name, got, c.want)
		}
	}
}
