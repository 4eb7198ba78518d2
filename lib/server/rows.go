package server

import (
	"net/http"
	"strings"

	"hypkit/lib/base/catalog"
	"hypkit/lib/server/row"
)

const (
	maxRows = 50_000 // ten times what a client sends
	rowCost = 768    // bytes that a row takes on its way to the database, beside its text
)

// linesIn returns at least how many rows the body has, up to maxRows.
func linesIn(body string) int { return min(strings.Count(body, "\n")+1, maxRows) }

// parsingCost returns the memory that a body's rows will take, beside the body itself.
func parsingCost(body string) int64 {
	cost := rowCost * linesIn(body)
	if row.MayNeedMending(body) {
		cost += len(body)
	}
	return int64(cost)
}

// parseRows returns the rows of an NDJSON body, or refuses it at the first line that is not one.
func parseRows(body string, dataset *catalog.Dataset) ([]row.Row, error) {
	rows := make([]row.Row, 0, linesIn(body))
	parser := row.NewParser(dataset)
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
		parsed, ok := parser.Parse(line)
		if !ok {
			return nil, refusal{status: http.StatusUnprocessableEntity, Kind: "malformed_row", Line: number}
		}
		rows = append(rows, parsed)
	}
	return rows, nil
}
