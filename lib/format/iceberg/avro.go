package iceberg

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

// readAvro returns the records of a file whose schema has the given field, as a foreign one wouldn't.
func readAvro[T any](t *Table, path, field string) (records []T, err error) {
	defer reportPanic(&err)
	data, err := t.read(path)
	if err != nil {
		return nil, err
	}
	var header avroHeader
	blocks, err := headerSchema().Decode(data, &header)
	if err != nil || string(header.Magic[:]) != "Obj\x01" {
		return nil, errors.New("not an Avro file, or cut short")
	}
	if !bytes.Contains(header.Meta["avro.schema"], []byte(`"`+field+`"`)) {
		return nil, errors.New("not the kind of Avro file that the table says")
	}
	if codec := string(header.Meta["avro.codec"]); codec != "" && codec != "null" {
		return decodeAnyFile[T](data)
	}
	return decodePlainBlocks[T](&header, blocks)
}

// avroHeader begins an Avro file, and avroBlock is each run of records after it.
type (
	avroHeader struct {
		Magic [4]byte           `avro:"magic"`
		Meta  map[string][]byte `avro:"meta"`
		Sync  [16]byte          `avro:"sync"`
	}
	avroBlock struct {
		Count int64    `avro:"count"`
		Data  []byte   `avro:"data"`
		Sync  [16]byte `avro:"sync"`
	}
)

var (
	headerSchema = sync.OnceValue(func() *avro.Schema {
		return avro.MustParse(`{"type": "record", "name": "header", "fields": [
			{"name": "magic", "type": {"type": "fixed", "name": "magic", "size": 4}},
			{"name": "meta", "type": {"type": "map", "values": "bytes"}},
			{"name": "sync", "type": {"type": "fixed", "name": "sync", "size": 16}}]}`)
	})
	blockSchema = sync.OnceValue(func() *avro.Schema {
		return avro.MustParse(`{"type": "record", "name": "block", "fields": [
			{"name": "count", "type": "long"},
			{"name": "data", "type": "bytes"},
			{"name": "sync", "type": {"type": "fixed", "name": "sync", "size": 16}}]}`)
	})
	// parsedSchemas maps a schema's text to its *avro.Schema. A cache has few, and they never change.
	parsedSchemas sync.Map
)

func parseSchema(text string) (*avro.Schema, error) {
	if known, ok := parsedSchemas.Load(text); ok {
		return known.(*avro.Schema), nil
	}
	schema, err := avro.Parse(text)
	if err != nil {
		return nil, err
	}
	parsedSchemas.Store(text, schema)
	return schema, nil
}

var errBlock = errors.New("an Avro block is damaged")

// decodePlainBlocks reads a file with no compression, as HypAware writes them. The library's reader
// would parse the schema again for each manifest, which is three quarters of the cost of reading one.
func decodePlainBlocks[T any](header *avroHeader, blocks []byte) (records []T, err error) {
	schema, err := parseSchema(string(header.Meta["avro.schema"]))
	if err != nil {
		return nil, err
	}
	for len(blocks) > 0 {
		var block avroBlock
		blocks, err = blockSchema().Decode(blocks, &block)
		if err != nil || block.Sync != header.Sync || block.Count < 0 || block.Count > int64(len(block.Data)) {
			return nil, errBlock
		}
		for range block.Count {
			var record T
			block.Data, err = schema.Decode(block.Data, &record, avro.SkipUnknown())
			if err != nil {
				return nil, err
			}
			records = append(records, record)
		}
		if len(block.Data) > 0 {
			return nil, errBlock
		}
	}
	return records, nil
}

func decodeAnyFile[T any](data []byte) (records []T, err error) {
	reader, err := ocf.NewReader(bytes.NewReader(data), ocf.WithDecodeOpts(avro.SkipUnknown()))
	if err != nil {
		return nil, err
	}
	defer reader.Close() //nolint:errcheck // only read
	for {
		var record T
		err := reader.Decode(&record)
		if errors.Is(err, io.EOF) {
			return records, nil
		}
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
}

// reportPanic is deferred around a library's decoder, which may panic on a damaged file.
func reportPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the file is damaged: %v", cause)
	}
}
