package jsandbox_test

import (
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// bomb is half a megabyte that stands for half a gigabyte.
const bomb = `
const zlib = require('node:zlib');
const bomb = Buffer.concat(Array(512).fill(zlib.gzipSync(Buffer.alloc(1 << 20))));
`

func TestDecompressionBombEndsWithinTheLimits(t *testing.T) {
	const endless = `
		const { Readable } = require('node:stream');
		Readable.from((function* () { for (;;) yield bomb; })()).pipe(zlib.createGunzip()).resume();`
	const hoarding = `
		for (const all = []; ; ) {
			all.push(zlib.createZstdCompress()._handle);
			all.at(-1).writeSync(1, bomb, 0, 9, bomb, 9, 99);
		}`
	small := jsandbox.Limits{Memory: 64 << 20}
	for name, c := range map[string]struct {
		code   string
		limits jsandbox.Limits
		want   job.ErrorCode
	}{
		"at once":           {`zlib.gunzipSync(bomb)`, small, job.CodeMemory},
		"with a callback":   {`zlib.gunzip(bomb, (error) => { if (error) throw error; })`, small, job.CodeMemory},
		"many compressors":  {hoarding, small, job.CodeMemory},
		"past the deadline": {endless, jsandbox.Limits{Timeout: 300 * time.Millisecond}, job.CodeTimeout},
		"past the fuel":     {endless, jsandbox.Limits{Fuel: 20_000_000}, job.CodeFuel},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := run(t, jsandbox.Job{Code: bomb + c.code, Limits: c.limits})
			if result.Error == nil || result.Error.Code != c.want {
				t.Errorf("got %+v, want the code %s", result.Error, c.want)
			}
		})
	}
}

// TestParallelWorkFitsAsUnderNode starts more at once than would fit if each call held its full memory.
func TestParallelWorkFitsAsUnderNode(t *testing.T) {
	const helpers = `
		import crypto from 'node:crypto';
		import zlib from 'node:zlib';
		import { buffer } from 'node:stream/consumers';
		import { promisify } from 'node:util';
		const text = (size) => Buffer.from(crypto.randomBytes(size / 2).toString('hex'));
		const all = async (count, each) =>
			console.log((await Promise.all(Array.from({ length: count }, each))).every((same) => same));
		const calls = (count, data, pack, unpack) =>
			all(count, async () => data.equals(await promisify(unpack)(await promisify(pack)(data))));
		const streams = (count, data, pack, unpack, flush) => all(count, async () => {
			const packer = pack(), result = buffer(packer.pipe(unpack()));
			for (let at = 0; at < data.length; at += data.length / 4) {
				await new Promise((resolve) => packer.write(data.subarray(at, at + data.length / 4), resolve));
				if (flush) await new Promise((resolve) => packer.flush(zlib.constants.Z_SYNC_FLUSH, resolve));
			}
			packer.end();
			return data.equals(await result);
		});
		const quickBrotli = () => zlib.createBrotliCompress({ params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 4 } });`
	for name, code := range map[string]string{
		"gzip calls":     `await calls(400, text(40000), zlib.gzip, zlib.gunzip)`,
		"zstd calls":     `await calls(100, text(40000), zlib.zstdCompress, zlib.zstdDecompress)`,
		"Brotli calls":   `await calls(40, text(1000), zlib.brotliCompress, zlib.brotliDecompress)`,
		"gzip streams":   `await streams(150, text(40000), zlib.createGzip, zlib.createGunzip, true)`,
		"zstd streams":   `await streams(50, text(40000), zlib.createZstdCompress, zlib.createZstdDecompress)`,
		"Brotli streams": `await streams(50, text(40000), quickBrotli, zlib.createBrotliDecompress)`,
		"derivations": `
			const password = Buffer.alloc(4);
			await all(7000, (_, i) => {
				password.writeInt32LE(i);
				const want = crypto.pbkdf2Sync(password, 's', 1, 8, 'sha1');
				return promisify(crypto.pbkdf2)(password, 's', 1, 8, 'sha1').then((key) => key.equals(want));
			})`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limits := jsandbox.Limits{Memory: 96 << 20, Timeout: 2 * time.Minute}
			wantOutput(t, run(t, jsandbox.Job{Code: helpers + code, Limits: limits}), "true\n")
		})
	}
}
