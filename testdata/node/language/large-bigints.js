// A BigInt may have 2^30 bits, as in V8.
const large = (1n << 3_000_000n) - 12345n;
const modulus = 1_000_000_007n;
const results = [
  large, -large, ~large, large + large, large - 1n, large * 99991n, large / 7n, large >> 5n, large << 77n,
  large & (large >> 1n), large | 255n, large ^ 255n, 2n ** 2_000_000n, 8n ** 500_000n, BigInt.asUintN(2_000_000, -1n),
  BigInt.asIntN(2_000_000, large), BigInt(`0x${large.toString(16)}`),
];
console.log(results.map((result) => result % modulus).join(' '));
console.log(large.toString(2).length, Number(large), large > 1e308);
for (const tooLarge of [() => 1n << (1n << 30n), () => 2n ** (1n << 30n), () => BigInt.asUintN(2 ** 30 + 64, -1n)]) {
  try {
    tooLarge();
  } catch (error) {
    console.log(error.name, error.message);
  }
}
