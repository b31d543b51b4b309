// The keyboard. One table says what each key does and fills the panel that shows the keys.
//
// A table maps a heading to rows of [label, {key: action}, class]. An action gets the event.

import { button, byId, element } from "./elements.js";

const CAPS = {
  " ": "Space",
  "-": "−",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  Delete: "Del",
  Escape: "Esc",
};
// The same keys without Shift, or with it, on an American or a French keyboard.
const ALIASES = { "=": "+", _: "-", ";": ".", ":": "/" };
const POSITIONS = { Comma: ",", Period: ".", Slash: "/" };

let actions = {};

export function useKeys(table) {
  actions = Object.assign(
    {},
    ...Object.values(table)
      .flat()
      .map(([, keys]) => keys),
  );
  const groups = Object.entries(table).flatMap(([heading, rows]) => [
    element("h2", {}, heading),
    element("ul", {}, ...rows.map(keyRow)),
  ]);
  byId("keys").replaceChildren(...groups);
}

function keyRow([label, keys, style = ""]) {
  // Objects list digits first, but here they belong last.
  const entries = Object.entries(keys).sort(([a], [b]) => /\d/.test(a) - /\d/.test(b));
  const caps = entries.map(([key, action]) => {
    const cap = CAPS[key] ?? (key.length === 1 ? key.toUpperCase() : key);
    return button(
      { tabindex: -1, "aria-label": `${label}: ${cap}` },
      action,
      element("kbd", {}, cap),
    );
  });
  const name = button({ tabindex: -1, class: `label ${style}` }, entries[0][1], label);
  return element("li", {}, name, ...caps);
}

/**
 * The name of the key in our tables. A key goes by what it types or else by its position, as do
 * the letters of a Russian keyboard and the digits of a French one.
 */
function nameOf({ key, code }) {
  if (key.length > 1) return key;
  const typed = ALIASES[key] ?? key.toLowerCase();
  if (Object.hasOwn(actions, typed)) return typed;
  const isByPosition = code.startsWith("Digit") || (code.startsWith("Key") && key > "~");
  return isByPosition ? code.at(-1).toLowerCase() : key > "~" && POSITIONS[code];
}

function press(event) {
  const { target } = event;
  let key = nameOf(event);
  if (document.querySelector("dialog[open]")) return;
  if (target.matches("select")) {
    if (key !== "Enter" && key !== "Escape") return;
    event.preventDefault();
    target.blur();
    return;
  }
  if (target.matches("button, summary") && (key === "Enter" || key === " ")) return;
  if (key === "z" && event.shiftKey) key = "y";
  const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
  if (!Object.hasOwn(actions, key) || (isShortcut && key !== "z" && key !== "y")) return;
  event.preventDefault();
  actions[key](event);
}

addEventListener("keydown", press);

// A tab, or a control that was used with the mouse, must not keep the keys for itself.
let usesPointer = false;
addEventListener("pointerdown", () => {
  usesPointer = true;
});
addEventListener("keydown", () => {
  usesPointer = false;
});
addEventListener("change", ({ target }) => usesPointer && target.blur());
addEventListener("click", ({ target }) => {
  if (target.closest("dialog")) return;
  if (usesPointer || target.closest("nav")) target.closest("button, summary")?.blur();
});
