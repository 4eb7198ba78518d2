package policy

import (
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"hypkit/lib/base/sorted"
)

// Settings is all that the owner, the org and HypAware have set. Its lists are sorted.
type Settings struct {
	Clients   []string `json:"clients,omitempty"` // local-only, and not made inert by the org
	Marks     []Mark   `json:"marks,omitempty"`
	Sessions  []string `json:"sessions,omitempty"` // local-only
	Synced    []string `json:"synced,omitempty"`   // that may leave though they draw on all
	Recalled  []string `json:"recalled,omitempty"`
	Purged    []string `json:"purged,omitempty"`
	Repos     []string `json:"sync_repos"` // nil if there is no list; an empty one allows no repository
	FolderAsk bool     `json:"folder_ask,omitempty"`
}

// DiskMarks is what the file system adds to the directory list.
type DiskMarks struct {
	Dotfiles map[string]Class // by the directory that holds a .hypignore
	Renamed  map[string]Class // the later names of directories on the list
	// Names has the directories that were here when they were seen to be withheld: true for a checkout.
	Names map[string]bool
	// Targets returns a path with the symlinks in it resolved, in each way that has been seen. It may be nil.
	Targets  func(path string) []string
	FoldCase bool // a mark is on a volume that ignores case
}

// Compile returns the rules that are in force.
func Compile(settings Settings, disk DiskMarks) *Rules {
	var rules []*Rule
	addEach := func(kind Reason, names []string) {
		for _, name := range names {
			rules = append(rules, &Rule{Kind: kind, Name: name})
		}
	}
	addEach(Client, settings.Clients)
	addEach(Recalled, asTyped(settings.Recalled))
	addEach(Purged, settings.Purged)
	addEach(LocalSession, asTyped(settings.Sessions))

	exceptions := newExceptions(settings.Marks, spelling{disk.FoldCase})
	onDirs := rulesOfDirs(settings.Marks, exceptions, disk)
	rules = append(rules, onDirs...)
	if len(rules) > 0 {
		rules = append(rules, &Rule{Kind: DrawsOnAll, Synced: asTyped(settings.Synced)})
	}
	rules = append(rules, rulesOfNames(onDirs, exceptions, disk)...)
	if settings.Repos != nil {
		rules = append(rules, &Rule{Kind: Repository, Repos: settings.Repos, Except: exceptions.all()})
	}
	if settings.FolderAsk {
		rules = append(rules, &Rule{Kind: FolderAsk, Except: exceptions.all()})
	}
	return NewRules(rules, disk.FoldCase)
}

func rulesOfDirs(listed []Mark, exceptions exceptions, disk DiskMarks) (rules []*Rule) {
	marks := slices.Clone(listed)
	for _, dir := range sorted.Keys(disk.Renamed) {
		marks = append(marks, Mark{dir, disk.Renamed[dir]})
	}
	for _, mark := range marks {
		if mark.Class.Withholds() {
			rules = append(rules, rulesOfMark(mark, exceptions, disk)...)
		}
	}
	for dir, class := range disk.Dotfiles { // the list can make no exception to a dotfile
		rules = append(rules, &Rule{Kind: Directory, Name: dir, Dir: dir, class: class})
	}
	return rules
}

// rulesOfNames returns a rule for the name of each directory that is still withheld. An exception that
// covers a path as it is written places it there, so no name does.
func rulesOfNames(onDirs []*Rule, exceptions exceptions, disk DiskMarks) (rules []*Rule) {
	if len(disk.Names) == 0 {
		return nil
	}
	withheld := NewRules(onDirs, disk.FoldCase)
	except := exceptions.all()
	for _, dir := range sorted.Keys(disk.Names) {
		if len(withheld.coveringDir(Dir{Path: dir})) > 0 {
			rules = append(rules, &Rule{Kind: SameName, Name: dir, IsCheckout: disk.Names[dir], Except: except})
		}
	}
	return rules
}

// asTyped returns session ids with what each may have been meant as. One can be marked before any of
// its rows is there to show its letter case.
func asTyped(ids []string) (all []string) {
	for _, id := range ids {
		trimmed := strings.TrimSpace(id)
		all = append(all, id, trimmed, strings.ToLower(trimmed), strings.ToUpper(trimmed))
	}
	return sorted.Without(all, []string{""})
}

// rulesOfMark returns a rule for the directory as written, and one for each place that it leads to.
func rulesOfMark(mark Mark, exceptions exceptions, disk DiskMarks) []*Rule {
	written := &Rule{Kind: Directory, Name: mark.Dir, Dir: mark.Dir, class: mark.Class}
	written.Except = exceptions.below(mark.Dir)
	rules := []*Rule{written}
	if disk.Targets == nil {
		return rules
	}
	for _, target := range disk.Targets(mark.Dir) {
		rule := written.Respelled(mark.Dir, target)
		rule.Except = sorted.Union(rule.Except, exceptions.below(target))
		rules = append(rules, rule)
	}
	return rules
}

// Respelled returns the part of a directory rule that lies at or under from, as it is spelled through
// to, which is another name for from. It is nil if there is no such part.
func (r *Rule) Respelled(from, to string) *Rule {
	moved := *r
	switch {
	case r.Kind != Directory:
		return nil
	case IsUnder(r.Dir, from):
		moved.Dir = filepath.Join(to, r.Dir[len(from):])
	case r.holdsIn(from):
		moved.Dir = to
	default:
		return nil
	}
	moved.Except = nil
	for _, dir := range r.Except {
		if IsUnder(dir, from) {
			moved.Except = append(moved.Except, filepath.Join(to, dir[len(from):]))
		}
	}
	slices.Sort(moved.Except)
	return &moved
}

// exceptions are the directories marked sync, in the order of their folded spellings.
type exceptions struct {
	spelling spelling
	dirs     []struct{ folded, written string }
}

func newExceptions(marks []Mark, spelling spelling) exceptions {
	e := exceptions{spelling: spelling}
	for _, mark := range marks {
		if mark.Class == Full {
			e.dirs = append(e.dirs, struct{ folded, written string }{spelling.fold(mark.Dir), mark.Dir})
		}
	}
	sort.Slice(e.dirs, func(i, j int) bool { return e.dirs[i].folded < e.dirs[j].folded })
	return e
}

func (e exceptions) all() (dirs []string) {
	for _, dir := range e.dirs {
		dirs = append(dirs, dir.written)
	}
	return sorted.Union(dirs)
}

// below returns those that lie strictly under a directory. One on the directory itself loses to its mark.
func (e exceptions) below(dir string) (dirs []string) {
	folded := e.spelling.fold(dir)
	prefix := strings.TrimSuffix(folded, "/") + "/"
	i := sort.Search(len(e.dirs), func(i int) bool { return e.dirs[i].folded >= prefix })
	for ; i < len(e.dirs) && strings.HasPrefix(e.dirs[i].folded, prefix); i++ {
		if e.dirs[i].folded != folded {
			dirs = append(dirs, e.dirs[i].written)
		}
	}
	return sorted.Union(dirs)
}

// Govern returns the mark that decides a directory's class: of the deepest over each spelling, the
// strictest. Its class is "" if none withholds the directory.
func (r *Rules) Govern(spellings []Dir) (strictest Mark) {
	for _, dir := range spellings {
		rules := r.coveringDir(dir)
		for _, rule := range rules {
			if SameDir(rule.Dir, rules[0].Dir, r.spelling.foldCase) && rule.class.StricterThan(strictest.Class) {
				strictest = Mark{rule.Name, rule.class}
			}
		}
	}
	return strictest
}
