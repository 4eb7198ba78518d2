package hypcentral_test

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"hypkit/lib/base/fault"
	"hypkit/lib/server/servertest"
)

// behindPgBouncer returns the location of an empty PostgreSQL database behind a PgBouncer in transaction
// mode. It has two connections to share, so that a client's next transaction often gets the other.
func behindPgBouncer(t *testing.T) string {
	direct, err := url.Parse(servertest.Postgres(t))
	must(t, err)
	onPath, _ := exec.LookPath("pgbouncer")
	program, err := exec.LookPath(cmp.Or(onPath, "/usr/sbin/pgbouncer"))
	if err != nil {
		t.Skip("skipped: PgBouncer, which is not installed")
	}
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := probe.Addr().(*net.TCPAddr)
	must(t, probe.Close())
	password, _ := direct.User.Password()
	settings := filepath.Join(t.TempDir(), "pgbouncer.ini")
	must(t, os.WriteFile(settings, fmt.Appendf(nil, `[databases]
hyp = host=%s port=%s dbname=%s user=%s password=%s connect_query='SET search_path = %s'
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
`, direct.Hostname(), direct.Port(), strings.TrimPrefix(direct.Path, "/"), direct.User.Username(), password,
		direct.Query().Get("search_path"), address.Port), 0o600))

	pooler := exec.Command(program, "--quiet", settings)
	if os.Geteuid() == 0 { // which it refuses to stay
		pooler.Args = append(pooler.Args, "--user", "nobody")
	}
	must(t, pooler.Start())
	t.Cleanup(func() {
		must(t, pooler.Process.Kill())
		_ = pooler.Wait() // it was killed
	})
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", address.String())
		if err == nil || time.Now().After(deadline) {
			must(t, err)
			must(t, conn.Close())
			return fmt.Sprintf("postgres://hyp@%s/hyp?sslmode=disable", address)
		}
	}
}

func TestEverythingWorksBehindPgBouncerInTransactionMode(t *testing.T) {
	location := behindPgBouncer(t)
	wantIn(t, stderrOf(t, fault.ExitOK, "serve", "--dry-run", "--db", location), "would create")
	o := newOrg(t, location)
	var batches []string
	for n := range 40 {
		batches = append(batches, said("busy", june, fmt.Sprint(n), fmt.Sprint(n+1)))
	}
	servertest.SendAll(t, batches, func(int) servertest.Gateway { return o.ann })
	wantJSON(t, "sessions.#.rows", "[41]", "sessions", "acme", "--match", "said 40")
	wantJSON(t, "rows", "41", "delete", "acme", "--session", "busy", "--dry-run")
	wantIn(t, o.ann.Recall("busy").Want(t, 200).Body, `"deleted":41`)
	wantJSON(t, "deleted", "2", "delete", "acme", "--before", june, "--yes")
	wantJSON(t, "total.sessions", "2", "usage", "acme", "--since", june)
	wantEqual(t, dumped(t), "a2 a3 b1 b3")
}
