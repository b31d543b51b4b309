// Telling the user something: a failure that stays as long as its cause, or a hint that passes.

import { byId } from "./elements.js";
import { isolated } from "./wording.js";

const HINT_MS = 3500;

let alertTopic = null;
let hintTimer;

/** Show a failure above the view, until the user closes it or its `topic` is over. */
export function showAlert(topic, title, text) {
  alertTopic = topic;
  byId("alert-title").textContent = isolated(title);
  byId("alert-text").textContent = isolated(text);
  byId("alert").hidden = false;
}

/** Close the alert if it is on this topic. Returns whether it was. */
export function clearAlert(topic = alertTopic) {
  if (topic === null || topic !== alertTopic) return false;
  alertTopic = null;
  byId("alert").hidden = true;
  return true;
}

/** Say why a key did nothing. With no text, the last hint goes. */
export function hint(text = "") {
  clearTimeout(hintTimer);
  byId("hint").textContent = text;
  if (text) hintTimer = setTimeout(hint, HINT_MS);
}

/** Open a dialog. Resolves to whether its form was submitted. */
export function ask(dialog) {
  dialog.returnValue = "";
  dialog.querySelector(".cancel").onclick = () => dialog.close();
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      document.activeElement.blur();
      resolve(dialog.returnValue === "yes");
    };
  });
}
