// What is left to do in a pile, in words.

import { counted } from "./dom.js";

export const waits = ({ open, unplaced, left_out }) => open + unplaced.length > 0 && !left_out;

export function captionOf({ name, read, error, open, unplaced, failed_checks: failed, left_out }) {
  const waiting = open + unplaced.length;
  const state = error ? "not read" : waiting ? `${waiting} to check` : failed.length ? "fails a check" : "✓";
  return `${name} – ${left_out ? "left out" : read ? state : "waiting"}`;
}

// Return the text and its tone.
export function progressOf(pile) {
  const pages = pile.pages.filter(({ left_out }) => !left_out);
  const count = (of) => pages.reduce((sum, one) => sum + of(one), 0);
  const [unread, errors] = [count((one) => !one.read), count((one) => !!one.error)];
  const open = count((one) => one.open + one.unplaced.length);
  const failing = count((one) => (one.open ? 0 : one.failed_checks.length));
  const parts = [
    unread ? `Read ${pages.length - unread} of ${pages.length}` : counted(pages.length, "page"),
    open ? `${open} to check` : !unread && !failing && "nothing left to check",
    failing && `${counted(failing, "check")} still ${failing === 1 ? "fails" : "fail"}`,
    errors && `${errors} not read`,
  ];
  const tone = errors || failing ? "bad" : open || unread ? "doubt" : "good";
  return [pages.length ? `${parts.filter(Boolean).join(", ")}.` : "", tone];
}

export function auditOf({ sure, expected_errors: errors }) {
  const expected = errors < 0.5 ? "none is" : `about ${Math.round(errors)} ${errors < 1.5 ? "is" : "are"}`;
  return `Of the ${counted(sure, "sure value")} that you have not checked, ${expected} likely to be wrong.`;
}
