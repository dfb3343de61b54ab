// The head of the page and the table of findings.

const report = JSON.parse(byId("data").textContent);
const ROW_LIMIT = 300;
const COLUMNS = [
  ["standing", "Standing", "116px"], ["kind", "Kind", "110px"], ["title", "Finding", "auto"],
  ["side", "Side", "86px"], ["oracle", "Oracle", "90px"], ["count", "Cases", "76px"],
];
const view = { column: null, direction: 1, limit: ROW_LIMIT };

function tone(finding) {
  if (finding.standing === "fixed") return "green";
  return finding.fails ? (finding.standing === "new" ? "red" : "amber") : "grey";
}

function findingRow(finding) {
  const row = el("tr", { className: `finding ${finding.fails ? "fails" : ""}`, id: finding.id, tabIndex: 0 },
    el("td", {}, el("span", { className: `badge ${tone(finding)}` }, finding.standing)),
    el("td", {}, finding.kind), el("td", { className: "title" }, finding.title),
    el("td", {}, finding.side), el("td", {}, finding.oracle),
    el("td", { className: "number" }, number(finding.count)));
  row.onclick = () => toggle(row, finding);
  row.onkeydown = (event) => event.key === "Enter" && row.click();
  return row;
}

function toggle(row, finding) {
  const open = row.ariaExpanded === "true";
  row.ariaExpanded = String(!open);
  if (open) return row.nextSibling.remove();
  const cell = el("td", { colSpan: COLUMNS.length });
  row.after(el("tr", { className: "detail" }, cell));
  fillDetail(cell, finding);
}

function showFindings() {
  const wanted = byId("search").value.toLowerCase();
  const matching = report.findings.filter((finding) =>
    ["kind", "standing"].every((key) => ["", finding[key]].includes(byId(key).value)) &&
    [finding.title, finding.id, finding.source].some((text) => text.toLowerCase().includes(wanted)));
  const { column, direction, limit } = view;
  if (column) matching.sort((a, b) => direction * ((a[column] > b[column]) - (a[column] < b[column])));
  const shown = matching.slice(0, limit);
  byId("findings").tBodies[0].replaceChildren(...shown.map(findingRow));
  byId("shown").textContent = `${number(shown.length)} of ${number(report.findings.length)}`;
  byId("more").hidden = shown.length === matching.length;
}

function columnHead([key, label, width]) {
  const head = el("th", { style: `width: ${width}`, className: key === "count" ? "number" : "" }, el("button", {}, label));
  head.onclick = () => {
    view.direction = view.column === key ? -view.direction : key === "count" ? -1 : 1;
    view.column = key;
    for (const other of head.parentNode.children) other.ariaSort = null;
    head.ariaSort = view.direction > 0 ? "ascending" : "descending";
    showFindings();
  };
  return head;
}

function tiles() {
  const count = (test) => report.findings.filter(test).length;
  const failing = (...standings) => count((finding) => finding.failing && standings.includes(finding.standing));
  return [
    [failing("new"), "new", "red"],
    [failing("seen before"), "seen before", "amber"],
    [count((finding) => finding.standing === "fixed"), "fixed", "green"],
    [failing("known", "in base"), "known or in base", "grey"],
    [count((finding) => ["nyi", "hint"].includes(finding.kind) && finding.standing !== "fixed"), "NYI and hints", "grey"],
    [count((finding) => finding.kind === "error" && finding.standing !== "fixed"), "errors", "amber"],
    [report.unchecked.reduce((sum, [, count]) => sum + count, 0), "unchecked", "amber"],
  ].map(([value, label, tone]) => el("div", { className: `tile ${value ? tone : ""}` }, el("b", {}, number(value)), label));
}

function fillSection(id, content) {
  byId(id).append(...content);
  byId(id).parentNode.hidden = !content.length;
}

function openLinkedFinding() {
  const place = report.findings.findIndex((finding) => `#${finding.id}` === location.hash);
  view.limit = Math.max(view.limit, place + 1);
  showFindings();
  if (place < 0) return;
  const row = byId(report.findings[place].id);
  row?.click();
  row?.scrollIntoView();
}

document.title = `lowerdiff: ${report.verdict}`;
Object.assign(byId("verdict"), { textContent: report.verdict, className: ["green", "red", "amber"][report.status] });
byId("tiles").append(...tiles());
byId("findings").tHead.rows[0].append(...COLUMNS.map(columnHead));
for (const key of ["kind", "standing"]) {
  byId(key).append(...[...new Set(report.findings.map((finding) => finding[key]))].map((value) => el("option", {}, value)));
}
for (const id of ["search", "kind", "standing"]) byId(id).oninput = showFindings;
byId("more").onclick = () => {
  view.limit = Infinity;
  showFindings();
};
window.onhashchange = openLinkedFinding;
openLinkedFinding();

fillSection("timeline", [timeline(report)]);
fillSection("shares", [shareBars([["all", report.cases, Math.sign(report.cases)], ...report.shares])]);
fillSection("facts", [factList(report.facts)]);
fillSection("unchecked", [
  report.unchecked.length
    ? el("table", {}, report.unchecked.map(([reason, count]) =>
        el("tr", {}, el("td", {}, reason), el("td", { className: "number" }, number(count)))))
    : el("p", { className: "muted" }, "Nothing."),
]);
fillSection("avoided", report.avoided.length ? [factList(report.avoided)] : []);
fillSection("builtins", builtinMaps(report.builtins));
fillSection("features", report.features.map(([name, count]) => el("span", { className: "badge grey" }, `${name} ${number(count)}`)));
