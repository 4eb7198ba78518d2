package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

var errLevel = errors.New("a Parquet page has a level that its column can't have")

// chunk steps through the pages of one leaf in one row group. It reads nothing until a page is asked for.
type chunk struct {
	file  *File
	leaf  *parquet.Column
	group int

	pages      *parquet.FilePages // nil before the first page and after the last
	metadata   *format.ColumnMetaData
	next, end  int64 // the offsets of the pages not yet read
	valuesLeft int64 // in those pages, nulls included

	page
}

// page is a data page. An entry is a value or a null.
type page struct {
	source        parquet.Page // owns the memory of the rest
	entries       int
	present       int    // the entries that are not null
	definitions   []byte // by entry; nil for a required column
	maxDefinition byte   // the level of a value that is present
	indexes       []int32
	values        values // the dictionary, if there are indexes
}

// at returns the i-th value that is not null, and its dictionary entry, or -1.
func (p *page) at(i int) (value []byte, entry int) {
	if p.indexes == nil {
		return p.values.at(i), -1
	}
	entry = int(p.indexes[i])
	return p.values.at(entry), entry
}

// start moves to before the first page.
func (c *chunk) start(file *File, group int, leaf *parquet.Column) {
	c.close()
	*c = chunk{file: file, leaf: leaf, group: group}
	if group < 0 || group >= file.Groups() {
		return
	}
	c.metadata = &file.file.Metadata().RowGroups[group].Columns[leaf.Index()].MetaData
	c.valuesLeft = c.metadata.NumValues
}

// close hands the buffers back to parquet-go.
func (c *chunk) close() {
	c.releasePage()
	c.closePages()
}

func (c *chunk) releasePage() {
	parquet.Release(c.source)
	c.page = page{}
}

func (c *chunk) closePages() {
	if c.pages != nil {
		_ = c.pages.Close() // never fails
		c.pages = nil
	}
}

func (c *chunk) openPages() error {
	if c.metadata.Codec != c.leaf.Compression().CompressionCodec() { // parquet-go would use the first group's
		return errors.New("a Parquet column's compression differs between row groups")
	}
	c.next = c.metadata.DataPageOffset
	if c.metadata.DictionaryPageOffset != 0 {
		c.next = c.metadata.DictionaryPageOffset
	}
	c.end = min(c.next+c.metadata.TotalCompressedSize, c.file.source.size)
	chunk := c.file.file.RowGroups()[c.group].ColumnChunks()[c.leaf.Index()]
	c.pages = chunk.(*parquet.FileColumnChunk).PagesFrom(&c.file.source)
	return nil
}

// nextPage reads the next data page, and any dictionary that comes before it.
func (c *chunk) nextPage() (err error) {
	defer recoverInto(&err)
	c.releasePage()
	if c.valuesLeft <= 0 {
		return errors.New("a Parquet column ends before its last row")
	}
	if c.pages == nil {
		if err := c.openPages(); err != nil {
			return err
		}
	}
	if err := c.checkHeaders(); err != nil {
		return err
	}
	c.source, err = c.pages.ReadPage()
	if err != nil {
		return fmt.Errorf("unreadable Parquet page: %.300w", err)
	}
	c.entries = int(c.source.NumValues())
	c.valuesLeft -= int64(c.entries)
	if c.valuesLeft <= 0 {
		c.closePages()
	}
	return c.findValues()
}

// checkHeaders checks each header that ReadPage is about to meet.
func (c *chunk) checkHeaders() error {
	header := &c.file.headers
	for {
		body, err := header.read(&c.file.source, c.next)
		if err != nil {
			return err
		}
		if err := header.check(c.end-body, c.valuesLeft, c.metadata.TotalUncompressedSize); err != nil {
			return err
		}
		c.next = body + int64(header.Compressed)
		if header.Type != format.DictionaryPage {
			return nil
		}
	}
}

// findValues checks that the page has a value for each level that says so, and no other.
func (c *chunk) findValues() error {
	c.definitions = c.source.DefinitionLevels()
	c.maxDefinition = byte(c.leaf.MaxDefinitionLevel())
	c.present = c.entries
	if c.maxDefinition > 0 {
		c.present = countLevel(c.definitions, c.maxDefinition)
	}
	known := c.present
	for level := byte(0); level < c.maxDefinition && known < c.entries; level++ {
		known += countLevel(c.definitions, level)
	}
	if known != c.entries {
		return errLevel
	}
	var ok bool
	switch dictionary := dictionaryOf(c.source); {
	case dictionary != nil:
		indexes := c.source.Data()
		c.indexes = indexes.Int32()
		c.values, ok = valuesOf(dictionary.Page(), dictionary.Len())
		ok = len(c.indexes) == c.present && (ok || c.present == 0)
	case c.present == 0:
		raw := c.source.Data()
		data, _ := raw.Data()
		ok = len(data) == 0
	default:
		c.values, ok = valuesOf(c.source, c.present)
		ok = ok && !c.values.hasSurplus()
	}
	if !ok {
		return errCount
	}
	return nil
}

// dictionaryOf returns a page's dictionary, or nil, which is valid until the page is released. It asks the page that
// ReadPage wraps. The wrapper would take the dictionary's buffers out of parquet-go's pool in case they were kept
// longer, and in a cache of small files that doubles an export's garbage.
func dictionaryOf(page parquet.Page) parquet.Dictionary {
	if wrapped := reflect.ValueOf(page).Elem().Field(0); wrapped.Type() == reflect.TypeFor[parquet.Page]() {
		page = wrapped.Interface().(parquet.Page)
	}
	return page.Dictionary()
}

func countLevel(levels []byte, level byte) int { return bytes.Count(levels, []byte{level}) }
