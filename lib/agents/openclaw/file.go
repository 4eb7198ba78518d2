package openclaw

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"hypkit/lib/agents"
	"hypkit/lib/agents/database"
	"hypkit/lib/agents/lines"
	"hypkit/lib/agents/pi"
	"hypkit/lib/format/jsonscan"
)

// readFile reads a transcript in sessions or sessions/cold.
func readFile(from agents.Start, take agents.Take) (agents.Stop, error) {
	file := pi.NewFile(&dialect)
	folder := filepath.Dir(from.Path)
	if filepath.Base(folder) == "cold" {
		folder = filepath.Dir(folder)
		file.Unwrap = unwrapCold
	}
	about, err := lookUpFile(from, folder, sessionIn(from.Path, file.Unwrap))
	if err != nil {
		return agents.Stop{}, err
	}
	about.isLeftOut = about.isLeftOut || isDeleted(filepath.Base(from.Path))
	var facts agents.Log
	about.tell(&facts)
	take(&facts)
	file.At.IsFork = about.forkOf != ""
	file.Adjust = func(message *agents.Message, api string, log *agents.Log) { about.adjust(from, message, api, log) }
	stop, err := file.Read(from, func(log *agents.Log) bool {
		for i := range log.Messages { // titles too
			log.Messages[i].Replayed = log.Messages[i].Replayed || about.isLeftOut
		}
		return take(log)
	})
	if about.isLeftOut && from.Bookmark == nil {
		stop.Unplaced = 1
	}
	return stop, err
}

// unwrapCold returns the entry in a line of cold storage, which holds rows of the database.
func unwrapCold(line []byte) []byte {
	record := jsonscan.Value(line)
	if !record.Get("kind").Is("event") {
		return nil
	}
	return record.Get("row").Get("event_json").AppendText(nil)
}

// sessionIn returns the id in a file's header, or "".
func sessionIn(path string, unwrap func([]byte) []byte) string {
	for line := range lines.All(path) {
		if unwrap != nil {
			line = unwrap(line)
		}
		if entry := jsonscan.Parse(line); entry != nil {
			if entry.Get("type").Is("session") {
				return agents.Name(entry.Get("id"), "")
			}
			break
		}
	}
	return ""
}

// lookUpFile finds a file's session in the agent's database, or else in the index that came before that.
func lookUpFile(from agents.Start, folder, sessionID string) (session, error) {
	db, err := database.Open(filepath.Join(filepath.Dir(folder), "agent", databaseName))
	if err == nil {
		defer db.Close()
		if about, found := lookUp(db, sessionID); found || db.Err() != nil {
			return about, db.Err()
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return session{}, err
	}
	about := session{id: sessionID}
	index := jsonscan.Parse(from.Beside(filepath.Join(folder, "sessions.json")))
	for key, details := range index.Members() {
		if details.Get("sessionId").Is(sessionID) {
			about.details = details
			about.isLeftOut = about.isLeftOut || isOtherPeoples(string(key), details)
			about.parent = agents.Name(index.Get(details.Get("spawnedBy").Text()).Get("sessionId"), "")
		}
	}
	if about.details == nil { // the index forgets a session when it is reset
		about.isLeftOut = looksLikeGroupChat(from.Path)
	}
	return about, nil
}

// looksLikeGroupChat reports whether a file is named as a forum's topic is, or has the note that OpenClaw puts before
// a group's messages among its first entries.
func looksLikeGroupChat(path string) bool {
	const firstEntries = 16
	count := 0
	for line := range lines.All(path) {
		isPrompt := jsonscan.Parse(line).Get("message").Get("role").Is("user")
		if isPrompt && groupNote().Match(line) {
			return true
		}
		count++
		if count == firstEntries {
			break
		}
	}
	return strings.Contains(filepath.Base(path), "-topic-")
}

var groupNote = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\"is_group_chat\\": ?true`) })
