// The two reports for people: "spec", which is the default, and "dot".

import process from '../../../process.ts';
import { inspect } from '../../inspect/inspect.ts';
import { causeOf, type EventData, type TestEvent } from '../events.ts';

const indent = (nesting: number): string => '  '.repeat(nesting);

function resultLine({ name, details, skip, todo, expectFailure }: EventData): string {
  const mark = skip ? '﹣' : details.error === undefined ? '✔' : todo ? '⚠' : '✖';
  const reason = skip || todo;
  const label = typeof reason === 'string' ? reason : skip ? 'SKIP' : todo ? 'TODO' : 'EXPECTED FAILURE';
  return `${mark} ${name} (${details.duration_ms}ms)${reason || expectFailure ? ` # ${label}` : ''}\n`;
}

function failureLines(data: EventData): string {
  const { error } = data.details;
  const text = inspect(error && causeOf(error), { breakLength: Infinity });
  return `${resultLine(data)}  ${text.replaceAll('\n', '\n  ')}\n`;
}

export class SpecReport {
  /** The tests that have been announced and have not ended, outermost first. */
  readonly #open: { data: EventData; hasHeading: boolean }[] = [];
  readonly #failures: EventData[] = [];

  /** Returns the text for one event. */
  format({ type, data }: TestEvent): string {
    switch (type) {
      case 'test:start':
        this.#open.push({ data, hasHeading: false });
        return '';
      case 'test:pass':
      case 'test:fail': {
        const { error } = data.details;
        if (error !== undefined && error.failureType !== 'subtestsFailed') this.#failures.push(data);
        this.#open.pop();
        return this.#headings() + indent(data.nesting) + resultLine(data);
      }
      case 'test:diagnostic':
        return `${indent(data.nesting)}ℹ ${data.message}\n`;
      case 'test:stdout':
      case 'test:stderr':
        return data.message;
      case 'test:summary':
        return this.end();
      default:
        return '';
    }
  }

  /** Returns the list of failures, once. */
  end(): string {
    const entries = this.#failures.splice(0).map((data) => {
      const { file, line, column } = data;
      const place = file === undefined ? '' : `test at ${file.replace(`${process.cwd()}/`, '')}:${line}:${column}\n`;
      return `\n${place}${failureLines(data)}`;
    });
    return entries.length === 0 ? '' : `\n✖ failing tests:\n${entries.join('')}`;
  }

  #headings(): string {
    const waiting = this.#open.filter((test) => !test.hasHeading);
    for (const test of waiting) test.hasHeading = true;
    return waiting.map(({ data }) => `${indent(data.nesting)}▶ ${data.name}\n`).join('');
  }
}

export async function* dot(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  const lineLength = 20;
  const failures: EventData[] = [];
  let count = 0;
  for await (const { type, data } of events) {
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    if (type === 'test:fail') failures.push(data);
    yield type === 'test:pass' ? '.' : 'X';
    if (++count % lineLength === 0) yield '\n';
  }
  yield '\n';
  if (failures.length > 0) yield `\nFailed tests:\n\n${failures.map(failureLines).join('')}`;
}
