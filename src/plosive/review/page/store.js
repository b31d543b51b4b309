// The page's copy of the tokens, kept equal to the server's.
//
// An edit shows at once and is sent at once. If it cannot be saved it is taken back, so the page
// never goes on showing what is not on disk.

import { post, Unreachable } from "./server.js";
import { Steps } from "./steps.js";
import {
  ASPECTS,
  absentToken,
  fieldsOf,
  fromServer,
  sameValues,
  timeOf,
  tokensOf,
  valuesOf,
} from "./tokens.js";

const POLL_MS = { idle: 2000, task: 400, writing: 100 };

const keyOf = ({ token, aspect }) => `${token.recording.index} ${token.number} ${aspect}`;

/**
 * Events: "edit" after a change made here, "outside" with the tokens that something else changed,
 * "refused" with [{token, message}] for edits that were taken back, "edition" when tiers or sounds
 * have changed, and "status", which brings these up to date:
 *
 * - `problems`, `tasks`, and what was `learned`;
 * - `isWriting`: some decisions are only in the server's log, and `stuck` may say why;
 * - `undone`: the tokens whose decisions another program has overwritten.
 */
export class Store extends EventTarget {
  /** The error that keeps the page from reaching the server, if any. */
  failure = null;
  #revision = 0;
  // Each holds {token, aspect, alone, seen}, with the values since the last that is known as saved.
  #unsent = new Map();
  #sending = new Map();
  #syncing = false;
  #timer;
  #steps = new Steps();

  constructor(snapshot) {
    super();
    this.folder = snapshot.folder;
    this.hasCues = snapshot.hasCues;
    this.fewestToLearn = snapshot.fewestToLearn;
    this.recordings = snapshot.recordings.map((r, index) => ({ ...r, index, tokens: new Map() }));
    for (const fields of snapshot.tokens) Object.assign(this.#token(fields), fromServer(fields));
    this.#adopt({ ...snapshot, tokens: [] });
    this.#schedule();
    addEventListener("focus", () => this.sync());
    addEventListener("pagehide", () => this.#flush());
  }

  get tokens() {
    return this.recordings.flatMap(tokensOf);
  }

  get isSaving() {
    return this.#unsent.size + this.#sending.size > 0;
  }

  get isBusy() {
    return Object.values(this.tasks).some((task) => task.running);
  }

  on(type, listener) {
    this.addEventListener(type, (event) => listener(event.detail));
  }

  /** Resolves when the next request to the server has ended. */
  nextStatus() {
    return new Promise((resolve) => this.addEventListener("status", resolve, { once: true }));
  }

  /** Resolves when every edit has been saved or taken back. */
  async saved() {
    while (this.isSaving) await this.nextStatus();
  }

  /** A token with the next free number. Editing it adds it to the TextGrid. */
  newToken(recording, time) {
    const number = 1 + [...recording.tokens.keys()].reduce((a, b) => Math.max(a, b), 0);
    recording.tokens.set(number, absentToken(recording, number, time));
    return recording.tokens.get(number);
  }

  /** Change tokens in one step, as [[token, fields]]. `place` has the rest of a step's fields. */
  edit(edits, place) {
    const changes = edits.flatMap(([token, fields]) =>
      Object.keys(ASPECTS)
        .map((aspect) => {
          const [before, after] = [token, { ...token, ...fields }].map((t) => valuesOf(t, aspect));
          return { token, aspect, before, after };
        })
        .filter(({ before, after }) => !sameValues(before, after)),
    );
    if (changes.length === 0) return;
    this.#apply({ ...place, changes }, "after");
    this.#steps.add({ ...place, changes });
  }

  /** Take back the last step, and return it. */
  undo() {
    return this.#apply(this.#steps.undo(), "before");
  }

  redo() {
    return this.#apply(this.#steps.redo(), "after");
  }

  /** Make the decisions on the `undone` tokens again, or give them up. */
  async settleUndone(restore) {
    const tokens = this.undone.map(({ recording, number }) => ({
      recording: recording.index,
      number,
    }));
    await post("undone", { restore, tokens }).finally(() => this.sync());
  }

  /** Send the edits, and fetch what changed on disk. One request at a time keeps them in order. */
  async sync() {
    if (this.#syncing) return;
    this.#syncing = true;
    [this.#sending, this.#unsent] = [this.#unsent, new Map()];
    let update;
    try {
      update = await post("sync", this.#request(this.#sending));
      this.failure = null;
    } catch (error) {
      this.failure = error instanceof Unreachable ? error : null;
      this.#takeBack(error.message);
    }
    const wasSaved = this.#sending.size > 0 && update?.refused.length === 0;
    this.#sending = new Map();
    this.#syncing = false;
    if (update) this.#adopt(update);
    this.#emit("status", { wasSaved });
    if (this.#unsent.size > 0) this.sync();
    else this.#schedule();
  }

  #schedule() {
    clearTimeout(this.#timer);
    let pace = this.isBusy ? "task" : "idle";
    if (this.isWriting && !this.stuck && !this.failure) pace = "writing";
    this.#timer = setTimeout(() => this.sync(), POLL_MS[pace]);
  }

  #emit(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }

  #token({ recording: index, number }) {
    const recording = this.recordings[index];
    if (!recording.tokens.has(number))
      recording.tokens.set(number, absentToken(recording, number, 0));
    return recording.tokens.get(number);
  }

  #apply(step, side) {
    if (!step?.changes.length) return step;
    for (const { token, aspect, [side]: values } of step.changes) {
      const key = keyOf({ token, aspect });
      const seen = [...(this.#unsent.get(key)?.seen ?? []), valuesOf(token, aspect)];
      this.#unsent.set(key, { token, aspect, seen, alone: token === step.token });
      Object.assign(token, { time: timeOf(token) }, fieldsOf(aspect, values));
    }
    this.sync();
    this.#emit("edit");
    return step;
  }

  #request(pending) {
    const changes = [...pending.values()].map(({ token, aspect, seen, alone }) => {
      const [recording, to] = [token.recording.index, valuesOf(token, aspect)];
      return { recording, number: token.number, aspect, seen, to, alone };
    });
    return { since: this.#revision, changes };
  }

  /** Every edit that is not known to be saved, whether it was sent or not. */
  #pending() {
    const pending = new Map(this.#sending);
    for (const [key, edit] of this.#unsent) {
      pending.set(key, { ...edit, seen: [...(pending.get(key)?.seen ?? []), ...edit.seen] });
    }
    return pending;
  }

  /** The tab is closing, so edits cannot wait for their turn. Either request may arrive first. */
  #flush() {
    if (this.#unsent.size > 0) post("sync", this.#request(this.#pending())).catch(() => {});
  }

  #takeBack(message) {
    const refused = [...this.#pending().values()].map((edit) => ({ ...edit, message }));
    for (const { token, aspect, seen } of refused) Object.assign(token, fieldsOf(aspect, seen[0]));
    this.#unsent.clear();
    this.#steps.forget(refused);
    if (refused.length > 0) this.#emit("refused", refused);
  }

  #adopt({ revision, tokens, refused = [], undone, editions, ...status }) {
    const { problems, tasks, learned, isWriting, stuck } = status;
    Object.assign(this, { problems, tasks, learned, isWriting, stuck });
    this.#revision = revision;
    this.undone = undone.map((key) => this.#token(key));
    const failed = refused.map((refusal) => ({ ...refusal, token: this.#token(refusal) }));
    for (const refusal of failed) this.#unsent.delete(keyOf(refusal));
    const changed = tokens.flatMap((fields) =>
      this.#update(this.#token(fields), fromServer(fields)),
    );
    this.#steps.forget([...changed, ...failed]);

    const revised = Object.entries(editions).filter(
      ([n, now]) => this.recordings[n].edition !== now,
    );
    for (const [index, edition] of revised) this.recordings[index].edition = edition;
    if (revised.length > 0) this.#emit("edition");
    if (tokens.length > 0) this.#emit(changed.length > 0 ? "outside" : "edit", changed);
    if (failed.length > 0) this.#emit("refused", failed);
  }

  /** Give a token the server's fields, and return the [{token, aspect}] that differed. */
  #update(token, fields) {
    const newer = { ...token, ...fields };
    const changed = [];
    for (const aspect of Object.keys(ASPECTS)) {
      const own = valuesOf(token, aspect);
      // A newer edit waits. If the token changed on disk meanwhile, the server will refuse it.
      if (this.#unsent.has(keyOf({ token, aspect }))) Object.assign(newer, fieldsOf(aspect, own));
      else if (!sameValues(own, valuesOf(newer, aspect))) changed.push({ token, aspect });
    }
    Object.assign(token, newer);
    return changed;
  }
}
