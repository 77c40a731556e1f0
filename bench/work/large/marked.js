import { marked } from 'marked';
import { createHash } from 'node:crypto';

const words = 'order invoice parcel river signal window garden market engine filter report ledger'.split(' ');
const p = () => Array.from({ length: 2 + rand(6) }, () => pick(words)).join(' ');
let text = '';
while (text.length < size) {
  text += `## ${p()}\n\n${p()} **${p()}** and *${p()}*, see [${p()}](/docs/${rand(99)}) or \`${pick(words)}()\`.\n\n` +
    `- ${p()}\n- ${p()}\n  1. ${p()}\n  2. _${p()}_\n\n> ${p()}\n\n` +
    `| name | count |\n|:--|--:|\n| ${p()} | ${rand(999)} |\n\n\`\`\`js\nif (a < ${rand(50)}) stop();\n\`\`\`\n\n`;
}
const work = () => createHash('sha256').update(marked.parse(text)).digest('hex');
