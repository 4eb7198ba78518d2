package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"hypkit/lib/base/sorted"
)

// SQLite leaves a deleted row's text in three places. The layouts are those of sqlite.org/fileformat2.html.
//
//  1. Where the row was. secure_delete overwrites that.
//  2. In the write-ahead log, which has older copies of pages. emptyLog truncates it.
//  3. In the unused middle of a page. When a page is nearly empty, SQLite deals its neighbours' rows out
//     anew, and doesn't clear the space that they leave. Those rows live on, but a later deletion of one
//     would miss its copy. So each transaction that deletes is followed by a scrub of the pages that it wrote.
//
// Rows that are only ever appended are not moved, so storing a batch leaves no such copy. VACUUM would
// do all of this, and cost as much as the whole database.

// scrubbing runs a transaction that deletes, and scrubs the pages that it wrote.
func (d *sqliteDialect) scrubbing(ctx context.Context, transaction func() error) error {
	d.deleting.Lock()
	defer d.deleting.Unlock()
	pages, err := d.pagesWrittenBy(ctx, transaction)
	if err != nil {
		return err
	}
	return d.scrub(ctx, pages)
}

// pagesWrittenBy finds them in the log. It may return others too.
func (d *sqliteDialect) pagesWrittenBy(ctx context.Context, transaction func() error) ([]uint32, error) {
	// This lets the log start again, so that it stays short.
	if _, err := d.read.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`); err != nil {
		return nil, err
	}
	// While this reader lasts, the log keeps all that is written after it began.
	reader, err := d.read.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer reader.Rollback() //nolint:errcheck // only read
	var file string
	const begin = `SELECT file FROM pragma_database_list, schema_version WHERE name = 'main' LIMIT 1`
	if err := reader.QueryRowContext(ctx, begin).Scan(&file); err != nil {
		return nil, err
	}
	if err := transaction(); err != nil {
		return nil, err
	}
	return pagesInLog(file + "-wal")
}

func pagesInLog(path string) ([]uint32, error) {
	log, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer log.Close() //nolint:errcheck // only read
	var header [32]byte
	var frame [24]byte
	var pages []uint32
	_, err = log.ReadAt(header[:], 0)
	pageSize, salt := int64(binary.BigEndian.Uint32(header[8:])), header[16:24]
	for at := int64(len(header)); err == nil; at += int64(len(frame)) + pageSize {
		_, err = log.ReadAt(frame[:], at)
		if err != nil || !bytes.Equal(frame[8:16], salt) { // the rest is from before the log started again
			break
		}
		pages = append(pages, binary.BigEndian.Uint32(frame[:]))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return sorted.Union(pages), nil
}

// scrubAfterInterruption reads every page, since it isn't known which ones the last transaction wrote.
func (d *sqliteDialect) scrubAfterInterruption(ctx context.Context) error {
	pages, err := allPages(ctx, d.read)
	if err != nil {
		return err
	}
	return d.scrub(ctx, pages)
}

// scrubAll is for a migration. Earlier versions left copies, and so does updating a row.
func (d *sqliteDialect) scrubAll(ctx context.Context, tx *sql.Tx) error {
	pages, err := allPages(ctx, tx)
	if err != nil {
		return err
	}
	return clearUnused(ctx, tx, pages)
}

func allPages(ctx context.Context, db querier) ([]uint32, error) {
	var count uint32
	err := db.QueryRowContext(ctx, `PRAGMA page_count`).Scan(&count)
	pages := make([]uint32, count)
	for i := range pages {
		pages[i] = uint32(i) + 1
	}
	return pages, err
}

// scrub looks before it writes, so that batches wait only for the few pages that need it.
func (d *sqliteDialect) scrub(ctx context.Context, pages []uint32) error {
	var untidy []uint32
	err := eachUntidy(ctx, d.read, pages, func(number uint32, _ []byte) error {
		untidy = append(untidy, number)
		return nil
	})
	if err != nil {
		return err
	}
	for some := range slices.Chunk(untidy, rowsAtOnce) {
		if err := transact(ctx, d.write, func(tx *sql.Tx) error { return clearUnused(ctx, tx, some) }); err != nil {
			return err
		}
	}
	return nil
}

func clearUnused(ctx context.Context, tx *sql.Tx, pages []uint32) error {
	return eachUntidy(ctx, tx, pages, func(number uint32, page []byte) error {
		clear(unusedPart(page))
		_, err := tx.ExecContext(ctx, `UPDATE sqlite_dbpage SET data = $1 WHERE pgno = $2`, page, number)
		return err
	})
}

// eachUntidy visits those of the pages whose unused part is not blank.
func eachUntidy(ctx context.Context, db querier, pages []uint32, visit func(uint32, []byte) error) error {
	var count uint32
	if err := db.QueryRowContext(ctx, `PRAGMA page_count`).Scan(&count); err != nil {
		return err
	}
	if count >= interiorPage<<24 { // an overflow page starts with a page's number, which could then pass for a type
		return errors.New("the database is too large for deleted text to be erased")
	}
	for _, number := range pages {
		var page []byte
		err := db.QueryRowContext(ctx, `SELECT data FROM sqlite_dbpage WHERE pgno = $1`, number).Scan(&page)
		if errors.Is(err, sql.ErrNoRows) { // the log also has what was rolled back
			continue
		}
		if unused := unusedPart(page); err == nil && bytes.Count(unused, []byte{0}) < len(unused) {
			err = visit(number, page)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// The first byte of a table's page gives its type.
const interiorPage, leafPage = 5, 13

// unusedPart returns what lies between a table page's list of rows and the rows, or nil for another page.
func unusedPart(page []byte) []byte {
	headerSizes := map[byte]int{interiorPage: 12, leafPage: 8}
	if len(page) == 0 || headerSizes[page[0]] == 0 {
		return nil
	}
	rows := int(binary.BigEndian.Uint16(page[3:]))
	start := headerSizes[page[0]] + 2*rows
	end := int(binary.BigEndian.Uint16(page[5:]))
	if start > end || end > len(page) { // a free page may hold anything
		return nil
	}
	return page[start:end]
}

// emptyLog fails with ErrStillRead if readers don't let go of the log within a few seconds.
func (d *sqliteDialect) emptyLog(ctx context.Context) error {
	const attempts = 4
	for range attempts {
		// This does most of the work, and holds up no batch.
		if _, err := d.read.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`); err != nil {
			return err
		}
		emptied, err := d.truncateLog(ctx)
		if err != nil || emptied {
			return err
		}
		time.Sleep(500 * time.Millisecond) // batches get their turn
	}
	return ErrStillRead
}

// truncateLog waits only briefly for readers to finish, since every writer waits meanwhile.
func (d *sqliteDialect) truncateLog(ctx context.Context) (emptied bool, err error) {
	conn, err := d.write.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close() //nolint:errcheck // only returns it to the pool
	if _, err := conn.ExecContext(ctx, `PRAGMA busy_timeout(1000)`); err != nil {
		return false, err
	}
	var blocked, pages, copied int
	err = conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&blocked, &pages, &copied)
	_, restoreErr := conn.ExecContext(context.WithoutCancel(ctx), `PRAGMA `+usualBusyTimeout)
	return blocked == 0, errors.Join(err, restoreErr)
}
