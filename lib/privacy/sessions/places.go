package sessions

import (
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"hypkit/lib/base/facts"
	"hypkit/lib/privacy/dirs"
	"hypkit/lib/privacy/policy"
	"hypkit/lib/privacy/touch"
)

// This file records what was on disk when a session was first seen to work in a place. So a verdict
// doesn't change when the directory is deleted, or another checkout takes its name.

// sighting is that record.
type sighting struct {
	isRecorded bool
	wasGone    bool     // as in dirs.Place
	origins    []string // of the checkout around the cwd, with "" for none
}

func (x *Index) sightingOf(p sessionPlace) (s sighting, err error) {
	values, err := x.facts.Get(p.factKey())
	for _, value := range values {
		s.isRecorded = true
		s.wasGone = s.wasGone || value[0] == 1
		s.origins = append(s.origins, string(value[1:]))
	}
	return s, err
}

func (p sessionPlace) factKey() uint64 {
	place := encodePlace(dirs.Place{Cwd: p.Cwd, Remote: p.Remote, RepoRoot: p.RepoRoot}) // whether or not it WasGone
	return factKey(originOfPlace, xxh3.HashSeed(place, uint64(p.session)))
}

// addPlaces records the places of the notes, and adds to the notes what the disk shows of each.
func (x *Index) addPlaces(batch *facts.Pending, notes *Notes, resolver *dirs.Resolver) error {
	exists := map[string]bool{}
	for p := range notes.places { // first, since a checkout that one leads to may place another
		exists[p.Cwd] = resolver.LookAtCwd(p.Cwd).Real != ""
	}
	for cwd := range exists {
		if err := x.addDirectory(batch, cwd, exists[cwd]); err != nil {
			return err
		}
	}
	for p := range notes.places {
		if p.Cwd == "" {
			continue
		}
		place, err := x.addPlace(batch, p, resolver)
		if err == nil && place.WasGone {
			err = x.placeByName(notes, p.session, place, resolver)
		}
		if err != nil {
			return err
		}
		for _, path := range dirs.Meanings(p.Cwd) {
			notes.noteSeen(p.session, resolver.SeenAt(path))
		}
		if touch.RepeatsAllSessions(p.Cwd) {
			notes.note(p.session, detail{kind: drawsOnAll, remark: p.Cwd})
		}
	}
	return nil
}

// addDirectory lists a directory for the hourly look, and records whether it has been seen to exist.
func (x *Index) addDirectory(batch *facts.Pending, dir string, exists bool) error {
	if dir == "" {
		return nil
	}
	hash := xxh3.HashString(dir)
	err := x.addOnce(batch, factKey(knownDirectory, hash), []byte(dir))
	if err != nil || !exists {
		return err
	}
	return x.addOnce(batch, factKey(existingDirectory, hash), nil)
}

func (x *Index) addOnce(batch *facts.Pending, key uint64, value []byte) error {
	isKnown, err := x.has(key)
	if !isKnown {
		batch.Add(key, value)
	}
	return err
}

func (x *Index) has(key uint64) (found bool, err error) {
	err = x.facts.Range(key, key, func(uint64, []byte) { found = true })
	return found, err
}

// addPlace returns the place as it is recorded.
func (x *Index) addPlace(batch *facts.Pending, p sessionPlace, resolver *dirs.Resolver) (dirs.Place, error) {
	before, err := x.sightingOf(p)
	if err != nil {
		return dirs.Place{}, err
	}
	result := resolver.LookAtCwd(p.Cwd)
	_, url := resolver.Repository(p.Cwd)
	origin := policy.RepoName(url) // the name has no credentials, as a URL may
	remote := policy.RepoName(resolver.AsGitReads(p.Remote, result.Checkout))
	place := dirs.Place{Cwd: p.Cwd, Remote: remote, RepoRoot: p.RepoRoot, WasGone: before.wasGone}
	if before.isRecorded {
		if p.Remote == "" && result.Real != "" && origin != "" && !slices.Contains(before.origins, origin) {
			batch.Add(p.factKey(), append([]byte{0}, origin...))
		}
		return place, nil
	}
	place.WasGone = result.Real == "" || remote != "" && remote != origin
	if err := x.lookForRepo(batch, place, resolver); err != nil {
		return place, err
	}
	if resolver.LookAtPlace(place).Blocked == "" { // what can't be opened now must not pass for no origin
		batch.Add(p.factKey(), append([]byte{flagByte(place.WasGone)}, origin...))
	}
	if p.session != noSession {
		batch.Add(factKey(placeOfSession, uint64(p.session)), encodePlace(place))
		x.noteGrowth(p.session)
	}
	return place, nil
}

// lookForRepo searches the marks for the repository of a worktree that is gone, once for each such place.
func (x *Index) lookForRepo(batch *facts.Pending, place dirs.Place, resolver *dirs.Resolver) error {
	if !place.WasGone {
		return nil
	}
	key := factKey(goneWorktree, xxh3.Hash(encodePlace(place)))
	wasSearchedFor, err := x.has(key)
	if err == nil && !wasSearchedFor {
		resolver.LookBelowAllMarks()
		batch.Add(key, nil)
	}
	return err
}

// placeByName notes a place that was never seen here, if nothing but a name can say what it was.
func (x *Index) placeByName(notes *Notes, session policy.SessionKey, place dirs.Place, resolver *dirs.Resolver) error {
	wasSeen, err := x.has(factKey(existingDirectory, xxh3.HashString(place.Cwd)))
	if wasSeen || err != nil {
		return err
	}
	if elements := resolver.ElementsToPlaceBy(place); len(elements) > 0 {
		notes.note(session, detail{kind: unplaced, subject: place.Cwd, remark: strings.Join(elements, "/")})
	}
	return nil
}

func (n *Notes) noteSeen(session policy.SessionKey, all []dirs.Seen) {
	for _, seen := range all {
		n.note(session, detail{kind: sawDir, subject: seen.Dir + "\x00" + seen.Identity})
	}
}

func flagByte(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func encodePlace(place dirs.Place) []byte {
	return appendTexts([]byte{flagByte(place.WasGone)}, place.Cwd, place.Remote, place.RepoRoot)
}

func decodePlace(value []byte) dirs.Place {
	place := dirs.Place{WasGone: value[0] == 1}
	readTexts(value[1:], &place.Cwd, &place.Remote, &place.RepoRoot)
	return place
}
