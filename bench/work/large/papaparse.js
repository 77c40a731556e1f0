import Papa from 'papaparse';

const text = salesCsv(size);
const work = () => summarize(Papa.parse(text, { header: true, dynamicTyping: true, skipEmptyLines: true }).data);
