import http from 'node:http';
import { createHash } from 'node:crypto';
import { once } from 'node:events';

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(typeof part === 'number' ? [part] : part)));
const frame = (first, ...parts) => bytes(first, bytes(...parts).length, ...parts);
const goodbye = frame(0x88, 3, 232, 'bye');

/** Lists the frames of a client, unmasked. */
function framesIn(data) {
  const frames = [];
  for (let at = 0; at < data.length; ) {
    const short = data[at + 1] & 127, key = at + (short < 126 ? 2 : short === 126 ? 4 : 10);
    const length = short < 126 ? short : data.readUIntBE(key - (short === 126 ? 2 : 4), short === 126 ? 2 : 4);
    const payload = data.subarray(key + 4, key + 4 + length).map((byte, i) => byte ^ data[key + (i & 3)]);
    frames.push(`${data[at].toString(16)} ${length > 20 ? `${length} of ${[...new Set(payload)]}` : payload.toString('hex')}`);
    at = key + 4 + length;
  }
  return frames;
}

/** Prints the client's events and frames, against a server that says its piece and hangs up after a close frame. */
async function show(label, { says = '', fields = [], status = 101, accept, protocols, opened, hangsUp, hidesFrames }) {
  let sent = Buffer.alloc(0), gone;
  const server = http.createServer().on('upgrade', (request, socket) => {
    accept ??= createHash('sha1').update(`${request.headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`).digest('base64');
    socket.write(bytes([`HTTP/1.1 ${status} X`, 'Upgrade: websocket', 'Connection: upgrade', `Sec-WebSocket-Accept: ${accept}`, ...fields, '\r\n'].join('\r\n'), says));
    if (hangsUp || status !== 101) socket.end();
    gone = new Promise((resolve) => socket.on('close', resolve));
    socket.on('error', () => {}).on('end', () => socket.end()).on('data', (chunk) => {
      sent = bytes(sent, chunk);
      if (framesIn(sent).at(-1).startsWith('88') && socket.writable) socket.end(says.includes(goodbye) ? '' : goodbye);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const seen = [], client = new WebSocket(`ws://127.0.0.1:${server.address().port}/`, protocols);
  client.binaryType = 'arraybuffer';
  client.onopen = () => { seen.push(`open ${client.protocol}`); opened?.(client); };
  client.onmessage = ({ data }) => seen.push(typeof data === 'string' ? data : `${data.byteLength} bytes`);
  client.onerror = () => seen.push('error');
  const [{ code, reason, wasClean }] = await new Promise((resolve) => client.addEventListener('close', (event) => resolve([event])));
  await gone;
  server.close();
  console.log(`${label}:`, JSON.stringify([seen, code, reason, wasClean, client.readyState, hidesFrames || framesIn(sent)]));
}

await show('messages', { says: bytes(frame(0x81, 'é'), frame(0x82, 1, 2), frame(0x81), 0x82, 126, 1, 0, Buffer.alloc(256), goodbye) });
await show('fragments', { says: bytes(frame(0x01, 0xc3), frame(0x89, 'p'), frame(0x00, 0xa9), frame(0x80, '!'), goodbye) });
await show('sending', { opened(client) {
  for (const data of ['é', 5, new Uint16Array([1, 2]).subarray(1), new ArrayBuffer(1), 'a'.repeat(200), Buffer.alloc(30000, 7)]) client.send(data);
  client.close(4000, 'done');
} });
await show('no code', { opened: (client) => client.close() });
await show('protocol', { protocols: ['a', 'b'], fields: ['Sec-WebSocket-Protocol: b'], says: goodbye });
await show('another protocol', { protocols: 'a', fields: ['Sec-WebSocket-Protocol: b'] });
await show('wrong key', { accept: 'x' });
await show('refused', { status: 403 });
await show('hung up', { says: frame(0x81, 'last'), hangsUp: true });
for (const [label, says] of Object.entries({
  'bad text': frame(0x81, 0xff), 'unknown opcode': frame(0x83), 'masked': bytes(0x81, 0x80, 0, 0, 0, 0), 'stray fragment': frame(0x80, 'a'), 'bad code': frame(0x88, 0, 1),
})) await show(label, { says, hidesFrames: true });

for (const mistake of [
  () => new WebSocket('nonsense'), () => new WebSocket('ftp://a'), () => new WebSocket('ws://a/#b'), () => new WebSocket('ws://a', ['x', 'X']),
]) try { mistake(); } catch (error) { console.log(error.name, error.message); }

const server = http.createServer().listen(0, '127.0.0.1');
await once(server, 'listening');
const early = new WebSocket(`http://127.0.0.1:${server.address().port}`);
for (const mistake of [() => early.send('a'), () => early.close(1001), () => early.close(1000, 'a'.repeat(124))]) {
  try { mistake(); } catch (error) { console.log(error.name, error.message); }
}
console.log(early.url.replace(/\d+\/$/, ''), early.readyState, early.binaryType, WebSocket.CLOSED, `${early}`, new CloseEvent('close', { code: 5 }).code);
early.onclose = ({ code }) => { console.log('closed early', code); server.close(); server.closeAllConnections(); };
early.close();
