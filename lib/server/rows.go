package server

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/format/timetext"
	"hypkit/lib/server/store"
)

const (
	maxRows       = 50_000 // ten times what a client sends
	maxClientName = 256    // characters
	rowCost       = 512    // bytes that a row takes on its way to the database, beside its text
)

// parsingCost returns the memory that a body's rows will take, beside the body itself.
func parsingCost(body string) int64 {
	cost := rowCost * min(strings.Count(body, "\n")+1, maxRows)
	if mayNeedMending(body) {
		cost += len(body)
	}
	return int64(cost)
}

// parseRows returns the rows of an NDJSON body, or refuses it at the first line that is not one.
func parseRows(body string, dataset *catalog.Dataset) ([]store.Row, error) {
	var rows []store.Row
	timePath := gjson.Escape(dataset.TimeColumn)
	number := 0
	for line := range strings.Lines(body) {
		number++
		line = strings.Trim(line, " \t\r\n")
		if line == "" {
			continue
		}
		if len(rows) == maxRows {
			return nil, errTooLarge
		}
		if !isObject(line) {
			return nil, refusal{status: http.StatusUnprocessableEntity, Kind: "malformed_row", Line: number}
		}
		row := parseRow(line, timePath)
		if dataset.Name == catalog.Messages {
			row.PartID = partKey(gjson.Get(line, "part_id"))
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// parseRow picks out the fields that have columns of their own, each of a bounded size.
func parseRow(line, timePath string) store.Row {
	row := store.Row{Doc: queryable(line)}
	if row.Doc != line {
		row.Original = line
	}
	row.Client = firstCharacters(gjson.Get(row.Doc, "client_name").Str, maxClientName)
	row.Session = store.SessionKey(gjson.Get(row.Doc, "session_id").Str)
	if timePath == "" {
		return row
	}
	if micros, ok := timetext.ParseValue(gjson.Get(row.Doc, timePath)); ok {
		row.OccurredAt = store.TimeOf(time.UnixMicro(micros))
	}
	return row
}

func firstCharacters(text string, count int) string {
	for offset := range text {
		if count == 0 {
			return strings.Clone(text[:offset]) // lets go of the rest
		}
		count--
	}
	return text
}

// partKey returns the part id, or a digest of one that a column can't hold exactly, so that
// different ids never pass for duplicates.
func partKey(value gjson.Result) string {
	if value.Str == "" || len(value.Str) <= store.MaxKey && queryable(value.Raw) == value.Raw {
		return value.Str
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(value.Raw)))
}
