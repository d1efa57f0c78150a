// The section on two files: the answer, where the time goes, and the parts of the gap. A quantity is [value, text].

const LONGEST_NAME = 100;
const MOST_PAIRS = 10;

const answerBox = (sentences) => sentences.length > 0 && el("div.answer", sentences.map((sentence) => el("p", sentence)));
const nameButton = (name, short) => withProperties(el("button.name", name.length > LONGEST_NAME ? short : name), { title: name });
const quantityText = (quantity) => quantity?.[1] ?? "-";

function styled(selector, style) {
  const element = el(selector);
  withProperties(element.style, style);
  return element;
}

const keyed = (label, side) => [styled("span.key", { background: colour(side) }), label];

// The bars of a row and of its parts have one scale.
function timesCard({ times, labels }) {
  let longest;
  const rows = times.map(({ label, isPart, sides, gap }, i) => {
    const family = [times[i], ...times.slice(i + 1, i + 3).filter((row) => row.isPart)];
    if (!isPart && (!longest || family.length > 1)) longest = Math.max(...family.flatMap((row) => row.sides.map((side) => side?.[0] ?? 0)));
    const bars = sides.map((side, number) => styled("div.bar", { width: `${(100 * (side?.[0] ?? 0)) / longest}%`, background: colour(number) }));
    return el(isPart ? "tr.part" : "tr", el("td", label), [...sides, gap].map((quantity) => el("td.number", quantityText(quantity))), el("td.bars", bars));
  });
  const headings = el("tr", el("th"), labels.map((label, side) => el("th.number", keyed(label, side))), el("th.number", "Gap"), el("th"));
  return rows.length > 0 && card("Where the time goes", el("div.scrolls", el("table", headings, rows)));
}

// It has the colour of the run that takes longer.
function gapBar(gap, widest) {
  const style = { width: `${(50 * Math.abs(gap)) / widest}%`, [gap > 0 ? "left" : "right"]: "50%", background: colour(Number(gap > 0)) };
  return el("span.gap", styled("span.bar", style));
}

function linesTable({ lines, labels }) {
  const kinds = [...new Set(lines.flatMap((line) => line.sides.flatMap((cost) => Object.keys(cost?.kinds ?? {}))))];
  const cells = (cost) => [cost?.line, cost?.time, ...[cost?.instructions, ...kinds.map((kind) => cost?.kinds[kind])].map((count) => count && wholeNumber(count))];
  const rows = lines.flatMap(({ text, otherText, sides }) => sides.map((cost, side) => el(side ? "tr" : "tr.first",
    (!side || otherText) && withProperties(el("td", el("code", side ? otherText : text)), { rowSpan: otherText ? 1 : 2 }),
    el("td.number", keyed(labels[side], side)),
    cells(cost).map((cell) => el("td.number", cell ?? "-")))));
  const headings = ["", "Line", "Time", "Warp instr.", ...kinds].map((title) => el("th.number", title));
  return lines.length > 0 && el("div.scrolls", el("table.lines", el("tr", el("th", "Source lines that differ most in cost"), headings), rows));
}

function pairCard(pair, overlap) {
  const [a, b] = pair.names;
  return el("section.card.why",
    el("h4", a === b ? a : `${a} against ${b}`),
    el("p.verdict", pair.explanation),
    [overlap, ...pair.remarks].map((remark) => remark && el("p", remark)),
    linesTable(pair),
    el("details", el("summary", "All figures, side by side"), figureTable(pair.labels, pair.figures)));
}

function partsCard({ parts, kernels, labels, heading }) {
  const widest = parts.reduce((most, part) => Math.max(most, Math.abs(part.gap[0])), 0) || 1;
  const quantity = (title, of) => ({ title, cell: (part) => quantityText(of(part)), key: (part) => of(part)?.[0] });
  const pairsOf = (part) => [...new Set([part.main, ...part.kernels])].map((number) => kernels[number]).filter((pair) => pair?.names);
  const { table, details, choose } = chooser([
    { title: heading[0].toUpperCase() + heading.slice(1), isText: true, cell: (part) => [nameButton(part.name, part.short), part.remark && el("span.tag", part.remark)], key: (part) => part.name },
    { title: "Launches", cell: (part) => part.launches, key: (part) => parseInt(part.launches) },
    ...labels.map((label, side) => quantity(label, (part) => part.sides[side])),
    parts[0].step && quantity("In a step", (part) => part.step),
    quantity("Of the gap", (part) => part.gap),
    { title: `Longer in ${labels.join(" or ")}`, cell: (part) => gapBar(part.gap[0], widest), key: (part) => Math.abs(part.gap[0]) },
  ].filter(Boolean), parts, (part) => pairsOf(part).slice(0, MOST_PAIRS).map((pair, i) => pairCard(pair, !i && part.overlap)), 10);
  choose(parts.find((part) => pairsOf(part).length) ?? parts[0]);
  const hint = "Kernels that run together share the time equally, so that the parts add up. Click a row to see why.";
  return [card("What makes the gap", table, note(hint)), details];
}

function comparisonSection(comparison) {
  const { letters: [a, b], answer, parts, kernels } = comparison;
  const unpaired = kernels.filter((kernel) => kernel.letter);
  const pairings = kernels.map((kernel) => kernel.pairing).filter(Boolean);
  const path = (letter) => data.files.find((file) => file.letter === letter).path;
  return el("section.comparison",
    el("h2", `${b} against ${a}`, el("span.tag", `${a}: ${path(a)}`), el("span.tag", `${b}: ${path(b)}`)),
    answerBox(answer),
    timesCard(comparison),
    parts.length > 0 && partsCard(comparison),
    el("div.cards",
      pairings.length > 0 && card("Paired, though their names differ", sortableTable([
        { title: "Kernels", isText: true, cell: (pairing) => pairing },
      ], pairings, { shown: 10 })),
      unpaired.length > 0 && card("Unpaired", sortableTable([
        { title: "Kernel", isText: true, cell: (kernel) => kernel.name },
        { title: "Only in", isText: true, cell: (kernel) => kernel.letter },
        { title: "Launches", cell: (kernel) => kernel.launches },
      ], unpaired, { shown: 10 }))));
}
