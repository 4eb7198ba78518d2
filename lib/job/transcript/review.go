package transcript

import (
	"context"
	"slices"
	"time"

	"hypkit/lib/cache"
	"hypkit/lib/privacy/added"
	"hypkit/lib/privacy/dirs"
)

// This file opens the review window before history that its owner may have forgotten enters the cache.

// restoredAge is how long before its client's first add a session must have ended, to be taken for history
// that has come back from a backup.
const restoredAge = 24 * time.Hour

// newestRow describes the newest row that a round has made of a session.
type newestRow struct {
	micros int64
	client string
	place  dirs.Place
}

// checkReview notes in the result whether the round's rows need a review.
func (r *round) checkReview(ctx context.Context, counts map[string]*Counts) (err error) {
	if r.result.NeedsReview || !r.policy.HasDestination() {
		return nil
	}
	r.result.NeedsReview = slices.ContainsFunc(r.list.Clients, func(client added.Client) bool {
		return client.AwaitsReview && counts[client.ID].Rows+counts[client.ID].Waiting > 0
	})
	if r.result.NeedsReview {
		return nil
	}
	var old []cache.Origin
	for session, row := range r.newest {
		client := r.list.Clients[added.Index(r.list.Clients, row.client)]
		isOld := row.micros < client.AddedAt.Add(-restoredAge).UnixMicro()
		if isOld && counts[client.ID].Rows > 0 && !slices.Contains(r.unreviewed, client.ID) {
			old = append(old, cache.Origin{
				Session: session, Client: client.ID, Source: client.ID,
				Cwd: row.place.Cwd, Remote: row.place.Remote, RepoRoot: row.place.RepoRoot,
			})
		}
	}
	r.result.FoundOldHistory, err = r.policy.AnyNewMayLeave(ctx, old)
	r.result.NeedsReview = r.result.FoundOldHistory
	return err
}

func (r *round) openReview(ctx context.Context) error {
	if !r.result.NeedsReview || r.result.ReviewUntil != nil {
		return nil
	}
	until, err := r.policy.OpenReviewWindow(ctx)
	if err != nil {
		return err
	}
	r.result.ReviewUntil = &until
	return nil
}
