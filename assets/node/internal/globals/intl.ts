import { defineGlobals } from '../define.ts';
import { Collator } from '../intl/collator.ts';
import { installDateStrings } from '../intl/date-strings.ts';
import { DateTimeFormat } from '../intl/date-time-format.ts';
import { DisplayNames } from '../intl/display-names.ts';
import { DurationFormat } from '../intl/duration-format.ts';
import { ListFormat } from '../intl/list-format.ts';
import { Locale } from '../intl/locale.ts';
import { installLocaleMethods } from '../intl/locale-methods.ts';
import { NumberFormat } from '../intl/number-format.ts';
import { PluralRules } from '../intl/plural-rules.ts';
import { installRadixStrings } from '../intl/radix.ts';
import { RelativeTimeFormat } from '../intl/relative-time-format.ts';
import { Segmenter } from '../intl/segmenter.ts';
import { defineMethods, defineService, defineTag } from '../intl/service.ts';
import { supportedValuesOf } from '../intl/supported-values.ts';
import { canonicalLocales } from '../intl/tags.ts';
import { localZone } from '../intl/zone.ts';

const rangeMethods = ['resolvedOptions', 'formatToParts', 'formatRange', 'formatRangeToParts'] as const;
const formatMethods = ['resolvedOptions', 'format', 'formatToParts'] as const;

const namespace = {};
defineTag(namespace, 'Intl');
defineMethods(namespace, {
  getCanonicalLocales: (locales: unknown) => canonicalLocales(locales),
  supportedValuesOf,
  DateTimeFormat: defineService({
    name: 'DateTimeFormat',
    create: DateTimeFormat,
    context: localZone,
    methods: rangeMethods,
    bound: 'format',
  }),
  NumberFormat: defineService({
    name: 'NumberFormat',
    create: NumberFormat,
    catalog: 'numbers',
    methods: rangeMethods,
    bound: 'format',
  }),
  Collator: defineService({
    name: 'Collator',
    create: Collator,
    methods: ['resolvedOptions'],
    bound: 'compare',
    catalog: 'collation',
  }),
  PluralRules: defineService({
    name: 'PluralRules',
    create: PluralRules,
    methods: ['resolvedOptions', 'select', 'selectRange'],
    catalog: 'plurals',
  }),
  RelativeTimeFormat: defineService({ name: 'RelativeTimeFormat', create: RelativeTimeFormat, methods: formatMethods }),
  ListFormat: defineService({ name: 'ListFormat', create: ListFormat, catalog: 'lists', methods: formatMethods }),
  Locale,
  DisplayNames: defineService({
    name: 'DisplayNames',
    create: DisplayNames,
    methods: ['resolvedOptions', 'of'],
    length: 2,
  }),
  Segmenter: defineService({
    name: 'Segmenter',
    create: Segmenter,
    catalog: 'segments',
    methods: ['resolvedOptions', 'segment'],
  }),
  DurationFormat: defineService({
    name: 'DurationFormat',
    create: DurationFormat,
    catalog: 'numbers',
    methods: formatMethods,
  }),
});
defineGlobals({ Intl: namespace });
installLocaleMethods();
installDateStrings();
installRadixStrings();
