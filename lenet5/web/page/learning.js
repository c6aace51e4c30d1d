// Learning from the corrections: one press, or the commands for another machine.

import { ask, poll } from "./api.js";
import { $, counted, say } from "./dom.js";

// `learnable` returns the count of confirmed values.
export function allowLearning(learnable) {
  function show({ possible, fewest, running, said, commands }) {
    const lack = possible && learnable() < fewest && `Confirm ${counted(fewest - learnable(), "more value")} first.`;
    $("learn").hidden = !possible;
    $("learn").disabled = running || Boolean(lack);
    say($("learnt"), said || lack || (possible ? "" : "On a machine with the desktop's packages, run:"));
    say($("learning").querySelector("pre"), commands.join("\n"));
    $("learning").querySelector("pre").hidden = possible;
  }
  const refresh = poll($("learning"), 1500, async () => $("learning").open && show(await ask("api/review/learning")));
  $("learning").ontoggle = refresh;
  $("learn").onclick = () => ask("api/review/learning", "POST").then(show, (error) => say($("learnt"), error.message));
}
