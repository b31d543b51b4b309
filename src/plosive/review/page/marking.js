// The ways in which a person changes the marks of the token on the stage.

import { clamp } from "./drawing.js";
import { guessBurst, guessPrevoicing, guessVoicing } from "./guesses.js";
import { hint } from "./notices.js";
import { confirmed, isFricative, marksOf, standing, timeOf } from "./tokens.js";

// A burst is sought within this share of the view from the pointer, or these seconds of the middle.
const [NEAR_POINTER, NEAR_MIDDLE] = [0.01, 0.06];
// Seconds within which a new burst is one that has marks already.
const SAME_BURST = 0.005;
// Where an edge starts out, in seconds from the VOT, and how near to that it may come.
const [USUAL_CLOSURE, USUAL_VOWEL, SHORTEST] = [0.08, 0.12, 0.001];
export const ONLY_NOISE = "A fricative has only a start, on D and F, and an end, on ← and →.";
const MISSING = {
  burst: "It has no burst. M gives it marks.",
  onset: "It has no voicing onset. V gives it one.",
  closure: "No closure is marked. Add one above the picture.",
  vowelEnd: "No vowel is marked. Add one above the picture.",
};

export class Marking {
  #store;
  #stage;
  #gesture = null;
  // For each token, the marks that a toggle took away, so that toggling back loses nothing.
  #memory = new WeakMap();

  constructor(store, stage) {
    this.#store = store;
    this.#stage = stage;
  }

  /** Nudges from now on are another step to undo. */
  endGesture() {
    this.#gesture = null;
  }

  /** Where one landmark may go, so that the edges stay outside the VOT. */
  limit(token, name, time) {
    const { burst, onset, noiseStart, noiseEnd, recording } = token;
    const [low, high] = {
      closure: [0, Math.min(burst - SHORTEST, onset ?? burst)],
      vowelEnd: [Math.max(burst, onset) + SHORTEST, recording.duration],
      noiseStart: [0, noiseEnd - SHORTEST],
      noiseEnd: [noiseStart + SHORTEST, recording.duration],
    }[name] ?? [0, recording.duration];
    // Tenths of a millisecond are as fine as the table shows.
    return clamp(clamp(Math.round(time * 1e4) / 1e4, low, high), 0, recording.duration);
  }

  /** Marks that come back to where plosive put them have not been accepted by that. */
  move(token, changes, gesture = null) {
    const memory = this.#memoryOf(token);
    if (token.state !== "corrected") memory.wasAccepted = token.state === "accepted";
    const marks = confirmed(token, changes);
    if (marks.state === "accepted" && !memory.wasAccepted) marks.state = "unchecked";
    this.#gesture = gesture;
    this.#store.edit([[token, marks]], { token, gesture });
  }

  /** The keys of the burst and of the voicing move the two ends of a fricative. */
  nudge(token, landmark, seconds) {
    const name = isFricative(token)
      ? { burst: "noiseStart", onset: "noiseEnd" }[landmark]
      : landmark;
    if (!name) return hint(ONLY_NOISE);
    const from = standing(token, token)[name];
    if (from === null) return hint(MISSING[token.burst === null ? "burst" : name]);
    const time = this.limit(token, name, from + seconds);
    this.move(token, { [name]: time }, this.#gesture?.name === name ? this.#gesture : { name });
    this.#stage.reveal(name);
  }

  togglePrevoicing(token) {
    if (token.burst === null) return hint(MISSING.burst);
    const isLead = (onset) => onset !== null && onset < token.burst;
    const wanted = !isLead(token.onset);
    const memory = this.#memoryOf(token);
    const known = [memory.otherOnset, token.measured.onset ?? undefined];
    const onset = known.find((time) => time !== undefined && isLead(time) === wanted);
    memory.otherOnset = token.onset;
    this.move(token, { onset: onset === undefined ? this.#guessOnset(token, wanted) : onset });
    this.#stage.reveal("onset");
  }

  /** Remove the onset or an edge, or bring it back: as it was, as measured, or else by a guess. */
  toggle(token, name) {
    if (token.burst === null) return hint(MISSING.burst);
    if (name === "vowelEnd" && token.onset === null) return hint(MISSING.onset);
    const memory = this.#memoryOf(token);
    const stands = (time) => standing(token, { ...marksOf(token), [name]: time })[name] !== null;
    if (stands(token[name])) {
      memory[name] = token[name];
      return this.move(token, { [name]: null });
    }
    const known = [memory[name] ?? null, token.measured[name]].find(stands);
    this.move(token, { [name]: known ?? this.#guess(token, name) });
    this.#stage.reveal(name);
  }

  /** Give a token with no burst its marks: at the pointer, or else near where it was expected. */
  giveMarks(token) {
    if (token.burst !== null)
      return hint("It has its marks. Drag them, or add another stop with A.");
    const marks = this.#guessMarks(token, NEAR_MIDDLE);
    if (marks) this.move(token, marks);
  }

  /** Add a stop at the pointer, or else anywhere in view. Returns it, unless it has marks already. */
  add(beside) {
    const { from, to } = this.#stage.span;
    const marks = this.#guessMarks(beside, (to - from) / 2);
    if (!marks) return null;
    const token = this.#store.newToken(beside.recording, timeOf(beside));
    this.move(token, marks);
    return token;
  }

  #memoryOf(token) {
    if (!this.#memory.has(token)) this.#memory.set(token, {});
    return this.#memory.get(token);
  }

  #guess(token, name) {
    if (name === "onset") return this.#guessOnset(token, false);
    const ends = [token.burst, token.onset ?? token.burst];
    const time =
      name === "closure" ? Math.min(...ends) - USUAL_CLOSURE : Math.max(...ends) + USUAL_VOWEL;
    return this.limit(token, name, time);
  }

  #guessOnset(token, isPrevoiced, burst = token.burst) {
    const guess = isPrevoiced ? guessPrevoicing : guessVoicing;
    return this.limit(token, "onset", guess(this.#stage.excerpt, burst));
  }

  #guessMarks(token, reachFromMiddle) {
    const { excerpt, span, neighbours, pointedTime } = this.#stage;
    const isPointed = pointedTime !== null;
    const [centre, reach] = isPointed
      ? [pointedTime, NEAR_POINTER * (span.to - span.from)]
      : [(span.from + span.to) / 2, reachFromMiddle];
    const [from, to] = [centre - reach, centre + reach].map((t) => this.limit(token, "burst", t));
    const taken = [...neighbours, token].filter((other) => other.burst !== null);
    const found = guessBurst(excerpt, from, to, isPointed ? [] : taken);
    const isTaken = ({ burst }) =>
      Math.abs(burst - found) < SAME_BURST || (isPointed && Math.abs(burst - centre) < 1.5 * reach);
    if (found === null || taken.some(isTaken)) return hint("That burst has its marks already.");
    const burst = this.limit(token, "burst", found);
    return { burst, onset: this.#guessOnset(token, false, burst) };
  }
}
