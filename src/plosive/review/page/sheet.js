// The view in which two dozen sure tokens are accepted at a glance.

import { playToken } from "./check.js";
import { Dwell, isSingle } from "./dwell.js";
import { byId, element, markCurrent } from "./elements.js";
import { hint } from "./notices.js";
import { drawTile } from "./tile.js";
import { confirmed, valuesOf } from "./tokens.js";
import { count } from "./wording.js";

const [COLUMNS, SIZE] = [6, 24];
// Nobody looks over a sheet faster.
const DWELL_MS = 700;

const isOpen = (token) => token.state === "unchecked" && !token.held;

export class Sheet {
  name = "Sheet";
  section = byId("sheet");
  #app;
  #tokens = [];
  #cursor = 0;
  #shownAs = "";
  #dwell = new Dwell(byId("tiles"));
  #accept = this.#dwell.guard(() => this.#acceptSure());
  // The tokens whose sound could not be had. They are passed over until it changes.
  #unseen = new Set();

  constructor(app) {
    this.#app = app;
    byId("sheet-accept").addEventListener("click", this.#accept);
    app.store.on("edition", () => this.#unseen.clear());
    new ResizeObserver(() => this.redraw()).observe(byId("tiles"));
  }

  get isEmpty() {
    return this.#tokens.length === 0;
  }

  get keys() {
    const move = (step) => () => this.#moveTo(this.#cursor + step);
    const current = (action) => (event) =>
      !isSingle(event) || this.isEmpty || action(this.#tokens[this.#cursor]);
    return {
      Decide: [
        ["Accept the sheet", { Enter: (event) => this.isEmpty || this.#accept(event) }],
        ["Hold one back", { h: current((token) => this.#toggle(token)) }],
      ],
      "Listen and look": [
        [
          "Choose",
          {
            ArrowLeft: move(-1),
            ArrowUp: move(-COLUMNS),
            ArrowDown: move(COLUMNS),
            ArrowRight: move(1),
          },
        ],
        ["Play it", { " ": current((token) => playToken(token)) }],
        ["Open it", { o: current((token) => this.#app.open(token)) }],
      ],
    };
  }

  restart() {
    this.#tokens = [];
  }

  enter() {
    this.#shownAs = "";
    this.#dwell.cancel();
  }

  /** Deal a new sheet if the present one is done. Holding back its last token does not end it. */
  prepare() {
    if (this.#tokens.some((token) => token.state === "unchecked")) return;
    const surestFirst = (one, other) => (other.confidence ?? -1) - (one.confidence ?? -1);
    this.deal(this.#due().sort(surestFirst).slice(0, SIZE));
  }

  deal(tokens) {
    if (tokens !== this.#tokens) this.#cursor = 0;
    this.#tokens = tokens;
  }

  redraw() {
    this.#shownAs = "";
    if (!this.section.hidden) this.render();
  }

  render() {
    const looks = (t) => [
      t.recording.index,
      t.recording.edition,
      t.number,
      t.word,
      t.phone,
      valuesOf(t, "marks"),
    ];
    const shownAs = JSON.stringify(this.#tokens.map(looks));
    if (shownAs !== this.#shownAs) this.#draw(shownAs);
    for (const [index, tile] of [...byId("tiles").children].entries()) {
      const label = this.#labelOf(this.#tokens[index]);
      if (label) tile.dataset.held = label;
      else delete tile.dataset.held;
    }
    markCurrent(byId("tiles"), this.#cursor);
    const sure = this.#sure().length;
    byId("sheet-summary").textContent =
      `${this.#summary()} Click any that look wrong, to hold them back.`;
    byId("sheet-accept").textContent = sure > 0 ? `Accept ${count(sure, "token")}` : "Next sheet";
  }

  #due() {
    return this.#app.queue.tokens.filter((token) => isOpen(token) && !this.#unseen.has(token));
  }

  #sure() {
    return this.#tokens.filter((token) => !this.#labelOf(token));
  }

  /** Why a token will not be accepted with the others, if it will not. */
  #labelOf(token) {
    if (token.state !== "unchecked") return token.state ?? "removed";
    if (this.#unseen.has(token)) return "no sound";
    return token.held ? "held back" : "";
  }

  #summary() {
    const known = this.#tokens.map((token) => token.confidence).filter((value) => value !== null);
    const [low, high] = [Math.min(...known), Math.max(...known)].map((value) => value.toFixed(2));
    const range = known.length > 0 ? `, with confidence from ${high} down to ${low}` : "";
    const more = this.#due().filter((token) => !this.#tokens.includes(token)).length;
    return more > 0 ? `The surest of the unchecked tokens${range}.` : `The last tokens${range}.`;
  }

  async #draw(shownAs) {
    this.#shownAs = shownAs;
    this.#dwell.cancel();
    const tiles = this.#tokens.map((token, index) => this.#tile(token, index));
    byId("tiles").replaceChildren(...tiles);
    await Promise.all(
      this.#tokens.map((token, index) =>
        drawTile(tiles[index], token).then(
          () => this.#unseen.delete(token),
          () => this.#unseen.add(token),
        ),
      ),
    );
    if (byId("tiles").firstChild !== tiles[0]) return;
    this.#dwell.begin(DWELL_MS);
    if (!this.section.hidden) this.render();
  }

  /** A click holds the token back. A second click takes that back, and opens it. */
  #tile(token, index) {
    const tile = element("li", { class: "tile" });
    let gesture = null;
    tile.addEventListener("click", (event) => {
      const isSecond = !isSingle(event);
      if (isSecond && !gesture) return;
      if (!isSecond) gesture = {};
      this.#cursor = index;
      this.#toggle(token, gesture);
      if (isSecond) this.#app.open(token);
    });
    return tile;
  }

  #moveTo(cursor) {
    if (cursor >= 0 && cursor < this.#tokens.length) this.#cursor = cursor;
    this.render();
  }

  #toggle(token, gesture) {
    if (this.#unseen.has(token)) hint("Its sound cannot be shown, so it stays unchecked.");
    else if (token.state === "unchecked") this.#edit([[token, { held: !token.held }]], gesture);
    this.#app.render();
  }

  #acceptSure() {
    this.#edit(this.#sure().map((token) => [token, confirmed(token)]));
    this.#dwell.cancel();
    this.restart();
    this.#shownAs = "";
    this.#app.render();
  }

  #edit(edits, gesture) {
    this.#app.store.edit(edits, { sheet: this.#tokens, gesture });
  }
}
