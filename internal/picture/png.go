package picture

import (
	"encoding/binary"
	"hash/crc32"
)

// withoutDamagedExtras returns a PNG without the optional chunks, such as a colour profile, whose checksums are wrong.
// Browsers skip those and show the image, but a strict decoder refuses it. Any other content is returned as it is.
func withoutDamagedExtras(content []byte) []byte {
	const signatureSize, framingSize, optionalBit = 8, 12, 0x20
	var repaired []byte
	copied := 0
	for start := signatureSize; start+framingSize <= len(content); {
		size := int64(binary.BigEndian.Uint32(content[start:])) + framingSize
		if size > int64(len(content)-start) {
			break
		}
		end := start + int(size)
		checked, checksum := content[start+4:end-4], binary.BigEndian.Uint32(content[end-4:])
		if checked[0]&optionalBit != 0 && crc32.ChecksumIEEE(checked) != checksum {
			repaired, copied = append(repaired, content[copied:start]...), end
		}
		start = end
	}
	if copied == 0 {
		return content
	}
	return append(repaired, content[copied:]...)
}
