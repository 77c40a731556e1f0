//go:build unix

package jsandbox_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/job"
)

// database runs the programs of a real server in a folder of its own, and never as root, which PostgreSQL refuses.
type database struct {
	*testing.T
	dir  string
	port int
}

const nobody = 65534

func newDatabase(t *testing.T) database {
	dir, err := os.MkdirTemp("", "database") // The parent of t.TempDir is closed to other users.
	if err == nil && os.Getuid() == 0 {
		err = os.Chown(dir, nobody, nobody)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return database{t, dir, freePort(t)}
}

func (d database) command(program string, args ...string) *exec.Cmd {
	if inDebian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + program); len(inDebian) > 0 {
		program = inDebian[0]
	}
	command := exec.CommandContext(d.Context(), program, args...)
	command.Dir, command.Stderr = d.dir, d.Output()
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	if os.Getuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return command
}

func (d database) address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(d.port)) }

// start returns once isReady says so. The server ends with the test.
func (d database) start(server *exec.Cmd, isReady func() bool) {
	if err := server.Start(); err != nil {
		d.Fatal(err)
	}
	d.Cleanup(func() { _ = server.Wait() })
	for patience := time.Now().Add(time.Minute); !isReady(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(patience) {
			d.Fatal("the server did not start")
		}
	}
}

// check runs a client, which finds the server at the constant port, with and without permission.
func (d database) check(client, code, want string) {
	s := sandboxWithRealRegistry(d.T)
	j := job.Job{
		Code: fmt.Sprintf("const port = %d;", d.port) + code, Dependencies: []job.Dependency{{Name: client}},
		Value: job.IgnoreValue, Limits: job.Limits{Timeout: time.Minute},
	}
	for _, allow := range []string{"none", job.Public, "127.0.0.1:" + strconv.Itoa(d.port-1)} {
		j.Permissions = allowing(allow)
		result, _ := s.Run(d.Context(), j)
		wantCode(d.T, result, job.CodePermission, d.address())
	}
	j.Permissions = allowing(d.address())
	result, _ := s.Run(d.Context(), j)
	wantOutput(d.T, result, want)
}

func needDatabases(t *testing.T) {
	if os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		t.Skip("needs PostgreSQL, Redis and the real npm registry: set JSANDBOX_TEST_ALL=1")
	}
	t.Parallel()
}

func TestPostgreSQL(t *testing.T) {
	needDatabases(t)
	d := newDatabase(t)
	port := strconv.Itoa(d.port)
	if err := os.WriteFile(filepath.Join(d.dir, "password"), []byte("sesame"), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, step := range [][]string{
		{"initdb", "-D", "data", "-U", "ana", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8",
			"--no-locale", "--no-sync"},
		{"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=db", "-keyout", "data/server.key",
			"-out", "data/server.crt"},
	} {
		if err := d.command(step[0], step[1:]...).Run(); err != nil {
			t.Fatal(step[0], err)
		}
	}
	d.start(d.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F", "-l"),
		func() bool { return d.command("pg_isready", "-h", "127.0.0.1", "-p", port, "-U", "ana").Run() == nil })
	d.check("pg", `import pg from 'pg';
		import { once } from 'node:events';
		const settings = { host: '127.0.0.1', port, user: 'ana', password: 'sesame', database: 'postgres' };
		const pool = new pg.Pool({ ...settings, max: 3 });
		await pool.query('CREATE TABLE items (id serial, name text, data bytea, tags jsonb)');
		await Promise.all(['é', "'; DROP", '😀'].map((name, i) => pool.query(
			'INSERT INTO items VALUES ($1, $2, $3, $4)', [i, name, Buffer.alloc(300000, i), { i }])));
		const { rows } = await pool.query('SELECT * FROM items ORDER BY id');
		console.log(rows.map((row) => [row.name, row.data.length, row.tags.i].join()).join(' '));
		console.log((await pool.query('SELECT generate_series(1, 5000)')).rowCount);
		console.log(await pool.query('SELECT 1 / 0').catch((error) => error.code));
		console.log(await new pg.Client({ ...settings, password: 'x' }).connect().catch((error) => error.code));

		const secure = new pg.Client({ ...settings, ssl: { rejectUnauthorized: false } });
		await secure.connect();
		console.log((await secure.query('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()')).rows);
		await secure.query('LISTEN news');
		const [[{ payload }]] = await Promise.all([once(secure, 'notification'), pool.query("NOTIFY news, 'hi'")]);
		console.log(payload);
		await Promise.all([secure.end(), pool.end()])`,
		"é,300000,0 '; DROP,300000,1 😀,300000,2\n5000\n22012\n28P01\n[ { ssl: true } ]\nhi\n")
}

func TestRedis(t *testing.T) {
	needDatabases(t)
	d := newDatabase(t)
	port := strconv.Itoa(d.port)
	d.start(d.command("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""), func() bool {
		conn, err := net.Dial("tcp", d.address())
		return err == nil && conn.Close() == nil
	})
	d.check("ioredis", `import Redis from 'ioredis';
		import { once } from 'node:events';
		const redis = new Redis(port, '127.0.0.1');
		await once(redis, 'ready');
		await redis.set('large', Buffer.alloc(1e6, 'é'));
		console.log((await redis.get('large')).length, await redis.incr('large').catch((error) => error.name));
		console.log((await redis.pipeline(Array.from({ length: 1000 }, () => ['incr', 'n'])).exec()).at(-1));

		const other = redis.duplicate();
		console.log((await Promise.all([other.blpop('jobs', 0), redis.rpush('jobs', 'first')]))[0]);
		await other.subscribe('news');
		console.log((await Promise.all([once(other, 'message'), redis.publish('news', 'hi')]))[0]);
		await Promise.all([once(other, 'ready'), redis.client('KILL', 'TYPE', 'pubsub')]);
		console.log(await other.quit(), await redis.quit())`,
		"500000 ReplyError\n[ null, 1000 ]\n[ 'jobs', 'first' ]\n[ 'news', 'hi' ]\nOK OK\n")
}
