// The view in which the model learns from the checked tokens, and measures the others again.

import { byId, element } from "./elements.js";
import { ask } from "./notices.js";
import { runTask } from "./tasks.js";
import { isChecked, tally } from "./tokens.js";
import { count, isolated, number, percent } from "./wording.js";

// The keys of a model's provenance, less "_before" or "_held_out", and what they count.
const SHARES = {
  onsets_within_5_ms: "Voicing onsets within 5 ms",
  closures_within_10_ms: "Closures within 10 ms",
  vowel_ends_within_10_ms: "Ends of vowels within 10 ms",
};

export class Learn {
  name = "Learn";
  section = byId("learn");
  isEmpty = false;
  // What happens here cannot be undone, so no single key starts it.
  keys = {};
  #app;

  constructor(app) {
    this.#app = app;
    byId("learn-start").addEventListener("click", () =>
      runTask(app.store, "learn", {
        failure: "Nothing was learned:",
        partial: "Learning left out some recordings:",
      }),
    );
    byId("remeasure-start").addEventListener("click", () => this.#remeasure());
    app.store.on("status", () => this.section.hidden || this.render());
  }

  restart() {}

  redraw() {}

  render() {
    const { tokens, tasks, learned, isBusy, fewestToLearn } = this.#app.store;
    const supply = tokens.filter((token) => isChecked(token) && token.onset !== null).length;
    const lacking = fewestToLearn - supply;
    const needs =
      lacking > 0 ? `It needs ${fewestToLearn}, so check ${lacking} more, and it` : "It";
    byId("learn-supply").textContent =
      `You have checked ${count(supply, "token")} with a VOT. ${needs} learns well from 50 to 100.`;
    byId("learn-start").disabled = isBusy || lacking > 0;
    showProgress(byId("learn-progress"), tasks.learn);
    byId("learn-result").hidden = !learned;
    if (learned) showAgreement(learned);

    const { unchecked } = tally(tokens);
    let status = `The adapted model can measure the ${count(unchecked, "unchecked token")} again.`;
    if (!learned) status = "Adapt the model first.";
    else if (tasks.remeasure.running) status = "The adapted model is measuring them.";
    else if (learned.in_use)
      status = "They were measured again with this model, and new recordings will be too.";
    byId("remeasure-status").textContent = status;
    byId("remeasure-start").disabled = isBusy || !learned || unchecked === 0;
    showProgress(byId("remeasure-progress"), tasks.remeasure);
  }

  async #remeasure() {
    const titles = {
      failure: "Measuring stopped:",
      partial: "Some recordings were left as they are:",
    };
    if (await ask(byId("remeasuring"))) runTask(this.#app.store, "remeasure", titles);
  }
}

function showProgress(box, { running, stage, done, total }) {
  box.hidden = !running;
  if (!running) return;
  const steps = total > 0 ? `${stage}: ${number(done)} of ${number(total)}` : "Starting";
  box.replaceChildren(element("progress", total > 0 ? { value: done, max: total } : {}), steps);
}

function showAgreement(learned) {
  const shares = Object.entries(SHARES)
    .map(([key, label]) => [label, learned[`${key}_before`], learned[`${key}_held_out`]])
    .filter(([, before]) => before !== undefined);
  const rows = shares.map(([label, ...both]) => {
    const cells = both.map((share) => element("td", {}, percent(share)));
    return element("tr", {}, element("th", { scope: "row" }, label), ...cells);
  });
  byId("agreement").replaceChildren(...rows);
  const isBetter = shares.some(([, before, after]) => after > before);
  const verdict = isBetter ? "" : "That is no better, so measuring again is unlikely to help. ";
  const use = `For other recordings, use --model ${isolated(learned.path)}`;
  byId("learn-verdict").textContent =
    `${verdict}It learned from ${count(learned.tokens ?? 0, "token")}. ${use}`;
}
