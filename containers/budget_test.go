package containers_test

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"testing"

	"github.com/jsandbox/jsandbox/job"
)

func TestWhatTheHostHoldsForAContainerIsCharged(t *testing.T) {
	t.Parallel()
	const budget = 2 << 20
	var held atomic.Int64
	b := networkedBox(t)
	b.template.Shrink = func(bytes int64) { held.Add(-bytes) }
	b.template.Grow = func(bytes int64) bool { return held.Add(bytes) <= budget || held.Add(-bytes) < 0 }
	b.template.Setup = json.RawMessage(`{"functions":["size"],"value":"return"}`)
	b.template.Call = func(_ context.Context, _ string, args json.RawMessage) (json.RawMessage, error) {
		return json.Marshal(map[string]int{"value": len(args)})
	}
	b.run(`import net from 'node:net';
		console.log(await size('x'.repeat(1e6)), await size('x'.repeat(3e6)).catch((e) => e.code));
		const sockets = Array.from({ length: 40 }, () => net.connect(7, 'example.com'));
		const ends = await Promise.all(sockets.map((each) => new Promise((resolve) => each.on('connect',
			resolve).on('error', resolve))));
		console.log([...new Set(ends.map((error) => error?.code ?? 'open'))].sort().join());
		process.exit()`).prints("1000004 ERR_SANDBOX_LIMIT", "ERR_SANDBOX_LIMIT,open")
	eventually(t, "all is given back", func() bool { return held.Load() == 0 })
	b.run(`globalThis['__jsandbox' + 'Return']('x'.repeat(3e6))`).stops(job.CodeBusy,
		"memory that all running jobs share")
}
