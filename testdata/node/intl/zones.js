const times = [Date.UTC(2025, 0, 15), Date.UTC(2025, 6, 15)];
for (const timeZone of Intl.supportedValuesOf('timeZone').filter((_, i) => i % 3 === 0)) {
  const names = ['long', 'short'].map((timeZoneName) => new Intl.DateTimeFormat('en', { timeZone, timeZoneName, hour: 'numeric' }));
  console.log(timeZone, names.flatMap((format) => times.map(format.format)).join(' | '));
}
for (const timeZone of ['utc', 'Etc/UTC', 'GMT', 'US/Eastern', 'EST', 'PST', 'Etc/GMT+5', '+0530', 'Europe/Kyiv', 'Europe/Dublin', 'Europe/Amsterdam']) {
  const format = new Intl.DateTimeFormat('en-GB', { timeZone, dateStyle: 'short', timeStyle: 'long' });
  console.log(format.resolvedOptions().timeZone, times.map(format.format), new Date(-2e12).toLocaleString('en', { timeZone }));
}
for (const timeZoneName of ['shortGeneric', 'longGeneric']) {
  console.log(['America/Chicago', 'Europe/Paris'].map((timeZone) => new Date(times[0]).toLocaleString('en', { timeZone, timeZoneName })));
}
console.log([8.64e15, -8.64e15, -1e14].map((time) => new Date(time).toLocaleString('en', { timeZone: 'Asia/Tokyo', era: 'short' })));
