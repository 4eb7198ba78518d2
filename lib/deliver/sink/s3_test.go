package sink_test

import (
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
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
		sum, signature := md5.Sum(body), r.Header.Get("Authorization")
		if r.Method != http.MethodPut || r.ContentLength != int64(len(body)) || !strings.HasPrefix(string(body), "\x28\xb5\x2f\xfd") ||
			r.Header.Get("Content-Md5") != base64.StdEncoding.EncodeToString(sum[:]) || r.Header.Get("Content-Encoding") != "" ||
			r.Header.Get("X-Amz-Security-Token") != "a-session" || !strings.Contains(signature, "/eu-north-1/s3/") || !strings.Contains(signature, "content-md5") {
			t.Errorf("got %s with %v", r.Method, r.Header)
		}
		w.Header().Set("ETag", `"1"`)
	})
	if p.run("export"); p.gate.uploads.Load() != 1 {
		t.Errorf("%d uploads", p.gate.uploads.Load())
	}
}

func TestAnAnswerThatIsNotS3sLeavesRowsPending(t *testing.T) {
	elsewhere := newGate(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	for _, status := range []int{http.StatusOK, http.StatusNoContent, http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect, http.StatusForbidden} {
		p := onFakeS3(t, "ndjson")
		p.ingest(row("a", "claude", 1, ""))
		p.gate.next(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			w.Header().Set("Location", elsewhere.url+r.URL.Path)
			w.WriteHeader(status)
		})
		if said := p.want(fault.ExitFailed, "", "export"); p.gate.uploads.Load() != 1 || strings.Contains(said, p.secret) {
			t.Errorf("%d: %d uploads: %s", status, p.gate.uploads.Load(), said)
		}
		p.run("export")
		p.wantParts("a")
	}
}

func TestOnlyExportRetries(t *testing.T) {
	p := onFakeS3(t, "ndjson")
	p.ingest(row("a", "claude", 1, ""))
	var fail interceptor
	fail = func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		p.gate.next(fail)
		w.WriteHeader(http.StatusInternalServerError)
	}
	p.gate.next(fail)
	if p.want(fault.ExitFailed, "", "export"); p.gate.uploads.Load() != 4 {
		t.Errorf("%d uploads, not one and three retries", p.gate.uploads.Load())
	}
}

func TestAProfileGivesTheKeysAndTheBucketItsRegion(t *testing.T) {
	signatures := make(chan string, 1)
	p := onS3(t, "ndjson", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("location") {
			_, _ = fmt.Fprint(w, "<LocationConstraint>ap-south-1</LocationConstraint>")
			return
		}
		signatures <- r.Header.Get("Authorization")
		w.Header().Set("ETag", `"1"`)
	}), "unused", "unused")
	aws := filepath.Join(os.Getenv("HOME"), ".aws")
	must(t, os.Mkdir(aws, 0o700))
	must(t, os.WriteFile(aws+"/credentials", []byte("[default]\naws_access_key_id=other\naws_secret_access_key=s\n[lake]\naws_access_key_id=lake-key\naws_secret_access_key=s\n"), 0o600))
	must(t, os.WriteFile(aws+"/config", []byte("[default]\nregion=us-west-1\n[profile lake]\ns3 =\n  max_concurrent_requests = 2\n"), 0o600))
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	t.Setenv("AWS_PROFILE", "lake")
	p.ingest(row("a", "claude", 1, ""))
	if p.run("export"); len(signatures) == 0 {
		t.Fatal("nothing was uploaded")
	} else if got := <-signatures; !strings.Contains(got, "Credential=lake-key/") || !strings.Contains(got, "/ap-south-1/") {
		t.Errorf("got %s", got)
	}
}
