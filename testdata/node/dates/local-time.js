console.log(String(new Date(0)), new Date(0).toTimeString(), String(new Date(NaN)), Date().endsWith('(Coordinated Universal Time)'));
const changes = {
  'America/New_York': [[2, 10], [10, 3]],
  'Europe/Berlin': [[2, 31], [9, 27]],
  'Europe/London': [[2, 31], [9, 27]],
  'Europe/Dublin': [[2, 31], [9, 27]],
  'Australia/Lord_Howe': [[3, 7], [9, 6]],
  'Asia/Kolkata': [[0, 1]],
  'Etc/GMT+5': [[0, 1]],
};
for (const [zone, days] of Object.entries(changes)) {
  process.env.TZ = zone;
  console.log(Intl.DateTimeFormat().resolvedOptions().timeZone, new Date(1e12).toLocaleString(), `${new Date(-1e11)}`, `${new Date(1e13)}`);
  for (const [month, day] of days) {
    for (const hour of [0, 1, 2, 3, 6]) {
      const made = new Date(2024, month, day, hour, 15);
      const set = new Date(2024, month, day - 1, 12);
      set.setHours(24 + hour, 15);
      console.log(made, made.toTimeString(), made.getTimezoneOffset(), +set === +made);
    }
  }
}
delete process.env.TZ;
console.log(`${new Date(2024, 0)}`);
