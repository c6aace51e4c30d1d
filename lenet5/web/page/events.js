// The stored events and outages, a page at a time.

import { ask, download, poll } from "./api.js";
import { $, fillPairs, say, toneOf } from "./dom.js";

const when = (time) => new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "medium" });

// The text with the point that its region's `decimals` imply.
const pointed = (text, decimals) => (decimals ? text.replace(new RegExp(`^(-?[\\d?]+)([\\d?]{${decimals}})$`), "$1.$2") : text);

function describe({ region, regions, tables, lines, decimals, refused, recovered, failed_checks: failed = [] }) {
  const fields = Object.entries(regions ?? {}).map(([name, { text, refused }]) => {
    return `${name}: ${text || "–"}${refused ? ` (refused: ${refused.reason})` : ""}`;
  });
  const text = fields.join(", ") || lines.map((line) => pointed(line.text, decimals)).join(" ") || (tables ? "a table" : "");
  const notes = [refused && `Refused: ${refused.reason}`, recovered, ...failed.map((check) => `Fails ${check}.`)];
  const said = [`${region ? `${region}: ` : ""}${text || "nothing"}`, ...notes.filter(Boolean)].join(" – ");
  return [said, refused || failed.length ? "bad" : toneOf(text).replace("good", "")];
}

export function startEvents() {
  const places = []; // For each page back, the serial that it lies before.
  let older = null;
  const refresh = poll($("follow"), 1000, async () => {
    const told = await ask(`api/events?before=${places.at(-1) ?? 0}`);
    const rows = [
      ...told.events.map((event) => [event.time, ...describe(event)]),
      ...told.outages.map(({ began, ended, reason }) => {
        return [began, `Outage ${ended ? `until ${when(ended)}` : "since then"}: ${reason}`, "bad"];
      }),
    ];
    rows.sort(([one], [other]) => (one < other) - (one > other));
    fillPairs($("events"), rows.map(([time, ...rest]) => [when(time), ...rest, time]), (row) => row[3] + row[1]);
    older = told.older;
    $("older").disabled = !older;
    $("newer").disabled = !places.length;
  });
  $("older").onclick = () => {
    if (older && older !== places.at(-1)) places.push(older);
    refresh();
  };
  $("newer").onclick = () => {
    places.pop();
    refresh();
  };
  $("events-csv").onclick = () => {
    say($("events-note"), "");
    download("api/events.csv", "events.csv").catch((error) => say($("events-note"), error.message, "bad"));
  };
}
