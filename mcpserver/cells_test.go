package mcpserver

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/bridge"
	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/internal/upstreamtest"
	"github.com/jsandbox/jsandbox/job"
)

// These tests drive whole tasks, as a model would.

func (c testClient) openStateful() testSession { return c.open(object{"stateful": true}) }

// fork takes the ID from the first block, since notes may follow it.
func (s testSession) fork() testSession {
	s.t.Helper()
	id, _, _ := strings.Cut(s.call("sandbox_initialize", object{"from": s.id}).want("").text(), "\n")
	return testSession{s.testClient, id}
}

func (s testSession) answers(code string, want any) {
	s.t.Helper()
	s.run(code).want("", fmt.Sprintf("%s%v\n", outputMarker, want))
}

func (r reply) hasState(state job.State) reply {
	r.t.Helper()
	if r.Meta[metaState] != string(state) {
		r.t.Errorf("_meta is %v, want the state %s", r.Meta, state)
	}
	return r
}

func TestLoadALargeFileOnceAndAskTenQuestions(t *testing.T) {
	size := 28 << 20
	if testing.Short() {
		size /= 50
	}
	var csv strings.Builder
	var rows int
	var totals [10]int
	for csv.WriteString("id,region,amount,comment\n"); csv.Len() < size; rows++ {
		totals[rows%10] += rows % 997
		fmt.Fprintf(&csv, "%d,region %d,%d,%s\n", rows, rows%10, rows%997, strings.Repeat("some words ", 15))
	}
	file := filepath.Join(t.TempDir(), "sales.csv")
	if err := os.WriteFile(file, []byte(csv.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	options := Options{FilesDir: filepath.Dir(file)}
	options.Sandbox.Limits.Timeout = 10 * job.DefaultLimits().Timeout
	session := newTestClient(t, options).openStateful()
	session.answers(`import fs from 'node:fs';
		const rows = fs.readFileSync('files/sales.csv', 'utf8').trim().split('\n').slice(1).map((line) => {
			const [id, region, amount, comment] = line.split(',');
			return { id: Number(id), region, amount: Number(amount), comment };
		});
		rows.length`, rows)
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}
	for region, total := range totals {
		session.answers(fmt.Sprintf(`const chosen = rows.filter((row) => row.region === 'region %d');
			chosen.reduce((sum, row) => sum + row.amount, 0)`, region), total)
	}
}

func TestOverrunALimitAndGoOn(t *testing.T) {
	session := newTestClient(t, Options{}).openStateful()
	session.run(`const queue = [3, 1, 2]; require('fs').writeFileSync('files/out.txt', 'good')`).
		want("", "out.txt").hasState(job.StateKept)
	session.run(`require('fs').writeFileSync('files/out.txt', 'half'); while (queue.length) queue.push(queue.pop())`,
		object{"timeout_ms": 200}).want("timeout", "Note: The cell was rolled back").hasState(job.StateRolledBack)
	session.run(`queue.sort(); queue.nothing()`).want("exception", "cell-3.js:1:").hasState(job.StateKept)
	session.answers(`queue + ' ' + require('fs').readFileSync('files/out.txt')`, "1,2,3 good")
	if text := session.run(`queue.length`).text(); text != outputMarker+"3\n" {
		t.Errorf("a plain answer is %q", text)
	}
}

func TestForkAndDiverge(t *testing.T) {
	client := newTestClient(t, Options{})
	original := client.openStateful()
	original.run(`import fs from 'node:fs'; let prices = [10, 20, 90]; fs.writeFileSync('plan', 'none');
		const report = () => fs.readFileSync('plan') + ' ' + prices`).want("")
	capped, halved := original.fork(), original.fork()
	capped.run(`prices = prices.map((p) => Math.min(p, 50)); fs.writeFileSync('plan', 'cap')`).want("")
	halved.run(`prices.forEach((p, i) => (prices[i] = p / 2)); fs.writeFileSync('plan', 'halve')`).want("")
	original.answers(`report()`, "none 10,20,90")
	client.call("sandbox_stop", object{"container_id": original.id}).want("")
	capped.answers(`report()`, "cap 10,20,50")
	halved.answers(`report()`, "halve 5,10,45")
	client.call("sandbox_initialize", object{"from": original.id}).want("not_found")

	// A session without the flag is as ever, and its fork has its files.
	plain := client.open(object{})
	plain.run(`const x = 1; require('fs').writeFileSync('a', 'file')`).want("")
	plain.fork().answers(`console.log(typeof x, require('fs').readFileSync('a', 'utf8')); 'unseen'`, "undefined file")
}

func TestAStatefulSessionMovesOnlyWhenAsked(t *testing.T) {
	docker := dockertest.Backend(t, containers.Options{WarmFor: -1})
	session := newTestClient(t, Options{Sandbox: jsandbox.Options{
		Docker: docker, Image: dockertest.Image(), Installer: testInstaller(t), QuickFuel: 1000,
	}}).openStateful()
	needs := func(name string) object { return object{"dependencies": []object{{"name": name}}} }
	session.run(`const x = require('pure'); for (let i = 0; i < 1e5; i++);`, needs("pure")).
		want("").ran(job.BackendWasm, job.ReasonStateful)
	session.run(`require('node:dgram').createSocket('udp4')`).want("unsupported", "backend docker")
	session.run(`1`, needs("native")).want("unsupported", "native module", "backend docker")
	session.answers(`x`, "pure")
	session.run(`const y = typeof x`, object{"backend": "docker"}).
		want("", "variables are lost").ran(job.BackendDocker, job.ReasonRequested).hasState(job.StateLost)
	session.answers(`y + require('pure')`, "undefinedpure")
}

func TestCodeModeKeepsAResultInAStatefulSession(t *testing.T) {
	for _, route := range []job.Route{job.RouteWasm, job.RouteDocker} {
		t.Run(string(route), func(t *testing.T) {
			upstream := upstreamtest.New()
			options := withCodeMode(t, bridge.Config{Servers: []bridge.Server{{
				Name: "store", Connect: upstream.InMemory, Env: map[string]string{"API_TOKEN": "a/secret/value"},
			}}})
			options.Permissions = job.Permissions{Net: []string{job.Public}, OfflineAfterRead: true}
			if options.Sandbox.Route = route; route == job.RouteDocker {
				options.Sandbox.Docker = dockertest.Backend(t, containers.Options{WarmFor: -1})
				options.Sandbox.Image = dockertest.Image()
			}
			server := newTestServer(t, options)
			session := connectTo(t, server, nil).openStateful()
			execute := func(code string) reply {
				return session.call("execute_code_with_wrappers",
					object{"container_id": session.id, "code": code, "wrappers": []string{"store"}})
			}
			execute(`const big = await store.large({ n: 1e6 }), kept = await store.unsorted();
				function main() { return store.effect() }`).want("")
			execute(`({ length: big.length, calls: await main(), again: typeof store_0 })`).
				want("", `"length": 1000000`, `"calls": "1"`, `"again": "undefined"`)
			execute(`async () => new Blob(['attached'], { type: 'text/plain' })`).
				want("", filesMarker, "returned-1.txt")

			// Other calls have the data, but neither the tools nor the secrets.
			session.answers(`big.length + ' ' + kept.a.y`, "1000000 [redacted]")
			session.run(`await main()`).want("exception", "execute_code_with_wrappers")
			if route == job.RouteWasm {
				session.fork().answers(`kept.a.y`, "[redacted]")
			}
			if calls := upstream.Effects.Load(); calls != 1 {
				t.Errorf("the tool was called %d times", calls)
			}
		})
	}
}
