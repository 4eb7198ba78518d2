package sink_test

import (
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"hypkit/lib/base/fault"
)

func TestAPlainHTTPUploadIsOneSignedChecksummedRequest(t *testing.T) {
	p := onFakeS3(t, "ndjson")
	t.Setenv("AWS_SESSION_TOKEN", "a-session")
	t.Setenv("AWS_REGION", "eu-north-1")
	p.ingest(row("a", "claude", 1, ""))
	p.gate.next(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		body, _ := io.ReadAll(r.Body)
		sum := md5.Sum(body)
		for header, want := range map[string]string{
			"Content-Md5": base64.StdEncoding.EncodeToString(sum[:]), "Content-Length": fmt.Sprint(len(body)),
			"X-Amz-Security-Token": "a-session", "Content-Encoding": "", "Expect": "",
		} {
			if got := r.Header.Get(header); got != want {
				t.Errorf("%s is %q, not %q", header, got, want)
			}
		}
		signature := r.Header.Get("Authorization")
		if !strings.Contains(signature, "/eu-north-1/s3/") || !strings.Contains(signature, "content-md5") {
			t.Errorf("signed as %s", signature)
		}
		if strings.Contains(signature, "accept-encoding") { // which Google Cloud Storage rewrites
			t.Errorf("signed as %s", signature)
		}
		const zstdMagic = "\x28\xb5\x2f\xfd"
		if r.Method != http.MethodPut || !strings.HasPrefix(string(body), zstdMagic) {
			t.Errorf("got %s with %.4q", r.Method, body)
		}
		w.Header().Set("ETag", `"1"`)
	})
	p.run("export")
	if p.gate.uploads.Load() != 1 {
		t.Errorf("%d uploads", p.gate.uploads.Load())
	}
}

func TestAnAnswerThatIsNotS3sLeavesRowsPending(t *testing.T) {
	elsewhere := newGate(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a redirect was followed")
	}))
	for _, status := range []int{200, 204, 301, 302, 307, 308, 403} {
		p := onFakeS3(t, "ndjson")
		p.ingest(row("a", "claude", 1, ""))
		p.gate.next(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			w.Header().Set("Location", elsewhere.url+r.URL.Path)
			w.WriteHeader(status)
		})
		said := p.want(fault.ExitFailed, "", "export")
		if p.gate.uploads.Load() != 1 || strings.Contains(said, p.secret) {
			t.Errorf("%d: %d uploads: %s", status, p.gate.uploads.Load(), said)
		}
		p.run("export")
		p.wantParts("a")
	}
}

func TestOnlyExportRetries(t *testing.T) {
	p := onFakeS3(t, "ndjson")
	p.ingest(row("a", "claude", 1, ""))
	p.gate.answerAll(http.StatusInternalServerError)
	p.want(fault.ExitFailed, "", "export")
	if p.gate.uploads.Load() != 4 {
		t.Errorf("%d uploads, not one and three retries", p.gate.uploads.Load())
	}
}
