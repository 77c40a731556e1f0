package jsandbox_test

import (
	"bytes"
	"runtime"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

const cryptoPrelude = `
const crypto = require('node:crypto');
const rethrow = (error) => { if (error) throw error; };
const ones = (bits) => Buffer.alloc(bits / 8, 255).toString('base64url');
`

// awaitNoCryptoWork fails if a goroutine stays in the crypto ops. Each case would take far longer than it waits.
func awaitNoCryptoWork(t *testing.T) {
	t.Helper()
	stacks := make([]byte, 8<<20)
	for range 500 {
		if !bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("internal/ops/crypto")) {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
	t.Error("a goroutine is still working for a job that has ended")
}

func TestCryptoEndsWithinTheLimits(t *testing.T) {
	brief := jsandbox.Limits{Timeout: 200 * time.Millisecond}
	small := jsandbox.Limits{Memory: 32 << 20}
	metered := jsandbox.Limits{Fuel: 10_000_000}
	const endlessKey = `
		const { privateKey } = crypto.generateKeyPairSync('ed25519');
		const der = privateKey.export({ type: 'pkcs8', format: 'der', cipher: 'aes128', passphrase:
			'x' }).toString('hex');
		// Two bytes of the salt make way for two more of the count of rounds.
		const key = der.replace(/0410....(.{28})02020800/, '040e$102047fffffff');
		crypto.createPrivateKey({ key, encoding: 'hex', type: 'pkcs8', format: 'der', passphrase: 'x' });`
	for name, c := range map[string]struct {
		code   string
		limits jsandbox.Limits
		want   job.ErrorCode
	}{
		"pbkdf2":         {`crypto.pbkdf2Sync('a', 'b', 1e9, 64, 'sha512')`, brief, job.CodeTimeout},
		"pbkdf2 by fuel": {`crypto.pbkdf2('a', 'b', 1e9, 64, 'sha512', rethrow)`, metered, job.CodeFuel},
		"many pbkdf2": {`for (let i = 0; i < 200; i++) crypto.pbkdf2('a', 'b', 1e9, 64, 'sha1', rethrow)`,
			brief, job.CodeTimeout},
		"pbkdf2 left running": {`crypto.pbkdf2('a', 'b', 1e9, 64, 'sha1', rethrow); setTimeout(process.exit, 5, 1)`,
			small, job.CodeExit},
		"pbkdf2 of much salt": {`crypto.pbkdf2Sync('a', Buffer.alloc(1e7), 1, 1e7, 'sha1')`, brief, job.CodeTimeout},
		"long pbkdf2 output":  {`crypto.pbkdf2Sync('a', 'b', 1, 2e9, 'sha1')`, small, job.CodeMemory},
		"queued copies": {`for (const salt = Buffer.alloc(4e6); ; ` +
			`) crypto.pbkdf2('a', salt, 1e9, 8, 'sha1', rethrow)`, small, job.CodeMemory},
		"large scrypt": {`crypto.scryptSync('a', 'b', 64, { N: 2 ** 30, maxmem: 2 ** 50 })`, small,
			job.CodeMemory},
		"long scrypt": {`crypto.scrypt('a', 'b', 64, { p: 10000 }, rethrow)`, brief, job.CodeTimeout},
		"RSA generation": {`crypto.generateKeyPair('rsa', { modulusLength: 16384 }, rethrow)`, brief,
			job.CodeTimeout},
		"RSA by fuel": {`crypto.generateKeyPairSync('rsa', { modulusLength: 16384 })`, metered, job.CodeFuel},
		"oversized key": {`crypto.verify(null, 'a', { format: 'jwk', key: { kty: 'RSA', n: ones(1e6), e: ` +
			`'AQAB' } }, Buffer.alloc(9))`, small, job.CodeUnsupported},
		"oversized exponent": {`crypto.publicEncrypt({ format: 'jwk', key: { kty: 'RSA', n: ones(16384), e: ` +
			`ones(16000) } }, 'a')`, small, job.CodeUnsupported},
		"key of endless rounds": {endlessKey, brief, job.CodeTimeout},
		"random bytes":          {`crypto.randomBytes(2e9)`, small, job.CodeMemory},
		"long SHAKE output":     {`crypto.hash('shake128', '', { outputLength: 4e9 })`, small, job.CodeMemory},
		"many ciphers": {`for (const all = [], key = Buffer.alloc(16); ; ` +
			`) all.push(crypto.createCipheriv('aes128', key, key))`, jsandbox.Limits{Memory: 16 << 20}, job.CodeMemory},
	} {
		t.Run(name, func(t *testing.T) {
			result := run(t, jsandbox.Job{Code: cryptoPrelude + c.code, Limits: c.limits})
			if result.Error == nil || result.Error.Code != c.want {
				t.Errorf("got %+v, want the code %s", result.Error, c.want)
			}
			awaitNoCryptoWork(t)
		})
	}
}
