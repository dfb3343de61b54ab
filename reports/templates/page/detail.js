// What opens under a finding's row.

async function unpack(bulk) {
  const bytes = Uint8Array.from(atob(bulk), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

const titled = (title, ...content) => el("div", {}, el("h3", {}, title), ...content);

function outputViews({ names, endings, regions }) {
  if (!regions.length) return [titled("How the runs ended", factList(names.map((name, at) => [name, endings[at]])))];
  const captions = [`${names[0]} (expected)`, `${names[1]} (actual)`, "difference"];
  return regions.map((region) => {
    const figures = region.pictures.map((src, at) =>
      el("figure", {}, el("img", { src, alt: captions[at] }), el("figcaption", { className: "muted" }, captions[at])));
    const rows = region.hex.map((cells, side) =>
      el("tr", {}, el("th", {}, names[side]),
        cells.map((cell, at) => el("td", { className: region.marks[at] ? "mark" : "" }, cell))));
    return titled(
      `Output, ${region.name}: ${region.caption}, first at ${region.place}`,
      el("div", { className: "pictures" }, figures),
      el("table", { className: "hex" }, rows));
  });
}

function irViews(ir, side) {
  const [base, ...others] = Object.keys(ir).sort((a, b) => (b === "classic") - (a === "classic") || (a === side) - (b === side));
  if (!others.length) return base ? [titled(`IR of ${base}`, el("pre", {}, ir[base]))] : [];
  const other = others.includes(side) ? side : others[0];
  if (ir[base] === ir[other]) {
    return [titled(`IR, which ${base} and ${other} share. They part after it`, el("pre", {}, codeLines(ir[base]).join("\n")))];
  }
  return [titled("IR, aligned. Most differences are harmless", diffTable([base, other], [ir[base], ir[other]]))];
}

async function fillDetail(cell, finding) {
  const facts = [["Id", el("a", { href: `#${finding.id}` }, finding.id)], ...finding.facts];
  if (finding.link) facts.push(["Issue", el("a", { href: finding.link, rel: "noreferrer" }, finding.link)]);
  cell.append(el("div", { className: "columns" },
    el("div", {},
      titled("Source", el("pre", { className: "source" }, finding.source)),
      finding.detail && titled("What was seen", el("pre", {}, finding.detail))),
    titled("Finding", factList(facts))));
  if (!finding.bulk) {
    cell.append(el("p", { className: "muted" }, "The finding's folder has its IR, commands and outputs."));
    return;
  }
  const { outputs, ir, commands } = await unpack(finding.bulk);
  const script = Object.entries(commands).map(([name, lines]) => [`# ${name}`, ...lines].join("\n")).join("\n");
  cell.append(...(outputs ? outputViews(outputs) : []), ...irViews(ir, finding.side));
  if (script) cell.append(el("details", {}, el("summary", {}, "Commands"), el("pre", {}, script)));
}
