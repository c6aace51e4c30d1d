// The token, the tabs and the status line. Each view is a module that is loaded on need.

import { ask, poll } from "./api.js";
import { $, say } from "./dom.js";

let views = [];
const started = {}; // What each view returned. One with a card has leave(action).

function showView() {
  const chosen = views.find((view) => `#${view}` === location.hash) ?? views[0];
  for (const link of document.querySelectorAll("nav a")) {
    const view = link.hash.slice(1);
    link.hidden = !views.includes(view);
    link.setAttribute("aria-current", view === chosen);
    $(view).hidden = view !== chosen;
  }
}

async function connect() {
  const about = await ask("api/page");
  for (const view of about.views.filter((one) => !views.includes(one))) {
    started[view] = (await import(`./${view}.js`)).start(about);
  }
  views = about.views;
  $("login").hidden = true;
  document.querySelector("main").hidden = false;
  showView();
  const problems = views.includes("follow") ? (await ask("api/health")).problems : {};
  say($("status"), Object.values(problems).join(" "), "bad");
}

const reconnect = poll(document.body, 1000, connect, (error) => {
  const locked = error.status === 401;
  $("login").hidden = !locked;
  document.querySelector("main").hidden = locked;
  say($("status"), locked ? (localStorage.token ? "That token is wrong." : "Enter the token.") : error.message, "bad");
});

$("login").onsubmit = (event) => {
  event.preventDefault();
  localStorage.token = $("token").value.trim();
  reconnect();
};
for (const link of document.querySelectorAll("nav a")) {
  link.onclick = (event) => {
    event.preventDefault(); // Or the browser would scroll to the section.
    const shown = started[views.find((view) => !$(view).hidden)];
    const go = () => {
      history.pushState(null, "", link.hash);
      showView();
    };
    shown?.leave ? shown.leave(go) : go();
  };
}
onhashchange = showView;
