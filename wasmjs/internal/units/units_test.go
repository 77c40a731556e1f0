package units

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
	"unicode/utf16"
)

func TestPiecesConvertAsTheWholeDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range [][]uint16{{'a'}, {'a', 0xe9}, {'a', 0x20ac, 0xd83d, 0xde00}, {0xd83d, 0xde00}} {
		for range 4 {
			codes := make([]uint16, PieceSize+random.IntN(PieceSize))
			for i := range codes {
				codes[i] = alphabet[random.IntN(len(alphabet))]
			}
			want := string(utf16.Decode(codes))
			both, _ := binary.Append(nil, binary.LittleEndian, codes)
			s := String{both, true}
			if alphabet[len(alphabet)-1] <= 0xff {
				s = String{Bytes: s.AppendLatin1(nil)}
			}
			if !bytes.Equal(s.AppendUTF16(nil), both) || s.Len() != len(codes) {
				t.Fatalf("%x: the units changed", alphabet)
			}
			text, length := NewBuffer(len(want)), 0
			for piece, rest := s.Cut(); piece.Len() > 0; piece, rest = rest.Cut() {
				text, length = piece.AppendUTF8(text), length+piece.UTF8Len()
			}
			if TextOf(text) != want || length != len(want) {
				t.Fatalf("%x: got %d bytes and counted %d, want %d", alphabet, len(text), length, len(want))
			}
			back := String{}
			length, back.Wide = Measure(want)
			for piece, rest := CutUTF8(want); piece != ""; piece, rest = CutUTF8(rest) {
				back.Bytes = AppendUnits(back.Bytes, piece, back.Wide)
			}
			if string(back.AppendUTF8(nil)) != want || length != len(codes) || back.Wide != s.Wide {
				t.Fatalf("%x: the text came back changed", alphabet)
			}
		}
	}
}
