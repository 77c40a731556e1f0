const texts = [
  '2024', '2024-03', '2024-03-10', '2024-02-30', '2024-02-32', '2024-13-01', '2024-3-5', '2024-03-10T02:30', '2024-03-10T24:00:00',
  '2024-03-10T24:00:01', '2024-03-10T10:00:00.123456789Z', '2024-03-10t10:00z', '2024-03-10T10', '2024-03-10T10:00+0530', '2024-03-10T10:00+05',
  '2024-03-10 10:00', '2024-03-10 10:00:00 +02:00', '2024-03-10 10:00:00.5 UTC', '+275760-09-13', '+275760-09-14', '-000000-01-01', '-000001-01-01',
  'Jan 5, 2024 10:00 PM', 'January 5th, 2024', '5 Jan 2024', '5-Jan-24', 'Sept 9 99', '2024/1/5', '12/25/2024', '25/12/2024', '1.2.2024', '1/2/50',
  'Tue, 05 Mar 2024 14:30:00 GMT', 'Tue Mar 05 2024 14:30:00 GMT+0100 (Central European Time)', 'Mar 5 2024 12:00 AM EST', 'Mar 5 2024 13:00 PM',
  'Mar 5 2024 10:00 CET', 'March 2024', 'March', 'Item 1', 'Item1', '0', '13', '32', '20240310', '1710000000000', '10:30', '', ' 2024-03-10', 'soon',
];
for (const zone of ['UTC', 'America/New_York']) {
  process.env.TZ = zone;
  for (const text of texts) console.log(JSON.stringify(text), new Date(text), Object.is(Date.parse(text), +new Date(text)));
}

let seed = 5;
const random = () => {
  seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
  return (seed >>> 8) / 2 ** 24;
};
const pick = (items) => items[Math.floor(random() * items.length)];
const maybe = (chance, items) => (random() < chance ? pick(items) : undefined);
const pieces = ['2024', '1999', '03', '5', '12', '31', '00', '45', 'Jan', 'dec', 'Mon', 'pm', 'GMT', 'Z', 'PDT', '10:30', '7:05:09', '+0100', '-5', '(x)', 'T'];
const joints = [' ', ' ', ' ', ' ', '-', '/', ', ', '.', ':', ''];
const results = Array.from({ length: 3000 }, () => {
  const text = Array.from({ length: pick([2, 3, 4, 5, 6]) }, () => pick(pieces) + pick(joints)).join('');
  return Date.parse(maybe(0.8, [text.slice(0, -1)]) ?? text) / 1000 || '';
});
for (let i = 0; i < results.length; i += 30) console.log(results.slice(i, i + 30).join());
console.log(Date.parse(), Date.parse({ toString: () => '2024-01-01' }), Date.parse.length, new Date(new String('Jan 1 2020')));
