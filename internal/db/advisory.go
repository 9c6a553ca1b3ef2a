package db

import (
	"crypto/sha256"
	"encoding/binary"
)

// AdvisoryID is the Postgres advisory lock that stands for a name, in lock.Tx and for a webhook's
// account alike. It must never change, or two releases would not exclude each other.
func AdvisoryID(name string) int64 {
	sum := sha256.Sum256([]byte("payonce lock:" + name))
	return int64(binary.BigEndian.Uint64(sum[:]))
}
