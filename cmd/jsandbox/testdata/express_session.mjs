// A whole session through the official TypeScript client. The arguments are the server and a port.
import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const [command, port] = [process.argv[2], Number(process.argv[3])];
const client = new Client({ name: 'test', version: '1' });
await client.connect(new StdioClientTransport({ command, env: process.env }));

async function call(name, args) {
  const result = await client.callTool({ name, arguments: args }, undefined, { timeout: 300_000 });
  assert.ok(!result.isError, JSON.stringify(result));
  return result.content[0].text;
}

const container_id = await call('sandbox_initialize', { port });
const started = await call('run_js', {
  container_id,
  dependencies: [{ name: 'express', version: '5' }],
  listenOnPort: port,
  code: `import express from 'express';
    express().get('/hello/:name', (request, response) => {
      console.log('greeted', request.params.name);
      response.json({ hello: request.params.name });
    }).listen(${port});`,
});
assert.match(started, /Server started in background/);

assert.deepEqual(await (await fetch(`http://localhost:${port}/hello/host`)).json(), { hello: 'host' });
const code = `console.log(await (await fetch('http://localhost:${port}/hello/script')).json())`;
assert.equal(await call('run_js', { container_id, code }), "Node.js process output:\n{ hello: 'script' }\n");
assert.equal(await call('sandbox_exec', { container_id, commands: ['cat output.log'] }), 'greeted host\ngreeted script\n');
assert.equal(await call('sandbox_stop', { container_id }), `Container ${container_id} removed.`);

await assert.rejects(fetch(`http://localhost:${port}/hello/nobody`));
await client.close();
console.log('ok');
