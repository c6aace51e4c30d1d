// A page's values: fields and lines as a list, and each table as its grid.

import { $, element, fill, press, say } from "./dom.js";
import { drawInk } from "./viewer.js";

export const textOf = ({ typed, earlier, best, passed }) => typed ?? earlier ?? (passed ? "" : best);
export const toneOf = ({ open, failing, stored }) => (open && stored === null ? "doubt" : failing ? "bad" : "good");

function grouped(values, depth) {
  const groups = [];
  for (const value of values) (groups[value.place[depth]] ??= []).push(value);
  return groups;
}

// Return the key of the value that an arrow leads to. In a grid they move as in a spreadsheet.
export function beside(values, key, down, across) {
  const at = values.findIndex((value) => value.key === key);
  const place = values[at]?.place;
  if (!place || across) return values[at + down + across]?.key;
  const column = values.filter((value) => value.place?.[2] === place[2]);
  return column[column.indexOf(values[at]) + down]?.key;
}

// `picture` shows the words, which are not read.
export function showValues(values, chosen, choose, picture) {
  function update(button, figure, value, whenEmpty) {
    const unsure = value.stored === null;
    const mark = unsure ? "?" : value.typed === null ? "" : " ✓";
    say(figure, ((value.stored ?? textOf(value)) || (unsure ? "" : whenEmpty)) + mark, toneOf(value));
    press(button, value.key === chosen);
    button.onclick = () => choose(value.key);
  }
  const make = () => element("button", {}, element("span"), element("b"));
  fill($("values"), values.filter(({ place }) => !place), ({ key }) => key, make, (button, value) => {
    say(button.firstChild, value.key);
    update(button, button.lastChild, value, "–");
  });
  const byPlace = (_, at) => at;
  const tables = grouped(values.filter(({ place }) => place), 0);
  fill($("grids"), tables, byPlace, () => element("table"), (table, cells) => {
    fill(table, grouped(cells, 1), byPlace, () => element("tr"), (row, own) => {
      const makeCell = ({ key }) => element("td", {}, element("button", { title: key }));
      row.className = own[0].removed ? "removed" : "";
      fill(row, own, ({ key, passed }) => `${key} ${passed}`, makeCell, ({ firstChild }, value) => {
        if (!value.passed) return update(firstChild, firstChild, value, "");
        update(firstChild, element("b"), value, "");
        if (picture) drawInk(firstChild.firstChild ?? firstChild.appendChild(element("canvas")), picture, value.box, 48, 0);
      });
    });
  });
}
