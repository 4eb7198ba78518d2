package server_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"hypkit/lib/server"
	"hypkit/lib/server/servertest"
)

// upload is a request whose body the test writes by hand.
type upload struct {
	*net.TCPConn
	replies *bufio.Reader
}

func startUpload(t *testing.T, g servertest.Gateway, headers string) upload {
	conn, err := net.Dial("tcp", strings.TrimPrefix(g.URL, "http://"))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	u := upload{conn.(*net.TCPConn), bufio.NewReader(conn)}
	u.write(t, "POST /v1/ingest/proxy HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer "+g.JWT+"\r\n")
	u.write(t, "X-Hyp-Batch-Id: "+servertest.BatchID()+"\r\n"+headers+"\r\n\r\n")
	return u
}

func (u upload) write(t *testing.T, text string) {
	_, err := u.Write([]byte(text))
	must(t, err)
}

func (u upload) want(t *testing.T, status int) {
	t.Helper()
	response, err := http.ReadResponse(u.replies, nil)
	must(t, err)
	if response.StatusCode != status {
		t.Fatalf("got %d, want %d", response.StatusCode, status)
	}
}

func sendPacked(g servertest.Gateway, body, encoding, claimedSize string) servertest.Reply {
	return g.Send("proxy", body, "Content-Encoding", encoding, "X-Hyp-Uncompressed-Length", claimedSize)
}

func rowOfSize(id string, size int) string {
	start := `{"part_id":"` + id + `","text":"`
	return start + strings.Repeat("x", size-len(start)-2) + `"}`
}

func TestCompressedBodies(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		var want []string
		for _, encoding := range []string{"gzip", "zstd"} {
			for _, claim := range []string{"", "-1", "10", "100000", "200000"} {
				row := rowOfSize(encoding+claim, 100_000)
				want = append(want, row)
				sendPacked(g, pack(t, encoding, row), encoding, claim).Want(t, 202)
			}
			packed := pack(t, encoding, messages("cut"))
			g.Send("proxy", packed[:len(packed)-2], "Content-Encoding", encoding).Want(t, 400)
			g.Send("proxy", messages("plain"), "Content-Encoding", encoding).Want(t, 400)
		}
		g.Send("proxy", messages("br"), "Content-Encoding", "br").Want(t, 415)
		wide, err := zstd.NewWriter(nil, zstd.WithWindowSize(32<<20), zstd.WithEncoderConcurrency(1))
		must(t, err)
		sendPacked(g, string(wide.EncodeAll([]byte(rowOfSize("wide", 9<<20)), nil)), "zstd", "").Want(t, 415)
		wantRows(t, s, `SELECT doc FROM records`, want...)
	})
}

func TestBodyOfExactlyTheLimitIsStored(t *testing.T) {
	onBoth(t, func(t *testing.T, s *servertest.Server, g servertest.Gateway) {
		g.Send("proxy", pack(t, "zstd", rowOfSize("a", server.MaxBody)), "Content-Encoding", "zstd").Want(t, 202)
		wantRows(t, s, `SELECT octet_length(CAST(doc AS TEXT)) FROM records`, strconv.Itoa(server.MaxBody))
	})
}

func TestOversizeBodiesAreRefusedUnbuffered(t *testing.T) {
	s := servertest.Start(t, servertest.SQLite(t), server.Options{})
	g := s.Join("acme")
	startUpload(t, g, fmt.Sprint("Content-Length: ", server.MaxBody+1)).want(t, 413) // with no byte of it sent
	sendPacked(g, pack(t, "gzip", "{}"), "gzip", strconv.Itoa(server.MaxBody+1)).Want(t, 413)
	g.Send("proxy", strings.Repeat("{}\n", 50_001)).Want(t, 413)
	for _, encoding := range []string{"gzip", "zstd"} {
		bomb := pack(t, encoding, rowOfSize("a", server.MaxBody+1))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		sendPacked(g, bomb, encoding, strconv.Itoa(server.MaxBody)).Want(t, 413)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > server.MaxBody/2 {
			t.Errorf("refusing %s took %d bytes", encoding, used)
		}
	}
	wantRows(t, s, `SELECT count(*) FROM records`, "0")
}

func TestBodyOfUnknownOrShortLengthStoresNothing(t *testing.T) {
	s := servertest.Start(t, servertest.SQLite(t), server.Options{})
	g := s.Join("acme")
	chunked := startUpload(t, g, "Transfer-Encoding: chunked")
	chunked.write(t, "2\r\n{}\r\n0\r\n\r\n")
	chunked.want(t, 411)
	short := startUpload(t, g, "Content-Length: 1000")
	short.write(t, messages("a"))
	must(t, short.CloseWrite())
	short.want(t, 408)
	wantRows(t, s, `SELECT count(*) FROM records`, "0")
}
