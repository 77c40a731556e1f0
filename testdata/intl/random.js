// Prints one line for each of many random uses of Intl. The test runs it in the engine and under Node, and compares
// the lines. It puts `area`, `count` and `seed` before this text.

let state = seed;
const below = (n) => {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * n);
};
const words = (text) => text.trim().split(/\s+/);
const pick = (items) => (typeof items === 'string' ? pick(words(items)) : items[below(items.length)]);
const sometimes = (oneIn, items) => (below(oneIn) === 0 ? pick(items) : undefined);
const several = (most, make) => Array.from({ length: below(most + 1) }, make);

const letters = [...'abcdefghijklmnopqrstuvwxyz'];
const pairs = letters.flatMap((first) => letters.map((second) => first + second));
const regions = pairs.map((pair) => pair.toUpperCase());
const languages = Intl.DateTimeFormat.supportedLocalesOf(pairs);
const usualLocales = words(`en en-US en-GB en-IN en-CA en-AU de de-CH de-AT fr fr-CA fr-CH es es-MX es-419 pt pt-PT it
  ja ja-JP ko zh zh-TW zh-HK ru pl nl sv nb fi da tr ar ar-EG ar-SA he fa hi hi-Latn th vi uk cs el bn sr-Latn fil`);
const rareLocales = words(`yue yue-Hans haw chr ckb kok pcm ast ceb dsb sat mni ff-Adlm uz-Arab pa-Arab en-150 en-BE
  en-DK en-ZA en-NL es-CL es-US pt-CV fr-LU ca-ES az-Cyrl bs-Cyrl zh-Hans-HK zh-SG ur-IN ne-IN ar-MA ar-AE nl-BE`);
const anyLocale = () => pick(pick([usualLocales, usualLocales, languages, rareLocales]));
const keyword = (oneIn, key, values) => (below(oneIn) === 0 ? `-u-${key}-${pick(values)}` : '');

const [zones, calendars, currencies, systems, units, collations] = words(
  'timeZone calendar currency numberingSystem unit collation',
).map((key) => Intl.supportedValuesOf(key));
const otherZones = words(`UTC GMT Etc/GMT Etc/UCT Etc/Greenwich Etc/GMT+5 Etc/GMT-14 EST EST5EDT CET US/Pacific Zulu
  asia/kolkata Europe/Kyiv Eire +05:30 -0800 +00 -03:30 Europe/London America/New_York Europe/Dublin GB PST`);
const anyZone = () => pick(pick([zones, otherZones]));
const widths = 'long short narrow';
const styles = 'full long medium short';
const cycles = 'h11 h12 h23 h24';

function anyTime() {
  const [from, years] = pick([
    [2015, 15],
    [2015, 15],
    [1970, 70],
    [1900, 200],
    [1500, 1000],
    [-3000, 9000],
  ]);
  const day = Date.UTC(2000, 0) + ((from - 2000) * 365 + below(years * 365)) * 864e5;
  return day + pick([below(864e5), below(864e5), below(24) * 36e5, 12 * 36e5]);
}

function dateArguments() {
  const digits = 'numeric 2-digit';
  const fields = (oneIn, table) => Object.entries(table).map(([name, values]) => [name, sometimes(oneIn, values)]);
  const options = below(4)
    ? Object.fromEntries([
        ...fields(pick([1, 2, 2, 99]), { year: digits, month: `${digits} ${widths}`, day: digits }),
        ...fields(pick([1, 2, 99, 99]), { hour: digits, minute: digits }),
        ...fields(5, { weekday: widths, second: digits }),
        ...fields(8, { timeZoneName: 'short long shortOffset longOffset shortGeneric longGeneric' }),
        ...fields(12, { era: widths, dayPeriod: widths, fractionalSecondDigits: [1, 2, 3] }),
      ])
    : { dateStyle: pick([...words(styles), undefined]), timeStyle: sometimes(2, styles) };
  Object.assign(options, { hour12: sometimes(6, [true, false]), hourCycle: sometimes(10, cycles) });
  Object.assign(options, { calendar: sometimes(6, calendars), numberingSystem: sometimes(20, systems) });
  options.timeZone = below(2) ? 'UTC' : anyZone();
  return [
    anyLocale() + (keyword(20, 'hc', cycles) || keyword(20, 'ca', calendars) || keyword(20, 'nu', systems)),
    options,
  ];
}

/** Node aborts when it is asked for the parts of some patterns, which a few rare locales and calendars have. */
const hasParts = ([locale, { calendar }]) => usualLocales.includes(locale) && !calendar;

function anyNumber() {
  const size = pick([below(25), below(1e4) / 100, below(1e9) * 10 ** (below(24) - 12), 10 ** below(16), 999999.5]);
  return below(40) === 0 ? pick([0, -0, Infinity, -Infinity]) : below(4) === 0 ? -size : size;
}

function numberArguments() {
  const style = pick('decimal percent currency currency unit unit');
  const options = {
    style,
    notation: sometimes(3, 'compact compact compact scientific engineering'),
    compactDisplay: sometimes(3, 'long'),
    signDisplay: sometimes(5, 'never always exceptZero negative'),
    useGrouping: sometimes(6, [false, 'always', 'min2', 'auto']),
    minimumIntegerDigits: sometimes(15, [2, 5]),
    minimumFractionDigits: sometimes(8, [0, 1, 2]),
    maximumFractionDigits: sometimes(8, [2, 3, 6]),
    maximumSignificantDigits: sometimes(10, [1, 3, 6]),
    roundingMode: sometimes(10, 'ceil floor expand trunc halfCeil halfFloor halfTrunc halfEven'),
    roundingPriority: sometimes(20, 'morePrecision lessPrecision'),
    trailingZeroDisplay: sometimes(20, 'stripIfInteger'),
    numberingSystem: sometimes(10, pick([systems, 'latn arab arabext deva hanidec roman'])),
  };
  if (style === 'currency') {
    options.currency = pick(pick([currencies, 'USD EUR EUR JPY GBP CHF INR CVE TRY XXX ABC']));
    options.currencyDisplay = sometimes(2, 'code narrowSymbol name');
    options.currencySign = sometimes(3, 'accounting');
  } else if (style === 'unit') {
    options.unit = pick([pick(units), pick(units), `${pick(units)}-per-${pick(units)}`, 'kilometer-per-hour']);
    options.unitDisplay = pick(widths);
  }
  return [anyLocale() + keyword(8, 'nu', systems), options];
}

const range = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => String.fromCodePoint(first + i));
const alphabets = [
  [...'aAbBcChHdDzZsSlLnNyYjJ åÅäÄöÖüÜæøßéèêñçčšžłıİ·-_.,0129'],
  [...'aeoAEOcz', ...range(0x300, 0x32f), ...range(0xc0, 0x17f)],
  [...'0019 .-a٣५１', '\ud800', '\udc00', '\ufffe', '\uffff', '\ufffd', '\0', '\u200b', '\u00ad'],
  [...'かカがガきぎあアぁァーゝヽｶﾞｰ一日本語漢字'],
  [...'가각간나ㄱㅏ', ...range(0x1100, 0x1105), ...range(0x1161, 0x1165), ...range(0x11a8, 0x11ab), '家', '伽'],
  [...'иИйЙеёіїгґ\u0306\u0308', ...range(0x3ac, 0x3b5)],
  [...'😀👍🏽👩‍💻❤️🇩🇪#️⃣$€+'],
  [...'aZ1$αяשعअกሀაաかㄅ한中'],
  range(0x4e00, 0x9fff),
  ...[0x590, 0x620, 0x900, 0x980, 0xb80, 0xd00, 0xe00, 0xe80, 0xf40, 0x1000, 0x1780].map((at) => range(at, at + 0x5f)),
];

/** Returns texts that are alike, so that accents, case and contractions decide their order. */
function similarTexts() {
  const alphabet = pick([...alphabets, alphabets[0], alphabets[0], alphabets[1]]);
  const anyCharacter = () => String.fromCodePoint(below(pick([0x3000, 0x10000, 0x20000, 0x34000, 0x110000])));
  const few = Array.from({ length: 6 }, () => (below(8) ? pick(alphabet) : anyCharacter()));
  return Array.from({ length: 24 }, () => several(4, () => pick(few)).join(''));
}

const sentences = [
  ...words(`The quick can't 3.14 1,000.5 e.g. U.S.A. a:b x_y foo@bar.com don’t Mr. "Hi!" (ok?) … ; naïve ½ 👩‍💻 🇩🇪🇫🇷 ́`),
  ...words(`Привет, γειά; שלום צה"ל مرحبا नमस्ते क्षि 안녕하세요 서울에서 2024년 PC방 _ __ __a １２ ＡＢ`),
  ...words(`今天天气很好 我们在北京大学学习中文。 東京都に行きました 三ヶ月前 すもももももももものうち ｶﾞ 人々 コード`),
  ...words(`研究生命的起源 中華人民共和國 吾輩は猫である。 𠮷野家 ㍿ ภาษา`),
  ...[' ', ' ', ' ', ' ', '  ', '\n', '\r\n', '. ', '? ', '\t'],
];

function anyTag() {
  if (below(10) === 0) return pick('zh-Hans-DE zh-Hant-TW en-GB en-Latn-US de-AT es-419 pt-BR hi-Latn-IN');
  const language = pick([anyLocale().split('-')[0], pick(pairs), pick('und und cmn iw sh sgn zh art tlh aar no hy')]);
  const script = sometimes(4, 'Latn Cyrl Hant Hans Arab Deva Qaai Zzzz');
  const region = sometimes(2, pick([regions, 'US GB DE TW BR SU YU 001 419 840 ZZ']));
  const variant = sometimes(12, '1996 hakka lojban arevela heploc bokmal valencia');
  const value = pick(
    `ca-islamicc ca-iso8601 co-phonebk kn-true ks-primary tz-cnckg ms-imperial rg-gbzzzz fw-sat hc-h11`,
  );
  return [language, script, region, variant, sometimes(5, [`u-${value}`])].filter(Boolean).join('-');
}

/** Each area gives the name of a constructor, its arguments, and what to do with the object. */
const areas = {
  dates() {
    const [time, args] = [anyTime(), dateArguments()];
    return [
      'DateTimeFormat',
      args,
      { format: [time], resolvedOptions: [], ...(hasParts(args) && { formatToParts: [time] }) },
    ];
  },
  dateRanges() {
    const start = anyTime();
    const ends = [start, start + pick([-1, 1, 1, 1]) * below(pick([1e3, 6e4, 36e5, 864e5, 864e6, 864e7, 864e8]))];
    const args = dateArguments();
    return ['DateTimeFormat', args, { formatRange: ends, ...(hasParts(args) && { formatRangeToParts: ends }) }];
  },
  zones() {
    const timeZoneName = pick('short long shortOffset longOffset shortGeneric longGeneric');
    const options = { timeZone: anyZone(), timeZoneName, hour: 'numeric', minute: 'numeric' };
    return ['DateTimeFormat', [anyLocale(), options], { format: [anyTime()], resolvedOptions: [] }];
  },
  localTimes() {
    process.env.TZ = pick([...zones, 'Europe/Amsterdam', 'Europe/Oslo', 'EST5EDT', 'US/Pacific', 'Etc/GMT+5', 'GMT']);
    if (below(4) === 0)
      process.env.TZ = pick('GMT UTC Etc/UTC Etc/GMT EST CET Zulu GB Japan GMT0 UCT Greenwich Asia/Kolkata');
    const time = anyTime();
    return ['DateTimeFormat', [], { local: [process.env.TZ, time], format: [time], resolvedOptions: [] }];
  },
  numbers() {
    const value = below(100) ? anyNumber() : NaN;
    return ['NumberFormat', numberArguments(), { format: [value], formatToParts: [value], resolvedOptions: [] }];
  },
  numberRanges() {
    const start = anyNumber();
    const ends = [start, pick([start, start * 2, start * 1.0001, anyNumber()])];
    return ['NumberFormat', numberArguments(), { formatRange: ends, formatRangeToParts: ends }];
  },
  plurals() {
    const options = { type: sometimes(2, 'ordinal'), minimumFractionDigits: sometimes(4, [1, 2]) };
    const calls = { select: [anyNumber()], selectRange: [below(25), anyNumber()], resolvedOptions: [] };
    return ['PluralRules', [anyLocale(), options], calls];
  },
  relativeTimes() {
    const options = { style: pick(widths), numeric: pick('always auto'), numberingSystem: sometimes(10, systems) };
    const amount = [below(2) ? below(7) - 3 : anyNumber(), pick('second minute hour day week month quarter years')];
    return [
      'RelativeTimeFormat',
      [anyLocale(), options],
      { format: amount, formatToParts: amount, resolvedOptions: [] },
    ];
  },
  lists() {
    const options = { style: pick(widths), type: pick('conjunction disjunction unit') };
    const items = [several(5, () => pick('a Isabel hielo oro 8 11 שלום 中'))];
    return ['ListFormat', [anyLocale(), options], { formatToParts: items, resolvedOptions: [] }];
  },
  durations() {
    const all = words('years months weeks days hours minutes seconds milliseconds microseconds nanoseconds');
    const sign = pick([1, 1, 1, -1]);
    const duration = Object.fromEntries(several(5, () => [pick(all), sign * pick([0, 1, 2, below(60), below(2000)])]));
    const options = { style: pick(`${widths} digital`), fractionalDigits: sometimes(5, [0, 2, 9]) };
    Object.assign(options, { [pick(all)]: sometimes(3, `${widths} numeric`), numberingSystem: sometimes(15, systems) });
    const calls = { format: [duration], formatToParts: [duration], resolvedOptions: [] };
    return ['DurationFormat', [anyLocale(), options], calls];
  },
  names() {
    const codes = {
      language: anyTag().split('-u-')[0],
      region: pick(pick([regions, '001 150 419 US GB HK us'])),
      script: pick('Latn Cyrl Hans Hant Arab Xsux Cans Zzzz Abcd latn'),
      currency: pick([...currencies, 'abc', 'usd', 'XXX']),
      calendar: pick([...calendars, 'other']),
      dateTimeField: pick('era year quarter month weekOfYear weekday day dayPeriod hour minute second timeZoneName'),
    };
    const type = pick(['language', ...Object.keys(codes)]);
    const options = { type, style: pick(widths), fallback: sometimes(3, 'none') };
    options.languageDisplay = sometimes(3, 'standard');
    return ['DisplayNames', [anyLocale(), options], { of: [codes[type]], resolvedOptions: [] }];
  },
  locales() {
    const getters = words('Calendars Collations HourCycles NumberingSystems TextInfo TimeZones WeekInfo');
    const methods = ['toString', 'maximize', 'minimize', ...getters.map((name) => `get${name}`)];
    return ['Locale', [anyTag()], Object.fromEntries(methods.map((name) => [name, []]))];
  },
  collation() {
    const options = {
      usage: sometimes(8, 'search'),
      sensitivity: sometimes(2, 'base accent case'),
      numeric: sometimes(3, [true, false]),
      caseFirst: sometimes(4, 'upper lower false'),
      ignorePunctuation: sometimes(4, [true, false]),
      collation: sometimes(5, collations),
    };
    const extension = keyword(6, 'co', collations) || keyword(20, 'kf', 'upper') || keyword(20, 'kn', 'true');
    const locale = anyLocale() + extension;
    // What Node resolves for Chinese and Arabic depends on which collators the process has opened before.
    return [
      'Collator',
      [locale, options],
      { rank: similarTexts(), ...(!/^(zh|ar)/.test(locale) && { resolvedOptions: [] }) },
    ];
  },
  segments() {
    const some = pick([
      sentences,
      sentences,
      pick(sentences.filter((word) => word.length > 5)).split(''),
      pick(alphabets),
    ]);
    const text = several(12, () => pick(some)).join('');
    return ['Segmenter', [anyLocale(), { granularity: pick('grapheme word word sentence') }], { split: [text] }];
  },
};

/** These stand in for the methods whose results do not print well. */
const helpers = {
  local: (_, [, time]) => [
    new Date(...new Date(time).toISOString().match(/\d+/g)),
    `${new Date(time)}`,
    new Date(new Date(time).toISOString().slice(0, -1)),
  ],
  rank: (collator, texts) => texts.map((a) => texts.reduce((sum, b) => sum + collator.compare(a, b), 0)).join(' '),
  split: (segmenter, [text]) => [...segmenter.segment(text)].map((part) => part.segment + (part.isWordLike ? '*' : '')),
};

function outcome(action) {
  try {
    const value = action();
    if (value instanceof Intl.Locale) return `${value}`;
    return JSON.stringify(value?.[0]?.type ? value.map((part) => Object.values(part).join(':')) : value);
  } catch (error) {
    return error.code === 'ERR_SANDBOX_UNSUPPORTED' ? `unsupported: ${error.message}` : `${error}`.split(' ../')[0];
  }
}

const lines = [];
for (let i = 0; i < count; i++) {
  const [name, args, calls] = areas[area]();
  for (const [method, values] of Object.entries(calls)) {
    const result = outcome(() => {
      const object = new Intl[name](...args);
      return helpers[method] ? helpers[method](object, values) : object[method](...values);
    });
    lines.push(`${JSON.stringify(args)} ${method} ${JSON.stringify(values)} => ${result}`);
  }
}
console.log(lines.join('\n'));
