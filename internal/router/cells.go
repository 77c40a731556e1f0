package router

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/jsandbox/jsandbox/internal/admission"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// notebook is what a stateful session keeps for its cells. The variables themselves are the backend's.
type notebook struct {
	count int
	// programs are the latest cells, by which the frames of their functions are mapped. programBytes is their size.
	programs     []*source.Program
	programBytes int
	// hasVariables reports that the backend should have some.
	hasVariables bool

	// memory and network outlast each cell, as the heap and its sockets do.
	memory  *admission.Account
	network *netpolicy.Network
	latest  atomic.Pointer[attempt]
}

// cellSetup is Cell in assets/common/setup.ts.
type cellSetup struct {
	File      string   `json:"file"`
	Code      string   `json:"code"`
	Declares  []string `json:"declares"`
	Constants []string `json:"constants"`
	TimeoutMs int64    `json:"timeoutMs"`
}

const (
	rolledBackNote = "The cell was rolled back: the session's variables and files are as they were before it. " +
		"Requests and tool calls that it made are not undone."
	closedNote = "What the session had open (files, sockets, servers, database files, WebAssembly instances, child " +
		"processes, unfinished hashes and streams) was closed, as it cannot be copied or rolled back. Open it again."
	lostNote       = "The session's variables are lost, though its files are not. Run the cells that made them again."
	leavesWorkNote = "The cell did not wait for a timer, a server or I/O that is still pending. That goes on only " +
		"while later cells run: await it to see its output."
	serverNote = "With listenOnPort the code runs as a script of its own, apart from the session's variables."
	staysHint  = "A stateful session does not move to Docker by itself, as its variables would be lost. " +
		"To move it, run a cell with the backend docker. Or use another session."
)

// notebook returns nil unless the run is a cell.
func (r *run) notebook() *notebook {
	if r.session == nil || r.facts.shell || r.facts.port {
		return nil
	}
	return r.session.notebook
}

func (n *notebook) close() {
	if n == nil {
		return
	}
	if n.memory.Close(); n.network != nil {
		_ = n.network.Close()
	}
}

// prepareProgram prepares the run's code as a script or as a cell.
func (r *run) prepareProgram(options source.Options) (*source.Program, error) {
	n := r.notebook()
	if n == nil {
		if r.session != nil && r.session.notebook != nil {
			r.notes = append(r.notes, serverNote)
		}
		extension := strings.ToLower(filepath.Ext(r.job.ScriptFile))
		options.CommonJS = extension == ".cjs" || extension == ".cts"
		return source.Prepare(r.job.Code, options)
	}
	if r.job.Stdin != nil {
		return nil, invalid("A cell has no standard input: pass the data in Input or Files.")
	}
	n.count++
	return source.PrepareCell(fmt.Sprintf("%s/cell-%d.js", workspace.Dir, n.count), r.job.Code, options)
}

func (r *run) describeCell() *cellSetup {
	cell := r.program.Cell
	if cell == nil {
		return nil
	}
	return &cellSetup{cell.File, r.program.Code, cell.Declares, cell.Constants, r.limits.Timeout.Milliseconds()}
}

// openNetwork gives the attempt its network, which for a cell is that of all the session's cells.
func (a *attempt) openNetwork(config netpolicy.Config) (err error) {
	n := a.run.notebook()
	if n == nil {
		a.Network, err = netpolicy.New(config)
		return err
	}
	if n.latest.Store(a); n.network == nil {
		config.BeforeConnect = nil // A cell is never run twice, so it needs no pin.
		if config.Approve != nil {
			config.Approve = func(address string) bool {
				approve := n.latest.Load().approveHost()
				return approve != nil && approve(address)
			}
		}
		if n.network, err = netpolicy.New(config); err != nil {
			return err
		}
	}
	n.network.UseServices(config.Services)
	a.Network, a.Kept = n.network, n.memory
	return nil
}

// earlierCells returns the programs whose functions may be in a stack trace.
func (r *run) earlierCells() []*source.Program {
	if n := r.notebook(); n != nil {
		return n.programs
	}
	return nil
}

func (n *notebook) remember(program *source.Program) {
	const most, mostBytes = 1000, 1 << 20
	n.programs, n.programBytes = append(n.programs, program), n.programBytes+len(program.Code)
	for len(n.programs) > most || len(n.programs) > 1 && n.programBytes > mostBytes {
		n.programBytes -= len(n.programs[0].Code)
		n.programs = slices.Delete(n.programs, 0, 1)
	}
}

// finishCell says in the result what became of the session's state, and reports whether the cell's changes to files
// have been taken back.
func (a *attempt) finishCell(cell backend.CellOutcome, result *job.Result) (rolledBack bool) {
	n := a.run.notebook()
	if n == nil || cell.State == backend.NotRun {
		return false
	}
	note := func(text string) { result.Notes = append(result.Notes, text) }
	if cell.Fresh && n.hasVariables {
		note("Before this cell, the session's process had ended or moved. " + lostNote)
		n.hasVariables, result.State = false, job.StateLost
	}
	switch cell.State {
	case backend.Kept:
		n.hasVariables, result.State = true, cmp.Or(result.State, job.StateKept)
		n.remember(a.Program)
	case backend.RolledBack:
		result.State = job.StateRolledBack
		a.run.projects().restore(a.projectsBefore)
		if stayed := a.FS.RollBack(); stayed != nil {
			note(fmt.Sprintf("The cell was rolled back: the session's variables are as they were before it. "+
				"So are its files, except these on the host (%.1000v).", stayed))
		} else {
			note(rolledBackNote)
		}
		if running := a.run.session.keeps(); running != "" {
			note(fmt.Sprintf("The session still has %s. What was written there during the cell is taken back too, "+
				"and files that were open for reading are closed.", running))
		}
	default:
		n.hasVariables, result.State = false, job.StateLost
		note("The cell's process has ended. " + lostNote)
	}
	if cell.Closed {
		note(closedNote)
	}
	if cell.LeavesWork {
		note(leavesWorkNote)
	}
	return cell.State == backend.RolledBack
}

// noteReplacedPackages warns of a version that a cell asks for in vain.
func (s *Session) noteReplacedPackages(r *run) {
	for _, wanted := range r.job.Dependencies {
		isOlder := func(old job.Dependency) bool { return old.Name == wanted.Name && old.Version != wanted.Version }
		if s.notebook != nil && s.notebook.hasVariables && slices.ContainsFunc(s.dependencies, isOlder) {
			r.notes = append(r.notes, fmt.Sprintf("If an earlier cell has loaded %s, this session goes on with that "+
				"version. For another, start a new session.", wanted.Name))
		}
	}
}
