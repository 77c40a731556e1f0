const { once } = require('events');
const fs = require('fs');
const net = require('net');

async function main() {
  const dir = fs.mkdtempSync(`${require('os').tmpdir()}/places`);
  const file = `${dir}/a.sock`;
  process.umask(0o027);
  const server = net.createServer().listen(file);
  await once(server, 'listening');
  console.log(fs.statSync(file).isSocket(), fs.statSync(file).isFile(), (fs.statSync(file).mode & 0o777).toString(8));
  fs.chmodSync(file, 0o600);
  console.log(fs.readdirSync(dir), (await once(net.createServer().listen(file), 'error'))[0].code);
  await once(server.close(), 'close');
  console.log(fs.existsSync(file));
  fs.rmdirSync(dir);

  const six = net.createServer().listen({ port: 0, host: '::', ipv6Only: true });
  await once(six, 'listening');
  const four = net.createServer().listen(six.address().port, '127.0.0.1');
  await once(four, 'listening');
  console.log(six.address().address, four.address().address);
  six.close();
  four.close();
}

main();
