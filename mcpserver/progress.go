package mcpserver

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/job"
)

// progressInterval spaces the notifications within one phase, such as an install.
const progressInterval = 100 * time.Millisecond

// progressReporter turns the steps of one call into notifications.
type progressReporter struct {
	session *mcp.ServerSession
	token   any

	mu      sync.Mutex
	sent    int
	sentAt  time.Time
	stopped bool
}

func (p *progressReporter) report(ctx context.Context, step job.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := step.Total > 0 && step.Done == step.Total
	if p.stopped || !last && time.Since(p.sentAt) < progressInterval {
		return
	}
	message := step.Message
	if step.Total > 0 {
		message = fmt.Sprintf("%s (%d%%)", message, 100*step.Done/step.Total)
	}
	// Progress must only grow, while a pull and an install each count from zero in a unit of their
	// own. So it counts notifications, and the message holds the share done.
	p.sent++
	p.sentAt = time.Now()
	err := p.session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
		ProgressToken: p.token, Progress: float64(p.sent), Message: message,
	})
	p.stopped = err != nil
}

// stop makes sure that no notification follows the call's result.
func (p *progressReporter) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
}
