package ship

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"hypkit/lib/privacy/seam"
)

// Until a destination has accepted something, its refusals may say more about it than about the
// rows. These bound the requests spent on finding out: under 100, even if each needs a registration.
const (
	refusalsPerPartition = 3
	refusalsInAll        = 15
	probes               = 32
)

func (s *Shipper) hasAccepted() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.accepted
}

// skips reports whether the partition's remaining batches are left for now.
func (s *Shipper) skips(partition, dataset string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.halted[dataset] || s.accepted {
		return s.halted[dataset]
	}
	all := 0
	for _, count := range s.refusals {
		all += count
	}
	return !s.probing && (all >= refusalsInAll || s.refusals[partition] >= refusalsPerPartition)
}

// split sends each half of a refused batch, and sets aside a row that is refused alone.
func (p *pipeline) split(partition string, batch *seam.Batch, refusal error) error {
	p.mu.Lock()
	accepted := p.accepted
	if p.refusal = refusal; !accepted {
		p.refusals[partition]++
	} else if batch.Len() == 1 {
		p.Totals.SetAside++
		p.aside[partition] = append(p.aside[partition], batch.Keys().Minimum())
		p.Ledger.SetAside(partition, batch.Keys())
	}
	p.mu.Unlock()
	if !accepted || batch.Len() == 1 {
		return nil
	}
	for _, half := range batch.Halves() {
		if err := p.deliver(partition, "", half); err != nil {
			return err
		}
	}
	return nil
}

// probe sends single rows, from each job in turn, until one is accepted. A single row gets past a limit
// on size. The newest row goes first, then the oldest, and then random ones, to get past a run of bad rows.
func (s *Shipper) probe(ctx context.Context, view *seam.View, jobs []Job) error {
	s.probing = true
	defer func() { s.probing = false }()
	var untried []Job
	for _, job := range jobs {
		left := s.left(job)
		if !s.halted[job.Survey.Dataset.Name] && !left.IsEmpty() {
			untried = append(untried, Job{job.Survey, left})
		}
	}
	tried := map[string]int{}
	for n := 0; n < probes && len(untried) > 0 && !s.accepted; n++ {
		job := untried[0]
		key, _ := job.Rows.Select(rand.Uint64N(job.Rows.GetCardinality()))
		if tried[job.Survey.Name]++; tried[job.Survey.Name] == 1 {
			key = job.Rows.Maximum()
		} else if tried[job.Survey.Name] == 2 {
			key = job.Rows.Minimum()
		}
		if job.Rows.Remove(key); !job.Rows.IsEmpty() {
			untried = append(untried, job)
		}
		untried = untried[1:]
		p := s.newPipeline(ctx, view)
		_ = job.Survey.Rebatch(p.starting, roaring64.BitmapOf(key), p.emitter(job.Survey, "")) // a pass reports a bad file
		if err := p.wait(); err != nil {
			return err
		}
	}
	return nil
}

// allRefused ends a run in which nothing was accepted. No row is newly set aside.
func (s *Shipper) allRefused(jobs []Job) error {
	var again int64
	for _, job := range jobs {
		if s.halted[job.Survey.Dataset.Name] {
			continue
		}
		left := s.left(job)
		if left.AndCardinality(s.Ledger.Of(job.Survey.Name).Aside.Bitmap) < left.GetCardinality() {
			return errors.Join(errors.New("the destination refused every batch, so the rows stay pending"), s.refusal)
		}
		again += int64(left.GetCardinality())
	}
	s.Totals.SetAside = again
	return nil
}
