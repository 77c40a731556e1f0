//go:build unix

package jsandbox_test

import (
	"maps"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// hostStepHelpers make 100 MB of input quickly.
const hostStepHelpers = `
	const crypto = require('crypto'), fs = require('fs'), zlib = require('zlib');
	const size = 100e6;
	const bytes = (fill = 'a') => Buffer.alloc(size, fill);
	const text = (fill = 'a') => bytes(fill).toString();
	const twoLetters = (count) => crypto.randomBytes(count).map((b) => 97 + (b & 1));
	const brotli = (quality) => ({ params: { [zlib.constants.BROTLI_PARAM_QUALITY]: quality } });
	const long = (part, count) => part.repeat(count / part.length);
`

// hostSteps has, for each kind of host work, the input to make once and the longest step to repeat on it.
var hostSteps = map[string][2]string{
	"UTF-8 to text":         {`bytes('é€')`, `x.toString()`},
	"invalid UTF-8 to text": {`bytes(0xff).subarray(size / 2)`, `x.toString()`},
	"base64 to text":        {`bytes()`, `x.toString('base64')`},
	"hex to text":           {`bytes()`, `x.toString('hex')`},
	"UTF-16 to text":        {`bytes()`, `x.toString('utf16le')`},
	"Shift JIS to text":     {`bytes(0x93)`, `new TextDecoder('shift_jis').decode(x)`},
	"text to UTF-8":         {`text('é€')`, `Buffer.from(x)`},
	"text to UTF-16":        {`text()`, `Buffer.from(x, 'utf16le')`},
	"base64 with breaks":    {`text('abc\n')`, `Buffer.from(x, 'base64')`},
	"atob":                  {`text()`, `atob(x)`},
	"copy":                  {`bytes()`, `Buffer.concat([x, x, x])`},
	"compare and swap":      {`bytes()`, `x.equals(x), crypto.timingSafeEqual(x, x), x.swap16()`},
	"search":                {`bytes()`, `x.lastIndexOf(long('a', 300) + 'b')`},
	"print":                 {`text('é€')`, `process.stdout.write(x)`},
	"width":                 {`text('e\u0301').slice(0, 1e7)`, `console.table([x])`},
	"write a file":          {`text('é€')`, `fs.writeFileSync('/tmp/a', x)`},
	"read a file":           {`fs.writeFileSync('/tmp/a', bytes('é€'))`, `fs.readFileSync('/tmp/a', 'utf8')`},
	"extend a file":         {`fs.openSync('/tmp/a', 'w')`, `fs.ftruncateSync(x, size), fs.ftruncateSync(x, 0)`},
	"long path":             {`text('a/')`, `fs.existsSync(x)`},
	"hash":                  {`text('é€')`, `crypto.hash('sha3-512', x)`},
	"cipher":                {`bytes()`, `crypto.createCipheriv('aes-128-gcm', long('k', 16), 'iv').update(x)`},
	"scrypt":                {`{ N: 2, r: 2 ** 19, maxmem: 1e9 }`, `crypto.scryptSync('a', 'b', 8, x)`},
	"queued derivation":     {`bytes()`, `await new Promise((done) => crypto.pbkdf2(x, 's', 1, 8, 'md5', done))`},
	"Ed25519":               {`[bytes(), crypto.generateKeyPairSync('ed25519').privateKey]`, `crypto.sign(null, ...x)`},
	"prime":                 {`8192`, `crypto.generatePrimeSync(x)`},
	"CRC":                   {`bytes()`, `zlib.crc32(x)`},
	"gzip 9":                {`twoLetters(5e5)`, `zlib.gzipSync(x, { level: 9 })`},
	"Brotli 11":             {`twoLetters(5e5)`, `zlib.brotliCompressSync(x)`},
	"Brotli 9":              {`twoLetters(5e5)`, `zlib.brotliCompressSync(x, brotli(9))`},
	"Brotli 5":              {`crypto.randomBytes(2e7)`, `zlib.brotliCompressSync(x, brotli(5))`},
	"zstd 19":               {`twoLetters(5e5)`, `zlib.zstdCompressSync(x, { params: { 100: 19 } })`},
	"decompress":            {`zlib.brotliCompressSync(bytes(), brotli(1))`, `zlib.brotliDecompressSync(x)`},
	"URL":                   {`'http://a/?' + long('é', 2e6)`, `new URL(x)`},
	"normalize":             {`long('e\u0301', 1e7)`, `x.normalize()`},
	"collate":               {`long('é', 5e4)`, `x.localeCompare(x + 'a')`},
	"change case":           {`long('é', 2e7)`, `x.toLocaleUpperCase('tr')`},
	"segment":               {`long('é ', 1e7)`, `new Intl.Segmenter().segment(x).containing(9e6)`},
	"parse a date":          {`text('1 ')`, `Date.parse(x)`},
	"sort":                  {`Array.from({ length: 1e6 }, Math.random)`, `x.toSorted((a, b) => a - b)`},
	"JSON error":            {`'[' + text('1,').slice(0, 2e7)`, `try { JSON.parse(x) } catch {}`},
	"value":                 {`text()`, `await __jsandboxReturn(x)`},
	"CommonJS exports": {`long('exports.a = 1;', 2e7)`,
		`fs.writeFileSync(i + '.cjs', x), await import('./' + i + '.cjs')`},
	"TypeScript": {
		`long('f<T>(a as B);', 4e6)`,
		`fs.writeFileSync(i + '.ts', 'return;' + x); try { require('./' + i + '.ts') } catch {}`,
	},
	"TypeScript for esbuild": {
		`'enum E {}; const a = 1; /*' + long('é', 3000) + '*/ [' + long('a++,', 12000) + ']'`,
		`fs.writeFileSync(i + '.ts', x); try { require('./' + i + '.ts') } catch {}`,
	},
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on a bad argument.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkOverrun reports the worst of how long a script goes on after its deadline, which falls at
// another point of the work in each run. Its processor time is the figure to trust on a busy machine,
// and includes what is still spent in the 100 ms after the caller has its result.
func BenchmarkOverrun(b *testing.B) {
	scripts := maps.Clone(runaways)
	for name, step := range hostSteps {
		scripts[name] = hostStepHelpers + "const x = " + step[0] + "; for (let i = 0; ; i++) { " + step[1] + " }"
	}
	run(b, jsandbox.Job{Code: "1"})
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		b.Run(name, func(b *testing.B) {
			var worstWall, worstProcessor time.Duration
			for timeout := time.Second; b.Loop(); timeout += 137 * time.Millisecond {
				atDeadline, deadline := make(chan time.Duration, 1), time.Now().Add(timeout)
				time.AfterFunc(timeout, func() { atDeadline <- processorTime() })
				limits := jsandbox.Limits{Timeout: timeout, Memory: 1 << 30, Disk: 1 << 30}
				result := run(b, jsandbox.Job{Code: "await 0;" + scripts[name], Limits: limits})
				if result.Error == nil || result.Error.Code != job.CodeTimeout {
					b.Fatalf("the script ended with %.200v", result.Error)
				}
				worstWall = max(worstWall, time.Since(deadline))
				time.Sleep(100 * time.Millisecond)
				worstProcessor = max(worstProcessor, processorTime()-<-atDeadline)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(worstWall.Seconds()*1000, "ms-late")
			b.ReportMetric(worstProcessor.Seconds()*1000, "cpu-ms-late")
		})
	}
}
