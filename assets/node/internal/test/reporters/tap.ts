// The report in the Test Anything Protocol, version 13, with each result's details in a block of YAML.

import { inspect } from '../../inspect/inspect.ts';
import { isError } from '../../types.ts';
import { causeOf, type EventData, type TestEvent, type TestFailure } from '../events.ts';

type Fields = Record<string, unknown>;

const controls: Record<string, string> = { '\b': 'b', '\f': 'f', '\t': 't', '\n': 'n', '\r': 'r', '\v': 'v' };

const escapeText = (text: string): string =>
  text.replace(/[\b\f\t\n\r\v]/g, (control) => `\\${controls[control]}`).replace(/[\\#]/g, '\\$&');

/** Returns the lines of one entry. `outer` holds the objects that contain the value. */
function yaml(name: string, value: unknown, outer: unknown[] = []): string[] {
  const nested = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
  if (value === undefined) return [];
  if (value === null) return [`${name}: ~`];
  if (typeof value === 'string' && value.includes('\n')) return [`${name}: |-`, ...nested(value.split(/\r?\n/))];
  if (typeof value !== 'object' || value instanceof Date) return [`${name}: ${inspect(value)}`];
  if (outer.includes(value)) return [`${name}: <Circular>`];
  const entries = Object.entries(isError(value) ? errorFields(value) : value);
  return [`${name}:`, ...nested(entries.flatMap(([key, item]) => yaml(key, item, [...outer, value])))];
}

function errorFields(error: Error): Fields {
  const cause = causeOf(error as TestFailure);
  const isWrapped = isError(cause) && /Code|hook|uncaught|unhandled/.test((error as TestFailure).failureType ?? 'Code');
  const source = (isWrapped ? cause : error) as Error & Fields;
  const { message, code = (error as TestFailure).code, name, expected, actual, operator } = source;
  const frames = source.stack?.match(/(?<=^ {4}at ).*/gm);
  return {
    failureType: (error as TestFailure).failureType,
    error: message,
    code,
    name: name === 'Error' ? undefined : name,
    ...('expected' in source && 'actual' in source && { expected, actual, operator }),
    stack: frames?.join('\n'),
  };
}

function resultLines({
  name,
  testNumber,
  details,
  skip,
  todo,
  expectFailure,
  file,
  line,
  column,
}: EventData): string[] {
  const { duration_ms, type, error } = details;
  const directive = skip ? ' # SKIP' : todo ? ' # TODO' : expectFailure ? ' # EXPECTED FAILURE' : '';
  const reason = skip || todo || expectFailure;
  const explanation = typeof reason === 'string' ? ` ${escapeText(reason)}` : '';
  const failure = error && { location: file && `${file}:${line}:${column}`, ...errorFields(error) };
  const block = Object.entries({ duration_ms, type, ...failure }).flatMap(([key, value]) => yaml(key, value));
  return [
    `${error === undefined ? 'ok' : 'not ok'} ${testNumber} - ${escapeText(name)}${directive}${explanation}`,
    ...['---', ...block, '...'].map((text) => `  ${text}`),
  ];
}

function linesFor({ type, data }: TestEvent): string[] {
  switch (type) {
    case 'test:start':
      return [`# Subtest: ${escapeText(data.name)}`];
    case 'test:pass':
    case 'test:fail':
      return resultLines(data);
    case 'test:plan':
      return [`1..${data.count}`];
    case 'test:diagnostic':
      return [`# ${escapeText(data.message)}`];
    case 'test:stdout':
    case 'test:stderr':
      return data.message.match(/.+/g)?.map((line) => `# ${escapeText(line)}`) ?? [];
    default:
      return [];
  }
}

export async function* tap(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  yield 'TAP version 13\n';
  for await (const event of events) {
    const lines = linesFor(event).map((line) => `${'    '.repeat(event.data.nesting)}${line}\n`);
    if (lines.length > 0) yield lines.join('');
  }
}
