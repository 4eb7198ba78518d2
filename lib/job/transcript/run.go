package transcript

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"hypkit/lib/agents"
	"hypkit/lib/agents/clients"
	"hypkit/lib/base/fault"
	"hypkit/lib/base/statefile"
	"hypkit/lib/job/imports"
	"hypkit/lib/privacy/added"
)

// maxNamedFiles is how many damaged or unreadable files a report names.
const maxNamedFiles = 10

// run is one import, under the lock.
type run struct {
	*Importer
	list       *added.List
	unreviewed []string // the clients that are being added with --no-review
	offsets    *imports.Offsets
	before     map[string]imports.Report // as the run found them
	plan       *plan
	policy     Policy
	facts      *facts
	result     *Result

	hasNews    bool                        // for the offsets, beside the entries and the reports
	beside     sync.Map                    // by path: the files that sources have asked for
	histories  sync.Map                    // by client: likewise
	formerRows func() (*formerRows, error) // reads them once
}

func (im *Importer) run(ctx context.Context, list *added.List, unreviewed []string) (*Result, error) {
	r := &run{Importer: im, list: list, unreviewed: unreviewed, result: im.newResult(list.Clients)}
	r.formerRows = sync.OnceValues(func() (*formerRows, error) { return r.readFormerRows(ctx) })
	offsets, err := imports.OpenOffsets(im.State)
	if err != nil {
		return r.result, err
	}
	defer offsets.Close()
	r.offsets = offsets
	r.before = maps.Clone(offsets.Reports)
	r.checkVersion()
	r.checkSegments()
	r.plan = makePlan(list.Clients, offsets)
	for _, tree := range r.plan.trees {
		r.noteUnreadable(tree, tree.problems...)
	}
	err = r.readAll(ctx)
	if ctx.Err() != nil {
		return r.result, context.Cause(ctx)
	}
	unsaved := r.finish(err)
	if !r.DryRun {
		imports.NoteUnsaved(r.State, unsaved)
	}
	if err == nil {
		err = unsaved
	}
	return r.result, errors.Join(err, r.result.unreadableError())
}

// readAll reads the changed files in rounds, each of which bounds memory and is committed by itself.
func (r *run) readAll(ctx context.Context) error {
	pending := r.plan.changed
	if len(pending) == 0 {
		return nil
	}
	policy, err := r.Policy()
	if err != nil {
		return err
	}
	r.policy = policy
	r.facts = newFacts(policy)
	for len(pending) > 0 {
		pending, err = r.readRound(ctx, pending)
		if err != nil {
			return err
		}
		if len(pending) == 0 {
			r.plan.forgetVanished()
		}
		r.updateReports(nil)
		r.noteSegments()
		if err := r.saveOffsets(); err != nil {
			return err
		}
	}
	return nil
}

// readBeside is agents.Start.Beside.
func (r *run) readBeside(path string) []byte {
	data, known := r.beside.Load(path)
	if !known {
		data, _ = r.beside.LoadOrStore(path, agents.ReadSmallFile(path))
	}
	return data.([]byte)
}

// historiesOf is agents.Start.HistoriesOf. It looks in the client's usual place, and in those that were added.
func (r *run) historiesOf(id string) []agents.File {
	if files, known := r.histories.Load(id); known {
		return files.([]agents.File)
	}
	client, known := clients.Lookup(id)
	if !known {
		return nil
	}
	roots, _ := client.Home.Roots()
	if i := added.Index(r.list.Clients, id); i >= 0 {
		roots = append(roots, r.list.Clients[i].Roots...)
	}
	slices.Sort(roots)
	var all []agents.File
	for _, root := range slices.Compact(roots) {
		files, _ := agents.List(client.Source, root)
		all = append(all, files...)
	}
	r.histories.Store(id, all)
	return all
}

func (r *run) noteUnreadable(tree *tree, problems ...agents.FileProblem) {
	for id := range tree.Taken {
		client := r.result.Client(id)
		client.Unreadable = append(client.Unreadable, problems...)
	}
}

// finish saves how the run went, if that is news, and ends the waits of the clients that have been read.
func (r *run) finish(failure error) error {
	if fault.ExitOf(failure) == fault.ExitBusy {
		return nil
	}
	saved := maps.Clone(r.offsets.Reports)
	r.updateReports(failure)
	if r.hasNews || r.plan.takenChanged || !reflect.DeepEqual(saved, r.offsets.Reports) {
		if err := r.saveOffsets(); err != nil {
			return err
		}
	}
	changed := false
	for i := range r.list.Clients {
		client := &r.list.Clients[i]
		allRead := failure == nil && (len(r.result.Client(client.ID).Unreadable) == 0 || r.result.ReviewUntil != nil)
		if client.AwaitsReview && allRead {
			client.AwaitsReview = false
			changed = true
		}
		if client.IsBehind() && failure == nil {
			client.ReadUnder = added.Version
			changed = true
		}
	}
	if !changed {
		return nil
	}
	return r.saveClients(r.list)
}

func (r *run) saveOffsets() error {
	r.hasNews = false
	r.plan.takenChanged = false
	if r.DryRun {
		return nil
	}
	return r.offsets.Save()
}

// updateReports makes each client's report what it was before the run, plus the run so far.
func (r *run) updateReports(failure error) {
	for i, client := range r.result.Clients {
		report := r.before[client.ID]
		report.HadFolder = report.HadFolder || slices.ContainsFunc(r.list.Clients[i].Roots, statefile.Exists)
		report.Error = ""
		if failure != nil {
			report.Error = fault.Headline(failure)
		} else if client.Files > 0 || report.LastImport.IsZero() {
			report.LastImport = r.plan.began.UTC().Truncate(time.Second)
		}
		report.Unreadable = append([]agents.FileProblem(nil), firstFew(client.Unreadable)...)
		report.NotUnderstood += client.newBytes
		if client.understood {
			report.NotUnderstood = 0
		}
		report.Rows += client.Rows
		report.DamagedLines += client.DamagedLines
		report.Unplaced += client.Unplaced
		if len(client.DamagedFiles) > 0 {
			older := slices.DeleteFunc(slices.Clone(report.DamagedFiles), func(path string) bool {
				return slices.Contains(client.DamagedFiles, path)
			})
			report.DamagedFiles = firstFew(slices.Concat(client.DamagedFiles, older))
		}
		r.offsets.Reports[client.ID] = report
	}
}

func firstFew[T any](items []T) []T { return items[:min(len(items), maxNamedFiles)] }
