// BCP 47 language tags: their syntax and their canonical form.

import { sharedValue } from './locale-data.ts';

export const defaultLocale = 'en-US';

export interface Tag {
  language: string;
  script?: string | undefined;
  region?: string | undefined;
  variants: string[];
  /** The keywords of the Unicode extension, such as hc → h23. A keyword that is simply true has ''. */
  keywords: Map<string, string>;
  attributes: string[];
  /** The other extensions, each with its singleton. */
  extensions: string[];
}

/** The groups are the language, the script, the region, the variants, the extensions, and the part for private use. */
const syntax = new RegExp(
  String.raw`^([a-z]{2,3}|[a-z]{5,8})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?((?:-(?:[a-z\d]{5,8}|\d[a-z\d]{3}))*)` +
    String.raw`((?:-[a-wyz\d](?:-[a-z\d]{2,8})+)*)(?:-(x(?:-[a-z\d]{1,8})+))?$`,
);

export function invalidTag(): RangeError {
  return new RangeError('Incorrect locale information provided');
}

export function parseTag(text: string): Tag {
  const match = syntax.exec(text.toLowerCase());
  if (!match) throw invalidTag();
  const variants = match[4].split('-').slice(1).sort();
  const extensions = match[5].split(/-(?=[a-z\d]-)/).slice(1);
  if (hasRepeats(variants) || hasRepeats(extensions.map((extension) => extension[0]))) throw invalidTag();
  const tag: Tag = {
    language: match[1],
    script: match[2] && match[2][0].toUpperCase() + match[2].slice(1),
    region: match[3]?.toUpperCase(),
    variants,
    keywords: new Map(),
    attributes: [],
    extensions: extensions.filter((extension) => extension[0] !== 'u'),
  };
  if (match[6]) tag.extensions.push(match[6]);
  const unicode = extensions.find((extension) => extension[0] === 'u');
  if (unicode) readKeywords(tag, unicode);
  if (tag.variants.join() === 'posix') [tag.variants, tag.keywords] = [[], tag.keywords.set('va', 'posix')];
  replaceAliases(tag);
  return tag;
}

function hasRepeats(items: string[]): boolean {
  return items.length > 1 && new Set(items).size < items.length;
}

function readKeywords(tag: Tag, extension: string): void {
  const [head, ...keywords] = extension.split(/-(?=[a-z\d]{2}(?:-|$))/);
  tag.attributes = head.split('-').slice(1).sort();
  for (const keyword of keywords) {
    const key = keyword.slice(0, 2);
    if (/\d/.test(key[1])) throw invalidTag();
    if (!tag.keywords.has(key)) setKeyword(tag, key, keyword.slice(3));
  }
}

const aliasOf = (kind: string, code: string) => sharedValue('locales', `alias/${kind}/${code}`);

function keywordAlias(key: string, value: string): string | undefined {
  if (key !== 'rg' && key !== 'sd') return aliasOf(key, value);
  const subdivision = aliasOf('subdivision', value)?.split(' ')[0].toLowerCase();
  return subdivision?.length === 2 ? `${subdivision}zzzz` : subdivision;
}

export function setKeyword(tag: Tag, key: string, value: string): void {
  tag.keywords.set(key, value === 'true' || value === 'yes' ? '' : (keywordAlias(key, value) ?? value));
}

/** Replaces a language that is outdated, alone or along with its region or a variant, and reports whether it did. */
function replaceLanguage(tag: Tag): boolean {
  const own = [...tag.variants, tag.region ?? '', ''].map((subtag) => [tag.language, subtag]);
  for (const [owner, subtag] of [...own, ...tag.variants.map((variant) => ['und', variant])]) {
    const replacement = aliasOf('language', subtag ? `${owner}-${subtag}` : owner);
    if (!replacement) continue;
    tag.variants = tag.variants.filter((variant) => variant !== subtag);
    if (tag.region === subtag) tag.region = undefined;
    const [language, ...others] = replacement.split('-');
    if (language !== 'und') tag.language = language;
    for (const other of others) {
      if (other.length === 4) tag.script ??= other;
      else if (other.length < 4) tag.region ??= other;
      else if (!tag.variants.includes(other)) tag.variants.push(other);
    }
    return true;
  }
  return false;
}

function replaceAliases(tag: Tag): void {
  while (replaceLanguage(tag));
  tag.script &&= aliasOf('script', tag.script) ?? tag.script;
  tag.variants = tag.variants.map((variant) => aliasOf('variant', variant) ?? variant).sort();
  // A country that has split up becomes the part where the language is spoken, or else the first.
  const regions = tag.region && aliasOf('territory', tag.region)?.split(' ');
  if (!regions) return;
  const likely = regions.length > 1 ? maximized({ ...tag, region: undefined }).region : undefined;
  tag.region = likely && regions.includes(likely) ? likely : regions[0];
  replaceLanguage(tag);
}

/** Adds the language, the script and the region that a tag most likely means. */
export function maximized(tag: Tag): Tag {
  const script = tag.script === 'Zzzz' ? undefined : tag.script;
  const region = tag.region === 'ZZ' ? undefined : tag.region;
  if (tag.language !== 'und' && script && region) return tag;
  for (const subtags of [[script, region], [script], [region], []]) {
    const likely = subtags.every(Boolean) && sharedValue('likely', [tag.language, ...subtags].join('-'));
    if (!likely) continue;
    const [language, likelyScript, likelyRegion] = likely.split('-');
    return {
      ...tag,
      language: language || tag.language,
      script: script ?? likelyScript,
      region: region ?? likelyRegion,
    };
  }
  return tag;
}

export function baseName(tag: Tag): string {
  return [tag.language, tag.script, tag.region, ...tag.variants].filter(Boolean).join('-');
}

export function formatTag(tag: Tag): string {
  const keywords = [...tag.keywords].map(([key, value]) => (value ? `${key}-${value}` : key)).sort();
  const unicode = [...tag.attributes, ...keywords];
  const extensions = unicode.length > 0 ? [...tag.extensions, `u-${unicode.join('-')}`] : [...tag.extensions];
  // Private use comes last, after any y and z.
  const rank = (extension: string) => (extension[0] === 'x' ? 128 : extension.charCodeAt(0));
  return [baseName(tag), ...extensions.sort((a, b) => rank(a) - rank(b))].join('-');
}

/** The tag of each Intl.Locale. */
export const localeTags = new WeakMap<object, Tag>();

/** The canonical tags of a `locales` argument, without repeats. */
export function canonicalLocales(locales: unknown): string[] {
  if (locales === undefined) return [];
  if (locales === null) throw new TypeError('Cannot convert undefined or null to object');
  const single = typeof locales === 'string' || localeTags.has(locales as object);
  const tags = new Set<string>();
  Array.prototype.forEach.call(single ? [locales] : locales, (item: unknown) => {
    if (typeof item !== 'string' && Object(item) !== item) {
      throw new TypeError('Language ID should be string or object.');
    }
    // V8 takes a bare two-letter code as it is, but for the best known of the outdated ones.
    const plain = typeof item === 'string' && /^(?!in|iw|ji|jw|mo|sh|tl)[a-z]{2}$/.test(item);
    tags.add(plain ? item : formatTag(localeTags.get(item as object) ?? parseTag(`${item}`)));
  });
  return [...tags];
}
