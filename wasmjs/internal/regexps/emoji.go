package regexps

import (
	"strings"
	"sync"
)

// emojiProperty is the one property of strings that can be matched, because popular packages use it.
const emojiProperty = `\p{RGI_Emoji}`

// regions has, for each first letter of a flag, the letters that may follow it.
const regions = `ACDEFGILMOQRSTUWXZ BABDEFGHIJLMNOQRSTVWYZ CACDFGHIKLMNOPQRUVWXYZ DEGJKMOZ EACEGHRSTU FIJKMOR
	GABDEFGHILMNPQRSTUWY HKMNRTU ICDELMNOQRST JEMOP KEGHIMNPRWYZ LABCIKRSTUVY MACDEFGHKLMNOPQRSTUVWXYZ NACEFGILOPRUZ
	OM PAEFGHKLMNRSTWY QA REOSUW SABCDEGHIJKLMNORSTVXYZ TACDFGHJKLMNORTVWZ UAGMNSYZ VACEGINU WFS XK YET ZAMW`

// sequences describes the emoji of Unicode 17.0, each before the shorter ones that it starts with. Spaces separate
// the alternatives, and the abbreviations are those of [emojiPattern].
const sequences = `
	👨T~❤!~(?:💋~)?👨T 👩T~❤!~(?:💋~)?[👨👩]T 🧑≠~❤!~(?:💋~)?🧑T 👨~❤!~(?:💋~)?👨 👩~❤!~(?:💋~)?[👨👩]
	👨≠~[🤝🐰\u{1faef}]~👨T 👩≠~[🤝🐰\u{1faef}]~👩T 👩≠~🤝~👨T 🧑≠~[🐰\u{1faef}]~🧑T 🧑T~🤝~🧑T 🧑~🤝~🧑 🫱≠~🫲T
	(?:👨~[👨👩]|👩~👩|[👨👩])~(?:👧(?:~[👦👧])?|👦(?:~👦)?) 🧑~(?:🧑~)?🧒(?:~🧒)?
	[👨👩🧑]T?~(?:[⚕⚖✈]!|[🌾🍳🍼🎓🎤🎨🏫🏭💻💼🔧🔬🚀🚒🦰🦱🦲🦳]|[🦯🦼🦽](?:~➡!)?) 🧑T?~[🎄🩰]
	[🚶🏃🧎]T?(?:~[♀♂]!)?~➡!
	(?:[🏃🏄🏊👮👯👰👱👳👷💁💂💆💇🙅🙆🙇🙋🙍🙎🚣🚴🚵🚶🤦🤵🤷🤸🤹🤼🤽🤾🦸🦹🧍🧎🧏🧔🧖🧗🧘🧙🧚🧛🧜🧝]T?|[🧞🧟])~[♀♂]!
	[⛹🏋🏌🕵](?:!|T)~[♀♂]!
	⛓!~💥 ❤!~[🔥🩹] 🍄~🟫 🍋~🟩 🏳!~(?:⚧!|🌈) 🏴~☠! 🐈~⬛ 🐕~🦺 🐦~[⬛🔥] 🐻~❄! 👁!~🗨! 😮~💨 😵~💫 😶~🌫! 🙂~[↔↕]!
	[#*0-9]!\u{20e3}
	(?!👪)\p{Emoji_Modifier_Base}T
	(?![#*0-9]|\p{Emoji_Presentation})\p{Emoji}!
	(?!\p{Regional_Indicator})\p{Emoji_Presentation}`

var emojiPattern = sync.OnceValue(func() string {
	const tone, firstTone, firstRegion, firstTag = `[🏻-🏿]`, 0x1f3fb, 0x1f1e6, 0xe0000
	shifted := func(text string, by rune) string { return strings.Map(func(r rune) rune { return r + by }, text) }
	var choices, sameTones []string
	for _, letters := range strings.Fields(regions) {
		choices = append(choices, shifted(letters[:1], firstRegion-'A')+"["+shifted(letters[1:], firstRegion-'A')+"]")
	}
	for _, part := range []string{"gbeng", "gbsct", "gbwls"} {
		choices = append(choices, "🏴"+shifted(part+"\x7f", firstTag))
	}
	for t := rune(firstTone); t < firstTone+5; t++ {
		sameTones = append(sameTones, string(t)+`[^🏻-🏿]{1,7}`+string(t))
	}
	abbreviations := strings.NewReplacer("(?!", "(?!", "~", "\u200d", "!", "\ufe0f", "T", tone,
		"≠", "(?!"+strings.Join(sameTones, "|")+")"+tone) // a skin tone that differs from the next one
	choices = append(choices, strings.Fields(abbreviations.Replace(sequences))...)
	// Most text is turned away by the first test.
	return `(?:(?=\p{Emoji})(?:` + strings.Join(choices, "|") + "))"
})
