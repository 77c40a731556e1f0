package jsandbox

import (
	"cmp"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/admission"
	"github.com/jsandbox/jsandbox/internal/cachedir"
	"github.com/jsandbox/jsandbox/job"
)

// Options configure a [Sandbox]. The zero value is the embedded engine alone, with the default limits.
type Options struct {
	// Limits apply where a job sets none. Fuel here caps embedded runs, and does not route.
	Limits Limits
	// Route says how backends are chosen. Default: job.RouteAuto.
	Route job.Route
	// QuickFuel is how much an embedded job may burn before it moves to Docker for speed.
	// Default: about 250 ms of computing. Negative: never.
	QuickFuel int64

	// Docker runs what the embedded engine cannot. The caller closes it, after the sandbox.
	Docker job.Backend
	// Image is the image of jobs that name none. Default: job.DefaultImage.
	Image string
	// AllowImages lists the other images that a job may name, with * for any text. Default: all.
	AllowImages []string
	// Installer provides npm dependencies. Without one, a job that has any fails.
	Installer job.Installer

	// CacheDir keeps the compiled engine between processes. If it is unusable, or other users can
	// write to it, the sandbox runs without. Default: jsandbox in the user's cache folder.
	CacheDir string
	// NoCache keeps nothing on disk, so every process takes a second or two to start.
	NoCache bool
	// SecretPaths and SecretVariables are kept from scripts, whatever they are granted. The cache
	// folder, and the secrets of Docker and of the installer, always are.
	SecretPaths, SecretVariables []string

	// MaxRunning bounds the jobs that run at once. Default: 32.
	MaxRunning int
	// MaxWaiting bounds the jobs that wait for a turn; further ones are busy. Default: 256.
	// Negative: none may wait.
	MaxWaiting int
	// MemoryBudget is the bytes that all embedded jobs may hold together. Default: half of the
	// memory of the machine or of its cgroup.
	MemoryBudget int64
	// MaxSessions bounds the open sessions. Default: 64.
	MaxSessions int
	// SessionTTL is how long a session lasts with no call and no traffic. Default: 1 hour.
	SessionTTL time.Duration
	// Replica names this sandbox among several behind one address. It becomes part of session
	// ids, so that a call that reaches the wrong one is told so.
	Replica string

	// Logger is told of faults that no result shows. Default: silence.
	Logger *slog.Logger
}

const defaultQuickFuel = 50_000_000

func (o Options) withDefaults() Options {
	o.Route = cmp.Or(o.Route, job.RouteAuto)
	o.QuickFuel = cmp.Or(o.QuickFuel, defaultQuickFuel)
	o.Image = cmp.Or(o.Image, job.DefaultImage)
	o.CacheDir = cmp.Or(o.CacheDir, cachedir.Default())
	o.MaxRunning = cmp.Or(o.MaxRunning, 32)
	o.MaxWaiting = max(0, cmp.Or(o.MaxWaiting, 256))
	o.MaxSessions = cmp.Or(o.MaxSessions, 64)
	o.SessionTTL = cmp.Or(o.SessionTTL, time.Hour)
	if o.MemoryBudget == 0 {
		o.MemoryBudget = admission.MachineMemory() / 2
	}
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	return o
}

func (o Options) validate() error {
	if o.MaxRunning < 0 || o.MaxSessions < 0 || o.MemoryBudget < 0 || o.SessionTTL < 0 {
		return fmt.Errorf("jsandbox: MaxRunning, MaxSessions, MemoryBudget and SessionTTL must not be negative")
	}
	if strings.Trim(o.Replica, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-") != "" {
		return fmt.Errorf("jsandbox: the replica name %q may hold only letters, digits and _.-", o.Replica)
	}
	if err := cmp.Or(validateRoute(o.Route), validateLimits(o.Limits)); err != nil {
		return fmt.Errorf("jsandbox: %w", err)
	}
	return nil
}

func validateRoute(route job.Route) *Error {
	if slices.Contains([]job.Route{"", job.RouteAuto, job.RoutePreferWasm, job.RouteWasm, job.RouteDocker}, route) {
		return nil
	}
	return invalid("The backend %q is unknown: use auto, prefer-wasm, wasm or docker.", route)
}

func validateLimits(l Limits) *Error {
	if l.Timeout < 0 || l.Memory < 0 || !(l.CPUs >= 0) || l.Fuel < 0 || l.Code < 0 || l.Output < 0 || l.Disk < 0 || l.Files < 0 {
		return invalid("A limit is negative: give a positive one, or zero for the default.")
	}
	return nil
}

func invalid(format string, args ...any) *Error {
	return job.Errorf(job.CodeInvalidInput, format, args...)
}

// limitsFor fills in the defaults, which are larger on the images that hold a browser.
func (o Options) limitsFor(own Limits, image string) Limits {
	limits := own.Or(o.Limits)
	if strings.Contains(image, "mcr.microsoft.com/playwright") || strings.Contains(image, "alfonsograziano/node-chartjs") {
		limits = limits.Or(Limits{Memory: 2 << 30, CPUs: 2})
	}
	return limits.Or(job.DefaultLimits())
}

var imageName = regexp.MustCompile(`^[a-zA-Z0-9\[][\w.:/@\[\]+-]*$`)

// imageFor returns the image to use, and whether it is another than the default.
func (o Options) imageFor(asked string) (image string, special bool, err *Error) {
	if asked == "" || asked == job.DefaultImage || asked == o.Image {
		return o.Image, false, nil
	}
	if len(asked) > 512 || !imageName.MatchString(asked) {
		return "", true, invalid("%.100q is not the name of an image: give one such as %s.", asked, job.DefaultImage)
	}
	if len(o.AllowImages) > 0 && !slices.ContainsFunc(o.AllowImages, func(pattern string) bool { return matches(pattern, asked) }) {
		return "", true, job.Errorf(job.CodePermission, "The image %s is not allowed: --allow-image accepts %s.", asked, strings.Join(o.AllowImages, ", "))
	}
	return asked, true, nil
}

// matches compares text with a pattern in which * stands for any text, slashes included.
func matches(pattern, text string) bool {
	matched, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+"$", text)
	return matched
}
