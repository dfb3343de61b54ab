"use strict";

const byId = (id) => document.getElementById(id);
const number = new Intl.NumberFormat("en").format;

/** An element. A string among the children becomes text, and never markup. */
function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

function factList(pairs) {
  const items = pairs.flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]);
  return el("dl", { className: "facts" }, items);
}
