// Loads a CSV file into SQLite, sums it by region, and draws the totals.
import { readFileSync, writeFileSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';

const db = new DatabaseSync(':memory:');
db.exec('CREATE TABLE sales (date, region, amount REAL)');
const insert = db.prepare('INSERT INTO sales VALUES (?, ?, ?)');
const [, ...lines] = readFileSync('files/sales.csv', 'utf8').trim().split(/\r?\n/);
for (const line of lines) insert.run(...line.split(','));

const rows = db.prepare('SELECT region, sum(amount) AS total FROM sales GROUP BY 1 ORDER BY 2 DESC').all();
const dollars = (total) => `$${Math.round(total).toLocaleString('en-US')}`;
console.log(rows.map(({ region, total }) => `${region} ${dollars(total)}`).join(', '));

const bars = rows.map(({ region, total }, i) => `<g transform="translate(70 ${45 + 30 * i})">
  <text x="-8" y="16" text-anchor="end">${region}</text><rect width="${total / 12}" height="22" fill="steelblue"/>
  <text x="${total / 12 + 6}" y="16">${dollars(total)}</text></g>`);
writeFileSync('files/chart.svg', `<svg xmlns="http://www.w3.org/2000/svg" width="450" height="175" font-size="14">
  <text x="70" y="28" font-weight="bold">Sales by region</text>${bars.join('')}</svg>`);
