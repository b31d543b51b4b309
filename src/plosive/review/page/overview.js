// The view of every token as a dot: VOT across, and a row for each phone or speaker.

import { playToken } from "./check.js";
import {
  clamp,
  clipped,
  line,
  prepare,
  shade,
  theme,
  ticks,
  widthOf,
  write,
  xOf,
} from "./drawing.js";
import { button, byId, element, markCurrent } from "./elements.js";
import { naturally } from "./queue.js";
import { drawTile } from "./tile.js";
import { STATES, tally, votOf } from "./tokens.js";
import { number, signed } from "./wording.js";

const GROUPINGS = ["phone", "speaker"];
const GRIP_PIXELS = 10;
const NAME_STYLE = { align: "left", size: 1, weight: 550 };

const hasVot = (token) => token.onset !== null && token.state !== "excluded";

/** Two numbers from -0.5 to 0.5 that spread dots evenly, and are always the same for a token. */
function jitter({ recording, number }) {
  const index = 1009 * recording.index + number;
  return [((index * 0.7548777) % 1) - 0.5, ((index * 0.5698403) % 1) - 0.5];
}

export class Overview {
  name = "Overview";
  section = byId("overview");
  #app;
  #canvas = byId("dots").querySelector("canvas");
  #grouping;
  // Each row is {name, tokens}, with the tokens in order of VOT, and last those that have none.
  #rows = [];
  #dots = [];
  #chosen = null;

  constructor(app) {
    this.#app = app;
    this.#grouping = app.queue.tokens.some((token) => token.phone) ? "phone" : "speaker";
    byId("grouping").append(
      ...GROUPINGS.map((key) => button({}, () => this.#groupBy(key), `By ${key}`)),
    );
    byId("dots").addEventListener("scroll", () => this.redraw());
    this.#canvas.addEventListener("pointermove", (event) => {
      const token = this.#tokenAt(event);
      this.#canvas.style.cursor = token ? "pointer" : "";
      if (token && token !== this.#chosen) this.#choose(token);
    });
    this.#canvas.addEventListener("click", (event) => {
      const token = this.#tokenAt(event);
      if (token) app.open(token);
    });
    new ResizeObserver(() => this.redraw()).observe(this.#canvas);
  }

  get isEmpty() {
    return !this.#app.queue.tokens.some((token) => token.state);
  }

  get keys() {
    const chosen = (action) => () => this.#chosen && action(this.#chosen);
    const along = (step) => () => this.#walk(0, (place) => place + step);
    const across = (step) => () => this.#walk(step, () => 0);
    const shortest = (_, tokens) => tokens.findIndex(hasVot);
    const longest = (_, tokens) => tokens.findLastIndex(hasVot);
    return {
      "Choose a dot": [
        ["Row above, below", { ArrowUp: across(-1), ArrowDown: across(1) }],
        ["Shorter, longer VOT", { ArrowLeft: along(-1), ArrowRight: along(1) }],
        [
          "Shortest, longest",
          { s: () => this.#walk(0, shortest), l: () => this.#walk(0, longest) },
        ],
        ["Open it", { Enter: chosen((token) => this.#app.open(token)) }],
        ["Play it", { " ": chosen((token) => playToken(token)) }],
        [
          "By phone or speaker",
          { g: () => this.#groupBy(GROUPINGS.find((key) => key !== this.#grouping)) },
        ],
      ],
    };
  }

  restart() {
    this.#chosen = null;
  }

  render() {
    const tokens = this.#app.queue.tokens.filter((token) => token.state);
    const order = (token) => votOf(token) ?? Number.MAX_SAFE_INTEGER;
    const groups = Map.groupBy(
      tokens.sort((a, b) => order(a) - order(b)),
      (t) => t[this.#grouping] ?? "no phone",
    );
    this.#rows = [...groups]
      .map(([name, tokens]) => ({ name, tokens }))
      .sort((a, b) => naturally(a.name, b.name));
    const counts = Object.entries(tally(tokens));
    byId("legend").replaceChildren(
      element("li", { class: "median" }, "median"),
      ...counts.map(([state, n]) =>
        element("li", { "data-state": state }, `${number(n)} ${state}`),
      ),
    );
    markCurrent(byId("grouping"), GROUPINGS.indexOf(this.#grouping));
    this.#choose(tokens.includes(this.#chosen) ? this.#chosen : this.#rows[0].tokens[0]);
  }

  redraw() {
    if (this.section.hidden || this.#rows.length === 0) return;
    const { context, width, height } = prepare(this.#canvas);
    const { plot, lane, rowHeight } = this.#layOut(width, height);
    const { rem } = theme;
    byId("dots-height").style.height =
      `${Math.max(Math.floor(this.#rows.length * rowHeight - plot.height), 0)}px`;
    const span = this.#span();
    const axis = plot.y + plot.height + 1.2 * rem;
    for (const ms of ticks(span.from, span.to, plot.width / (5 * rem)).values) {
      const x = Math.round(xOf(ms, span, plot)) + 0.5;
      line(context, ms === 0 ? theme.muted : theme.rule, [x, plot.y, x, plot.y + plot.height]);
      write(context, signed(ms), x, axis);
    }
    write(context, "VOT in ms", rem, axis, { align: "left" });
    line(context, theme.muted, [lane.x - rem, plot.y, lane.x - rem, height - rem], {
      dash: [2, 4],
    });
    write(context, "no VOT", lane.x + lane.width / 2, axis);
    this.#dots = [];
    clipped(context, { ...plot, x: 0, width }, () => {
      for (const [index, row] of this.#rows.entries()) {
        const box = {
          x: 0,
          y: plot.y + index * rowHeight - byId("dots").scrollTop,
          width,
          height: rowHeight,
        };
        if (box.y + rowHeight < 0 || box.y > height) continue;
        if (index % 2 === 1) shade(context, theme.muted, 0.06, box);
        this.#layRow(context, row, box, { plot, lane, span });
      }
      this.#drawDots(context);
    });
  }

  #layOut(width, height) {
    const { rem } = theme;
    const context = this.#canvas.getContext("2d");
    const widest = Math.max(...this.#rows.map(({ name }) => widthOf(context, name, NAME_STYLE)));
    const x = 5 * rem + clamp(widest + 1, 2 * rem, width / 4);
    const plot = { x, y: 0.6 * rem, width: width - x - 7 * rem, height: height - 3 * rem };
    const lane = { x: width - 5 * rem, width: 4 * rem };
    return { plot, lane, rowHeight: Math.max(plot.height / this.#rows.length, 2 * rem) };
  }

  /** The milliseconds across the plot: every VOT, and zero. */
  #span() {
    let [from, to] = [0, 50];
    for (const { tokens } of this.#rows) {
      from = Math.min(from, votOf(tokens[0]) ?? 0);
      to = Math.max(to, votOf(tokens.findLast((token) => token.onset !== null) ?? tokens[0]) ?? 0);
    }
    return { from: from - 0.03 * (to - from), to: to + 0.03 * (to - from) };
  }

  /** Draw a row's name and median, and place its dots. */
  #layRow(context, { name, tokens }, box, { plot, lane, span }) {
    const { rem } = theme;
    const middle = box.y + box.height / 2;
    const spread = Math.min(0.7 * box.height, 16 * rem);
    write(context, name, rem, middle, { ...NAME_STYLE, colour: theme.ink, room: plot.x - 5 * rem });
    write(context, number(tokens.length), plot.x - 0.8 * rem, middle, { align: "right" });
    for (const token of tokens) {
      const [across, down] = jitter(token);
      const x =
        token.onset === null
          ? lane.x + lane.width * (0.5 + 0.7 * across)
          : xOf(votOf(token), span, plot);
      this.#dots.push({ token, x, y: middle + down * spread });
    }
    const vots = tokens.filter(hasVot).map(votOf);
    if (vots.length === 0) return;
    const x = xOf((vots[(vots.length - 1) >> 1] + vots[vots.length >> 1]) / 2, span, plot);
    line(context, theme.ink, [x, middle - 0.6 * spread, x, middle + 0.6 * spread], { width: 2 });
  }

  #drawDots(context) {
    const radius = theme.rem * (this.#dots.length > 3000 ? 0.15 : 0.24);
    const circle = ({ x, y }, size) => {
      context.beginPath();
      context.arc(x, y, size, 0, 2 * Math.PI);
    };
    // Checked tokens are drawn last, on top. An excluded one is a ring.
    for (const state of STATES) {
      context.fillStyle = context.strokeStyle = theme[state];
      context.globalAlpha = state === "unchecked" ? 0.6 : 0.9;
      context.lineWidth = 1.3;
      for (const dot of this.#dots.filter(({ token }) => token.state === state)) {
        circle(dot, radius);
        if (state === "excluded") context.stroke();
        else context.fill();
      }
    }
    const chosen = this.#dots.find(({ token }) => token === this.#chosen);
    if (!chosen) return;
    Object.assign(context, { globalAlpha: 1, strokeStyle: theme.voicing, lineWidth: 2 });
    circle(chosen, radius + 4);
    context.stroke();
  }

  #tokenAt({ offsetX, offsetY }) {
    let [nearest, least] = [null, GRIP_PIXELS];
    for (const { token, x, y } of this.#dots) {
      const distance = Math.hypot(x - offsetX, y - offsetY);
      if (distance < least) [nearest, least] = [token, distance];
    }
    return nearest;
  }

  #groupBy(key) {
    this.#grouping = key;
    this.#app.render();
  }

  #choose(token) {
    this.#chosen = token;
    this.redraw();
    // Opening the token says why its sound cannot be shown.
    drawTile(byId("preview"), token).catch(() => {});
  }

  /** Go some rows down, and there to the token whose place `pick(place, tokens)` gives. */
  #walk(rows, pick) {
    if (this.isEmpty) return;
    const from = this.#rows.findIndex((row) => row.tokens.includes(this.#chosen));
    const { tokens } = this.#rows[from + rows] ?? {};
    const token = tokens?.[pick(tokens.indexOf(this.#chosen), tokens)];
    if (!token) return;
    const { plot, rowHeight } = this.#layOut(this.#canvas.clientWidth, this.#canvas.clientHeight);
    const top = (from + rows) * rowHeight;
    const dots = byId("dots");
    dots.scrollTop = Math.min(Math.max(dots.scrollTop, top + rowHeight - plot.height), top);
    this.#choose(token);
  }
}
