// The list of a region's dials.

import { $, element, fill, say } from "./dom.js";

function makeRow() {
  const way = element("label", {}, element("input", { type: "checkbox" }), " counterclockwise");
  return element("div", { className: "row" }, element("span"), way, element("button", {}, "Remove dial"));
}

// `change` gets the new list.
export function showDials(dials, change) {
  fill($("dials"), dials, (_, at) => at, makeRow, (row, dial, at) => {
    const [title, way, remove] = row.children;
    say(title, `Dial ${at + 1}`);
    way.firstChild.checked = Boolean(dial.counterclockwise);
    way.firstChild.onchange = ({ target }) => change(dials.with(at, { ...dial, counterclockwise: target.checked }));
    remove.onclick = () => change(dials.toSpliced(at, 1));
  });
}
