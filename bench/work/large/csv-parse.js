import { parse } from 'csv-parse/sync';

const text = salesCsv(size);
const work = () => summarize(parse(text, { columns: true, skip_empty_lines: true }));
