package test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"hypkit/test/homes"
)

// TestKill kills each writing command at random instants, and runs it again until it gets through.
// A stale lock or a torn file would fail a rerun.
func TestKill(t *testing.T) {
	goal, seed := 60, uint64(1)
	if *soak {
		goal, seed = 1000, rand.Uint64()
	}
	k := &killer{dice: rand.New(rand.NewPCG(seed, 0)), takes: map[string]time.Duration{}, kills: map[string]int{}}
	for k.total < goal {
		k.machine = newMachine(t)
		k.live()
	}
	t.Logf("seed %d, %d kills: %v", seed, k.total, k.kills)
}

type killer struct {
	*machine
	dice  *rand.Rand
	takes map[string]time.Duration // the last whole run of each command
	kills map[string]int
	total int
}

// run makes attempts that may be killed, most of them for an export, and then one that isn't.
func (k *killer) run(stdin string, words ...string) {
	for attempt := 0; ; attempt++ {
		var said strings.Builder
		command := k.command(stdin, words...)
		command.Stderr = &said
		start := time.Now()
		check(k.t, command.Start())
		limit := k.takes[words[0]]
		if limit > 0 && (attempt < 1 || attempt < 10 && words[0] == "hyp-export") {
			kill := time.AfterFunc(time.Duration(k.dice.Int64N(int64(limit))), func() { _ = command.Process.Kill() })
			defer kill.Stop()
		}
		err := command.Wait()
		if err == nil {
			k.takes[words[0]] = max(time.Since(start), limit*9/10)
			return
		}
		if command.ProcessState.ExitCode() != -1 {
			k.t.Fatalf("%s after %d kills: %v: %s", words, attempt, err, &said)
		}
		k.kills[words[0]]++
		k.total++
	}
}

func (k *killer) live() {
	lake := k.home + "/lake"
	k.run("", "hyp-policy", "dest", "add", "lake", "file://"+lake)
	k.run("", "hyp-policy", "client", "codex", "local-only")
	var eligible []string
	for range 3 {
		public, ids := k.rows("public", "claude", "/work", 1+k.dice.IntN(150), 1+k.dice.IntN(100_000))
		local, _ := k.rows("local", "codex", "/work", 3, 10)
		private, _ := k.rows("private", "claude", "/private", 3, 10)
		eligible = append(eligible, ids...)
		k.run("", "hyp-policy", "dir", "/private", "local-only")
		k.run(local+public+private, "hyp-ingest")
		k.run("", "hyp-policy", "dir", "/private", "unset")
		k.run("", "hyp-export")
	}
	holdsOnce(k.t, "the server", k.server.lines(""), eligible)
	holdsOnce(k.t, "the lake", newLakeLines(k.t, lake, map[string]bool{}), eligible)
	k.run("", "hyp-status", "--check")
	k.server.reset()
	check(k.t, os.RemoveAll(k.home))
}

// TestKillDuringTheUpgrade kills the first writing command that meets state of version 1.
func TestKillDuringTheUpgrade(t *testing.T) {
	k := &killer{dice: rand.New(rand.NewPCG(1, 0)), takes: map[string]time.Duration{}, kills: map[string]int{}}
	for k.total < 20 {
		k.machine = &machine{t: t, home: t.TempDir()}
		homes.Unpack(t, "state-1", k.home+"/.hyp")
		k.run("", "hyp-policy", "client", "pi", "local-only")
		pending := succeed(t, k.home+"/.hyp/hypaware", "", "hyp-export", "--print")
		holdsOnce(t, "the plan", slices.Collect(strings.Lines(pending)), []string{"pending-0", "pending-too-0"})
	}
}
