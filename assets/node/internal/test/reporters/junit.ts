// The report in JUnit's XML. A test with subtests is a <testsuite>, and any other a <testcase>.

import os from '../../../os.ts';
import { inspect } from '../../inspect/inspect.ts';
import type { EventData, TestEvent } from '../events.ts';

/** A finished element or comment, and the result that it stands for. */
interface Entry {
  xml: string;
  result?: EventData;
}

const escapeText = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const escapeValue = (text: string): string => escapeText(text).replaceAll('"', '&quot;').replaceAll('\n', '&#10;');

function element(depth: number, tag: string, attributes: Record<string, unknown>, content = ''): string {
  const indent = '\t'.repeat(depth + 1);
  const written = Object.entries(attributes)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ` ${name}="${escapeValue(`${value}`)}"`);
  const start = `${indent}<${tag}${written.join('')}`;
  return content === '' ? `${start}/>\n` : `${start}>\n${content}${indent}</${tag}>\n`;
}

const seconds = ({ details }: EventData): string => (details.duration_ms / 1000).toFixed(6);
const join = (entries: Entry[]): string => entries.map((entry) => entry.xml).join('');

function testCase(data: EventData): string {
  const { name, nesting, file, skip, todo } = data;
  const { error } = data.details;
  let content = '';
  if (skip || todo)
    content += element(nesting + 1, 'skipped', { type: skip ? 'skipped' : 'todo', message: skip || todo });
  if (error !== undefined) {
    const text = `${escapeText(inspect(error, { breakLength: Infinity }))}\n`;
    content += element(nesting + 1, 'failure', { type: error.failureType, message: error.message.trim() }, text);
  }
  const attributes = { name, time: seconds(data), classname: 'test', file, failure: error?.message };
  return element(nesting, 'testcase', attributes, content);
}

function testSuite(data: EventData, entries: Entry[]): string {
  const results = entries.flatMap((entry) => entry.result ?? []);
  const attributes = {
    name: data.name,
    time: seconds(data),
    disabled: 0,
    errors: 0,
    tests: results.length,
    failures: results.filter((result) => result.details.error !== undefined).length,
    skipped: results.filter((result) => result.skip || result.todo).length,
    hostname: os.hostname(),
  };
  return element(data.nesting, 'testsuite', attributes, join(entries));
}

export async function* junit(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  yield '<?xml version="1.0" encoding="utf-8"?>\n<testsuites>\n';
  // The entries of the document, and then those of each test that has started and not ended.
  const levels: Entry[][] = [[]];
  for await (const { type, data } of events) {
    if (type === 'test:start') {
      levels.push([]);
    } else if (type === 'test:diagnostic') {
      const comment = data.message.replaceAll('--', '&#45;&#45;');
      levels.at(-1)?.push({ xml: `${'\t'.repeat(data.nesting + 1)}<!-- ${comment} -->\n` });
    } else if (type === 'test:pass' || type === 'test:fail') {
      const inner = levels.length > 1 ? (levels.pop() as Entry[]) : [];
      levels.at(-1)?.push({ xml: inner.length > 0 ? testSuite(data, inner) : testCase(data), result: data });
    }
  }
  yield `${join(levels[0])}</testsuites>\n`;
}
