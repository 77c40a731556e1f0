package main

import (
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const writeProject = `mkdir -p shop/src && cd shop && npm init -y > /dev/null
npm pkg set type=module scripts.test='node --test "dist/*.test.js" && mocha dist/total.spec.js' \
	scripts.start='node dist/server.js'
cat > tsconfig.json <<'END'
{ "compilerOptions": { "strict": true, "module": "nodenext", "lib": ["es2020"], "types": ["node"],
	"skipLibCheck": true, "rootDir": "src", "outDir": "dist" } }
END
echo 'export const total = (prices: number[]): number => prices.reduce((a, b) => a + b, 0);' > src/total.ts
cat > src/total.test.ts <<'END'
import assert from 'node:assert';
import { test } from 'node:test';
import { total } from './total.js';
test('adds prices', () => assert.equal(total([1, 2]), 3));
END
cat > src/total.spec.ts <<'END'
import assert from 'node:assert';
import { total } from './total.js';
declare function it(name: string, body: () => void): void;
it('starts at zero', () => assert.equal(total([]), 0));
END
cat > src/server.ts <<'END'
import { createServer } from 'node:http';
import { total } from './total.js';
createServer((request, response) => response.end('total ' + total(request.url!.slice(1).split(',').map(Number))))
	.listen(3000, () => console.log('listening'));
END`

func TestATypeScriptProjectWithoutDocker(t *testing.T) {
	if testing.Short() || os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		t.Skip("runs the TypeScript compiler from the real npm registry: set JSANDBOX_TEST_ALL=1")
	}
	cmd := program(t, "--timeout", "5m")
	// The registry is the one that the user has configured.
	cmd.Env = append(append(os.Environ(), cmd.Env...), "HOME="+os.Getenv("HOME"))
	session := connect(t, &mcp.CommandTransport{Command: cmd})
	_, id := callTool(t, session, "sandbox_initialize", object{})
	for _, step := range [][]string{
		{writeProject},
		{"cd shop && npm install -D typescript@7 && ! npx tsc", "Run `npm install -D typescript@6`"},
		{"cd shop && npm install -D typescript@6 @types/node@24 mocha@11", "added"},
		{"cd shop && npx tsc && ls dist", "server.js\ntotal.js\n"},
		{"cd shop && npm test", "✔ adds prices", "ℹ pass 1", "starts at zero", "1 passing"},
		{"cd shop; npm start > log 2>&1 & until grep -qs listening log; do sleep 0.02; done"},
		{"curl -s localhost:3000/20,22", "total 42"},
	} {
		whole, output := callTool(t, session, "sandbox_exec", object{"container_id": id, "commands": step[:1]})
		if strings.Contains(whole, `"isError":true`) || !strings.Contains(whole, `"jsandbox/backend":"wasm"`) {
			t.Fatalf("%s: %s", step[0], whole)
		}
		wantAll(t, output+whole, step[1:]...) // A note is in a block of its own.
	}
}

func TestRunShowsTheFilesBesideAScript(t *testing.T) {
	dir := t.TempDir()
	save(t, dir, ".env", "TOKEN=1")
	save(t, dir, "data.csv", "a,b")
	save(t, dir, "child.mjs", "import fs from 'node:fs'; console.log(fs.readFileSync('data.csv') + '')")
	script := save(t, dir, "main.js", `const fs = require('fs');
		require('child_process').execSync('node child.mjs; cat .env .project/.env || echo none', { stdio: 'inherit' });
		console.log(fs.readFileSync(__dirname + '/data.csv', 'utf8'))`)
	if got := succeed(t, program(t, "run", script)); got != "a,b\nnone\na,b\n" {
		t.Errorf("got %q", got)
	}
}
