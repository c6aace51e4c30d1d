// Pages that are picked, dropped or photographed.

import { ask, persistently } from "./api.js";
import { $, counted, say } from "./dom.js";

export function allowUploads(largest, onAdded) {
  const limit = `${largest / 1e6} MB`;
  let queue = Promise.resolve();

  async function upload(files) {
    const errors = [];
    for (const [at, file] of files.entries()) {
      say($("uploading"), `Sending ${file.name} (${at + 1} of ${files.length})…`, "faint");
      try {
        if (file.size > largest) throw new Error(`${file.name} is over the limit of ${limit}.`);
        await file.slice(0, 1).arrayBuffer().catch(() => {
          throw new Error(`${file.name} cannot be opened. Of a folder, add the files.`);
        });
        const request = () => ask(`api/review/uploads?name=${encodeURIComponent(file.name)}`, "POST", file);
        await persistently(request, (text) => say($("uploading"), text, "bad"));
        onAdded();
      } catch (error) {
        errors.push(error.message);
      }
    }
    const added = files.length - errors.length;
    say($("uploading"), [...(added ? [`Added ${counted(added, "file")}.`] : []), ...errors].join(" "), errors.length ? "bad" : "faint");
  }

  function add(list) {
    const files = [...list].sort((one, other) => one.name.localeCompare(other.name, [], { numeric: true }));
    if (files.length) queue = queue.then(() => upload(files));
  }

  for (const [button, input] of [[$("pick"), $("files")], [$("shoot"), $("photo")]]) {
    button.onclick = () => input.click();
    input.onchange = () => {
      add(input.files);
      input.value = "";
    };
  }
  for (const kind of ["dragover", "dragleave", "drop"]) {
    addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", kind === "dragover");
      if (kind === "drop") add(event.dataTransfer.files);
    });
  }
  say($("dropzone"), `Drop pictures or PDFs here, of up to ${limit} each. Then set up their regions, if they are forms.`);
}
