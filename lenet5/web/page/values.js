// A page's values: fields and lines as a list, and each table as its grid.

import { $, element, fill, press, say } from "./dom.js";

export const textOf = ({ typed, earlier, best }) => typed ?? earlier ?? best;
export const toneOf = ({ open, failing, stored }) => (open && stored === null ? "doubt" : failing ? "bad" : "good");

function grouped(values, depth) {
  const groups = [];
  for (const value of values) (groups[value.place[depth]] ??= []).push(value);
  return groups;
}

export function showValues(values, chosen, choose) {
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
      fill(row, own, ({ key }) => key, makeCell, ({ firstChild }, value) => update(firstChild, firstChild, value, ""));
    });
  });
}
