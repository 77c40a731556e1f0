package router

import (
	"context"
	"errors"
	"slices"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/job"
)

// Stateful reports whether the session's runs are cells.
func (s *Session) Stateful() bool { return s.notebook != nil }

// Notes says what a fork could not copy.
func (s *Session) Notes() []string { return slices.Clone(s.notes) }

// fork opens a copy of the session that options.From names. The copy may do no more than the original, so it has the
// original's options, and is as offline.
func (r *Router) fork(ctx context.Context, options job.SessionOptions) (*Session, error) {
	from, err := r.Session(options.From)
	if err != nil {
		return nil, err
	}
	if _, special, _ := r.config.imageFor(options.Image); special || options.Port != 0 {
		return nil, invalid("A fork stays in the embedded engine and publishes no port: leave image and port out.")
	}
	select {
	case from.turn <- struct{}{}:
		defer func() { <-from.turn }()
	case <-from.alive.Done():
		return nil, unknownSession(from.id)
	case <-ctx.Done():
		return nil, failure.AsError(ctx, nil)
	}
	if from.touch(); from.backend != embedded {
		return nil, invalid("The sandbox %s is in %s, and only an embedded one can be forked.", from.id,
			r.traits[from.backend].Title).WithHint("Start a new one, and run the same code there.")
	}

	inherited := from.options
	inherited.Port, inherited.Stateful = 0, inherited.Stateful || options.Stateful
	s := r.newSession(inherited)
	if s.workspace, err = from.workspace.Fork(r.budget.Open()); err != nil {
		return nil, err
	}
	if refusal, isCut := errors.AsType[*job.Error](from.cutoff.Refusal()); isCut {
		s.cutoff.Cut(refusal)
	}
	s.dependencies, s.secrets = slices.Clone(from.dependencies), from.secrets
	s.projects.restore(from.projects.all())
	if old := from.notebook; old != nil {
		n := s.notebook
		n.count, n.hasVariables = old.count, old.hasVariables
		n.programs, n.programBytes = slices.Clone(old.programs), old.programBytes
	}
	if forker, ok := from.resident.(backend.Forker); ok {
		spec := (&run{Router: r, session: s, image: r.config.Image, workspace: s.workspace}).spec()
		var closed bool
		if s.resident, closed = forker.Fork(spec); closed {
			s.notes = append(s.notes, "In this copy: "+closedNote)
		}
	}
	if inherited.FilesDir != "" {
		s.notes = append(s.notes, "The user's folder, ./files, is not copied: both sessions use the same one.")
	}
	if err := r.register(s); err != nil {
		return nil, errors.Join(err, s.release())
	}
	return s, nil
}
