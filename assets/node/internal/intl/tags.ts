// BCP 47 language tags: their syntax and their canonical form.

import { findFact } from './facts.ts';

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

const syntax =
  /^([a-z]{2,3}|[a-z]{5,8})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?((?:-(?:[a-z\d]{5,8}|\d[a-z\d]{3}))*)((?:-[a-wyz\d](?:-[a-z\d]{2,8})+)*)(?:-(x(?:-[a-z\d]{1,8})+))?$/;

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

export function setKeyword(tag: Tag, key: string, value: string): void {
  tag.keywords.set(key, value === 'true' || value === 'yes' ? '' : (findFact('aliases', `${key}-${value}`) ?? value));
}

function replaceAliases(tag: Tag): void {
  const replacement = findFact('aliases', tag.language)?.split('-');
  if (replacement) {
    tag.language = replacement[0];
    for (const subtag of replacement.slice(1)) {
      if (subtag.length === 4) tag.script ??= subtag;
      else tag.region ??= subtag;
    }
  }
  if (tag.region) tag.region = findFact('aliases', tag.region) ?? tag.region;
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
