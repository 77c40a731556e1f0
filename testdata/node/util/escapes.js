// The escape sequences that terminal libraries write: colours, cursor moves, modes, hyperlinks and titles.
const { stripVTControlCharacters } = require('node:util');

const sequences = [
  '[0m', '[m', '[1;31m', '[38;5;208m', '[48;2;10;200;30m', '[2K', '[2J', '[H', '[12;40H', '[3A', '[1G', '[s', '[u', '[6n',
  '[?25l', '[?1049h', '[200~', 'c', '7', '8', 'M', '(B', ']0;title\x07', ']8;;https://example.com/a?b=c#d\x07', ']8;;\x1b\\',
];
for (const sequence of sequences) {
  console.log(JSON.stringify([sequence, stripVTControlCharacters(`before\x1b${sequence} after\x1b${sequence}`)]));
}
console.log(JSON.stringify(['\x9b31mred', 'no [31m escape', 'cut\x1b', ''].map(stripVTControlCharacters)));
