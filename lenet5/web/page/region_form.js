// The fields of one region. The service checks their values, as it does a config file's.

import { $, fillOptions } from "./dom.js";

const form = $("region");
const inputs = [...form.elements];
let shown = null;

const textOf = (when) => Object.entries(when ?? {}).map((pair) => pair.join(" = ")).join(", ");

function valueOf({ name, type, checked, value }) {
  if (type === "checkbox") return checked;
  if (!value.trim()) return undefined;
  if (name === "when") return Object.fromEntries([value.split("=").map((part) => part.trim())].map(([region, digits = ""]) => [region, digits]));
  return name === "roi" ? value.split(/[\s,;]+/).filter(Boolean).map(Number) : value.trim();
}

export function onRegionInput(change) {
  form.oninput = ({ target }) => change(target.name, valueOf(target));
  form.onsubmit = (event) => event.preventDefault();
}

export function showRegion(region, key, models) {
  const names = models.map((model) => [model, model.split(/[/\\]/).pop()]);
  fillOptions(form.elements.model, names, region.model);
  for (const input of inputs) {
    const value = input.name === "when" ? textOf(region.when) : (region[input.name] ?? "");
    const own = input.name === "when" ? textOf(valueOf(input)) : (valueOf(input) ?? "");
    const typing = input === document.activeElement && key === shown && String(own) === String(value);
    if (input.type === "checkbox") input.checked = Boolean(value);
    else if (!typing && input.value !== String(value)) input.value = value;
  }
  shown = key;
}

export function focusName() {
  if (!matchMedia("(pointer: coarse)").matches) form.elements.name.select();
}
