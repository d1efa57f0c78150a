// The page: the comparisons first, and then each file with its kernels.

const figureColumn = (title, key) => ({ title, cell: (row) => figureText(row.figures, key), key: (row) => figureValue(row.figures, key) });

// A table, and below it the details of the row that was clicked last.
function chooser(columns, rows, detailsOf, shown = 20) {
  const details = el("div");
  const lines = new Map();
  let chosen;
  const choose = (row) => {
    lines.get(chosen)?.classList.remove("chosen");
    lines.get((chosen = row))?.classList.add("chosen");
    replaceContent(details, detailsOf(row));
  };
  const prepareRow = (line, row) => {
    lines.set(row, withProperties(line, { onclick: () => choose(row), className: row === chosen ? "choice chosen" : "choice" }));
  };
  const table = sortableTable(columns, rows, { prepareRow, shown });
  if (rows.length) choose(rows[0]);
  return { table, details, choose };
}

function rangesCard(ranges) {
  const rows = Object.entries(ranges).map(([name, sums]) => ({ name, ...sums }));
  const total = sum(rows.map((row) => row.ns));
  rows.sort((a, b) => b.ns - a.ns || b.instructions - a.instructions);
  return rows.length > 0 && card("Ranges", sortableTable([
    { title: "Range", isText: true, cell: (row) => row.name },
    { title: "Launches", cell: (row) => row.launches },
    { title: "Warp instr.", cell: (row) => wholeNumber(row.instructions), key: (row) => row.instructions },
    { title: "Time", cell: (row) => (row.ns ? duration(row.ns) : "-"), key: (row) => row.ns },
    { title: "Share", cell: (row) => row.ns > 0 && `${((100 * row.ns) / total).toFixed(1)}%`, key: (row) => row.ns },
  ], rows, { shown: 20 }));
}

function fileSection(file) {
  const time = (kernel) => figureValue(kernel.figures, "time_ns") ?? 0;
  const { table, details, choose } = chooser([
    { title: "Kernel", isText: true, cell: (kernel) => nameButton(kernel.name, kernel.short), key: (kernel) => kernel.name },
    { title: "API", isText: true, cell: (kernel) => kernel.api },
    { title: "Launches", cell: (kernel) => kernel.launches },
    figureColumn("Time", "time_ns"),
    figureColumn("Warp instr.", "instructions"),
    figureColumn("IPC", "ipc"),
    figureColumn("Occupancy", "occupancy_pct"),
    figureColumn("L1 hit", "l1_hit_pct"),
    figureColumn("L2 hit", "l2_hit_pct"),
    figureColumn("DRAM", "dram_gb_per_s"),
    { title: "Bottleneck", isText: true, cell: (kernel) => kernel.bottleneck },
  ], [...file.kernels].sort((a, b) => time(b) - time(a)), kernelSection);
  const others = file.processes.length > 1 ? `, and ${file.processes.length - 1} more` : "";
  return el("section.file",
    el("h2", data.files.length > 1 && `${file.letter}: `, file.path),
    note(`${file.processes[0] ?? ""}${others}`),
    !data.comparisons.length && answerBox(file.answer),
    file.findings.length > 0 && card("Findings", file.findings.map((finding) => el("p.bad", finding))),
    rangesCard(file.ranges),
    card("Kernels", file.kernels.length ? table : note("The program launched no kernel.")),
    Object.keys(file.queues).length > 0 && timeline(file, choose),
    details);
}

document.body.append(el("h1", "twinwarp report"), ...data.comparisons.map(comparisonSection), ...data.files.map(fileSection));
