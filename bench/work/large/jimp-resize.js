import { Jimp } from 'jimp';
import { createHash } from 'node:crypto';

const width = 4000, height = size / width, data = Buffer.alloc(4 * size);
const shade = (_, i) => (i % 4 === 3 ? 255 : ((i >> 3) * (1 + (i % 4)) + rand(24)) & 255);
const strip = Buffer.from(Array.from({ length: (width + height) * 4 }, shade));
for (let y = 0; y < height; y++) strip.copy(data, y * width * 4, y * 4, (y + width) * 4);

function work() {
  const small = Jimp.fromBitmap({ data, width, height }).resize({ w: 1200 });
  return createHash('sha256').update(small.bitmap.data).digest('hex');
}
