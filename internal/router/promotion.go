package router

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/job"
)

// promotion decides whether an embedded attempt gives way to another backend.
//
// Three parties race. The script may meet a missing feature, or have an outside effect. A goroutine
// may have readied a container because the script is slow. And the script may simply end. Whoever
// is first settles the matter: claim and end exclude each other through mu, and claim and an effect
// exclude each other through the attempt's pin. So a job's effects happen once, on one backend.
type promotion struct {
	*attempt
	// outer has no deadline of the script's, so that pulls do not count against it.
	outer context.Context
	stop  context.CancelCauseFunc
	// target is the index of the backend to move to. If it is embedded, the job cannot move.
	target int

	mu sync.Mutex
	// reason is set when the job moves. readied may be nil even so.
	reason  job.Reason
	readied backend.Instance
	ended   bool
	// obstacle is why the target could not take the job when it had to.
	obstacle  error
	wasPinned bool
}

// runEmbedded runs an attempt in the embedded engine. If the job is promoted, it drops the attempt
// and returns errTryAgain.
func (r *run) runEmbedded(
	ctx context.Context, instance backend.Instance, a *attempt, chosen choice,
) (*job.Result, error) {
	timed, stopClock := a.timed(ctx)
	defer stopClock()
	running, stop := context.WithCancelCause(timed)
	defer stop(nil)
	p := &promotion{attempt: a, outer: ctx, stop: stop, target: chosen.fallback}
	a.Unsupported = p.onUnsupported
	if p.target != embedded && r.job.HoldOutput {
		a.holdOutput(running, r.config.Backends[p.target])
	}
	if p.target != embedded && r.config.QuickFuel > 0 && r.facts.keeps == "" {
		a.QuickFuel, a.Slow = r.config.QuickFuel, func() { p.onSlow(running) }
	}
	outcome := r.start(running, instance, a)
	p.end(outcome)

	if p.reason != "" {
		a.drop()
		r.facts.promoted, r.readied = p.reason, p.readied
		return nil, errTryAgain
	}
	result := a.finish(timed, outcome)
	if result.Error != nil && result.Error.Code == job.CodeUnsupported {
		hint := failure.Substitute(result.Error.Message) + " " + p.remedy()
		result.Error = result.Error.WithHint(strings.TrimSpace(hint))
	}
	switch {
	case p.wasPinned:
		chosen.reason = job.ReasonPinned
	case p.obstacle != nil:
		chosen.reason = job.ReasonNoDocker
	}
	return r.label(result, chosen), nil
}

// claim moves the job, unless it has had an outside effect or its fate is already decided. The
// attempt's changes to FilesDir are reverted first, and the job stays if they cannot be.
func (p *promotion) claim(ctx context.Context, reason job.Reason, readied backend.Instance) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended || p.reason != "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, p.Limits.Timeout-p.run.spent-p.clock.Elapsed())
	defer cancel()
	if p.pinned() != "" || !p.FS.Revert(ctx, p.abandon) {
		_ = p.pin("changed files in a way that cannot be taken back") // An earlier effect stays the reason.
		p.wasPinned = true
		return false
	}
	p.reason, p.readied = reason, readied
	p.stop(errMoved)
	return true
}

// onUnsupported may be called by several processes at once, and by those that outlive the call.
func (p *promotion) onUnsupported(feature string) {
	if !p.mayMove() || !p.claim(p.outer, job.ReasonUnsupported, nil) {
		p.miss(feature)
	}
}

func (p *promotion) mayMove() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.target == embedded || p.ended || p.obstacle != nil {
		return false
	}
	p.obstacle = p.run.config.Backends[p.target].Available(p.outer)
	return p.obstacle == nil
}

// onSlow readies an instance while the script runs on, and gives up after a quarter of the time limit.
func (p *promotion) onSlow(running context.Context) {
	ctx, cancel := context.WithTimeout(running, p.Limits.Timeout/4-p.clock.Elapsed())
	target, spec := p.run.config.Backends[p.target], p.run.spec()
	spec.Optional = true
	p.run.work.Go(func() {
		defer cancel()
		if p.pinned() != "" || ctx.Err() != nil || target.Available(ctx) != nil {
			return
		}
		instance, err := target.Acquire(ctx, spec)
		if err == nil && (ctx.Err() != nil || !p.claim(running, job.ReasonSpeed, instance)) {
			p.run.discard(p.target, instance)
		}
	})
}

// end closes the decision. Node's stack is deeper, so a script that overflowed ours gets to try there.
func (p *promotion) end(outcome backend.Outcome) {
	overflowed := p.target != embedded && failure.IsStackOverflow(outcome)
	if overflowed && p.run.config.Backends[p.target].Available(p.outer) == nil {
		p.claim(p.outer, job.ReasonUnsupported, nil)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = true
}

// remedy says why the job did not move, and what would let it.
func (p *promotion) remedy() string {
	facts := p.run.facts
	_, obstacle := facts.fallback(0)
	switch {
	case facts.stateful && obstacle == nil:
		return "Do without this feature if you can. " + staysHint
	case p.wasPinned && facts.shell:
		return fmt.Sprintf("The session could not move to Docker, because this command had already %s. "+
			"Run the part that needs Docker as a command of its own.", p.pinned())
	case p.wasPinned:
		return fmt.Sprintf("The job could not move to Docker, because it had already %s. "+
			"Run it with the backend docker.",
			p.pinned())
	case facts.fuel && facts.route() != job.RouteWasm:
		return "A job that sets fuel stays in the embedded engine. Leave fuel out, or do without this feature."
	case p.obstacle != nil:
		obstacle = failure.AsError(p.outer, p.obstacle)
	case obstacle == nil:
		return "Run the job with the backend docker, or do without this feature."
	}
	return fmt.Sprintf("Do without this feature, or run the job in Docker. %s %s", obstacle.Message, obstacle.Hint)
}
