package guest

import (
	"context"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/source"
)

// stripTypes turns a TypeScript module into JavaScript, within the job's limits.
func (s *script) stripTypes(file, text string) (string, error) {
	limits := &strippingLimits{meter: &s.meter}
	program, err := source.StripTypes(file, text, limits)
	s.Release(limits.reserved)
	if err != nil {
		return "", err
	}
	return program.Code, nil
}

// strippingLimits implements source.Limits.
type strippingLimits struct {
	meter    *meter
	reserved int64
}

func (l *strippingLimits) Err() error              { return context.Cause(l.meter.ctx) }
func (l *strippingLimits) TimeLeft() time.Duration { return backend.TimeLeft(l.meter.ctx) }

func (l *strippingLimits) Reserve(bytes int64) error {
	err := l.meter.Reserve(bytes)
	if err == nil {
		l.reserved += bytes
	}
	return err
}
