// The pictures of a whole run.

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function duration(seconds) {
  const [size, unit] = [[86400, "days"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Number((seconds / size).toFixed(1))} ${unit}`;
}

function timeline({ findings, start, end }) {
  const timed = findings.filter((finding) => finding.time).sort((a, b) => a.time - b.time);
  if (!timed.length) return el("p", { className: "muted" }, "No case hit a finding.");
  const [left, right, top, bottom] = [40, 590, 24, 170];
  const span = Math.max(end, timed.at(-1).time) - start || 1;
  const x = (time) => (left + ((time - start) / span) * (right - left)).toFixed(1);
  const y = (count) => (bottom - (count / timed.length) * (bottom - top)).toFixed(1);
  const steps = (list, tone) => svg("path", {
    class: tone,
    d: `M${left} ${bottom}${list.map((finding, at) => `H${x(finding.time)}V${y(at + 1)}`).join("")}H${right}`,
  });
  const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);
  const failing = timed.filter((finding) => finding.failing);
  return svg("svg", { viewBox: "0 0 600 190", role: "img", "aria-label": "Distinct findings over time" },
    svg("path", { class: "axis", d: `M${left} ${top}V${bottom}H${right}` }),
    steps(timed, "grey"), steps(failing, "red"),
    label(left - 6, top + 4, "end", number(timed.length)), label(left - 6, bottom, "end", "0"),
    label(left, 186, "start", new Date(start * 1000).toLocaleString()), label(right, 186, "end", `+${duration(span)}`),
    label(left, 12, "start", `Distinct findings in grey, and the ${number(failing.length)} of a failing kind in red`));
}

function shareBars(shares) {
  return el("table", {}, shares.map(([label, count, share]) =>
    el("tr", {},
      el("td", {}, label),
      el("td", { className: "meter" }, el("div", { style: `width: ${Math.min(100, 100 * share)}%` })),
      el("td", { className: "number" }, number(count)),
      el("td", { className: "number muted" }, `${(100 * share).toFixed(1)}%`))));
}

function builtinMaps(blocks) {
  const most = Math.max(1, ...Object.values(blocks).flatMap((rows) => Object.values(rows).flat()));
  const cell = (name) => (count, mask) => el("i", {
    className: `cell ${count === null ? "illegal" : count ? "hit" : "missed"}`,
    style: count ? `opacity: ${0.25 + (0.75 * Math.log1p(count)) / Math.log1p(most)}` : "",
    title: `${name}, dmask ${mask}: ${count === null ? "illegal" : `${number(count)} calls`}`,
  });
  return Object.entries(blocks).map(([operation, rows]) =>
    titled(operation, el("div", { className: "map" }, Object.entries(rows).flatMap(([variant, counts]) =>
      [el("span", { className: "muted" }, variant), ...counts.map(cell(`${operation} ${variant}`))]))));
}
