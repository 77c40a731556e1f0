// Code mode through the official TypeScript clients, in front of the reference servers.
// The arguments are the client ("1" or "2"), the servers file, the notes folder, and jsandbox: a path or a URL.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';

const [major, serversFile, notes, server] = process.argv.slice(2);
const overHttp = server.startsWith('http');
const sdk = {};
const modules = {
  1: ['sdk/client/index.js', 'sdk/client/stdio.js', 'sdk/client/streamableHttp.js', 'sdk/types.js'],
  2: ['client', 'client/stdio'],
};
for (const name of modules[major]) Object.assign(sdk, await import(`@modelcontextprotocol/${name}`));

const project = mkdtempSync(`${notes}-project-`);
const questions = [];
let answer = { action: 'decline' };

async function connect(transport, options) {
  const capabilities = { elicitation: {}, sampling: {}, ...(!overHttp && { roots: {} }) };
  const client = new sdk.Client({ name: 'test', version: '1' }, { capabilities, ...options });
  const handle = (method, schema, handler) => client.setRequestHandler(major === '1' ? sdk[schema] : method, handler);
  handle('elicitation/create', 'ElicitRequestSchema', ({ params }) => (questions.push(params.message), answer));
  const poem = { role: 'assistant', model: 'test', content: { type: 'text', text: 'a poem' } };
  handle('sampling/createMessage', 'CreateMessageRequestSchema', () => poem);
  const roots = [{ uri: `${pathToFileURL(project)}` }];
  if (!overHttp) handle('roots/list', 'ListRootsRequestSchema', () => ({ roots }));
  await client.connect(transport);
  return client;
}

const start = (entry) => new sdk.StdioClientTransport({ stderr: 'ignore', env: process.env, ...entry });
const client = await connect(
  overHttp
    ? new sdk.StreamableHTTPClientTransport(new URL(server))
    : start({ command: server, args: ['--servers', serversFile] }),
  major === '2' ? { versionNegotiation: { mode: { pin: '2026-07-28' } } } : {},
);

const patient = { timeout: 120_000 };
const call = (name, args, options = patient) =>
  client.callTool({ name, arguments: args }, ...(major === '1' ? [undefined, options] : [options]));
const run = (code, options) => call('execute_code_with_wrappers', { code }, options);
async function printed(code, options) {
  const { content, isError } = await run(code, options);
  assert.ok(!isError, content[0].text);
  return content[0].text.replace(/\n?\[Execution completed in \d+ms\]$/, '');
}

// A capable client sees the same tools through us as directly.
const direct = await connect(start(JSON.parse(readFileSync(serversFile)).mcpServers.everything));
const listed = JSON.parse((await call('get_mcp_tool_schema', { server: 'everything' })).content[0].text);
const names = (tools) => tools.map((tool) => tool.name);
assert.deepEqual(names(listed), names((await direct.listTools()).tools));
assert.ok(names(listed).includes('trigger-sampling-request'));
await direct.close();

const found = async (query) => (await call('search_mcp_tools', { query })).content[0].text;
assert.match(await found('write a file'), /\[destructive\].*\nmcp\.filesystem\.write_file\(/);
assert.match(await found('architecture document'), /mcp\.readResource\("everything", "demo:/);
assert.match(await found('a prompt with arguments'), /mcp\.getPrompt\("everything", "args-prompt"/);

// A file's content is text, whatever it looks like.
const file = JSON.stringify(`${notes}/version-${major}-${overHttp}.json`);
writeFileSync(JSON.parse(file), '1.10');
assert.equal(await printed(`(await mcp.filesystem.read_text_file({ path: ${file} })).content`), '1.10');

// Nothing is overwritten without a person's word, and a password that is also a word stays in the data.
const write = `mcp.filesystem.write_file({ path: ${file}, content: 'image: postgres:16' })`;
assert.match((await run(write)).content[0].text, /PermissionDenied.*declined/);
assert.equal(readFileSync(JSON.parse(file), 'utf8'), '1.10');
assert.match(questions.pop(), /filesystem\.write_file\(.*version.*postgres:16/);
answer = { action: 'accept', content: { allow: 'this tool from now on' } };
await printed(`await ${write}; const { content } = await mcp.filesystem.read_text_file({ path: ${file} });
  await mcp.filesystem.write_file({ path: ${file}, content: content.replace('16', '17') })`);
assert.equal(readFileSync(JSON.parse(file), 'utf8'), 'image: postgres:17');
assert.equal(questions.splice(0).length, 1);

const environment = await printed('mcp.everything.getEnv()');
assert.match(environment, /"API_KEY": "\[redacted\]"/);
assert.doesNotMatch(environment, /SANDBOX_|MEMORY_FILE_PATH/);

const entity = `{ name: '${major}${overHttp}', entityType: 'test', observations: [] }`;
const failed = await run(`const { entities } = await mcp.memory.create_entities({ entities: [${entity}] });
  throw new Error('made ' + entities.length)`);
assert.match(failed.content[0].text, /made 1[^]*had completed[^]*memory\.create_entities\(/);

const image = (await run('mcp.everything.getTinyImage()')).content;
assert.equal(image.find((block) => block.type === 'image').mimeType, 'image/png');
assert.ok(image[0].text.length < 500);

// The server's own requests reach the client. Its sampling tool may need approval first.
answer = { action: 'accept', content: {} };
const tell = (code) => printed(`mcp.everything.${code}`);
assert.match(await tell("triggerSamplingRequest.text({ prompt: 'rhyme' })"), /a poem/);
answer = { action: 'accept', content: { name: 'Ada' } };
assert.match(await tell('triggerElicitationRequest.text()'), /Name: Ada/);
assert.match(questions.pop(), /^\[everything\] /);
if (!overHttp) {
  assert.ok((await tell('getRootsList.text()')).includes(project));
  const allowed = await printed('mcp.filesystem.list_allowed_directories.text()');
  assert.equal(allowed, `Allowed directories:\n${project}\n${notes}`);
}

const steps = [];
const onprogress = ({ message }) => steps.push(message);
await printed('mcp.everything.triggerLongRunningOperation({ duration: 1.5, steps: 3 })', { ...patient, onprogress });
assert.ok(steps.includes('everything.trigger-long-running-operation (33%)'), `${steps}`);

await client.close();
console.log('ok');
