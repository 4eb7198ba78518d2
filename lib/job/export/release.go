package export

import (
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/base/fault"
	"hypkit/lib/privacy/snapshot"
)

// ErrPlanAgain is what a Consent returns after it has let the owner change the policy.
var ErrPlanAgain = errors.New("the plan must be shown again")

// Consent shows a plan, and returns nil only if the owner agrees to it.
type Consent func(plan *Report) error

// Release ends the review window early. It refreshes the org's config, asks for consent to the plan for
// every destination, and runs a tick that sends no row beyond that plan. If no window is open, it is Run.
func Release(ctx context.Context, request Request, consent Consent) (*Report, error) {
	t := &tick{Request: request}
	if _, err := t.begin(ctx); err != nil {
		return NewReport(), err
	}
	if t.org != nil {
		t.org.Close()
	}
	if t.refresh.Unusable != nil {
		return NewReport(), t.refresh.Unusable
	}
	if t.snap.ReviewEnds() == nil {
		return Run(ctx, request)
	}
	t.noteUnanswered()
	shown, err := agree(ctx, request, consent)
	if err != nil {
		return NewReport(), err
	}
	if err := endWindow(ctx, request, shown.snap); err != nil {
		return NewReport(), err
	}
	return (&tick{Request: request, agreed: shown}).run(ctx)
}

func agree(ctx context.Context, request Request, consent Consent) (*agreement, error) {
	request.To = ""
	for {
		p := &planner{Request: request, printed: map[string]*roaring64.Bitmap{}}
		plan, err := p.run(ctx, snapshot.Writing)
		if err != nil {
			return nil, err
		}
		if err := consent(plan); !errors.Is(err, ErrPlanAgain) {
			return p.shown, err
		}
	}
}

// endWindow refuses if the window would then let out what the owner wasn't asked about: rows for
// another destination, or history that `hyp-import add` has brought in meanwhile.
func endWindow(ctx context.Context, request Request, shown *snapshot.Snapshot) error {
	_, err := snapshot.Edit(ctx, request.State, false, request.Notify, func(now *snapshot.Editor) error {
		isSame := now.Machine.JoinedAt.Equal(shown.Machine.JoinedAt) &&
			slices.Equal(now.Clients.Imported, shown.Clients.Imported)
		for _, destination := range now.Machine.Destinations() {
			isSame = isSame && slices.Contains(shown.Machine.Destinations(), destination) &&
				now.Key(destination) == shown.Key(destination)
		}
		if !isSame {
			return fault.New(fault.EnrolmentChanged,
				"the destinations or the imported clients changed after the plan was shown; run it again")
		}
		now.EndWindow()
		return nil
	})
	return err
}
