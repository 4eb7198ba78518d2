package store

import "hash/fnv"

// lockID names a lock that lasts until its transaction ends. Only PostgreSQL needs them, since SQLite
// runs one transaction that writes at a time.
type lockID int64

// insertLock is shared by each batch of a gateway, or of the whole org if gateway is empty. A deletion
// takes it to wait for those.
func insertLock(org, gateway string) lockID { return lockNamed(org + "/" + gateway) }

// commitLock puts a gateway's commits in order. It is taken last, and its holder waits for no other batch.
func commitLock(gateway string) lockID { return lockNamed("commit " + gateway) }

func lockNamed(name string) lockID {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // never fails
	return lockID(hash.Sum64())
}
