// The view in which tokens are checked one at a time.

import { fetchCues } from "./cues.js";
import { byId } from "./elements.js";
import { showHeading, showMeasures } from "./heading.js";
import { Marking, ONLY_NOISE } from "./marking.js";
import { ask, clearAlert, hint, showAlert } from "./notices.js";
import { play, stop } from "./sound.js";
import { Stage } from "./stage.js";
import {
  confirmed,
  EDGES,
  extentOf,
  fieldsOf,
  inTime,
  isAsMeasured,
  isFricative,
  takesOf,
  tokensOf,
} from "./tokens.js";

const [NUDGE, LONG_NUDGE] = [0.001, 0.005];
const PREFETCHED = 3;
// Seconds that are played before and after the marks.
const [TOKEN_SOUND, CONTEXT_SOUND] = [
  [0.1, 0.25],
  [1, 1],
];
const EXCLUDED = "It is excluded. U brings it back.";

export class Check {
  name = "Check";
  section = byId("check");
  token = null;
  #app;
  #stage;
  #marking;
  #visited = [];

  constructor(app) {
    this.#app = app;
    this.#stage = new Stage({
      limit: (name, time) => this.#marking.limit(this.token, name, time),
      onDrag: (marks) => this.token && showMeasures(this.token, marks),
      onMove: (changes) => this.#marking.move(this.token, changes),
      onOverruled: () => {
        showAlert(
          "save",
          "Your drag was dropped:",
          "the token was changed meanwhile. You now see that version.",
        );
      },
      onNeighbour: (token) => this.open(token),
    });
    this.#marking = new Marking(app.store, this.#stage);
    const listen = (id, action) => byId(id).addEventListener("click", action);
    for (const name of EDGES) {
      listen(
        `${name}-toggle`,
        this.#changing((token) => this.#marking.toggle(token, name)),
      );
    }
    listen("rename", () => this.#rename());
    listen(
      "bring-back",
      this.#deciding((token) => this.#bringBack(token)),
    );
    app.store.on("outside", (changes) => {
      const isShown = ({ token, aspect }) => token === this.token && aspect === "marks";
      if (changes.some(isShown)) this.#stage.lookAgain();
    });
    this.restart();
  }

  get isEmpty() {
    return !this.token;
  }

  get keys() {
    const [stage, marking] = [this.#stage, this.#marking];
    const drawn = (action) => (event) => stage.excerpt && this.token && action(event);
    const once = (action) => drawn((event) => event.repeat || action());
    const shown = (action) => () => this.token && action();
    const nudges = (name, ...keys) => {
      const nudge = (sign) =>
        drawn(({ shiftKey }) => {
          if (this.token.state === "excluded") return hint(EXCLUDED);
          marking.nudge(this.token, name, sign * (shiftKey ? LONG_NUDGE : NUDGE));
        });
      return { [keys[0]]: nudge(-1), [keys[1]]: nudge(1) };
    };
    return {
      Decide: [
        ["Accept and go on", { Enter: this.#deciding((token) => this.#accept(token)) }],
        ["No burst", { n: this.#changing((token) => this.#sayNoBurst(token)) }],
        [
          "Exclude, bring back",
          {
            x: this.#deciding((token) => this.#decide(token, { state: "excluded" })),
            u: this.#deciding((token) => this.#bringBack(token)),
          },
        ],
        ["Go back", { Backspace: () => this.#back() }],
        ["Previous, next", { ArrowUp: () => this.#step(-1), ArrowDown: () => this.#step(1) }],
      ],
      "Mark (1 ms; with Shift, 5)": [
        ["Burst", nudges("burst", "d", "f"), "burst"],
        ["Voicing", nudges("onset", "ArrowLeft", "ArrowRight"), "voicing"],
        ["Closure", nudges("closure", "q", "w"), "closure"],
        ["End of the vowel", nudges("vowelEnd", "e", "r"), "vowel"],
        ["Prevoiced or not", { p: this.#changing((token) => marking.togglePrevoicing(token)) }],
        ["VOT or none", { v: this.#changing((token) => marking.toggle(token, "onset")) }],
        [
          "Give it marks",
          { m: this.#changing((t) => (t.state ? marking.giveMarks(t) : this.#add(t))) },
        ],
        [
          "Add a stop, remove",
          {
            a: this.#deciding(drawn((token) => this.#add(token))),
            Delete: this.#deciding((token) => this.#remove(token)),
          },
        ],
        ["Rename", { F2: () => this.#rename() }],
      ],
      "Listen and look": [
        [
          "Play token, context",
          { " ": once(() => this.#play(TOKEN_SOUND)), c: once(() => this.#play(CONTEXT_SOUND)) },
        ],
        [
          "Zoom out, in, reset",
          {
            "-": drawn(() => stage.zoom(1.5)),
            "+": drawn(() => stage.zoom(1 / 1.5)),
            0: drawn(() => stage.resetZoom()),
          },
        ],
        ["Pan", { ",": drawn(() => stage.pan(-0.25)), ".": drawn(() => stage.pan(0.25)) }],
        [
          "Stop before, after",
          { j: shown(() => this.#stepInTime(-1)), k: shown(() => this.#stepInTime(1)) },
        ],
        ["Boost faint sounds", { b: once(() => this.#boost()) }],
      ],
    };
  }

  /** Go to the first token that is due. */
  restart() {
    hint();
    this.token = this.#app.queue.due(null, 1)[0] ?? null;
  }

  /** Show a token, or with null the end of the queue. "Go back" returns to the present one. */
  open(token) {
    if (this.token && this.token !== token) this.#visited.push(this.token);
    this.#goTo(token);
  }

  enter() {
    this.#stage.lookAgain();
  }

  redraw() {
    this.#stage.redraw();
  }

  /** Undoing the addition of a token, or erasing it in Praat, leaves nothing to show. */
  prepare() {
    if (this.token && !isThere(this.token)) this.#back(true);
  }

  render() {
    const { token } = this;
    const { queue } = this.#app;
    if (this.#stage.token === token) {
      this.#stage.redrawMarks();
    } else {
      this.#stage.show(token);
      this.#stage.prefetch(queue.due(token, PREFETCHED));
    }
    fetchCues(this.#app.store, token).then((isNew) => isNew && this.#stage.redrawMarks());
    showHeading(token, queue, {
      open: (take) => this.open(take),
      keepOnly: this.#deciding(() => this.#keepOnly(token)),
    });
  }

  /** The handler of an act on the token, which the user must have had time to see. */
  #deciding(action) {
    const guarded = this.#stage.dwell.guard(() => action(this.token));
    return (event) => this.token && this.#stage.token === this.token && guarded(event);
  }

  /** Likewise for a change of its marks, which needs its sound and must not bring it back. */
  #changing(action) {
    return this.#deciding((token) => {
      if (token.state === "excluded") hint(EXCLUDED);
      else if (isFricative(token)) hint(ONLY_NOISE);
      else if (this.#stage.excerpt) action(token);
    });
  }

  #goTo(token) {
    stop();
    hint();
    this.token = token ?? null;
    this.#marking.endGesture();
    this.#app.render();
  }

  #back(mustLeave = false) {
    const isOther = (token) => token !== this.token && isThere(token);
    this.#visited = this.#visited.slice(0, this.#visited.findLastIndex(isOther) + 1);
    const { queue } = this.#app;
    const token =
      this.#visited.pop() ??
      (this.token ? queue.beside(this.token, -1) : queue.tokens.findLast(isOther));
    if (token || mustLeave) this.#goTo(token ?? queue.due(null, 1)[0]);
  }

  #step(step) {
    const token = this.token && this.#app.queue.beside(this.token, step);
    if (token) this.open(token);
  }

  #stepInTime(step) {
    const tokens = inTime(tokensOf(this.token.recording));
    const token = tokens[tokens.indexOf(this.token) + step];
    if (token) this.open(token);
  }

  #accept(token) {
    if (token.state === "excluded") this.#decide(token, {});
    else if (this.#stage.excerpt || !token.state) this.#decide(token, confirmed(token));
    else hint("It cannot be seen, so it cannot be accepted. X excludes it, and ↓ passes it over.");
  }

  #sayNoBurst(token) {
    if (token.isAdded && token.state) hint("You added this stop. Delete removes it.");
    else this.#decide(token, confirmed(token, { burst: null, onset: null }));
  }

  #decide(token, fields) {
    const { queue, store } = this.#app;
    if (token.state) store.edit([[token, fields]], { token });
    // From a token outside the queue, the way goes on from where the user left that.
    const from = [...this.#visited, token].findLast((other) => queue.tokens.includes(other));
    const isDue = from !== token && from?.state === "unchecked";
    this.open(isDue ? from : queue.due(from, 1)[0]);
  }

  #bringBack(token) {
    if (token.state === "excluded") this.#app.store.edit([[token, broughtBack(token)]], { token });
  }

  #keepOnly(token) {
    const own = token.state === "excluded" ? broughtBack(token) : {};
    const edits = takesOf(token).map((take) => [
      take,
      take === token ? own : { state: "excluded" },
    ]);
    this.#app.store.edit(edits, { token });
  }

  #add(beside) {
    const token = this.#marking.add(beside);
    if (!token) return;
    this.#app.queue.insert(token, beside);
    this.open(token);
  }

  #remove(token) {
    if (!token.isAdded) hint("Only a stop that you added can be removed. X excludes this one.");
    else this.#app.store.edit([[token, fieldsOf("marks", [])]], { token });
  }

  async #rename() {
    const { token } = this;
    if (!token?.state) return;
    const { word, phone } = byId("naming").querySelector("form").elements;
    const old = [token.word ?? "", token.phone ?? ""];
    [word.value, phone.value] = old;
    const asked = ask(byId("naming"));
    word.select();
    if (await asked) {
      const typed = [word, phone].filter(({ value }, n) => value.trim() && value !== old[n]);
      const names = typed.map(({ name, value }) => [name, value.trim().normalize()]);
      this.#app.store.edit([[token, Object.fromEntries(names)]], { token });
    }
    this.#stage.lookAgain();
  }

  #boost() {
    this.#stage.isBoosted = !this.#stage.isBoosted;
    this.#stage.redraw();
  }

  async #play(margins) {
    const { from, to } = this.#stage.span;
    await playToken(this.token, margins, this.token.state ? undefined : [from, to]);
    this.#stage.followPlayhead();
  }
}

const isThere = (token) => token.state || token.number === 0;

/** Whether it had been accepted before it was excluded is not known. */
const broughtBack = (token) => ({ state: isAsMeasured(token) ? "unchecked" : "corrected" });

/** Play a token with some seconds before and after its marks, or around other `times`. */
export function playToken(token, [before, after] = TOKEN_SOUND, times = extentOf(token)) {
  clearAlert("sound");
  return play(token.recording, Math.min(...times) - before, Math.max(...times) + after).catch(
    (error) => showAlert("sound", "The sound cannot be played:", error.message),
  );
}
