package sessions

import (
	"encoding/binary"
	"testing"

	"hypkit/lib/redact"
)

func TestASessionsSecretsAreBoundedAndTokensKeepOutNoPassword(t *testing.T) {
	var set secretSet
	var secret redact.Secret
	for _, secret.HasShape = range []bool{true, false} {
		for i := range 3 * mostSecrets {
			binary.LittleEndian.PutUint64(secret.Fingerprint[:], binary.LittleEndian.Uint64(secret.Fingerprint[:])+1)
			if wasAdded := set.add(secret); wasAdded != (i < mostSecrets) {
				t.Fatalf("secret %d with shape %t: added %t", i, secret.HasShape, wasAdded)
			}
		}
	}
}
