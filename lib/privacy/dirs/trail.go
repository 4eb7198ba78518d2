package dirs

import (
	"path/filepath"
	"slices"
	"strings"

	"hypkit/lib/privacy/policy"
)

// Trail is where a session has been.
type Trail struct {
	Places []Place           // where it worked
	Named  []policy.Evidence // the other paths that it touched
	Seen   []Seen
}

// MayAskAbout reports whether the disk is asked about a path that a session only named. One that it
// mentions in passing may be on a network share that hangs, or on a drive that has to spin up.
func (r *Resolver) MayAskAbout(path string, places []Place) bool {
	return r.isInRestOfHome(path) || slices.ContainsFunc(places, func(place Place) bool {
		return policy.IsUnder(path, place.Cwd)
	})
}

// LookAlong looks at all that could withhold a session with this trail, but for the places, at which the
// caller looks.
func (r *Resolver) LookAlong(trail *Trail) {
	for _, seen := range trail.Seen {
		r.follow(seen)
	}
	for _, named := range trail.Named {
		if r.MayAskAbout(named.Path, trail.Places) {
			r.Look(named.Path)
		}
	}
	elsewhere := r.memory.elsewhere(trail)
	for _, others := range elsewhere {
		for _, dir := range others {
			r.Look(dir)
		}
	}
	for _, named := range trail.Named {
		for _, path := range replaceOnce(named.Path, elsewhere) {
			r.Look(path)
		}
	}
}

// DirsAlong returns all that a session has touched, under every spelling that is known.
func (r *Resolver) DirsAlong(trail *Trail) (all []policy.Dir) {
	elsewhere := r.memory.elsewhere(trail)
	for _, place := range trail.Places {
		for _, cwd := range Meanings(place.Cwd) {
			all = r.memory.appendDirs(all, policy.Evidence{Path: cwd}, elsewhere)
		}
		if len(Meanings(place.Cwd)) == 0 {
			all = append(all, r.memory.Dirs(place)...)
		}
	}
	worked := len(all)
	for _, named := range trail.Named {
		all = r.memory.appendDirs(all, named, elsewhere)
	}
	for i := worked; i < len(all); i++ {
		all[i].IsIncidental = !r.isInRestOfHome(all[i].Path)
	}
	return all
}

// elsewhere returns the other places of a trail's directories, which hold for that session alone: where
// one was moved to, and where one that isn't here lies in a checkout.
func (m *Memory) elsewhere(trail *Trail) map[string][]string {
	others := map[string][]string{}
	for _, seen := range trail.Seen {
		if moves := m.Moves[seen.Identity]; len(moves) > 0 {
			others[seen.Dir] = append(others[seen.Dir], moves...)
		}
	}
	for _, place := range trail.Places {
		if placed := m.inMainCheckouts(place); len(placed) > 0 {
			for _, cwd := range Meanings(place.Cwd) {
				others[cwd] = append(others[cwd], placed...)
			}
		}
	}
	return others
}

// appendDirs appends a path, and each other one that it also is.
func (m *Memory) appendDirs(all []policy.Dir, evidence policy.Evidence, elsewhere map[string][]string) []policy.Dir {
	for _, path := range append([]string{evidence.Path}, replaceOnce(evidence.Path, elsewhere)...) {
		all = m.appendSpellings(all, path, evidence)
	}
	return all
}

func (m *Memory) appendSpellings(all []policy.Dir, path string, evidence policy.Evidence) []policy.Dir {
	spellings := m.Spellings(path)
	if len(spellings) == 1 {
		return append(all, policy.Dir{Path: path, Evidence: evidence})
	}
	own := respell(path, m.Links)
	inCheckouts := slices.DeleteFunc(spellings, func(spelling string) bool { return slices.Contains(own, spelling) })
	for _, spelling := range own {
		all = append(all, policy.Dir{Path: spelling, InCheckouts: inCheckouts, Evidence: evidence})
	}
	for _, spelling := range inCheckouts {
		all = append(all, policy.Dir{Path: spelling, Evidence: evidence})
	}
	return all
}

// Homes returns the spellings of the home directory.
func (r *Resolver) Homes() []string {
	if r.homes == nil {
		home := policy.CleanDir(expandTilde("~"))
		r.homes = []string{home}
		if resolved, err := filepath.EvalSymlinks(home); err == nil && resolved != home && home != "" {
			r.homes = append(r.homes, resolved)
		}
	}
	return r.homes
}

func (r *Resolver) isHomeOrAbove(dir string) bool {
	return dir == "/" || slices.ContainsFunc(r.Homes(), func(home string) bool { return policy.IsUnder(home, dir) })
}

// isInRestOfHome reports whether a path is below the home directory, and not in a tool's folder there.
func (r *Resolver) isInRestOfHome(path string) bool {
	return slices.ContainsFunc(r.Homes(), func(home string) bool {
		if path == home || !policy.IsUnder(path, home) {
			return false
		}
		folder, _, _ := strings.Cut(strings.TrimPrefix(path[len(home):], "/"), "/")
		return folder[0] != '.' && folder != "go" && folder != "Library" && folder != "AppData"
	})
}
