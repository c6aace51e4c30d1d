// What a region that is unsure or refused shows under its value, and how its owner can help.

import { ask, askPicture } from "./api.js";
import { element, say } from "./dom.js";

const CUTOUT_AGE = 2000; // Milliseconds.

export const routeOf = (name) => `api/regions/${encodeURIComponent(name ?? "reading")}`;

export function makeHelp(name) {
  const accept = element("button", { type: "button", className: "main" });
  const typed = element("input", { inputMode: "decimal", ariaLabel: "What the meter shows", placeholder: "It shows…" });
  const isNew = element("input", { type: "checkbox" });
  const note = element("p", { role: "status" });
  const entry = element("form", { className: "row", autocomplete: "off" }, accept, typed, element("button", {}, "Set"));
  entry.append(element("label", {}, isNew, " It is a new meter"));
  async function tell(number) {
    try {
      const { good } = await ask(`${routeOf(name)}/value`, "PUT", { number, new_meter: isNew.checked });
      entry.reset();
      say(note, `The meter's value is now ${good}.`, "good");
    } catch (error) {
      say(note, `Not set. ${error.message}`, "bad");
    }
  }
  accept.onclick = () => tell(accept.value);
  entry.onsubmit = (event) => {
    event.preventDefault();
    tell(typed.value);
  };
  const cutout = element("canvas", { ariaLabel: "What the camera sees there", hidden: true });
  return element("div", { className: "help" }, element("p", { className: "guess" }), cutout, element("p"), entry, note);
}

function recovery(seconds) {
  if (seconds === undefined || seconds === null) return "";
  const minutes = Math.max(1, Math.ceil(seconds / 60));
  return `If it stays so, it is taken in about ${minutes > 90 ? `${Math.round(minutes / 60)} hours` : `${minutes} min`}.`;
}

async function showCutout(canvas, name) {
  if (performance.now() - (canvas.dataset.at ?? -Infinity) < CUTOUT_AGE) return;
  canvas.dataset.at = performance.now();
  const picture = await askPicture(`${routeOf(name)}/cutout.jpg`).catch(() => null);
  canvas.hidden = !picture || !canvas.dataset.at;
  if (!picture) return;
  Object.assign(canvas, { width: picture.bitmap.width, height: picture.bitmap.height });
  canvas.getContext("2d").drawImage(picture.bitmap, 0, 0);
  picture.bitmap.close();
}

export function showHelp(help, row) {
  const [guess, cutout, reason, entry] = help.children;
  const isUnsure = row.doubts.length > 0;
  const cause = row.refused ? `Refused: ${row.refused}` : (row.problem ?? row.doubts.join(" "));
  say(guess, isUnsure && row.guess ? `Now it looks like ${row.guess}.` : "");
  say(reason, `${cause} ${recovery(row.recovers_in)}`.trim(), row.refused || row.problem ? "bad" : "doubt");
  if (isUnsure) {
    showCutout(cutout, row.name);
  } else {
    cutout.hidden = true;
    delete cutout.dataset.at;
  }
  entry.hidden = !row.is_meter;
  const accept = entry.firstChild;
  accept.hidden = !isUnsure || Number.isNaN(Number(row.guess || NaN));
  accept.value = row.guess;
  say(accept, `Accept ${row.guess}`);
}
