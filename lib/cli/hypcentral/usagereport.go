package hypcentral

import (
	"cmp"
	"encoding/csv"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"hypkit/lib/cli"
	"hypkit/lib/server/answers"
	"hypkit/lib/server/row"
)

// usageReport is the answer of usage, which it gives as JSON, as CSV or as a table.
type usageReport struct {
	by       []answers.Dimension
	groups   []*answers.Group
	total    *answers.Group
	isPriced bool
}

// countNames are the keys of JSON and the columns of CSV, for countsOf.
var countNames = append([]string{"sessions", "responses"}, row.TokenNames[:]...)

func countsOf(g *answers.Group) []int64 {
	counts := []int64{int64(g.Sessions()), g.Responses}
	for _, count := range g.Counts() {
		counts = append(counts, *count)
	}
	return counts
}

func (r *usageReport) document() map[string]any {
	groups := []any{}
	for _, g := range r.groups {
		groups = append(groups, r.object(g))
	}
	document := map[string]any{"groups": groups, "total": r.object(r.total)}
	if r.isPriced {
		document["unpriced_models"] = r.total.Unpriced()
	}
	return document
}

func (r *usageReport) object(g *answers.Group) map[string]any {
	object := map[string]any{}
	for i, value := range g.Values {
		object[r.by[i].Name] = value
	}
	for i, count := range countsOf(g) {
		object[countNames[i]] = count
	}
	if r.isPriced {
		object["cost"] = g.Cost
		object["unpriced_models"] = g.Unpriced()
	}
	return object
}

func (r *usageReport) writeCSV(w *cli.Text) {
	var heading []string
	for _, dimension := range r.by {
		heading = append(heading, dimension.Name)
	}
	heading = append(heading, countNames...)
	if r.isPriced {
		heading = append(heading, "cost", "unpriced_models")
	}
	lines := [][]string{heading}
	for _, g := range r.groups {
		var line []string
		for _, value := range g.Values {
			line = append(line, asText(value))
		}
		for _, count := range countsOf(g) {
			line = append(line, strconv.FormatInt(count, 10))
		}
		if r.isPriced {
			cost := ""
			if g.Cost != nil {
				cost = strconv.FormatFloat(*g.Cost, 'f', 6, 64)
			}
			line = append(line, cost, asText(strings.Join(g.Unpriced(), " ")))
		}
		lines = append(lines, line)
	}
	_ = csv.NewWriter(w).WriteAll(lines) // to memory
}

// asText keeps a spreadsheet from running a name as a formula.
func asText(name string) string {
	name = cli.Escape(name)
	if start := strings.TrimSpace(name); start != "" && strings.ContainsRune("=+-@", rune(start[0])) {
		return "'" + name
	}
	return name
}

// write gives a terminal rounded counts and bars, and anything else the exact counts.
func (r *usageReport) write(w *cli.Text, style cli.Style, isTerminal bool) {
	if len(r.groups) == 0 {
		return
	}
	var heading []any
	for _, dimension := range r.by {
		heading = append(heading, strings.ToUpper(dimension.Name))
	}
	heading = append(heading, "SESSIONS", "RESPONSES", "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE")
	if r.isPriced {
		heading = append(heading, "COST")
	}
	rows := [][]any{heading}
	for _, g := range r.groups {
		rows = append(rows, r.cells(g, isTerminal))
	}
	rows = append(rows, r.cells(r.total, isTerminal))
	if !isTerminal {
		w.Table(rows)
		return
	}
	for i, bar := range r.bars() {
		rows[i] = append(rows[i], bar)
	}
	spare := []string{"CACHE WRITE", "RESPONSES", "CACHE READ", "INPUT", "SESSIONS"}
	cli.FittedTable{Rows: rows, Spare: spare, Cut: shrinkBar}.Write(w, style)
}

func (r *usageReport) cells(g *answers.Group, isRounded bool) (cells []any) {
	for i := range r.by {
		switch {
		case g != r.total:
			cells = append(cells, cmp.Or(g.Values[i], "-"))
		case i == 0:
			cells = append(cells, "total")
		default:
			cells = append(cells, "")
		}
	}
	cells = append(cells, g.Sessions(), g.Responses)
	for _, tokens := range []int64{g.Input, g.Output, g.CacheRead, g.CacheWrite} {
		if isRounded {
			cells = append(cells, rounded(tokens))
		} else {
			cells = append(cells, tokens)
		}
	}
	if r.isPriced {
		cells = append(cells, costOf(g))
	}
	return cells
}

func rounded(count int64) cli.Figure {
	value, prefix := humanize.ComputeSI(float64(count))
	if prefix == "" {
		return cli.Figure(strconv.FormatInt(count, 10))
	}
	return cli.Figure(strconv.FormatFloat(value, 'f', 1, 64) + strings.Replace(prefix, "G", "B", 1))
}

// costOf marks a cost that leaves some model out.
func costOf(g *answers.Group) cli.Figure {
	if g.Cost == nil {
		return "-"
	}
	cost := cli.Figure(humanize.FormatFloat("#,###.##", *g.Cost))
	if len(g.Unpriced()) > 0 {
		return "over " + cost
	}
	return cost
}

const (
	barBlock   = "█"
	longestBar = 40
)

// bars returns the table's last column, whose bars show the cost if there are prices, and else all tokens.
func (r *usageReport) bars() []string {
	heading := "TOKENS"
	size := func(g *answers.Group) float64 { return float64(g.Total()) }
	if r.isPriced {
		heading = ""
		size = func(g *answers.Group) float64 { return *cmp.Or(g.Cost, new(float64)) }
	}
	largest := math.SmallestNonzeroFloat64
	for _, g := range r.groups {
		largest = max(largest, size(g))
	}
	column := []string{heading}
	for _, g := range r.groups {
		column = append(column, strings.Repeat(barBlock, int(math.Ceil(size(g)/largest*longestBar))))
	}
	return append(column, "") // the total has none
}

// shrinkBar scales a bar to the room that there is.
func shrinkBar(text string, columns int) string {
	blocks := strings.Count(text, barBlock)
	if blocks == 0 || columns >= longestBar {
		return text
	}
	return strings.Repeat(barBlock, max(blocks*columns/longestBar, 1))
}
