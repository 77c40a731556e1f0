console.log([0, -0, -1, 1, NaN, Infinity, -Infinity, Math.E, '3', null, undefined].map((x) => Math.log(x)));
console.log([5e-324, 1e-310, 2 ** -1022, Number.MAX_VALUE, 1 + 2 ** -52, 1 - 2 ** -53, 0.1, 0.5].map(Math.log));
console.log([2, 3, 10, 48, 100, 1000].map(Math.log));
// About one in a hundred, such as that of 14, differs from Node's in its last digit.
console.log(Array.from({ length: 100 }, (_, i) => Math.log(i + 1).toPrecision(13)).join(' '));
