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
	small := jsandbox.Limits{Memory: 64 << 20}
	for name, c := range map[string]struct {
		code   string
		limits jsandbox.Limits
		want   job.ErrorCode
	}{
		"at once":           {`zlib.gunzipSync(bomb)`, small, job.CodeMemory},
		"with a callback":   {`zlib.gunzip(bomb, (error) => { if (error) throw error; })`, small, job.CodeMemory},
		"many compressors":  {`for (const all = []; ; ) all.push(zlib.createGzip()._handle.writeSync(0, bomb, 0, 9, bomb, 9, 99))`, small, job.CodeMemory},
		"past the deadline": {endless, jsandbox.Limits{Timeout: 300 * time.Millisecond}, job.CodeTimeout},
		"past the fuel":     {endless, jsandbox.Limits{Fuel: 20_000_000}, job.CodeFuel},
	} {
		t.Run(name, func(t *testing.T) {
			result := run(t, jsandbox.Job{Code: bomb + c.code, Limits: c.limits})
			if result.Error == nil || result.Error.Code != c.want {
				t.Errorf("got %+v, want the code %s", result.Error, c.want)
			}
		})
	}
}
