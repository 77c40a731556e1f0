package jsandbox

import (
	"context"
	"fmt"
	"sync"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/job"
)

// promotion decides whether an embedded attempt gives way to a container.
type promotion struct {
	*attempt
	// outer has no deadline of the script's, so that pulls do not count against it.
	outer   context.Context
	stop    context.CancelCauseFunc
	movable bool

	mu sync.Mutex
	// reason is set when the job moves. container may be nil even so.
	reason    job.Reason
	container backend.Container
	ended     bool
	// obstacle is why the job could not move when it had to.
	obstacle *Error
	wasHeld  bool
}

// runEmbedded runs the job embedded. With an obstacle given, it does not try to move.
func (r *run) runEmbedded(ctx context.Context, packages *deps.Tree, reason job.Reason, obstacle *Error) *Result {
	a, err := r.newAttempt(packages)
	if err != nil {
		return labelled(refused(asError(ctx, err)), job.BackendWasm, reason)
	}
	p := &promotion{attempt: a, outer: ctx, obstacle: obstacle}
	p.movable = obstacle == nil && r.docker != nil && r.route != job.RouteWasm && r.job.Limits.Fuel == 0
	timed, cancel := a.timed(ctx)
	defer cancel()
	running, stop := context.WithCancelCause(timed)
	defer stop(nil)
	p.stop = stop
	if p.movable && r.job.HoldOutput {
		a.holdOutput(running)
	}

	memory := r.budget.Open()
	a.Grow, a.Unsupported = memory.Grow, p.onUnsupported
	if p.movable && r.options.QuickFuel > 0 {
		a.QuickFuel, a.Slow = r.options.QuickFuel, func() { p.onSlow(running) }
	}
	outcome := r.engine.Run(running, &a.Attempt)
	memory.Close()
	p.end(outcome)

	if p.reason != "" {
		a.drop()
		return p.move(packages)
	}
	result := a.finish(timed, outcome)
	_ = a.Network.Close()
	if result.Error != nil && result.Error.Code == job.CodeUnsupported {
		result.Error = result.Error.WithHint(p.remedy())
	}
	switch {
	case p.wasHeld:
		reason = job.ReasonPinned
	case p.movable && p.obstacle != nil:
		reason = job.ReasonNoDocker
	}
	return labelled(result, job.BackendWasm, reason)
}

// claim moves the job, unless it has had an outside effect or its fate is already decided.
func (p *promotion) claim(reason job.Reason, container backend.Container) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended || p.reason != "" {
		return false
	}
	if !p.abandon() {
		p.wasHeld = true
		return false
	}
	p.reason, p.container = reason, container
	p.stop(errMoved)
	return true
}

func (p *promotion) onUnsupported(feature string) {
	if p.movable && p.obstacle == nil {
		if p.obstacle = p.run.dockerProblem(p.outer, p.run.route); p.obstacle == nil && p.claim(job.ReasonUnsupported, nil) {
			return
		}
	}
	p.miss(feature)
}

// onSlow looks for a container while the script runs on, and gives up after a quarter of the deadline.
func (p *promotion) onSlow(running context.Context) {
	ctx, cancel := context.WithDeadline(running, p.started.Add(p.Limits.Timeout/4))
	p.run.work.Add(1)
	go func() {
		defer p.run.work.Done()
		defer cancel()
		if p.pinned() != "" || ctx.Err() != nil || p.run.dockerProblem(ctx, p.run.route) != nil {
			return
		}
		container, err := p.run.acquire(ctx, true)
		if err == nil && (ctx.Err() != nil || !p.claim(job.ReasonSpeed, container)) {
			p.run.discard(container)
		}
	}()
}

// end closes the decision. Node's stack is deeper, so a script that died of ours gets to try there.
func (p *promotion) end(outcome backend.Outcome) {
	if p.movable && failure.IsStackOverflow(outcome) && p.run.dockerProblem(p.outer, p.run.route) == nil {
		p.claim(job.ReasonUnsupported, nil)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = true
}

// move runs the job in Docker. If it cannot be started there, the embedded engine has another go.
func (p *promotion) move(packages *deps.Tree) *Result {
	r, container := p.run, p.container
	var result *Result
	var err error
	if container == nil {
		container, err = r.acquire(p.outer, false)
	}
	if err == nil {
		result, err = r.tryInContainer(p.outer, container)
	}
	if err != nil {
		return r.runEmbedded(p.outer, packages, job.ReasonNoDocker, asError(p.outer, err))
	}
	return labelled(result, job.BackendDocker, p.reason)
}

// remedy says why the job did not move, and what would let it.
func (p *promotion) remedy() string {
	obstacle := p.obstacle
	switch {
	case p.wasHeld:
		return fmt.Sprintf("The job could not move to Docker, because it had already %s. Run it with the backend docker.", p.pinned())
	case p.run.job.Limits.Fuel > 0 && p.run.route != job.RouteWasm:
		return "A job that sets fuel stays in the embedded engine. Leave fuel out, or do without this feature."
	case obstacle == nil:
		obstacle = p.run.dockerProblem(p.outer, p.run.route)
	}
	if obstacle == nil {
		return "Run the job with the backend docker, or do without this feature."
	}
	return fmt.Sprintf("Do without this feature, or run the job in Docker. %s %s", obstacle.Message, obstacle.Hint)
}
