package cursor_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	. "hypkit/lib/job/transcript/transcripttest"
	"hypkit/test/owner"
)

const (
	editorFolder = ".config/Cursor/User/"
	editorSchema = `
		CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
		INSERT INTO ItemTable VALUES ('cursorAuth/accessToken', '` + owner.SignIn + `');
		CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);`
	chatSchema = `
		PRAGMA user_version = 1;
		CREATE TABLE blobs (id TEXT PRIMARY KEY, data BLOB);
		CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);`
	started = 1_790_000_000_000
)

// proto encodes pairs of a field's number and its value.
func proto(pairs ...any) (data []byte) {
	for pair := range slices.Chunk(pairs, 2) {
		number := protowire.Number(pair[0].(int))
		switch value := pair[1].(type) {
		case int:
			data = protowire.AppendVarint(protowire.AppendTag(data, number, protowire.VarintType), uint64(value))
		default:
			data = protowire.AppendBytes(protowire.AppendTag(data, number, protowire.BytesType), fmt.Appendf(nil, "%s", value))
		}
	}
	return data
}

// session plans the writes of a session of the editor or of the command line.
type session struct {
	*Writes
	id       string
	isEditor bool
	hasGraph bool
	record   Object // the editor's
	root     []byte // of the turns that are over
	bubbles  List
}

func newEditor(m *Machine) *Writes {
	return &Writes{Database: m.Database(editorFolder+"globalStorage/state.vscdb", editorSchema)}
}

func inEditor(w *Writes, id, dir string) *session {
	record := Object{
		"_v": 18, "createdAt": started, "modelConfig": Object{"modelName": "m"}, "blobEncryptionKey": owner.SignIn,
		"workspaceIdentifier": Object{"uri": Object{"path": dir}},
	}
	return &session{Writes: w, id: id, isEditor: true, hasGraph: true, record: record}
}

func onCommandLine(m *Machine, id, dir string) *session {
	folder := ".cursor/chats/f00d/" + id
	m.Write(folder+"/meta.json", JSON(Object{"cwd": dir}))
	return &session{Writes: &Writes{Database: m.Database(folder+"/store.db", chatSchema)}, id: id, hasGraph: true}
}

// blob writes a blob at once, and returns its hash. Nothing reads it before a root leads to it.
func (s *session) blob(data []byte) []byte {
	hash := sha256.Sum256(data)
	if s.isEditor {
		s.Database.Put("cursorDiskKV", Object{"key": "agentKv:blob:" + hex.EncodeToString(hash[:]), "value": data})
	} else {
		s.Database.Put("blobs", Object{"id": hex.EncodeToString(hash[:]), "data": data})
	}
	return hash[:]
}

// given returns the root's field for a message of the model's context.
func (s *session) given(role string, block Object) []byte {
	return proto(1, s.blob([]byte(JSON(Object{"role": role, "content": List{block}}))))
}

// save plans the write that makes a root the current one.
func (s *session) save(status string, root []byte) {
	if !s.isEditor {
		meta := Object{
			"agentId": s.id, "latestRootBlobId": hex.EncodeToString(s.blob(root)), "createdAt": started,
			"lastUsedModel": "m", "blobEncryptionKey": owner.SignIn,
		}
		s.Then(func() { s.Database.Put("meta", Object{"key": "0", "value": hex.EncodeToString([]byte(JSON(meta)))}) })
		return
	}
	s.record["status"] = status
	s.record["fullConversationHeadersOnly"] = s.bubbles
	if s.hasGraph {
		s.record["conversationState"] = "~" + base64.StdEncoding.EncodeToString(root)
	}
	s.putValue("composerData:"+s.id, s.record)
}

func (s *session) putValue(key string, value Object) {
	row := Object{"key": key, "value": JSON(value)}
	s.Then(func() { s.Database.Put("cursorDiskKV", row) })
}

// bubble plans a bubble of the editor. It replaces the last one if that has its id.
func (s *session) bubble(id string, kind int, record Object) {
	if !s.isEditor {
		return
	}
	header := Object{"bubbleId": id, "type": kind}
	if len(s.bubbles) == 0 || JSON(s.bubbles[len(s.bubbles)-1]) != JSON(header) {
		s.bubbles = append(s.bubbles, header)
	}
	s.putValue("bubbleId:"+s.id+":"+id, record)
}

// turn is a prompt, a command in a directory, a thought and an answer, with a root saved at each stage. The
// prompt's id is its text.
func (s *session) turn(prompt, dir string) {
	arguments := Object{"command": "ls"}
	promptHash := s.blob(proto(1, prompt, 2, prompt, 25, started))
	rootWith := func(steps ...[]byte) []byte {
		turn := proto(1, promptHash, 3, "r")
		for _, step := range steps {
			turn = append(turn, proto(2, s.blob(step))...)
		}
		return slices.Concat(s.root, proto(8, s.blob(proto(1, turn))))
	}
	s.root = append(s.root, s.given("user", Object{"type": "text", "text": prompt})...)
	s.bubble(prompt, 1, Object{"text": prompt, "requestId": "r"})
	s.save("generating", rootWith())

	s.root = append(s.root,
		s.given("assistant", Object{"type": "tool-call", "toolCallId": "c", "toolName": "Shell", "args": arguments})...)
	call := proto(2, proto(1, proto(1, proto(1, "ls", 2, dir)), 57, "c"))
	former := Object{
		"name": "Shell", "toolCallId": "c", "status": "loading", "rawArgs": JSON(arguments),
		"params": JSON(Object{"cwd": dir}),
	}
	s.bubble(prompt+"-call", 2, Object{"toolFormerData": former})
	s.save("generating", append(rootWith(call), proto(4, "c")...))

	s.root = append(s.root, s.given("tool", Object{"type": "tool-result", "toolCallId": "c", "result": "done"})...)
	former["status"] = "completed"
	former["result"] = "done"
	s.bubble(prompt+"-call", 2, Object{"toolFormerData": former})
	thought := proto(3, proto(1, "Hm."))
	s.bubble(prompt+"-answer", 2, Object{"thinking": Object{"text": "Hm."}, "text": "All"})
	s.save("generating", rootWith(call, thought, proto(1, proto(1, "All"))))

	s.root = append(s.root, s.given("assistant", Object{"type": "text", "text": "All done."})...)
	s.root = rootWith(call, thought, proto(1, proto(1, "All done.")))
	s.bubble(prompt+"-answer", 2, Object{
		"thinking": Object{"text": "Hm."}, "text": "All done.", "tokenCount": Object{"inputTokens": 400, "outputTokens": 50},
	})
	s.save("completed", s.root)
}
