package server

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"hypkit/lib/base/catalog"
	"hypkit/lib/server/store"
)

const (
	maxRows   = 50_000 // ten times what a client sends
	maxPartID = 1024   // PostgreSQL can't index much longer keys
)

// parseRows returns the rows of an NDJSON body, or refuses it at the first line that is not one.
func parseRows(body string, dataset *catalog.Dataset) ([]store.Row, error) {
	var rows []store.Row
	number := 0
	for line := range strings.Lines(body) {
		number++
		if line = strings.Trim(line, " \t\r\n"); line == "" {
			continue
		}
		if len(rows) == maxRows {
			return nil, errTooLarge
		}
		if !isObject(line) {
			return nil, refusal{status: http.StatusUnprocessableEntity, Kind: "malformed_row", Line: number}
		}
		rows = append(rows, parseRow(line, dataset))
	}
	return rows, nil
}

// parseRow picks out the fields that have columns of their own. One that is not a string has none.
func parseRow(line string, dataset *catalog.Dataset) store.Row {
	row := store.Row{Doc: queryable(line)}
	if row.Doc != line {
		row.Original = line
	}
	row.Client, row.Session = gjson.Get(row.Doc, "client_name").Str, gjson.Get(row.Doc, "session_id").Str
	if dataset.Name == catalog.Messages {
		row.PartID = partKey(gjson.Get(line, "part_id"))
	}
	if at, err := time.Parse(time.RFC3339, gjson.Get(row.Doc, gjson.Escape(dataset.TimeColumn)).Str); err == nil {
		row.OccurredAt = store.TimeOf(at)
	}
	return row
}

// partKey returns the part id, or a digest of one that a column can't hold exactly, so that
// different ids never pass for duplicates.
func partKey(value gjson.Result) string {
	if value.Str == "" || len(value.Str) <= maxPartID && queryable(value.Raw) == value.Raw {
		return value.Str
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(value.Raw)))
}
