package snapshot

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"hypkit/lib/base/journal"
	"hypkit/lib/base/sorted"
	"hypkit/lib/base/statefile"
	"hypkit/lib/privacy/cutoff"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/policy"
)

// draft is the policy as an edit leaves it.
type draft struct {
	cutoff.Seen
	unset    []string // directories of which all that is remembered is forgotten
	unlisted []string // directories that lose a mark which a rename gave them

	memory *dirs.Memory // with what the edit found on disk; nil unless Seen is set
	joins  *assumedJoin // or nil
}

// assumedJoin is the enrolment that a preview assumes.
type assumedJoin struct {
	record enrol.Record
	answer *enrol.OrgConfig
}

func (d *draft) forgets() bool { return d != nil && len(d.unset)+len(d.unlisted) > 0 }

// assume has the machine be enrolled as the draft assumes, if it does.
func (d *draft) assume(machine *enrol.Machine) *assumedJoin {
	if d == nil || d.joins == nil {
		return nil
	}
	machine.Assume(d.joins.record, d.joins.answer)
	return d.joins
}

// preview returns the owner's files as they would be after the edit, and adds what it found to the memory.
func (d *draft) preview(files ownersFiles, memory *dirs.Memory) ownersFiles {
	if d == nil || d.memory == nil {
		return files
	}
	memory.Add(d.memory)
	files.Stored = d.Stored
	files.Marks = d.Marks
	files.Sessions = d.Sessions
	files.Recalled = d.Recalled
	files.Synced = d.Synced
	files.Window = d.Window
	files.lacksStore = false
	return files
}

// Editor collects changes to the policy. Nothing is written until the edit has returned without error.
type Editor struct {
	*Snapshot // the policy before the edit
	Disk      *dirs.Resolver
	draft     draft
	enrolment []func() error
	log       []string
}

// Edit calls edit under the policy lock, writes its changes, and returns the policy after them.
// Whatever was loosened has its cutoff by then. No export can miss the edit, since it compares the
// files before each request. With dryRun no file changes, and the result is what the policy would be.
func Edit(ctx context.Context, state statefile.Dir, dryRun bool, notify Notify, edit func(*Editor) error) (
	after *Snapshot, err error,
) {
	if dryRun {
		return previewEdit(ctx, state, notify, edit)
	}
	unlock, err := state.Lock(ctx, statefile.PolicyLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	before, err := loadAndSave(ctx, state, Writing, nil)
	if err != nil {
		return nil, err
	}
	notify(before.Notices)
	editor := newEditor(before)
	if err := edit(editor); err != nil {
		return nil, err
	}
	if err := editor.write(); err != nil {
		return nil, err
	}
	after, err = loadAndSave(context.WithoutCancel(ctx), state, Writing, &editor.draft)
	if err != nil {
		return nil, err
	}
	notify(after.Notices)
	return after, journal.Append(ctx, state, journal.Changes(editor.log...)...)
}

func previewEdit(ctx context.Context, state statefile.Dir, notify Notify, edit func(*Editor) error) (*Snapshot, error) {
	before, err := Open(ctx, state, Counting, notify)
	if err != nil {
		return nil, err
	}
	return before.AsIfEdited(ctx, edit)
}

// AsIfEdited returns the policy as it would be after an edit, for counting. It changes no file.
func (s *Snapshot) AsIfEdited(ctx context.Context, edit func(*Editor) error) (*Snapshot, error) {
	editor := newEditor(s)
	if err := edit(editor); err != nil {
		return nil, err
	}
	after, _ := load(ctx, s.State, Counting, &editor.draft)
	return after, after.Damage
}

// AsIfJoined returns the policy as it would be after a join, so that the owner can review it first. It
// changes no file. answer is nil if the org has not answered the request for its config.
func AsIfJoined(ctx context.Context, state statefile.Dir, record enrol.Record, answer *enrol.OrgConfig) *Snapshot {
	joined, _ := load(ctx, state, Previewing, &draft{joins: &assumedJoin{record, answer}})
	return joined
}

func newEditor(before *Snapshot) *Editor {
	disk := before.NewResolver()
	start := draft{Seen: before.Policy, memory: disk.Memory(), joins: before.joins}
	return &Editor{Snapshot: before, Disk: disk, draft: start}
}

// write puts the enrolment last, so that an interrupted join sends too little and never too much.
func (e *Editor) write() error {
	before, after := e.Policy, e.draft.Seen
	var steps []func() error
	e.Disk.Finish()
	if !e.Disk.TakeFound().IsEmpty() { // first, so that what the edit lifts from those leaves a cutoff
		steps = append(steps, func() error { return e.draft.memory.Save(e.State) })
	}
	writeIf := func(changed bool, path string, document any) {
		if changed {
			steps = append(steps, func() error { return statefile.WriteJSON(path, document) })
		}
	}
	storeChanged := after.HasStore != before.HasStore || !slices.Equal(after.Stored, before.Stored)
	writeIf(storeChanged, policy.ClientsPath(e.State), policy.NewClientStore(after.Stored))
	writeIf(!slices.Equal(after.Marks, before.Marks), policy.DirsPath(e.State), policy.NewDirList(after.Marks))
	marks := policy.NewSessionMarks(after.Settings)
	if !reflect.DeepEqual(marks, policy.NewSessionMarks(before.Settings)) {
		steps = append(steps, func() error { return statefile.Save(policy.SessionMarksPath(e.State), marks) })
	}
	if after.Window != before.Window && after.Window == (policy.Window{}) {
		steps = append(steps, func() error { return statefile.Remove(policy.ReviewPath(e.State)) })
	} else {
		writeIf(after.Window != before.Window, policy.ReviewPath(e.State), policy.NewReviewMarker(after.Window))
	}
	for _, step := range append(steps, e.enrolment...) {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// setMember returns a sorted list with or without the item.
func setMember(list []string, item string, isMember bool) []string {
	if isMember {
		return sorted.Union(list, []string{item})
	}
	return sorted.Without(list, []string{item})
}

// SetClient stores a client as local-only or not.
func (e *Editor) SetClient(id string, localOnly bool) {
	e.draft.HasStore = true
	e.draft.Stored = setMember(e.draft.Stored, id, localOnly)
}

// SetSession marks a session as local-only or not. One that may have seen other sessions is exempted from
// the rule on those, by being set to sync.
func (e *Editor) SetSession(id string, localOnly bool) {
	family, err := e.Index.Family(policy.KeyOf(id))
	isExempted := !localOnly && err == nil && family.DrawsOnAll()
	e.draft.Sessions = setMember(e.draft.Sessions, id, localOnly)
	e.draft.Synced = setMember(e.draft.Synced, id, isExempted)
}

// Recall keeps a session local for good.
func (e *Editor) Recall(id string) {
	e.draft.Recalled = setMember(e.draft.Recalled, id, true)
	e.draft.Sessions = setMember(e.draft.Sessions, id, false)
}

// KeepDir marks a directory as local-only or ignore.
func (e *Editor) KeepDir(dir string, class policy.Class) {
	e.unlist(dir)
	e.list(policy.Mark{Dir: dir, Class: class})
}

// SyncDir removes a directory's own entry. It writes an exception only if there was none, or if a
// parent's mark or the folder ask would still withhold the directory, and reports whether it did.
// Otherwise an old opt-in would outrank a later mark on a parent.
func (e *Editor) SyncDir(dir string) (wroteException bool) {
	hadEntry := e.unlist(dir)
	e.draft.unlisted = append(e.draft.unlisted, dir)
	disk := e.Disk.Memory().Marks()
	disk.Dotfiles = nil // no exception overrules those
	disk.Renamed = maps.Clone(disk.Renamed)
	delete(disk.Renamed, dir)
	rules := policy.Compile(policy.Settings{Marks: e.draft.Marks}, disk)
	underMark := slices.ContainsFunc(append(disk.Targets(dir), dir), func(path string) bool {
		return rules.Govern([]policy.Dir{{Path: path}}).Class.Withholds()
	})
	underException := slices.ContainsFunc(e.draft.Marks, func(mark policy.Mark) bool {
		return mark.Class == policy.Full && policy.IsUnder(dir, mark.Dir)
	})
	if hadEntry && !underMark && (!e.draft.FolderAsk || underException) {
		return false
	}
	e.list(policy.Mark{Dir: dir, Class: policy.Full})
	return true
}

// UnsetDir removes a directory's entry, and forgets any .hypignore, symlink, worktree or rename that
// was seen there and is no longer.
func (e *Editor) UnsetDir(dir string) {
	e.unlist(dir)
	e.draft.unset = append(e.draft.unset, dir)
	if e.draft.memory.Dotfiles[dir] != "" && !dirs.HasDotfile(dir) {
		e.log = append(e.log, "dir "+dir+": its .hypignore is forgotten")
	}
}

// unlist removes a directory's entries, and reports whether one of them withheld it.
func (e *Editor) unlist(dir string) (withheld bool) {
	e.Disk.LookAtCwd(dir)
	e.Disk.KeepFollowing(dir, "")
	withheld = e.draft.memory.Renamed[dir] != ""
	e.draft.Marks = slices.DeleteFunc(slices.Clone(e.draft.Marks), func(mark policy.Mark) bool {
		isSame := policy.SameDir(mark.Dir, dir, false)
		withheld = withheld || isSame && mark.Class.Withholds()
		return isSame
	})
	return withheld
}

func (e *Editor) list(mark policy.Mark) {
	e.draft.Marks = policy.NewDirList(append(e.draft.Marks, mark)).Entries
}

// OpenWindow opens the review window, or makes it longer.
func (e *Editor) OpenWindow(byImport bool) {
	window := policy.NewWindow(e.Taken)
	window.ByImport = byImport
	if open := e.draft.Window; open.Until().After(e.Taken) {
		window.UntilMS = max(window.UntilMS, open.UntilMS)
		window.ByImport = byImport || open.ByImport
	}
	e.draft.Window = window
}

// EndWindow ends the review window.
func (e *Editor) EndWindow() {
	e.draft.Window = policy.Window{}
	e.log = append(e.log, "review window ended early")
}

// Join enrols the machine. answer is nil if the org has not answered the request for its config.
func (e *Editor) Join(record enrol.Record, identity enrol.Identity, answer *enrol.OrgConfig) {
	e.draft.HasStore = true // an absent store would mean that the upgrade rule applies
	e.enrolment = append(e.enrolment, func() error { return enrol.Join(e.State, record, identity, answer) })
	if e.Machine.By == "" {
		e.log = append(e.log, "joined "+record.URL)
	}
}

// Leave ends hypkit's own enrolment.
func (e *Editor) Leave() {
	e.enrolment = append(e.enrolment, func() error {
		wasEnrolled, err := enrol.Leave(e.State)
		if wasEnrolled {
			e.log = append(e.log, "left the org")
		}
		return err
	})
}

// SetStores replaces the list of blob destinations, and logs the change in the given words.
func (e *Editor) SetStores(stores []enrol.Destination, change string) {
	e.enrolment = append(e.enrolment, func() error { return enrol.SaveStores(e.State, stores) })
	e.log = append(e.log, change)
}
