package sink_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"hypkit/lib/deliver/sink"
)

var offers = map[string]string{
	"": "", "identity": "", "*": "", "br, x-gzip": "", "gzip": sink.Gzip, "GZip;Q=0.5": sink.Gzip,
	"gzip,\tzstd": sink.Zstd, "zstd, gzip": sink.Zstd, "zstd ; q=0, gzip": sink.Gzip,
	"gzip;q=0.000": "", "gzip;q=": "", "zstd;q=NaN": "",
}

func TestOnlyAnInvitedEncodingIsPicked(t *testing.T) {
	for header, want := range offers {
		if got := sink.BestEncoding([]string{header}); got != want {
			t.Errorf("%q: got %q, want %q", header, got, want)
		}
	}
}

func FuzzBestEncoding(f *testing.F) {
	for header := range offers {
		f.Add(header)
	}
	f.Fuzz(func(t *testing.T, header string) {
		got := sink.BestEncoding([]string{header})
		offered := strings.Join(strings.Fields(strings.ToLower(header)), "")
		if got != "" && got != sink.Gzip && got != sink.Zstd || !strings.Contains(offered, got) {
			t.Fatalf("got %q", got)
		}
		if apart := sink.BestEncoding(strings.Split(header, ",")); apart != got {
			t.Fatalf("got %q, but %q from several headers", got, apart)
		}
	})
}

func TestGzipReadsBackFromReusedBuffers(t *testing.T) {
	for _, text := range []string{strings.Repeat("a long body\n", 5000), "a short one\n"} {
		packed, release, err := sink.Compress(sink.Gzip, []byte(text))
		must(t, err)
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		must(t, err)
		if got, err := io.ReadAll(reader); err != nil || string(got) != text {
			t.Errorf("got %d bytes, %v", len(got), err)
		}
		release()
	}
}
