// The canvas on which one token is shown: zooming, panning, and dragging its marks.

import { clamp, line, prepare, theme, xOf } from "./drawing.js";
import { Dwell } from "./dwell.js";
import { byId, element } from "./elements.js";
import { drawToken, flagsOf } from "./landmarks.js";
import { drawSound, layOut } from "./scene.js";
import { excerptOf, playhead } from "./sound.js";
import { extentOf, marksOf, sameValues, standing, valuesOf } from "./tokens.js";
import { isolated } from "./wording.js";

// Seconds in view.
const [NARROWEST, USUAL, WIDEST] = [0.02, 0.4, 6];
// How near a line the pointer takes hold of it, and how far it moves before that is a drag.
const [GRIP_PIXELS, DRAG_PIXELS] = [8, 4];
// Nobody judges the next token faster. A change of view may be half of a slow double click.
const [NEXT_TOKEN_MS, NEW_VIEW_MS] = [250, 500];
// Painting ahead waits until the present token is on the screen.
const SETTLE_MS = 80;

export class Stage {
  token = null;
  /** The sound that is drawn. It is null until the user can see the token. */
  excerpt = null;
  span = { from: 0, to: USUAL };
  isBoosted = false;
  dwell = new Dwell(byId("stage"));
  #canvas = byId("stage").querySelector("canvas");
  // The sound as it is painted under the marks, and likewise for the next token.
  #picture;
  #ahead;
  #zoom = USUAL;
  #turn = 0;
  // How long the token must be seen once it is drawn, or null if that time has begun.
  #dwellMs = null;
  // The landmark that was moved last, on which zooming closes in.
  #active = "burst";
  #drag = null;
  #pointerX = null;
  #listeners;

  /**
   * `limit(name, time)` says where a dragged mark may go, `onDrag(marks)` follows it, and
   * `onMove(changes)` ends the drag, unless `onOverruled()` does. `onNeighbour(token)` is a click.
   */
  constructor(listeners) {
    this.#listeners = listeners;
    const listen = (type, listener) =>
      this.#canvas.addEventListener(type, listener, { passive: false });
    listen("pointerdown", (event) => this.#press(event));
    listen("pointermove", (event) => this.#point(event));
    listen("pointerup", (event) => this.#release(event));
    listen("pointercancel", () => this.#endDrag());
    listen("pointerleave", () => {
      this.#pointerX = null;
    });
    listen("wheel", (event) => this.#wheel(event));
    new ResizeObserver(() => this.redraw()).observe(this.#canvas);
  }

  /** The time under the pointer, if it has moved there since the view changed, or else null. */
  get pointedTime() {
    return this.#pointerX === null ? null : this.#timeAt(this.#pointerX);
  }

  /** The other tokens in view that have a burst. */
  get neighbours() {
    const { from, to } = this.span;
    return [...this.token.recording.tokens.values()].filter(
      (t) =>
        t.burst !== null &&
        t.burst > from - 0.5 &&
        t.burst < to + 0.5 &&
        t.state &&
        t !== this.token,
    );
  }

  show(token) {
    this.token = token;
    this.excerpt = this.#drag = null;
    this.#active = "burst";
    this.#dwellMs ??= NEXT_TOKEN_MS;
    this.dwell.cancel();
    // The last picture must not stand under this token's name while its sound loads.
    prepare(this.#canvas);
    byId("stage-message").hidden = true;
    this.#view(this.#spanFor(token));
  }

  /** What is on the stage is new to the user, although the token may be the same. */
  lookAgain() {
    this.#dwellMs = NEW_VIEW_MS;
    this.dwell.cancel();
    queueMicrotask(() => this.redraw());
  }

  /** Fetch the sound of the tokens that come next, and paint the first. Failures show later. */
  async prefetch(tokens) {
    const shown = this.token;
    const spans = tokens.map((token) => this.#spanFor(token));
    const [first] = spans.map(({ from, to }, n) =>
      excerptOf(tokens[n].recording, from, to).catch(() => null),
    );
    const [excerpt] = await Promise.all([first, new Promise((go) => setTimeout(go, SETTLE_MS))]);
    if (excerpt && shown === this.token && this.#canvas.clientWidth > 0) {
      this.#ahead = this.#paint(tokens[0].recording, excerpt, spans[0]);
    }
  }

  /** Multiply the seconds in view by `factor`, keeping the time `around` in its place. */
  zoom(factor, around = this.#focus()) {
    const { from, to } = this.span;
    this.#zoom = clamp((to - from) * factor, NARROWEST, WIDEST);
    const start = around - ((around - from) / (to - from)) * this.#zoom;
    this.#view({ from: start, to: start + this.#zoom });
  }

  resetZoom() {
    this.#zoom = USUAL;
    this.#view(this.#spanFor(this.token));
  }

  /** Move the view by a share of its width. Its middle stays within the recording. */
  pan(share) {
    const { from, to } = this.span;
    const middle = clamp((from + to) / 2 + share * (to - from), 0, this.token.recording.duration);
    this.#view({ from: middle - (to - from) / 2, to: middle + (to - from) / 2 });
  }

  /** Pan just enough to show a landmark. */
  reveal(name) {
    const time = standing(this.token, this.token)[name];
    if (time === null) return;
    this.#active = name;
    const share = (time - this.span.from) / (this.span.to - this.span.from);
    if (share < 0.05 || share > 0.95) this.pan(share - clamp(share, 0.15, 0.85));
  }

  async redraw() {
    if (!this.token || this.#canvas.clientWidth === 0) return;
    const turn = ++this.#turn;
    this.#canvas.ariaBusy = "true";
    const { recording } = this.token;
    const excerpt = await excerptOf(recording, this.span.from, this.span.to).catch(
      (error) => error,
    );
    if (turn !== this.#turn) return;
    const failed = excerpt instanceof Error;
    byId("stage-message").hidden = !failed;
    byId("stage-message").textContent = failed
      ? `The sound cannot be shown. ${isolated(excerpt.message)}`
      : "";
    this.excerpt = failed ? null : excerpt;
    if (!failed) {
      this.#picture = this.#paint(recording, excerpt, this.span);
      this.redrawMarks();
    }
    this.#canvas.ariaBusy = "false";
    if (this.#dwellMs !== null) this.dwell.begin(this.#dwellMs);
    this.#dwellMs = null;
  }

  redrawMarks() {
    this.#dropOverruledDrag();
    if (!this.excerpt || this.#canvas.clientWidth === 0) return;
    const { context, width, height } = prepare(this.#canvas);
    const { canvas, boxes, span } = this.#picture;
    const { plot } = boxes;
    context.drawImage(canvas, 0, 0, width, height);
    const marks = { ...marksOf(this.token), ...this.#drag?.changes };
    drawToken(context, boxes, this.token, marks, span, this.neighbours);
    const time = playhead();
    if (time !== null && time > span.from && time < span.to) {
      const x = xOf(time, span, plot);
      line(context, theme.accepted, [x, plot.y, x, plot.y + plot.height], { width: 2 });
    }
  }

  /** Move a line along with the sound that is playing. */
  followPlayhead() {
    this.redrawMarks();
    if (playhead() !== null) requestAnimationFrame(() => this.followPlayhead());
  }

  get #boxes() {
    return this.#picture.boxes;
  }

  #paint({ index, edition, duration }, excerpt, span) {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const settings = { duration, isBoosted: this.isBoosted };
    const key = JSON.stringify([
      index,
      edition,
      span,
      settings,
      width,
      height,
      devicePixelRatio,
      theme,
    ]);
    const ready = [this.#picture, this.#ahead].find((picture) => picture?.key === key);
    if (ready) return ready;
    const [canvas, boxes] = [element("canvas"), layOut(width, height, excerpt.tiers.length)];
    drawSound(prepare(canvas, width, height).context, boxes, excerpt, span, settings);
    return { key, canvas, boxes, span };
  }

  #view(span) {
    this.span = span;
    this.#pointerX = null;
    this.redraw();
  }

  /** The user's zoom is kept from token to token, but both marks are always in view. */
  #spanFor(token) {
    let [first, last] = extentOf(token);
    if (token.number === 0) [first, last] = [0, Math.min(token.recording.duration, WIDEST / 1.5)];
    const needed = Math.abs(last - first) * (token.number === 0 ? 1 : 1.5);
    const width = clamp(needed, this.#zoom, WIDEST);
    return { from: (first + last - width) / 2, to: (first + last + width) / 2 };
  }

  #focus() {
    const { from, to } = this.span;
    const time = standing(this.token, this.token)[this.#active] ?? extentOf(this.token)[0];
    return time > from && time < to ? time : (from + to) / 2;
  }

  #timeAt(x) {
    const { boxes, span } = this.#picture;
    return span.from + ((x - boxes.plot.x) / boxes.plot.width) * (span.to - span.from);
  }

  /** The flag {name, isInView} of the mark that the pointer is on, by its flag or by its line. */
  #markAt({ offsetX: x, offsetY: y }) {
    const { boxes, span } = this.#picture;
    const marks = standing(this.token, this.token);
    const distances = flagsOf(marks, span, boxes.plot).map((flag) => {
      const { box, name } = flag;
      const isOnFlag =
        x >= box.x && x <= box.x + box.width && y >= box.y && y <= box.y + box.height;
      return [isOnFlag ? -1 : Math.abs(xOf(marks[name], span, boxes.plot) - x), flag];
    });
    return distances.sort(([a], [b]) => a - b).find(([distance]) => distance <= GRIP_PIXELS)?.[1];
  }

  #press(event) {
    if (!this.excerpt || event.button !== 0 || !this.dwell.allows(event)) return;
    const flag = this.#markAt(event);
    if (flag && !flag.isInView) return this.reveal(flag.name);
    this.#canvas.setPointerCapture(event.pointerId);
    const name = this.token.state === "excluded" ? undefined : flag?.name;
    this.#drag = { name, x: event.offsetX, hasMoved: false, seen: valuesOf(this.token, "marks") };
  }

  #point(event) {
    if (!this.excerpt) return;
    const drag = this.#drag;
    if (!drag) {
      this.#pointerX = event.offsetX;
      this.#canvas.style.cursor = this.#cursorAt(event);
      return;
    }
    drag.hasMoved ||= Math.abs(event.offsetX - drag.x) >= DRAG_PIXELS;
    if (!drag.hasMoved) return;
    if (drag.name) {
      const from = standing(this.token, this.token)[drag.name];
      const time = from + this.#timeAt(event.offsetX) - this.#timeAt(drag.x);
      drag.changes = { [drag.name]: this.#listeners.limit(drag.name, time) };
      this.#active = drag.name;
      this.#listeners.onDrag({ ...marksOf(this.token), ...drag.changes });
      this.redrawMarks();
    } else {
      this.pan((drag.x - event.offsetX) / this.#boxes.plot.width);
      drag.x = event.offsetX;
    }
  }

  #cursorAt(event) {
    const flag = this.#markAt(event);
    if (flag && !flag.isInView) return "pointer";
    return flag && this.token.state !== "excluded" ? "ew-resize" : "crosshair";
  }

  /** A click changes nothing, since it may only be meant to bring the window forward. */
  #release(event) {
    this.#dropOverruledDrag();
    const drag = this.#drag;
    this.#endDrag();
    if (drag?.changes) return this.#listeners.onMove(drag.changes);
    if (!drag || drag.hasMoved || drag.name) return;
    const [time, slack] = [this.#timeAt(event.offsetX), 0.005 * (this.span.to - this.span.from)];
    const neighbour = this.neighbours.find(({ burst, onset }) => {
      const ends = [burst, onset ?? burst];
      return time > Math.min(...ends) - slack && time < Math.max(...ends) + slack;
    });
    if (neighbour) this.#listeners.onNeighbour(neighbour);
  }

  /** A drag was begun on the marks that were there then, and must not overwrite newer ones. */
  #dropOverruledDrag() {
    if (!this.#drag?.name || sameValues(this.#drag.seen, valuesOf(this.token, "marks"))) return;
    this.#drag = null;
    this.#listeners.onOverruled();
  }

  #endDrag() {
    this.#drag = null;
    if (this.token) this.#listeners.onDrag(this.token);
    this.redrawMarks();
  }

  #wheel(event) {
    event.preventDefault();
    if (!this.excerpt || this.#drag) return;
    const { deltaX, deltaY } = event;
    const isSideways = Math.abs(deltaX) > Math.abs(deltaY);
    if (isSideways || event.shiftKey) this.pan((deltaX || deltaY) / this.#boxes.plot.width);
    else this.zoom(Math.exp(clamp(deltaY, -100, 100) / 400), this.#timeAt(event.offsetX));
  }
}
