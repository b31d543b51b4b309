// What can be undone and redone.
//
// A step is {changes, gesture, token, sheet}, and a change {token, aspect, before, after}. The step
// was made on one `token`, or on a `sheet` of them.

import { sameValues } from "./tokens.js";

export class Steps {
  #done = [];
  #undone = [];

  /** Steps of one gesture in a row become one, or none if they end where they began. */
  add(step) {
    const last = this.#done.at(-1);
    this.#undone = [];
    if (!step.gesture || last?.gesture !== step.gesture) return void this.#done.push(step);
    const [change] = last.changes;
    change.after = step.changes[0].after;
    if (sameValues(change.before, change.after)) this.#done.pop();
  }

  /** The last step. It has no changes if they were refused or overwritten. */
  undo() {
    const step = this.#done.pop();
    if (step?.changes.length) this.#undone.push({ ...step, gesture: null });
    return step;
  }

  redo() {
    const step = this.#undone.pop();
    if (step) this.#done.push(step);
    return step;
  }

  /**
   * Undoing our own edit of these [{token, aspect}] would overwrite someone else's. An emptied step
   * keeps its place, or the key that was meant for it would undo another token.
   */
  forget(stale) {
    if (stale.length === 0) return;
    const byToken = Map.groupBy(stale, ({ token }) => token);
    const isStale = ({ token, aspect }) => byToken.get(token)?.some((s) => s.aspect === aspect);
    const without = (step) => {
      return { ...step, gesture: null, changes: step.changes.filter((change) => !isStale(change)) };
    };
    const hasChanges = (step) => step.changes.length > 0;
    this.#undone = this.#undone.map(without).filter(hasChanges);
    this.#done = this.#done
      .map(without)
      .filter((step, n, all) => hasChanges(step) || n === 0 || hasChanges(all[n - 1]));
  }
}
