package crypto

// The libraries' PBKDF2 and scrypt cannot be stopped once started, so their outer loops are here.

import (
	"crypto/hkdf"
	"crypto/subtle"
	"encoding/binary"
	"slices"

	"golang.org/x/crypto/salsa20/salsa" //nolint:staticcheck // Only its core is used.

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

// pbkdf2 fills output, following RFC 8018.
func pbkdf2(m hostcall.Meter, a algorithm, password, salt []byte, rounds int, output []byte) error {
	const roundsPerCheck = 1024
	mac, err := a.mac(m, password)
	if err != nil {
		return err
	}
	link := make([]byte, 0, a.Size())
	for index := uint32(1); len(output) > 0; index++ {
		mac.Reset()
		if err := a.write(m, mac, salt); err != nil {
			return err
		}
		block := output[:min(len(output), a.Size())]
		link = binary.BigEndian.AppendUint32(link[:0], index)
		clear(block)
		for round := range rounds {
			if round%roundsPerCheck == 0 {
				if err := m.Burn(int64(min(rounds-round, roundsPerCheck)) * a.fuelCost / 4); err != nil {
					return err
				}
			}
			mac.Write(link)
			link = mac.Sum(link[:0])
			subtle.XORBytes(block, block, link)
			mac.Reset()
		}
		output = output[len(block):]
	}
	return nil
}

// withMemory runs work on size bytes that count against the limit meanwhile. They are not cleared,
// so work must write them all.
func withMemory(m hostcall.Meter, size int, work func(memory []byte) error) ([]byte, error) {
	if err := m.Reserve(int64(size)); err != nil {
		return nil, err
	}
	defer m.Release(int64(size))
	if err := m.Burn(int64(size / 64)); err != nil {
		return nil, err
	}
	memory := units.NewBuffer(size)[:size]
	return memory, work(memory)
}

// preparePBKDF2(hash, password, salt, rounds, length)
func preparePBKDF2(c *hostcall.Call, own func(int) []byte) (task, error) {
	a, err := findHash(c.String(0))
	if err != nil {
		return nil, err
	}
	rounds, length := c.Int(3), c.Int(4)
	if rounds < 1 || length < 1 {
		return nil, failure("deriving failed")
	}
	password, salt := own(1), own(2)
	return func(m *hostcall.Job) (any, error) {
		return withMemory(m, length, func(output []byte) error { return pbkdf2(m, a, password, salt, rounds, output) })
	}, nil
}

// prepareHKDF(hash, secret, salt, info, length)
func prepareHKDF(c *hostcall.Call, own func(int) []byte) (task, error) {
	const longestInfo = 32 << 10
	a, err := findHash(c.String(0))
	if err != nil {
		return nil, err
	}
	length := c.Int(4)
	if length < 1 || length > 255*a.Size() || len(c.Bytes(3)) > longestInfo {
		return nil, failure("deriving failed")
	}
	secret, salt, info := own(1), own(2), own(3)
	return func(m *hostcall.Job) (any, error) {
		mac, err := a.mac(m, salt)
		if err != nil {
			return nil, err
		}
		if err := a.write(m, mac, secret); err != nil {
			return nil, err
		}
		if err := m.Burn(int64((length/a.Size()+1)*(len(info)+256)) * a.fuelCost >> 10); err != nil {
			return nil, err
		}
		return hkdf.Expand(a.New, mac.Sum(nil), string(info), length)
	}, nil
}

// prepareScrypt(password, salt, N, r, p, length)
func prepareScrypt(c *hostcall.Call, own func(int) []byte) (task, error) {
	n, r, p, length := c.Int(2), c.Int(3), c.Int(4), c.Int(5)
	if n < 2 || n&(n-1) != 0 || r < 1 || p < 1 || length < 0 {
		return nil, errBadCall()
	}
	password, salt := own(0), own(1)
	return func(m *hostcall.Job) (any, error) {
		// The product may overflow, and any size near the cap is refused anyway.
		size := int(min(128*float64(r)*(float64(n)+float64(p)+1), 1<<50))
		return withMemory(m, length, func(output []byte) error {
			_, err := withMemory(m, size, func(memory []byte) error {
				return scrypt(m, password, salt, 128*r, p, memory, output)
			})
			return err
		})
	}, nil
}

// scrypt follows RFC 7914. The memory holds the p lanes, a spare block and the table of N blocks.
func scrypt(m hostcall.Meter, password, salt []byte, blockSize, p int, memory, output []byte) error {
	sha256, _ := findHash("sha256")
	lanes, spare, table := memory[:p*blockSize], memory[p*blockSize:][:blockSize], memory[(p+1)*blockSize:]
	if err := pbkdf2(m, sha256, password, salt, 1, lanes); err != nil {
		return err
	}
	n := len(table) / blockSize
	entry := func(i int) []byte { return table[i*blockSize:][:blockSize] }
	for lane := range slices.Chunk(lanes, blockSize) {
		for i := range n {
			if err := mixBlock(m, lane, entry(i), nil); err != nil {
				return err
			}
		}
		for range n {
			chosen := binary.LittleEndian.Uint64(lane[blockSize-64:]) & uint64(n-1)
			if err := mixBlock(m, lane, spare, entry(int(chosen))); err != nil {
				return err
			}
		}
	}
	return pbkdf2(m, sha256, password, lanes, 1, output)
}

// mixBlock replaces the lane with a mix of it, or of its XOR with mask. It leaves what it mixed in kept.
func mixBlock(m hostcall.Meter, lane, kept, mask []byte) error {
	done := 0
	err := hostcall.InPieces(m, lane, 0, func(piece []byte) {
		if mask == nil {
			done += copy(kept[done:], piece)
		} else {
			done += subtle.XORBytes(kept[done:], piece, mask[done:])
		}
	})
	if err != nil {
		return err
	}
	state, i := [64]byte(kept[len(kept)-64:]), 0
	return hostcall.InPieces(m, kept, 250, func(piece []byte) {
		for ; len(piece) > 0; piece, i = piece[64:], i+1 {
			subtle.XORBytes(state[:], state[:], piece)
			salsa.Core208(&state, &state)
			copy(lane[i/2*64+i%2*len(lane)/2:], state[:])
		}
	})
}
