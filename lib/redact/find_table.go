package redact

import "bytes"

// This file finds the secrets in a table's column: CSV, Markdown, and what database shells print.

const maxRow = 2048

// cellSeparators are tried in order. Two spaces stand for any wider gap too.
var cellSeparators = []string{"|", "│", "\t", ",", "  "}

var headerByte = setOf(alphanumeric + "_-*`\"() ")

// tableColumn proposes the cells below a name, if it is in the first line of a table.
func (sc *scanner) tableColumn(n name) {
	s := sc.text
	next := blank.skip(s, n.closed)
	if next < n.closed+2 && skipAny(s, n.closed, "\t") == n.closed && skipAny(s, next, "|", "│", ",", "\r", "\n") == next {
		return
	}
	header := lineOf(upTo(s, n.end+maxLine), n.start)
	if header.start < sc.readTo.table && header.start != sc.readTo.tableHeader {
		return
	}
	separator, column, columns := findColumn(s, header, n)
	if columns < 2 {
		return
	}
	sc.readTo.tableHeader = header.start
	var buffer [16]word
	for row := header; row.next < len(s); {
		row = lineAt(upTo(s, row.next+maxRow), row.next)
		sc.readTo.table = max(sc.readTo.table, row.start)
		if isRule(s, row) {
			continue
		}
		cells := appendCells(buffer[:0], s, row, separator)
		if len(cells) != columns {
			return
		}
		sc.proposeCell(n, cells[column])
	}
}

// findColumn returns what divides a header into cells, which of them holds the name, and how many there are. That is 0
// if the line is no header.
func findColumn(s []byte, header line, n name) (separator string, column, columns int) {
	text := s[header.text:header.end]
	for _, separator = range cellSeparators {
		if bytes.Contains(text, []byte(separator)) {
			break
		}
	}
	if !mayBeHeader(s, header, separator) {
		return "", 0, 0
	}
	var buffer [16]word
	cells := appendCells(buffer[:0], s, header, separator)
	for i, cell := range cells {
		if !headerByte.all(s[cell.start:cell.end]) || cell.end-cell.start > maxListedWord {
			return "", 0, 0
		}
		if cell.start <= n.start && n.end == cell.end {
			column, columns = i, len(cells)
		}
	}
	return separator, column, columns
}

// mayBeHeader tells the first line of a table from its other lines, and from the lists and declarations of code.
func mayBeHeader(s []byte, l line, separator string) bool {
	text := s[l.text:l.end]
	switch {
	case separator == "  ":
		return !lower.any(text)
	case bytes.IndexByte(text, ' ') < 0:
		return !bytes.HasSuffix(text, []byte(","))
	}
	return separator != "," && isRule(s, lineAt(upTo(s, l.next+maxRow), l.next))
}

// isRule reports whether a line is drawn between a table's rows.
func isRule(s []byte, l line) bool { return l.end-l.start > 2 && !alnum.any(s[l.text:l.end]) }

var cellPadding = setOf(" `*\"")

// appendCells appends the cells of a line, without their padding.
func appendCells(cells []word, s []byte, l line, separator string) []word {
	s = s[:l.end]
	for start := l.text; start <= len(s); {
		end := len(s)
		if n := bytes.Index(s[start:], []byte(separator)); n >= 0 {
			end = start + n
		}
		cell := word{start: cellPadding.skip(s[:end], start)}
		cell.end = max(cell.start, cellPadding.skipBack(s, end))
		if cell.start < cell.end || separator != "  " {
			cells = append(cells, cell)
		}
		start = end + len(separator)
	}
	return cells
}

// proposeCell asks more of a cell than of an assigned value, since a table of settings or features has words in it.
func (sc *scanner) proposeCell(n name, cell word) {
	v := n.valueAt(sc.text, cell.start)
	v.kind = min(v.kind, passName)
	if v.kind < passName {
		v.kind = keyName
	}
	sc.proposeLiteral(v, cell.end)
}
