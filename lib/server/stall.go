package server

import (
	"io"
	"net/http"
	"time"
)

// maxUploadTime bounds the arrival of a whole body, however steadily it trickles in.
const maxUploadTime = 5 * time.Minute

// dropStalled makes reading a request's body fail once no byte of it has come for the given time.
func dropStalled(stall time.Duration, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Body == http.NoBody {
			next.ServeHTTP(w, r)
			return
		}
		watched := *r // net/http goes on using the original
		watched.Body = &watchedBody{
			ReadCloser: r.Body,
			connection: http.NewResponseController(w),
			stall:      stall,
			deadline:   time.Now().Add(maxUploadTime),
		}
		next.ServeHTTP(w, &watched)
	}
}

type watchedBody struct {
	io.ReadCloser
	connection *http.ResponseController
	stall      time.Duration
	deadline   time.Time
	ended      error // once set, the connection's deadline is net/http's again
}

func (b *watchedBody) Read(p []byte) (int, error) {
	if b.ended != nil {
		return 0, b.ended
	}
	wait := min(b.stall, time.Until(b.deadline))
	_ = b.connection.SetReadDeadline(time.Now().Add(wait)) // fails only on a closed connection, as the read will
	n, err := b.ReadCloser.Read(p)
	b.ended = err
	return n, err
}
