// Each script of this folder follows these lines, is given `size`, and defines `work`, which is timed.
let seed = 20240607;
const rand = (n) => (seed = (seed * 48271) % 2147483647) % n;
const pick = (list) => list[rand(list.length)];

function salesCsv(bytes) {
  const notes = ['', 'gift', '"late, refunded"', '"said ""urgent"""', 'repeat customer'];
  const row = (_, id) => [id, `2024-${10 + rand(3)}-${10 + rand(19)}`, pick(['north', 'south', 'east', 'west']),
    `sku-${rand(400)}`, 1 + rand(20), `${1 + rand(300)}.${10 + rand(90)}`, pick(notes)].join() + '\n';
  const rows = Array.from({ length: 4000 }, row).join('');
  return 'id,date,region,sku,quantity,price,note\n' + rows.repeat(Math.ceil(bytes / rows.length));
}

const summarize = (rows) => `${rows.length} ${rows.reduce((sum, row) => sum + Number(row.quantity), 0)}`;
