// Finding and making elements. Strings only ever become text nodes, so no label is markup.

export const byId = (id) => document.getElementById(id);

/** A new element. `children` are nodes or text. */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export function button(attributes, action, ...children) {
  const node = element("button", { type: "button", ...attributes }, ...children);
  node.addEventListener("click", action);
  return node;
}

/** Mark one child of `parent` as the current one. */
export function markCurrent(parent, index) {
  for (const [place, child] of [...parent.children].entries()) {
    child.setAttribute("aria-current", place === index);
  }
}

/** A user's text, whose direction of writing does not disturb what is around it. */
export const bdi = (text, attributes = {}) => element("bdi", attributes, text);

/** Several such texts, from left to right. */
export const joined = (texts, separator) =>
  texts.flatMap((text, n) => (n > 0 ? [separator, bdi(text)] : [bdi(text)]));

/** A path, whose folders, stem and extension stay in order in any script. */
export function pathOf(path) {
  const parts = path.split(/(\/|\.[^./]*$)/).map((part, n) => (n % 2 ? part : bdi(part)));
  return element("span", { dir: "ltr" }, ...parts);
}
