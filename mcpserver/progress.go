package mcpserver

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/job"
)

const (
	// progressInterval spaces the notifications within one phase, such as an install.
	progressInterval = 100 * time.Millisecond
	// heartbeatInterval is the longest silence. Many clients give up on a call that shows no progress.
	heartbeatInterval = time.Second
)

// progressReporter turns the steps of one call into notifications. A nil one sends none.
type progressReporter struct {
	started time.Time

	mu sync.Mutex
	// notify is nil while the client has no request open that wants progress.
	notify    func(*mcp.ProgressNotificationParams) error
	heartbeat *time.Timer
	sent      int
	steppedAt time.Time
}

// newProgressReporter returns nil unless the client has asked for progress.
func newProgressReporter(request *mcp.CallToolRequest) *progressReporter {
	if request.Params.GetProgressToken() == nil {
		return nil
	}
	return &progressReporter{started: time.Now()}
}

// attach sends progress for a request until detach is called, after which no notification follows.
func (p *progressReporter) attach(ctx context.Context, request *mcp.CallToolRequest) (detach func()) {
	token := request.Params.GetProgressToken()
	if p == nil || token == nil {
		return func() {}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notify = func(params *mcp.ProgressNotificationParams) error {
		params.ProgressToken = token
		return request.Session.NotifyProgress(ctx, params)
	}
	heartbeat := time.AfterFunc(heartbeatInterval, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.send(fmt.Sprintf("Running for %.0f s", time.Since(p.started).Seconds()))
	})
	p.heartbeat = heartbeat
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if heartbeat.Stop(); p.heartbeat == heartbeat {
			p.notify = nil
		}
	}
}

func (p *progressReporter) report(step job.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	isLast := step.Total > 0 && step.Done == step.Total
	if !isLast && time.Since(p.steppedAt) < progressInterval {
		return
	}
	if p.steppedAt = time.Now(); step.Total > 0 {
		step.Message = fmt.Sprintf("%s (%d%%)", step.Message, 100*step.Done/step.Total)
	}
	p.send(step.Message)
}

func (p *progressReporter) send(message string) {
	if p.notify == nil {
		return
	}
	// Progress must only grow, while a pull, an install and each upstream call count from zero in a
	// unit of their own. So it counts notifications, and the message holds the share that is done.
	p.sent++
	if p.notify(&mcp.ProgressNotificationParams{Progress: float64(p.sent), Message: message}) != nil {
		p.notify = nil
		return
	}
	p.heartbeat.Reset(heartbeatInterval)
}
