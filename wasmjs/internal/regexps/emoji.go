package regexps

import "encoding/binary"

// EmojiProperty is the one property of strings that can be matched, because popular packages name
// it when they load. Most of it follows from properties of characters. Flags and joined emoji come
// from lists that QuickJS lacks, so a text must pass [MayHoldListedEmoji] first.
const EmojiProperty = `\p{RGI_Emoji}`

const derivedEmoji = `(?:[#*0-9]\u{fe0f}\u{20e3}` +
	`|(?!\u{1f46a})\p{Emoji_Modifier_Base}\p{Emoji_Modifier}` +
	`|(?![#*0-9]|\p{Emoji_Presentation})\p{Emoji}\u{fe0f}` +
	`|(?!\p{Regional_Indicator})\p{Emoji_Presentation})`

// MayHoldListedEmoji reports whether a text, in little-endian UTF-16, has a joiner, a regional indicator or a tag.
func MayHoldListedEmoji(text []byte) bool {
	const joiner, tagLead, regionLead, firstRegion, lastRegion = 0x200d, 0xdb40, 0xd83c, 0xdde6, 0xddff
	var previous uint16
	for ; len(text) >= 2; text = text[2:] {
		unit := binary.LittleEndian.Uint16(text)
		if unit == joiner || unit == tagLead || previous == regionLead && unit >= firstRegion && unit <= lastRegion {
			return true
		}
		previous = unit
	}
	return false
}
