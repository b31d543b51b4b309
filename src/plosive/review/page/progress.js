// The foot of the page: how far the review is, how often tokens need a change, and the saving.

import { byId, element } from "./elements.js";
import { STATES, tally } from "./tokens.js";
import { count, isolated, number, percent } from "./wording.js";

const LATEST = 50;

export class Progress {
  #store;
  #queue;

  constructor(store, queue) {
    this.#store = store;
    this.#queue = queue;
  }

  render() {
    const { tokens } = this.#store;
    const counts = tally(tokens);
    const segments = STATES.slice(1).map((state) => {
      const segment = element("span", { "data-state": state });
      segment.style.width = `${(100 * counts[state]) / tokens.length}%`;
      return segment;
    });
    byId("bar").replaceChildren(...segments);
    const done = element("strong", {}, number(tokens.length - counts.unchecked));
    byId("progress").replaceChildren(done, ` of ${number(tokens.length)} checked`);
    byId("bar").title = STATES.map((state) => `${number(counts[state])} ${state}`).join(", ");

    byId("expected").replaceChildren(...expectedWrong(tokens));

    // Only tokens that were checked alone have a turn. Those of a sheet were chosen for being right.
    const latest = tokens
      .filter((token) => token.turn && token.state !== "unchecked")
      .sort((one, other) => one.turn - other.turn)
      .slice(-LATEST);
    const changed = latest.length - tally(latest).accepted;
    byId("ticks").replaceChildren(
      ...latest.map(({ state }) => element("span", { "data-state": state })),
    );
    const rate = [
      element("strong", {}, number(changed)),
      ` of the last ${latest.length} needed a change (${percent(changed / latest.length)})`,
    ];
    byId("latest").replaceChildren(...(latest.length > 0 ? rate : []));

    const blanks = this.#queue.blanks.length;
    byId("blanks").hidden = blanks === 0;
    byId("blanks").textContent = `${count(blanks, "recording")} with no stop`;
    this.renderStatus();
  }

  renderStatus() {
    const { failure, isSaving, isWriting, stuck, undone, folder } = this.#store;
    const problems = this.#store.problems.map(isolated);
    const trouble =
      (failure && "Not connected") ||
      (stuck && "Not in the TextGrids yet") ||
      (undone.length > 0 && "Some changes were undone");
    const saved = isWriting ? "Saved in the log" : "All changes saved";
    byId("saving").textContent = trouble || (isSaving ? "Saving…" : saved);
    byId("saving").title = `The TextGrids are in ${folder}`;
    byId("saving").classList.toggle("failed", Boolean(trouble));
    const [summary, list] = byId("problems").children;
    byId("problems").hidden = problems.length === 0;
    summary.textContent = count(problems.length, "problem");
    if (list.textContent !== problems.join("")) {
      list.replaceChildren(...problems.map((problem) => element("li", {}, problem)));
    }
  }
}

/** A confidence is the chance that a token is right, so the chances against add up to a count. */
function expectedWrong(tokens) {
  const due = tokens.filter((token) => token.state === "unchecked" && token.confidence !== null);
  if (due.length === 0) return [];
  const wrong = due.reduce((sum, token) => sum + 1 - token.confidence, 0);
  const amount = wrong < 0.5 ? "under 1" : `about ${number(Math.round(wrong))}`;
  return [element("strong", {}, amount), " of the rest may be wrong"];
}
