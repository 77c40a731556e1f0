let seed = 9;
const random = () => {
  seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
  return (seed >>> 8) / 2 ** 24;
};
const pick = (items) => items[Math.floor(random() * items.length)];
const maybe = (chance, items) => (random() < chance ? pick(items) : undefined);
const edges = [0.5, 1.5, 2.5, -0.5, 1.005, 1.45, 0.000001, 1e21, 123456789012345680000, 5e-324, 0.1, -0, 255.255, 2 ** 53, 1e-7];
for (let i = 0; i < 300; i++) {
  const n = maybe(0.25, edges) ?? (random() - 0.2) * pick([1e-3, 1, 1, 1e2, 1e5, 1e12, 1e18]) / 7;
  const places = pick([0, 1, 2, 3, 10, 20]);
  console.log(n.toFixed(places), n.toPrecision(places + 1), n.toExponential(places), n.toString(pick([2, 3, 7, 16, 36, 36])).slice(0, 70));
}
