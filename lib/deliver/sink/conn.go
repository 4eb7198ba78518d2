package sink

import (
	"context"
	"errors"
	"io"
	"net"
	"time"
)

const connectTimeout = 5 * time.Second

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &bulkConn{Conn: conn}, nil
}

// bulkConn sends a body in larger writes than net/http's 32 kB, whose system calls add up.
type bulkConn struct {
	net.Conn
	buffer [256 << 10]byte
}

func (c *bulkConn) ReadFrom(body io.Reader) (int64, error) {
	return io.CopyBuffer(struct{ io.Writer }{c}, body, c.buffer[:])
}

// Write is slow to fail. A server may answer and hang up before it has read the body, as for 413, and
// net/http drops that answer if it hears of the failed write first.
func (c *bulkConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if err != nil && !errors.Is(err, net.ErrClosed) {
		time.Sleep(250 * time.Millisecond)
	}
	return n, err
}
