package zlib

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
	"time"
)

var errSpent = errors.New("the limit is spent")

type testMeter struct{ fuel, memory int64 }

func roomyMeter() *testMeter { return &testMeter{fuel: 1 << 40, memory: 1 << 30} }

func (m *testMeter) Burn(fuel int64) error {
	if m.fuel -= fuel; m.fuel < 0 {
		return errSpent
	}
	return nil
}

func (m *testMeter) Reserve(size int64) error {
	if size > m.memory {
		return errSpent
	}
	m.memory -= size
	return nil
}

func (m *testMeter) Release(size int64) { m.memory += size }

func newLedger(meter *testMeter, threshold int64) *ledger {
	return &ledger{
		meter: meter, afford: func(int64) error { return nil },
		timeLeft: func() time.Duration { return time.Hour }, threshold: threshold,
	}
}

func formats() []string {
	return []string{formatRaw, formatZlib, formatGzip, formatBrotli, formatZstd}
}

// convert drives a codec as the guest does, with input and room in pieces of the given size.
func convert(meter *testMeter, s settings, input []byte, size int) ([]byte, error) {
	return convertWith(newLedger(meter, 1<<30), s, input, size)
}

func convertWith(shared *ledger, s settings, input []byte, size int) (output []byte, err error) {
	s.WindowBits = cmp.Or(s.WindowBits, 15)
	c, err := newCodec(shared, s)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	room := make([]byte, size)
	for mode := flushNone; mode != flushFinish; {
		piece := input[:min(size, len(input))]
		if input = input[len(piece):]; len(input) == 0 {
			mode = flushFinish
		}
		for produced := size; produced == size; {
			var consumed int
			if consumed, produced, err = c.step(piece, room, mode); err != nil {
				return output, err
			}
			piece, output = piece[consumed:], append(output, room[:produced]...)
		}
	}
	return output, nil
}

func pack(tb testing.TB, format string, input []byte) []byte {
	tb.Helper()
	packed, err := convert(roomyMeter(), settings{Format: format, Compress: true, Level: 5}, input, pieceSize)
	if err != nil {
		tb.Fatal(err)
	}
	return packed
}

func sample(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for len(text) < size {
		text = fmt.Appendf(text, "row %d,", random.IntN(5000))
	}
	return text[:size]
}

func TestRoundTripInPiecesOfAnySize(t *testing.T) {
	t.Parallel()
	for _, format := range formats() {
		for _, sizes := range [][2]int{{0, 64}, {1, 1}, {300, 1}, {5000, 7}, {200_000, 4096}, {200_000, 1 << 20}} {
			input, meter := sample(sizes[0]), roomyMeter()
			packed, err := convert(meter, settings{Format: format, Compress: true, Level: 5}, input, sizes[1])
			if err != nil {
				t.Fatalf("%s %v: %v", format, sizes, err)
			}
			if got, err := convert(meter, settings{Format: format}, packed, sizes[1]); err != nil ||
				!bytes.Equal(got, input) {
				t.Errorf("%s %v: got %d bytes, error %v", format, sizes, len(got), err)
			}
			if meter.memory != roomyMeter().memory {
				t.Errorf("%s %v: memory is still reserved", format, sizes)
			}
		}
	}
}

func TestAnotherReaderTakesOurGzip(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		input := sample(random.IntN(1 << random.IntN(17)))
		for i := range random.IntN(3) * len(input) / 2 {
			input[i] = byte(random.Uint32())
		}
		s := settings{Format: formatGzip, Compress: true, Level: random.IntN(11) - 1, HuffmanOnly: random.IntN(8) == 0}
		s.WindowBits = min(9+random.IntN(20), 15)
		packed, err := convertWith(newLedger(roomyMeter(), random.Int64N(2)-1), s, input, 1+random.IntN(9000))
		if err != nil {
			t.Fatal(err)
		}
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(reader); err != nil || !bytes.Equal(got, input) {
			t.Errorf("%+v, %d bytes: got %d bytes, error %v", s, len(input), len(got), err)
		}
	}
}

// A ledger with a negative threshold is always crowded, and one that is out of time compresses in the smallest pieces.
func TestCrowdedOrLateOutputIsAsGood(t *testing.T) {
	t.Parallel()
	input := sample(300_000)
	for _, s := range []settings{
		{Format: formatGzip, Level: 6}, {Format: formatRaw, Level: 1}, {Format: formatZlib, Level: 9},
		{Format: formatBrotli, Level: 5}, {Format: formatBrotli, Level: 10},
		{Format: formatZstd, Level: 3}, {Format: formatZstd, Level: 19},
	} {
		s.Compress = true
		usual, _ := convert(roomyMeter(), s, input, 5000)
		meter := roomyMeter()
		shared := newLedger(meter, -1)
		shared.timeLeft = func() time.Duration { return 0 }
		packed, err := convertWith(shared, s, input, 5000)
		if err != nil || len(packed) > len(usual)*115/100 || meter.memory != roomyMeter().memory {
			t.Fatalf("%+v: %d bytes, against %d; error %v", s, len(packed), len(usual), err)
		}
		got, err := convertWith(shared, settings{Format: s.Format}, packed, 5000)
		if err != nil || !bytes.Equal(got, input) {
			t.Errorf("%+v: got %d bytes, error %v", s, len(got), err)
		}
	}
}

func TestAWaitingBrotliDecoderIsChargedForItsWindow(t *testing.T) {
	t.Parallel()
	for _, size := range []int64{20_000, 900_000} {
		shared := newLedger(roomyMeter(), 1<<30)
		d, _ := newCodec(shared, settings{Format: formatBrotli})
		packed, _ := convert(roomyMeter(), settings{Format: formatBrotli, Compress: true, Level: 4, WindowBits: 22},
			sample(int(size)), pieceSize)
		if _, _, err := d.step(packed, make([]byte, 10), flushNone); err != nil {
			t.Fatal(err)
		}
		if shared.held < size || shared.held > 2*size+200_000 {
			t.Errorf("%d bytes are reserved for %d of output", shared.held, size)
		}
		_ = d.Close()
	}
}

func TestEveryCutIsReported(t *testing.T) {
	t.Parallel()
	for _, format := range formats() {
		packed := pack(t, format, sample(400))
		for end := 1; end < len(packed); end++ {
			_, err := convert(roomyMeter(), settings{Format: format}, packed[:end], 100)
			if err == nil || err.Error() != "unexpected end of file" {
				t.Errorf("%s cut at %d of %d: %v", format, end, len(packed), err)
			}
		}
	}
}

func TestLimitsEndTheWork(t *testing.T) {
	t.Parallel()
	zeros := make([]byte, 4<<20)
	for _, format := range formats() {
		for compress, input := range map[bool][]byte{true: zeros, false: pack(t, format, zeros)} {
			for _, meter := range []testMeter{{fuel: 300_000, memory: 1 << 30}, {fuel: 1 << 40, memory: 1 << 10}} {
				if _, err := convert(&meter, settings{Format: format, Compress: compress}, input,
					1<<20); !errors.Is(err, errSpent) {
					t.Errorf("%s, compress %v, %+v: %v", format, compress, meter, err)
				}
			}
		}
	}
}

func TestCloseEndsADecoderThatWaits(t *testing.T) {
	t.Parallel()
	for _, format := range formats() {
		packed := pack(t, format, sample(100_000))
		for _, end := range []int{0, 3, len(packed) / 2, len(packed)} {
			d := &decoder{settings: settings{Format: format}, memory: allowance{ledger: newLedger(roomyMeter(), 1<<30)}}
			if _, _, err := d.step(packed[:end], make([]byte, 10), flushNone); err != nil {
				t.Fatal(err)
			}
			if err := d.Close(); err != nil {
				t.Fatal(err)
			}
			if _, running := <-d.paused; running {
				t.Errorf("%s after %d bytes: the goroutine lives on", format, end)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for i, format := range formats() {
		f.Add(uint8(i), pack(f, format, sample(300)))
	}
	f.Fuzz(func(t *testing.T, choice uint8, input []byte) {
		s := settings{Format: formats()[int(choice)%len(formats())]}
		whole, wholeErr := convert(&testMeter{fuel: 1 << 20, memory: 64 << 20}, s, input, 1<<16)
		pieces, piecesErr := convert(&testMeter{fuel: 1 << 20, memory: 64 << 20}, s, input, 61)
		if wholeErr == nil && piecesErr == nil && !bytes.Equal(whole, pieces) {
			t.Errorf("%s: the output depends on how the input is divided", s.Format)
		}
	})
}

func BenchmarkGzip16MB(b *testing.B) {
	input := sample(16 << 20)
	b.SetBytes(int64(len(input)))
	for b.Loop() {
		pack(b, formatGzip, input)
	}
}
