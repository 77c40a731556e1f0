package router

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/journal"
	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/internal/wildcard"
	"github.com/jsandbox/jsandbox/job"
)

// Config is jsandbox.Options, which describes the fields, with the defaults filled in.
type Config struct {
	// Backends are in order of preference. The first is the embedded engine, and jobs move from it
	// to the others.
	Backends []backend.Backend
	// Installer may be nil.
	Installer deps.Installer

	Limits      job.Limits
	Route       job.Route
	QuickFuel   int64
	Image       string
	AllowImages []string

	CacheDir                     string
	SecretPaths, SecretVariables []string
	Undo                         journal.Options

	MaxRunning, MaxWaiting, MaxSessions int
	MemoryBudget                        int64
	SessionTTL                          time.Duration
	Replica                             string
	Logger                              *slog.Logger
}

// Validate reports the first field that is out of range.
func (c Config) Validate() error {
	if c.MaxRunning < 0 || c.MaxSessions < 0 || c.MemoryBudget < 0 || c.SessionTTL < 0 {
		return errors.New("MaxRunning, MaxSessions, MemoryBudget and SessionTTL must not be negative")
	}
	if c.Undo.MaxAge < 0 || c.Undo.MaxSize < 0 {
		return errors.New("UndoMaxAge and UndoMaxSize must not be negative")
	}
	if strings.Trim(c.Replica, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-") != "" {
		return fmt.Errorf("the replica name %q may hold only letters, digits and _.-", c.Replica)
	}
	if err := cmp.Or(validateRoute(c.Route), validateLimits(c.Limits)); err != nil {
		return err
	}
	return nil
}

func validateRoute(route job.Route) *job.Error {
	switch route {
	case "", job.RouteAuto, job.RoutePreferWasm, job.RouteWasm, job.RouteDocker:
		return nil
	}
	return invalid("The backend %q is unknown: use auto, prefer-wasm, wasm or docker.", route)
}

func validateLimits(l job.Limits) *job.Error {
	if l.Timeout < 0 || !(l.CPUs >= 0) || min(l.Memory, l.Fuel, l.Disk) < 0 || min(l.Code, l.Output, l.Files) < 0 {
		return invalid("A limit is negative: give a positive one, or zero for the default.")
	}
	return nil
}

func invalid(format string, args ...any) *job.Error {
	return job.Errorf(job.CodeInvalidInput, format, args...)
}

// limitsFor fills in the defaults, which are larger on the images that hold a browser.
func (c Config) limitsFor(own job.Limits, image string) job.Limits {
	limits := own.Or(c.Limits)
	if strings.Contains(image, "mcr.microsoft.com/playwright") ||
		strings.Contains(image, "alfonsograziano/node-chartjs") {
		limits = limits.Or(job.Limits{Memory: 2 << 30, CPUs: 2})
	}
	return limits.Or(job.DefaultLimits())
}

var imageName = regexp.MustCompile(`^[a-zA-Z0-9\[][\w.:/@\[\]+-]*$`)

// imageFor returns the image to use, and whether it is another than the default.
func (c Config) imageFor(asked string) (image string, special bool, err *job.Error) {
	// Models ask for node:lts-slim out of habit, and mean no more than a current Node.
	if asked == "" || asked == job.DefaultImage || asked == "node:lts-slim" || asked == c.Image {
		return c.Image, false, nil
	}
	if len(asked) > 512 || !imageName.MatchString(asked) {
		return "", true, invalid("%.100q is not the name of an image: give one such as %s.", asked, job.DefaultImage)
	}
	if len(c.AllowImages) > 0 && !wildcard.MatchAny(c.AllowImages, asked) {
		return "", true, job.Errorf(job.CodePermission, "The image %s is not allowed: %s accepts %s.",
			asked, option.AllowImage, strings.Join(c.AllowImages, ", "))
	}
	return asked, true, nil
}
