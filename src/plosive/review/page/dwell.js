// A decision counts only if it comes after the user has had time to see what it is about. So the
// second half of a double click or a bouncing key never lands on what the first half brought up.

import { hint } from "./notices.js";

export class Dwell {
  #node;
  #timer;
  #overAt = Infinity;

  /** `node` is marked as busy until the time is over. */
  constructor(node) {
    this.#node = node;
    this.cancel();
  }

  /** There is nothing to see yet. */
  cancel() {
    clearTimeout(this.#timer);
    this.#overAt = Infinity;
    this.#node.ariaBusy = "true";
  }

  /** It can be seen from now on. */
  begin(milliseconds) {
    this.cancel();
    this.#overAt = performance.now() + milliseconds;
    this.#timer = setTimeout(() => {
      this.#node.ariaBusy = "false";
    }, milliseconds);
  }

  allows(event) {
    return isSingle(event) && event.timeStamp >= this.#overAt;
  }

  /** `action`, for events that are allowed. */
  guard(action) {
    return (event) => {
      if (this.allows(event)) action(event);
      else if (isSingle(event)) hint("Too quick, so nothing was decided.");
    };
  }
}

/** Whether an event is neither a held key nor the second click of two. */
export const isSingle = (event) => !event.repeat && !(event.detail > 1);
