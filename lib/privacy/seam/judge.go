package seam

import (
	"hypkit/lib/cache"
	"hypkit/lib/privacy/enrol"
	"hypkit/lib/privacy/holdback"
	"hypkit/lib/privacy/policy"
)

// Audience is where rows are going. It decides which history is held back from them.
type Audience int

// The audiences.
const (
	Org    Audience = iota
	Store           // gets rows from before a change of org
	Replay          // gets all history that present policy allows
)

// AudienceOf returns the audience of an export to the destination.
func AudienceOf(destination enrol.Destination) Audience {
	if destination.IsOrg() {
		return Org
	}
	return Store
}

// Admits reports whether a row with this verdict may leave.
func (a Audience) Admits(verdict policy.Verdict) bool {
	return verdict.Rule == policy.None || a == Store && verdict.Rule == policy.EarlierOrg
}

// Class is whose a row is and what becomes of it.
type Class struct {
	Source string `json:"source"` // "" if no single client answers for it
	policy.Verdict
}

// judge is the one function that decides whether a row may leave. It serves one goroutine.
type judge struct {
	view      *View
	partition *cache.Partition
	audience  Audience

	origin *cache.Origin // of the last row, whose standing verdict and claims follow
	class  Class
	claims holdback.Claims
}

func (j *judge) classOf(row *cache.Row) Class {
	if origin := row.Origin(); origin != j.origin {
		dataset := j.partition.Dataset
		j.origin, j.claims = origin, holdback.Claims{}
		j.class = Class{origin.SourceIn(dataset), j.view.policy.Judge(dataset, origin)}
		if j.class.Rule == policy.None && j.audience != Replay {
			j.claims = j.view.holds().Claims(j.partition, origin)
		}
	}
	if j.class.Rule != policy.None {
		return j.class
	}
	return Class{j.class.Source, j.claims.Judge(row)}
}
