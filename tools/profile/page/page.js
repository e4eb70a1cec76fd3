// Fills the page. All that comes from the program goes in as text nodes, never as markup.
const $ = id => document.getElementById(id);
const data = JSON.parse($("data").textContent);

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), {className});
  for (const child of children.flat()) element.append(child);
  return element;
}

function timeText(nanoseconds) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(nanoseconds, 1)) / 3));
  return `${(nanoseconds / 1000 ** power).toFixed(power ? 2 : 0)} ${["ns", "µs", "ms", "s"][power]}`;
}

function showAccount() {
  const titles = {kernel: "Kernels", copy: "Copies", stream: "Other work in streams", api: "API calls",
                  host: "Host functions", ocelot: "Ocelot", idle: "Idle"};
  $("command").textContent = data.command.join(" ");
  document.title = `Profile of ${data.command[0]}`;
  $("wall").textContent = timeText(data.wall);
  $("notes").textContent = data.notes.join(" ");
  for (const {part, percent, nanoseconds} of data.parts) {
    const piece = make("div", ""), key = make("i", "");
    piece.style.width = `${percent}%`;
    piece.style.background = key.style.background = `var(--${part})`;
    piece.title = `${titles[part]}: ${timeText(nanoseconds)}`;
    $("bar").append(piece);
    $("legend").append(make("span", "", key, `${titles[part]} ${percent.toFixed(1)}%`));
  }
}

function showTables() {
  for (const {key, title, kinds, rows} of data.tables) {
    if (rows.length < 2 || key === "parts" || key === "lines") continue;
    const lines = rows.map((row, index) =>
      make("tr", "", row.map((cell, column) => make(index ? "td" : "th", kinds[column], cell))));
    $("tables").append(make("h2", "", title), make("div", "scroll", make("table", "", lines)));
  }
}

const METRICS = {
  waste: "Waste", cost: "Cost", warpInstructions: "Instructions", divergentBranches: "Divergent branches",
  sectors: "Sectors", bankConflicts: "Bank conflicts", atomics: "Atomics", globalBytes: "Global bytes",
  sharedBytes: "Shared bytes", localBytes: "Local bytes", flops: "Flops",
};
const compact = new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 3});
const countText = count => count ? compact.format(count) : "";
const ratioText = (part, whole) => whole ? (part / whole).toFixed(1) : "";
const COLUMNS = [
  ["Instr.", "Instructions of warps", sum => countText(sum.warpInstructions)],
  ["Lanes", "Active lanes, of 32", sum => ratioText(sum.threadInstructions, sum.warpInstructions)],
  ["Diverg.", "Branches at which a warp splits", sum => countText(sum.divergentBranches)],
  ["Sect/req", "Sectors of 32 bytes for each request", sum => ratioText(sum.sectors, sum.globalRequests)],
  ["Conflicts", "Repeated passes over shared memory", sum => countText(sum.bankConflicts)],
  ["Atomics", "Atomic operations of threads", sum => countText(sum.atomics)],
  ["Bytes", "Bytes of global memory", sum => countText(sum.globalBytes)],
  ["Flops", "Floating-point operations", sum => countText(sum.flops)],
];
const sources = new Map(data.sources);
const chosenLines = () => data.lines.filter(({kernel}) => !$("kernel").value || kernel === $("kernel").value);

// By line number. The advice is that for the kernel in which the line is worst.
function sumsOfFile() {
  const sums = new Map();
  for (const line of chosenLines().filter(({file}) => file === $("file").value)) {
    if (!sums.has(line.line)) sums.set(line.line, {advice: line.advice});
    const sum = sums.get(line.line);
    for (const [key, value] of Object.entries(line)) {
      if (typeof value === "number") sum[key] = (sum[key] ?? 0) + value;
    }
  }
  return sums;
}

function showListing(chosen) {
  const sums = sumsOfFile(), metric = $("metric").value, text = sources.get($("file").value);
  const hottest = [...sums.values()].reduce((most, sum) => Math.max(most, sum[metric]), 1);
  const headings = COLUMNS.map(([heading, title]) => Object.assign(make("th", "number", heading), {title}));
  const table = make("table", "", make("tr", "", make("th", ""), make("th", "", "Source"), headings));
  const numbers = new Set([...text.map((_, index) => index + 1), ...sums.keys()]);
  let target;
  for (const number of [...numbers].sort((a, b) => a - b)) {
    const sum = sums.get(number) ?? {};
    const row = make("tr", number === chosen ? "chosen" : "", make("td", "number", number),
                     make("td", "source", text[number - 1] ?? "(the file could not be read)"),
                     COLUMNS.map(([, , cellOf]) => make("td", "number", cellOf(sum))));
    if (sum[metric]) row.style.background = `rgb(240 80 30 / ${0.08 + 0.5 * Math.sqrt(sum[metric] / hottest)})`;
    if (sum.advice) row.title = `${METRICS[metric]}: ${sum[metric].toLocaleString("en")}. ${sum.advice}`;
    if (number === chosen) target = row;
    table.append(row);
  }
  $("listing").replaceChildren(table);
  if (target) $("listing").scrollTop = target.offsetTop - $("listing").clientHeight / 3;
}

function goTo({file, line}) {
  $("file").value = file;
  showListing(line);
}

function showWorst() {
  const lines = chosenLines().slice(0, 30);
  $("worst").replaceChildren(...lines.map(line => Object.assign(
    make("li", "", make("b", "", line.place.slice(0, 120)), line.advice),
    {tabIndex: 0, onclick: () => goTo(line), onkeydown: ({key}) => key === "Enter" && goTo(line)})));
  goTo(lines[0]);
}

function showHeat() {
  $("heat").hidden = false;
  for (const file of sources.keys()) $("file").add(new Option(file.split("/").slice(-2).join("/"), file));
  $("kernel").add(new Option("All kernels", ""));
  for (const kernel of new Set(data.lines.map(line => line.kernel))) $("kernel").add(new Option(kernel, kernel));
  for (const [key, title] of Object.entries(METRICS)) $("metric").add(new Option(title, key));
  if (!data.lines[0].waste) $("metric").value = "cost";
  $("metric").onchange = () => showListing();
  $("file").onchange = () => showListing(chosenLines().find(({file}) => file === $("file").value)?.line);
  $("kernel").onchange = showWorst;
  showWorst();
}

showAccount();
showTables();
if (data.lines.length) showHeat();
if (data.least) $("hint").append(`. What is shorter than ${timeText(data.least)} is left out`);
const timeline = new Timeline($("timeline"), $("tip"), data.timeline.traceEvents, data.wall / 1e3);
$("whole").onclick = () => timeline.show(0, Infinity);
