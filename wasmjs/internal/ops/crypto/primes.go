package crypto

// The library's searches for primes cannot be stopped once started, so they are here.

import (
	"math/big"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

const longestPrime = longestModulus / 2

// powerFuel is the fuel for one modular power with numbers of so many bits.
func powerFuel(bits int) int64 {
	words := int64(bits/64 + 2)
	return 20 * words * words * words
}

// isPrime checks the limits, but leaves the charging to its caller.
func isPrime(m *hostcall.Job, n *big.Int) (bool, error) {
	if n.BitLen() > 64 {
		// Most candidates have a small factor, which is far cheaper to find than a witness.
		var divisor, remainder big.Int
		for factor := int64(3); factor < int64(n.BitLen()); factor += 2 {
			if remainder.Mod(n, divisor.SetInt64(factor)).Sign() == 0 {
				return false, nil
			}
		}
	}
	if err := m.Afford(4 * powerFuel(n.BitLen())); err != nil {
		return false, err
	}
	return n.ProbablyPrime(0), nil // Baillie-PSW, which no known composite passes.
}

// findPrime returns one whose two highest bits are set. It charges the expected work beforehand,
// so that fuel does not depend on luck.
func findPrime(m *hostcall.Job, bits int, suits func(*big.Int) bool) (*big.Int, error) {
	if err := m.Burn(powerFuel(bits) * int64(bits/16+4)); err != nil {
		return nil, err
	}
	for {
		n := octets(randomBytes(bits/8 + 1)).number()
		n.Rsh(n, uint(8-bits%8)).SetBit(n, bits-1, 1).SetBit(n, bits-2, 1).SetBit(n, 0, 1)
		if prime, err := isPrime(m, n); err != nil || prime && suits(n) {
			return n, err
		}
	}
}

// preparePrime(bits)
func preparePrime(c *hostcall.Call, _ func(int) []byte) (task, error) {
	bits := c.Int(0)
	if bits < 2 || bits > longestPrime {
		return nil, unsupported("a prime of %d bits in crypto", bits)
	}
	return func(m *hostcall.Job) (any, error) {
		prime, err := findPrime(m, bits, func(*big.Int) bool { return true })
		if err != nil {
			return nil, err
		}
		return prime.Bytes(), nil
	}, nil
}

// preparePrimeCheck(candidate)
func preparePrimeCheck(c *hostcall.Call, own func(int) []byte) (task, error) {
	if len(c.Bytes(0)) > longestPrime/8 {
		return nil, unsupported("a prime of more than %d bits in crypto", longestPrime)
	}
	n := octets(own(0)).number()
	return func(m *hostcall.Job) (any, error) {
		if err := m.Burn(4 * powerFuel(n.BitLen())); err != nil {
			return nil, err
		}
		return isPrime(m, n)
	}, nil
}

func generateRSA(m *hostcall.Job, bits, exponent int) (*key, error) {
	e, one := big.NewInt(int64(exponent)), big.NewInt(1)
	less := func(n *big.Int) *big.Int { return new(big.Int).Sub(n, one) }
	coprime := func(n *big.Int) bool { return new(big.Int).GCD(nil, nil, e, less(n)).Cmp(one) == 0 }
	p, err := findPrime(m, bits-bits/2, coprime)
	if err != nil {
		return nil, err
	}
	q, err := findPrime(m, bits/2, func(n *big.Int) bool {
		return coprime(n) && new(big.Int).Sub(n, p).BitLen() > bits/2-100 // Close primes are easy to find.
	})
	if err != nil {
		return nil, err
	}
	lambda := new(big.Int).Mul(less(p), less(q))
	lambda.Div(lambda, new(big.Int).GCD(nil, nil, less(p), less(q)))
	d := new(big.Int).ModInverse(e, lambda)
	return &key{
		Type: "RSA", N: new(big.Int).Mul(p, q).Bytes(), E: e.Bytes(), D: d.Bytes(), P: p.Bytes(), Q: q.Bytes(),
		DP: new(big.Int).Mod(d, less(p)).Bytes(),
		DQ: new(big.Int).Mod(d, less(q)).Bytes(),
		QI: new(big.Int).ModInverse(q, p).Bytes(),
	}, nil
}
