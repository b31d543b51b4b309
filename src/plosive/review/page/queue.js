// The tokens that pass the filters, least confident first, and the controls that filter them.

import { byId, element } from "./elements.js";
import { absentToken, isFricative, kindOf, STATES, tokensOf } from "./tokens.js";
import { capitalised } from "./wording.js";

export const NO_STOP = "recordings with no stop";

const HELD = "held back";
const KINDS = ["positive VOT", "prevoiced", "no VOT", "no burst"];

// Tokens with no burst have no confidence. Most are stops that were never released, and at the head
// of the queue they would make it seem that few tokens need a change.
const LAST = 2;

/** A stop that was just added has the rank of the token beside which it was. */
const rankOf = (token) => token.confidence ?? token.rank ?? LAST;

export const naturally = new Intl.Collator("en", { numeric: true }).compare;

const isShown = (token) => token.state || (token.number === 0 && !tokensOf(token.recording).length);

export class Queue {
  /** A token keeps its place here when it is edited, even if it no longer passes the filters. */
  tokens = [];
  #store;
  #selects = byId("filters").elements;

  constructor(store, onFilter) {
    this.#store = store;
    this.refresh();
    byId("filters").addEventListener("change", () => {
      this.refresh();
      onFilter();
    });
  }

  /** The value of each filter, or "" for none. */
  get filters() {
    return Object.fromEntries([...this.#selects].map((select) => [select.name, select.value]));
  }

  get isFiltered() {
    return Object.values(this.filters).some(Boolean);
  }

  /** A stand-in token for each recording in which no stop was found, so that one can be added. */
  get blanks() {
    return this.#store.recordings
      .filter((recording) => recording.duration && tokensOf(recording).length === 0)
      .map((recording) => {
        recording.blank ??= absentToken(recording, 0, recording.duration / 2);
        return recording.blank;
      });
  }

  /** Set the filters that are named, and clear the others. */
  filterBy(filters) {
    for (const select of this.#selects) select.value = filters[select.name] ?? "";
    byId("filters").dispatchEvent(new Event("change"));
  }

  refresh() {
    const [all, blanks] = [this.#store.tokens, this.blanks];
    const names = (key) => [...new Set([...all, ...blanks].map((t) => t[key]))].filter(Boolean);
    this.#offer("speaker", "All speakers", names("speaker").sort(naturally));
    this.#offer("phone", "All phones", names("phone").sort(naturally));
    this.#offer("state", "Any state", [...STATES, HELD], capitalised);
    this.#offer(
      "kind",
      "Any marks",
      [...KINDS, ...(all.some(isFricative) ? ["fricative"] : []), NO_STOP],
      capitalised,
    );
    const { speaker, phone, state, kind } = this.filters;
    const passes = (token) =>
      (!phone || token.phone === phone) &&
      (!state ||
        (state === HELD ? token.held && token.state === "unchecked" : token.state === state)) &&
      (!kind || kindOf(token) === kind);
    this.tokens = (kind === NO_STOP ? blanks : all.filter(passes))
      .filter((token) => !speaker || token.speaker === speaker)
      .sort((one, other) => rankOf(one) - rankOf(other));
  }

  /** Give a new token the place before another, so that the way goes on from there. */
  insert(token, beside) {
    token.rank = rankOf(beside) - Number.EPSILON;
    const place = Math.ceil(this.#placeOf(beside));
    // The stand-in of a recording with no stop has served its purpose.
    this.tokens.splice(beside.number === 0 ? place + 1 : place, 0, token);
  }

  /** Up to `most` tokens that are due after `token`. Unchecked ones before it come last. */
  due(token, most) {
    const place = token ? this.#placeOf(token) : -1;
    const later = this.tokens.slice(Math.floor(place) + 1).filter(isShown);
    const { state, kind } = this.filters;
    if (kind === NO_STOP || (state && state !== "unchecked")) return later.slice(0, most);
    const around = later.concat(this.tokens.slice(0, Math.max(Math.ceil(place), 0)));
    return around.filter((other) => other.state === "unchecked").slice(0, most);
  }

  /** The token just before (-1) or after (+1) this one, checked or not. */
  beside(token, step) {
    const place = this.#placeOf(token);
    const isBeyond = (other, index) => (index - place) * step > 0 && isShown(other);
    return step > 0 ? this.tokens.find(isBeyond) : this.tokens.findLast(isBeyond);
  }

  /** The index of a token. One that is not in the queue lies half way between two. */
  #placeOf(token) {
    const index = this.tokens.indexOf(token);
    if (index >= 0) return index;
    return this.tokens.findLastIndex((other) => rankOf(other) < rankOf(token)) + 0.5;
  }

  #offer(name, anything, values, spelled = String) {
    const select = this.#selects[name];
    const chosen = values.includes(select.value) ? select.value : "";
    // Replacing the options would close the list while someone is choosing from it.
    if (
      select.length === 0 ||
      [...select]
        .slice(1)
        .map((o) => o.value)
        .join("\n") !== values.join("\n")
    ) {
      const options = values.map((value) => element("option", { value }, spelled(value)));
      select.replaceChildren(element("option", { value: "" }, anything), ...options);
    }
    select.value = chosen;
    select.disabled = values.length === 0;
    select.classList.toggle("chosen", chosen !== "");
  }
}
