// Table mode, and the names and ranges of a table's columns.

import { ask } from "./api.js";
import { $, element, say } from "./dom.js";
import { drawInk } from "./viewer.js";

async function changeSetUp(edit) {
  const { draft: base } = await ask("api/setup");
  const draft = structuredClone(base);
  edit(draft);
  await ask("api/setup", "PUT", { base, draft });
}

export const readAsTables = () => changeSetUp((draft) => (draft.regions[0].table = true));

function rowOf(top, at, known, isWords, picture) {
  const input = (name, title, more) => element("input", { name, placeholder: title, ariaLabel: `${title} of column ${at}`, ...more });
  const canvas = element("canvas");
  drawInk(canvas, picture, top.box, 48, 0);
  const words = input("words", "Words", { type: "checkbox", checked: known ? !!known.words : isWords });
  return element(
    "div",
    {},
    canvas,
    input("name", "Name", { value: known?.name ?? "", autocapitalize: "none" }),
    element("label", {}, words, " words"),
    input("min", "Least", { value: known?.min ?? "" }),
    input("max", "Most", { value: known?.max ?? "", inputMode: "decimal" }),
  );
}

// The form is filled when it is opened, so that nothing that is typed in it is overwritten.
export function allowNaming(current, refresh) {
  const form = $("naming").querySelector("form");
  const note = form.querySelector("[role=status]");
  $("naming").ontoggle = () => {
    const { values, columns, picture } = current();
    if (!$("naming").open || !picture) return;
    const cells = values.filter(({ place }) => place?.[0] === 0);
    const rows = cells.filter(({ place }) => place[1] === 0).map((top, x) => {
      const own = cells.filter(({ place }) => place[2] === x);
      const isWords = 2 * own.filter(({ words }) => words).length > own.length;
      return rowOf(top, x + 1, columns.find(({ at }) => at === x + 1), isWords, picture);
    });
    $("column-rows").replaceChildren(...rows);
    say(note, "");
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const rows = [...$("column-rows").children];
    const typed = rows.map((row, x) => {
      const [name, words, min, max] = row.querySelectorAll("input");
      return { name: name.value.trim(), at: x + 1, words: words.checked, min: min.value, max: max.value };
    });
    try {
      await changeSetUp((draft) => {
        const kept = (at) => draft.columns.find((column) => column.at === at);
        const beyond = draft.columns.filter(({ at }) => at > rows.length);
        draft.columns = [...typed.filter(({ name }) => name).map((one) => ({ ...kept(one.at), ...one })), ...beyond];
      });
      $("naming").open = false;
      refresh();
    } catch (error) {
      say(note, error.message, "bad");
    }
  };
}
