package mcpserver

import (
	"context"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/job"
)

// The arguments that the tools which run code share. newJob reads them.

func codeField(description string) field {
	return field{name: "code", kind: kindString, required: true, description: description}
}

func dependenciesField() field {
	return field{
		name: "dependencies", kind: kindArray, description: "npm packages",
		example: `[{"name": "lodash", "version": "^4"}]`,
		items: &field{kind: kindObject, fields: []field{
			{name: "name", kind: kindString, required: true, nonEmpty: true},
			{name: "version", kind: kindString},
		}},
	}
}

func timeoutField() field {
	return field{name: "timeout_ms", kind: kindInteger, description: "Lowers the time limit"}
}

func fuelField() field {
	return field{name: "fuel", kind: kindInteger, description: "Caps the work done; keeps the run embedded"}
}

func backendField() field {
	return field{
		name: "backend", kind: kindString, description: "Rarely needed",
		enum: []string{string(job.RouteAuto), string(job.RoutePreferWasm), string(job.RouteWasm),
			string(job.RouteDocker)},
	}
}

func dependenciesOf(args arguments) []job.Dependency {
	var dependencies []job.Dependency
	for _, entry := range itemsOf[map[string]any](args["dependencies"]) {
		dependencies = append(dependencies, job.Dependency{
			Name:    strings.TrimSpace(arguments(entry).text("name")),
			Version: strings.TrimSpace(arguments(entry).text("version")),
		})
	}
	return dependencies
}

// newJob returns the job that a call asks for, with no permissions. A call may tighten the
// server's limits, and one that asks for more gets the server's.
func (s *Server) newJob(c *call) job.Job {
	j := job.Job{
		Code:         c.args.text("code"),
		Dependencies: dependenciesOf(c.args),
		Value:        job.IgnoreValue,
		Route:        job.Route(c.args.text("backend")),
		Progress:     c.progress,
		ApproveHost:  c.approveHost(),
	}
	j.Limits.Output, j.PictureBytes = s.keptOutput(), s.pictureBytes()
	limits := s.sandbox.Limits()
	if ms, most := c.args.integer("timeout_ms"), limits.Timeout.Milliseconds(); ms > most {
		c.note("timeout_ms can only lower the server's limit, so %d ms was used. "+
			"Split longer work into several calls.", most)
	} else if ms > 0 {
		j.Limits.Timeout = time.Duration(ms) * time.Millisecond
	}
	if j.Limits.Fuel = c.args.integer("fuel"); limits.Fuel > 0 && j.Limits.Fuel > limits.Fuel {
		j.Limits.Fuel = limits.Fuel
		c.note("fuel can only lower the server's limit, so %d was used.", limits.Fuel)
	}
	return j
}

// keptOutput is how much of each stream a job keeps. A result shows less, and the rest is read by URI.
func (s *Server) keptOutput() int {
	return max(s.sandbox.Limits().Output, s.options.Limits.KeptFiles/4)
}

// runner is a sandbox or a session.
type runner interface {
	Run(context.Context, job.Job) (*job.Result, error)
}

// run runs j and counts it. Every failure is in the result.
func (s *Server) run(ctx context.Context, in runner, j job.Job) *job.Result {
	result := s.settle(in.Run(ctx, j))
	if result.Error != nil {
		result.Error = s.withHint(result, j)
	}
	return result
}

func (s *Server) settle(result *job.Result, err error) *job.Result {
	if err != nil {
		result = refused(err)
	}
	if result.Error != nil && result.Error.Code == job.CodeInternal {
		s.logger.Error("a job failed inside jsandbox", "error", result.Error.Message)
	}
	s.metrics.job(result)
	return result
}

// refused is the result of a call that ended before a backend was chosen, so it names none.
func refused(err error) *job.Result {
	return &job.Result{ExitCode: 1, Error: failure.Coded(err)}
}
