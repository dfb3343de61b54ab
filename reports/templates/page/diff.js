// Two IRs side by side. Lines are matched by their shape: the paths name and number values
// differently, and that alone must not mark a line.

const DIFF_LINES = 3000;
const CONTEXT = 3;
const BOILERPLATE = /^(\s*$|!|; (ModuleID|Function)|source_filename|target |@llvm\.|@__hip_cuid)/;

const lineShape = (line) =>
  line
    .replace(/\s*; preds = .*|, ![\w.]+ !\d+/g, "")
    .replace(/%("[^"]*"|[\w.$-]+)|^[\w.$-]+(?=:)/g, "%")
    .replace(/([#!])\d+/g, "$1");

function codeLines(text) {
  const kept = text.split("\n").filter((line) => !BOILERPLATE.test(line));
  if (kept.length > DIFF_LINES) kept.splice(DIFF_LINES, Infinity, "... the finding's folder has the rest");
  return kept;
}

/** Index pairs of a longest common subsequence. */
function commonPairs(left, right) {
  const width = right.length + 1;
  const best = new Uint16Array((left.length + 1) * width);
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      const at = i * width + j;
      best[at] = left[i] === right[j] ? best[at + width + 1] + 1 : Math.max(best[at + width], best[at + 1]);
    }
  }
  const pairs = [];
  for (let i = 0, j = 0; i < left.length && j < right.length; ) {
    if (left[i] === right[j]) pairs.push([i++, j++]);
    else if (best[(i + 1) * width + j] >= best[i * width + j + 1]) i++;
    else j++;
  }
  return pairs;
}

/** Stretches of rows that are all the same or all different. A row is [left line, right line]. */
function alignLines(left, right) {
  const stretches = [];
  const add = (same, row) => {
    if (stretches.at(-1)?.same !== same) stretches.push({ same, rows: [] });
    stretches.at(-1).rows.push(row);
  };
  let i = 0, j = 0;
  for (const [stopI, stopJ] of [...commonPairs(left.map(lineShape), right.map(lineShape)), [left.length, right.length]]) {
    while (i < stopI || j < stopJ) add(false, [i < stopI ? left[i++] : "", j < stopJ ? right[j++] : ""]);
    if (i < left.length) add(true, [left[i++], right[j++]]);
  }
  return stretches;
}

function changedCell(line, other, className) {
  if (!line) return el("td");
  const words = (text) => text.split(/([\s,()]+)/);
  const theirs = new Set(words(other).map(lineShape));
  const marked = (word) => other && /\w/.test(word) && !theirs.has(lineShape(word));
  return el("td", { className }, words(line).map((word) => (marked(word) ? el("mark", {}, word) : word)));
}

function diffTable(names, texts) {
  const sameRow = (row) => el("tr", {}, row.map((line) => el("td", {}, line)));
  const rows = alignLines(...texts.map(codeLines)).flatMap(({ same, rows }) => {
    if (!same) return rows.map(([a, b]) => el("tr", {}, changedCell(a, b, "left"), changedCell(b, a, "right")));
    if (rows.length <= 2 * CONTEXT + 1) return rows.map(sameRow);
    const hidden = rows.slice(CONTEXT, -CONTEXT);
    const fold = el("tr", {}, el("td", { className: "fold", colSpan: 2 }, `show ${hidden.length} matching lines`));
    fold.onclick = () => fold.replaceWith(...hidden.map(sameRow));
    return [...rows.slice(0, CONTEXT).map(sameRow), fold, ...rows.slice(-CONTEXT).map(sameRow)];
  });
  const head = el("tr", {}, names.map((name) => el("th", {}, name)));
  return el("div", { className: "scroll" }, el("table", { className: "diff" }, head, rows));
}
