// What is written around the picture of a token: its names, its measures, its takes and notes.

import { bdi, button, byId, joined, pathOf } from "./elements.js";
import { EDGES, isAsMeasured, isFricative, same, standing, takesOf, timeOf } from "./tokens.js";
import { measureText, nameOf, number } from "./wording.js";

/** `actions` are {open(token), keepOnly(event)}, for the buttons of the takes. */
export function showHeading(token, { tokens }, actions) {
  const place = tokens.indexOf(token) + 1;
  const order = token.state ? ", least confident first" : "";
  const state = token.held && token.state === "unchecked" ? "held back" : token.state;
  const texts = {
    word: nameOf(token),
    phone: token.phone ?? "",
    state: state ?? "",
    confidence: token.confidence?.toFixed(2) ?? "–",
    position: place ? `${number(place)} of ${number(tokens.length)}${order}` : "",
  };
  for (const [id, text] of Object.entries(texts)) byId(id).textContent = text;
  byId("state").dataset.state = token.state;
  byId("rename").hidden = !token.state;
  byId("bring-back").hidden = token.state !== "excluded";
  const where = token.state ? ` · #${token.number} at ${timeOf(token).toFixed(3)} s` : "";
  byId("source").replaceChildren(
    "Speaker ",
    bdi(token.speaker),
    " · ",
    pathOf(token.recording.name),
    where,
  );
  byId("note").replaceChildren(...joined(notesOn(token), " · "));
  byId("note").title = byId("note").textContent;
  showTakes(token, actions);
  showMeasures(token, token);
}

/** Show the durations that `marks` give, which may be those of a drag. */
export function showMeasures(token, marks) {
  const shown = standing(token, marks);
  const { burst, onset, closure, vowelEnd } = shown;
  // The vowel of a prevoiced stop starts at the first pulse after its burst, which has no mark.
  const vowelStart = onset > burst ? onset : token.lag ? burst + token.lag / 1000 : null;
  const length = (from, to) => (from === null ? "marked" : `${(1000 * (to - from)).toFixed(0)} ms`);
  const texts = { closure: length(closure, burst), vowelEnd: length(vowelStart, vowelEnd) };
  byId("vot").textContent = token.state ? measureText(token, marks) : "–";
  byId("measure").textContent = isFricative(token) ? "Frication" : "VOT";
  byId("onset-error").textContent = errorText(token, marks, "onset");
  for (const name of EDGES) {
    const isRemoved = marks[name] === null && token.measured[name] !== null && burst !== null;
    byId(name).textContent = shown[name] !== null ? texts[name] : isRemoved ? "none" : "–";
    byId(`${name}-error`).textContent = shown[name] === null ? "" : errorText(token, marks, name);
    const toggle = byId(`${name}-toggle`);
    toggle.textContent = shown[name] === null ? "add" : "remove";
    toggle.hidden =
      burst === null || token.state === "excluded" || (name === "vowelEnd" && onset === null);
  }
}

/** How far off plosive's own mark may be, in milliseconds, or null once a person has moved it. */
export function errorOf(token, marks, name) {
  return marks[name] !== null && same(marks[name], token.measured[name])
    ? token.errors[name]
    : null;
}

function errorText(token, marks, name) {
  const error = errorOf(token, marks, name);
  return error ? `± ${Math.max(Math.round(error), 1)}` : "";
}

function showTakes(token, { open, keepOnly }) {
  const takes = takesOf(token);
  const choices = takes.map((take) =>
    button(
      { "aria-current": take === token, "data-state": take.state },
      () => open(take),
      `Take ${take.take}`,
    ),
  );
  const hasRivals = takes.some((take) => take !== token && take.state !== "excluded");
  if (hasRivals || token.state === "excluded") {
    choices.push(button({ class: "link" }, keepOnly, "Keep only this take"));
  }
  byId("takes").replaceChildren(...(takes.length > 1 ? choices : []));
}

function notesOn(token) {
  if (!token.state)
    return ["No stop was found in this recording. Point at a burst and press A to add one."];
  const notes = [token.note, token.comment];
  if (token.isAdded) notes[0] = "added by you";
  else if (!isAsMeasured(token))
    notes[0] = `plosive measured ${measureText(token, token.measured)}`;
  if (token.burst === null && token.state !== "excluded" && !isFricative(token)) {
    notes.push("point at the burst and press M to give it marks");
  }
  return notes.filter(Boolean);
}
