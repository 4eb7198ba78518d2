package rowfile

import (
	"errors"
	"io"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"hypkit/lib/base/build"
	"hypkit/lib/base/catalog"
)

// Magic begins and ends every Parquet file.
const Magic = "PAR1"

// File writes a Parquet file of flat, optional columns, from either Add or WriteGroup. After an error
// it writes no more, and every later call that writes returns that error.
type File struct {
	writer *parquet.GenericWriter[any]
	kinds  []parquet.Kind // by column
	err    error
	open   *GroupWriter // the rows from Add that are not yet written; nil before the first
}

// NewFile starts a file. Its pages are of version 2, which counts their nulls and takes one copy fewer to write.
func NewFile(out io.Writer, columns []catalog.Column) *File { return newFile(out, columns, 2) }

func newFile(out io.Writer, columns []catalog.Column, pageVersion int) *File {
	config := parquet.DefaultWriterConfig()
	config.Schema = schemaOf(columns)
	config.CreatedBy = "hypkit version " + build.Version
	config.Compression = quickSnappy{&parquet.Snappy}
	config.DataPageVersion = pageVersion
	config.PageBufferSize = waitingBytes / 2 // so that a page's buffer seldom has to grow
	config.WriteBufferSize = 256 << 10
	f := new(File)
	for i, column := range columns {
		// Bounds would copy whole values into the footer, which every reader has to decode.
		config.SkipPageBounds = append(config.SkipPageBounds, []string{column.Name})
		f.kinds = append(f.kinds, config.Schema.Fields()[i].Type().Kind())
	}
	f.writer = parquet.NewGenericWriter[any](out, config, parquet.DataPageStatistics(false))
	return f
}

// quickSnappy writes the same format as parquet-go's Snappy, at the quickest level of the same library.
type quickSnappy struct{ compress.Codec }

func (quickSnappy) Encode(dst, src []byte) ([]byte, error) { return s2.EncodeSnappy(dst, src), nil }

// reset starts another file with the same columns.
func (f *File) reset(out io.Writer) {
	if f.err != nil || f.open != nil && f.open.rows > 0 {
		f.open = nil
	}
	f.err = nil
	f.writer.Reset(out)
}

// SetMetadata adds to the file's key-value metadata.
func (f *File) SetMetadata(key, value string) { f.writer.SetKeyValueMetadata(key, value) }

// Add copies a row, given as Row.Values gives it.
func (f *File) Add(values [][]byte) error {
	if f.open == nil {
		f.open = f.NewGroup()
	}
	f.open.Add(values)
	if f.open.size < GroupBytes {
		return nil
	}
	return f.WriteGroup(f.open)
}

// WriteGroup writes one of the file's groups, and leaves it empty for reuse.
func (f *File) WriteGroup(g *GroupWriter) error {
	if f.err == nil && g.file != f {
		f.err = errors.New("the row group was made for another file")
	}
	if f.err == nil {
		f.err = g.commit()
	}
	return f.err
}

// Close writes the footer. It doesn't close the underlying writer.
func (f *File) Close() error {
	if f.open != nil {
		f.err = f.WriteGroup(f.open)
	}
	if f.err == nil {
		f.err = f.writer.Close()
	}
	return f.err
}
