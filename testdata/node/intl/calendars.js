// Numeric dates in the calendars that follow from the Gregorian one.

{
  for (const ca of ['indian', 'buddhist', 'roc', 'japanese']) {
    for (const d of [
      '1927-01-01',
      '1989-01-07',
      '1989-01-08',
      '2000-02-29',
      '2019-05-01',
      '2023-03-21',
      '2023-03-22',
      '2024-03-20',
      '2024-03-21',
      '2024-04-20',
      '2024-04-21',
      '2024-12-31T23:00',
      '2025-03-21',
    ])
      console.log(new Date(d).toLocaleDateString('en-US-u-ca-' + ca));
    console.log(
      new Intl.DateTimeFormat('en', { calendar: ca })
        .formatToParts(0)
        .map((p) => p.type)
        .join(),
    );
  }
  console.log(new Date('0000-01-01T00:00Z').toLocaleDateString('en-US-u-ca-indian'));
}
