package central

import (
	"net/http"
	"os"
	"testing"

	"hypkit/lib/base/statefile"
)

func TestTheLatestReceiptIsKeptAndALossUntilItIsMadeGood(t *testing.T) {
	receipts := ReceiptsOf(statefile.Dir(t.TempDir()), "org")
	client := &Client{receipts: receipts}
	answer := func(shown, given, restored, wantLast, wantLost string) {
		t.Helper()
		err := receipts.take(t.Context(), shown, http.Header{"X-Hyp-Receipt": {given}, "X-Hyp-Restored": {restored}})
		if held := receipts.read(); err != nil || held.Last != wantLast || held.Lost != wantLost {
			t.Fatalf("holds %+v (error: %v), want %q and %q lost", held, err, wantLast, wantLost)
		}
	}
	answer("", "", "", "", "") // as HypAware's server does
	answer("", "not\x00a receipt", "", "", "")
	answer("", "5", "", "5", "")
	answer("5", "7", "", "7", "")
	answer("5", "6", "", "7", "") // overtaken
	if client.Restore() != nil {
		t.Fatal("a loss was noticed")
	}

	answer("7", "2", "true", "2", "7") // the new server's clock is behind
	first := client.Restore()
	answer("2", "8", "", "8", "7")
	answer("8", "9", "true", "9", "8") // restored again meanwhile
	if err := first.Finish(t.Context()); err != nil || client.Restore() == nil {
		t.Fatal("the second loss was forgotten", err)
	}
	if err := client.Restore().Finish(t.Context()); err != nil || client.Restore() != nil {
		t.Fatal("the loss stays", err)
	}

	if err := os.WriteFile(receipts.path, []byte("{"), 0o600); err != nil || receipts.read().Last != unknownReceipt {
		t.Fatal("a damaged file hides a loss", err)
	}
}
