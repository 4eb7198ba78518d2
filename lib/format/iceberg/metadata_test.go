package iceberg

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/avro/ocf"
)

// renameMetadata leaves the current metadata under the given name alone, with older versions beside it.
func (s *sample) renameMetadata(t *testing.T, name string) {
	data := s.read(t, s.metadata)
	if strings.Contains(name, "gz") {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, err := writer.Write(data)
		must(t, err)
		must(t, writer.Close())
		data = packed.Bytes()
	}
	must(t, os.Remove(filepath.Join(s.dir, s.metadata)))
	must(t, os.Remove(filepath.Join(s.dir, "metadata/version-hint.text")))
	s.addMetadata(t, name, data)
}

func (s *sample) addMetadata(t *testing.T, name string, data []byte) {
	must(t, os.WriteFile(filepath.Join(s.dir, "metadata", name), data, 0o600))
}

func TestGzippedMetadataIsRead(t *testing.T) {
	for _, name := range []string{"v99.gz.metadata.json", "v99.metadata.json.gz"} {
		s := newSample(t)
		s.renameMetadata(t, name)
		if got, err := s.live(); err != nil || got != s.want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
		path := "metadata/" + name
		s.wantRefused(t, "all but the checksum", path, s.read(t, path)[:len(s.read(t, path))-8])
	}
}

func TestMetadataUnderAnotherNameIsNotPassedOver(t *testing.T) {
	const id = "8c9d3e0a-52f1-4c7e-9a3b-0d6f1e2a4b5c"
	for _, name := range []string{
		"00099-" + id + ".metadata.json", "00000-" + id + ".gz.metadata.json", "99-" + id + ".metadata.json.gz",
		"v99.zstd.metadata.json", "v99.metadata.json.zst", "V99.METADATA.JSON",
	} {
		s := newSample(t)
		s.renameMetadata(t, name)
		if _, err := s.live(); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTwoFilesOfTheHighestVersionAreRefused(t *testing.T) {
	s := newSample(t)
	s.addMetadata(t, filepath.Base(s.metadata)+".gz", nil)
	if _, err := s.live(); err == nil || !strings.Contains(err.Error(), "both") {
		t.Errorf("got %v", err)
	}
}

func TestTemporaryAndHiddenFilesAreNotMetadata(t *testing.T) {
	s := newSample(t)
	for _, name := range []string{"v99.metadata.json.tmp", ".v99.metadata.json.crc", "._v99.metadata.json"} {
		s.addMetadata(t, name, []byte("x"))
	}
	if got, err := s.live(); err != nil || got != s.want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestACompressedManifestIsRead(t *testing.T) {
	s := newSample(t)
	reader, err := ocf.NewReader(bytes.NewReader(s.read(t, s.manifest)))
	must(t, err)
	var packed bytes.Buffer
	writer, err := ocf.NewWriter(&packed, reader.Schema(), ocf.WithCodec(ocf.DeflateCodec(1)))
	must(t, err)
	for {
		var record any
		err := reader.Decode(&record)
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		must(t, writer.Encode(record))
	}
	must(t, writer.Close())
	if got, err := s.with(t, s.manifest, packed.Bytes()); err != nil || got != s.want {
		t.Errorf("got %s, %v", got, err)
	}
}
