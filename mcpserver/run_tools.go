package mcpserver

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/failure"
	"github.com/jsandbox/jsandbox/job"
)

func (s *Server) addRunTools() {
	const maxPort = 65535
	id := field{name: "container_id", kind: kindString, required: true, nonEmpty: true,
		description: "From sandbox_initialize"}
	image := field{name: "image", kind: kindString, description: "A Docker image that has Node. Default: " +
		s.defaultImage()}
	code := codeField("JavaScript or TypeScript")
	local := !s.hasNetwork()

	s.addTool(tool{
		name: "sandbox_initialize", title: "Start a sandbox", local: local,
		description: s.describeInitialize(true), withoutDocker: s.describeInitialize(false),
		input: []field{
			{name: "stateful", kind: kindBoolean, description: "Keeps variables between runs, as a notebook does"},
			{name: "from", kind: kindString, description: "A container_id to fork, with its variables and files"},
			image,
			{name: "port", kind: kindInteger, maximum: maxPort,
				description: "A port to publish on the host's localhost"},
		},
		handle: s.initializeSandbox,
	})
	s.addTool(tool{
		name: "sandbox_exec", title: "Run shell commands", local: local,
		description: s.describeExec(true), withoutDocker: s.describeExec(false),
		input: []field{id, {
			name: "commands", kind: kindArray, required: true, nonEmpty: true,
			items: &field{kind: kindString, nonEmpty: true}, example: `["ls -l", "cat output.log"]`,
		}},
		handle: s.execInSandbox,
	})
	s.addTool(tool{
		name: "run_js", title: "Run JavaScript in a sandbox", local: local,
		description: s.describeRun(true), withoutDocker: s.describeRun(false),
		input: []field{
			id, code, dependenciesField(),
			{name: "listenOnPort", kind: kindInteger, maximum: maxPort,
				description: "Leaves the script running as a server on this port"},
			timeoutField(), fuelField(), backendField(),
		},
		handle: s.runInSandbox,
	})
	s.addTool(tool{
		name: "sandbox_stop", title: "Stop a sandbox", local: true,
		description: "Stops a sandbox and its servers, and deletes its workspace.",
		input:       []field{id},
		handle:      s.stopSandbox,
	})
	s.addTool(tool{
		name: "run_js_ephemeral", title: "Run JavaScript", local: local,
		description: s.describeEphemeral(true), withoutDocker: s.describeEphemeral(false),
		input:  []field{code, image, dependenciesField(), timeoutField(), fuelField(), backendField()},
		handle: s.runEphemeral,
	})
}

func (s *Server) runEphemeral(ctx context.Context, c *call) *mcp.CallToolResult {
	j := s.newJob(c)
	j.Image = strings.TrimSpace(c.args.text("image"))
	j.Permissions, j.FilesDir = s.options.Permissions, s.options.FilesDir
	return s.renderRun(s.run(ctx, s.sandbox, j))
}

func (s *Server) runInSandbox(ctx context.Context, c *call) *mcp.CallToolResult {
	session, err := s.session(c)
	if err != nil {
		return s.renderRun(refused(err))
	}
	j := s.newJob(c)
	if j.ListenOnPort = int(c.args.integer("listenOnPort")); session.Stateful() && j.ListenOnPort == 0 {
		j.Value = job.ShowValue
	}
	return s.renderRun(s.run(ctx, session, j))
}

func (s *Server) session(c *call) (*jsandbox.Session, error) {
	id := strings.TrimSpace(c.args.text("container_id"))
	session, err := s.sandbox.Session(id)
	if err != nil && !regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_.-]*$`).MatchString(id) {
		return nil, job.Errorf(job.CodeInvalidInput, "Invalid container ID %.100q.", id).
			WithHint("Pass the id that sandbox_initialize returned, and nothing else.")
	} else if err != nil {
		return nil, withSessionHint(err)
	}
	return session, nil
}

func (s *Server) initializeSandbox(ctx context.Context, c *call) *mcp.CallToolResult {
	session, err := s.sandbox.OpenSession(ctx, jsandbox.SessionOptions{
		Image:       strings.TrimSpace(c.args.text("image")),
		Port:        int(c.args.integer("port")),
		Stateful:    c.args["stateful"] == true,
		From:        strings.TrimSpace(c.args.text("from")),
		FilesDir:    s.options.FilesDir,
		Permissions: s.options.Permissions,
		Limits:      job.Limits{Output: s.keptOutput()},
		Progress:    c.progress,
	})
	if err != nil {
		return failureAfter("Failed to initialize sandbox container: ", failure.Coded(err))
	}
	c.notes = append(c.notes, session.Notes()...)
	return textResult(session.ID())
}

func (s *Server) stopSandbox(_ context.Context, c *call) *mcp.CallToolResult {
	session, err := s.session(c)
	if err == nil {
		err = session.Close()
	}
	if err != nil {
		return failureAfter(fmt.Sprintf("Error removing container %.100s: ", c.args.text("container_id")),
			failure.Coded(err))
	}
	return textResult(fmt.Sprintf("Container %s removed.", session.ID()))
}

// execInSandbox runs commands in turn, up to the first that fails.
func (s *Server) execInSandbox(ctx context.Context, c *call) *mcp.CallToolResult {
	session, err := s.session(c)
	if err != nil {
		return failedCall(failure.Coded(err))
	}
	transcript := s.newShellTranscript(c.args.texts("commands"))
	for _, command := range transcript.commands {
		result := s.settle(session.Exec(ctx, jsandbox.Command{Text: command, Progress: c.progress}))
		transcript.add(result)
		if result.Error != nil {
			break
		}
	}
	return transcript.render(s)
}
