package cursor

import "google.golang.org/protobuf/encoding/protowire"

// message is a protobuf message, read without its schema. A field that is absent reads as a zero.
type message []field

type field struct {
	number protowire.Number
	bytes  []byte
	whole  uint64
}

// decode returns nil if the data is not a message.
func decode(data []byte) (m message) {
	for len(data) > 0 {
		number, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return nil
		}
		_, _, tagSize := protowire.ConsumeTag(data)
		f := field{number: number}
		switch kind {
		case protowire.BytesType:
			f.bytes, _ = protowire.ConsumeBytes(data[tagSize:])
		case protowire.VarintType:
			f.whole, _ = protowire.ConsumeVarint(data[tagSize:])
		}
		m = append(m, f)
		data = data[size:]
	}
	return m
}

func (m message) first(number protowire.Number) field {
	for _, f := range m {
		if f.number == number {
			return f
		}
	}
	return field{}
}

func (m message) has(number protowire.Number) bool      { return m.first(number).number != 0 }
func (m message) bytes(number protowire.Number) []byte  { return m.first(number).bytes }
func (m message) text(number protowire.Number) string   { return string(m.bytes(number)) }
func (m message) inner(number protowire.Number) message { return decode(m.bytes(number)) }

// micros returns a time that is given in milliseconds, or 0.
func (m message) micros(number protowire.Number) int64 {
	const year10000 = 253402300800000
	if millis := m.first(number).whole; millis < year10000 {
		return int64(millis) * 1000
	}
	return 0
}

// all returns the values of some repeated fields.
func (m message) all(numbers ...protowire.Number) (values [][]byte) {
	for _, number := range numbers {
		for _, f := range m {
			if f.number == number {
				values = append(values, f.bytes)
			}
		}
	}
	return values
}

// The fields that are read, by message.
const (
	rootContext, rootPendingCalls, rootTurns, rootEarlierWorkspaces = 1, 4, 8, 9
	rootArchive, rootArchives, rootSubagents, rootSubagentRefs      = 11, 13, 16, 31
	archiveContext                                                  = 1
	mapKey                                                          = 1

	turnByAgent, turnInShell                          = 1, 2
	agentPrompt, agentSteps, agentRequest, agentModel = 1, 2, 3, 7
	shellCommand, shellOutput, shellText              = 1, 2, 1
	promptText, promptID, promptIsSimulated           = 1, 2, 5
	promptTextRef, promptTime                         = 18, 25
	stepText, stepCall                                = 1, 2
	textText, textStart, textEnd                      = 1, 2, 3
	callShell, callHooks, callID, callStart, callEnd  = 1, 54, 57, 59, 60
	toolArguments, toolOutcome, outcomeSuccess        = 1, 2, 1
	shellArgumentCommand, shellArgumentDirectory      = 1, 2
)
