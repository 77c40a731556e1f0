package main

import (
	"context"
	"fmt"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// cellsEvery is how many jobs there are to one round of stateful sessions.
const cellsEvery = 50

// runCells forks a session, has the fork overrun a limit with things left open, and checks that each of the two then
// has its own number and no other, in its heap and in its files.
func (m *mix) runCells(ctx context.Context, n int64) error {
	original, err := m.sandbox.OpenSession(ctx, jsandbox.SessionOptions{
		Stateful: true, FilesDir: m.dir, Limits: jsandbox.Limits{Memory: 16 << 20},
	})
	if err != nil {
		return err
	}
	defer func() { _ = original.Close() }()
	const (
		start = `if (typeof mark !== 'undefined') throw new Error('a new session has variables');
			import fs from 'node:fs';
			const bytes = new Float64Array(input % 3 * 2e5 + 1), left = fs.openSync('/tmp/left-open', 'w');
			const mark = (n) => { bytes.fill(n); fs.writeFileSync('mark', String(n)) };
			mark(input)`
		check = `if (bytes[0] !== input || bytes.at(-1) !== input || fs.existsSync('files/' + Math.abs(input)) ||
			fs.readFileSync('mark', 'utf8') !== String(input)) throw new Error('the state is not its own')`
		overrun = `mark(0); fs.writeFileSync('files/' + input, ''); require('zlib').createGzip().write('unfinished');
			setInterval(() => {}, 1); for (const all = []; ; ) all.push(input % 4 ? 0 : new Uint8Array(1e6))`
	)
	if err := runCell(ctx, original, start, n, job.StateKept); err != nil {
		return err
	}
	fork, err := m.sandbox.OpenSession(ctx, jsandbox.SessionOptions{From: original.ID()})
	if err != nil {
		return err
	}
	defer func() { _ = fork.Close() }()
	for _, step := range []struct {
		session *jsandbox.Session
		code    string
		input   int64
		want    job.State
	}{
		{fork, check + `; mark(-input)`, n, job.StateKept},
		{fork, overrun, n, job.StateRolledBack},
		{original, check, n, job.StateKept},
		{fork, check, -n, job.StateKept},
	} {
		if err := runCell(ctx, step.session, step.code, step.input, step.want); err != nil {
			return err
		}
	}
	return nil
}

func runCell(ctx context.Context, session *jsandbox.Session, code string, input int64, want job.State) error {
	result, err := session.Run(ctx, jsandbox.Job{Code: code, Input: input, Limits: jsandbox.Limits{Fuel: 3_000_000}})
	if err == nil && (result.State != want || want == job.StateKept && result.Error != nil) {
		err = fmt.Errorf("%s: got %v and the state %q, want %q", code, result.Error, result.State, want)
	}
	return err
}
