// From a name, a part of one or a pasted list to rows of the gene table.
let geneIndex;

const unversioned = (id) => id.replace(/\.\d+$/, "");

async function makeGeneIndex() {
  const index = new Map(), { genes } = data, transcripts = await unpack("transcripts");
  const add = (text, row) => {
    const key = text.toLowerCase(), rows = index.get(key);
    if (!rows) index.set(key, [row]);
    else if (!rows.includes(row)) rows.push(row);
  };
  const addId = (id, row) => {
    add(id, row);
    add(unversioned(id), row);
  };
  genes.gene_id.forEach((id, row) => {
    addId(id, row);
    add(genes.gene_name[row], row);
    // DEXSeq joins overlapping genes as A+B.
    for (const joined of [id, genes.gene_name[row]]) if (joined.includes("+")) for (const part of joined.split("+")) addId(part, row);
  });
  transcripts.transcript_id.forEach((id, place) => addId(id, transcripts.gene[place]));
  return index;
}

// `rows` is null for an empty search. `best` is the row that the text names exactly.
async function findGenes(text) {
  const whole = text.trim().toLowerCase(), { genes } = data;
  if (!whole) return { rows: null, missing: [] };
  const index = await (geneIndex ??= makeGeneIndex());
  // Another release of the annotation gives an id another version. A short one is no version.
  const named = (word) => index.get(word.toLowerCase()) ?? (/\d{6}\.\d+$/.test(word) ? index.get(unversioned(word.toLowerCase())) : undefined) ?? [];
  const words = [...new Set(text.split(/[\s,;"']+/).filter(Boolean))];
  const isList = words.length > 1 && !index.has(whole), exact = isList ? words.flatMap(named) : named(index.has(whole) ? whole : (words[0] ?? whole));
  const holds = (row) => genes.gene_name[row].toLowerCase().includes(whole) || genes.gene_id[row].toLowerCase().includes(whole);
  const rows = new Set([...exact, ...(isList && exact.length ? [] : range(genes.gene_id.length).filter(holds))]);
  const missing = isList && (exact.length || !rows.size) ? words.filter((word) => !named(word).length) : [];
  return { rows, best: isList ? undefined : exact[0], missing };
}
