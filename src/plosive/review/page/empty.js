// What a view says when it has no token to show, and where the user can go from there.

import { isSingle } from "./dwell.js";
import { button, byId } from "./elements.js";
import { NO_STOP } from "./queue.js";
import { tally } from "./tokens.js";
import { count, number } from "./wording.js";

export function explainEmpty(app) {
  const { queue, store } = app;
  const counts = tally(queue.tokens);
  const { blanks } = queue;
  const action = (label, run) =>
    button({ class: "button" }, (event) => isSingle(event) && run(), label);
  const actions = [];
  let [title, text] = [
    "Every token is checked",
    `${number(counts.accepted)} accepted, ${number(counts.corrected)} corrected and ${number(counts.excluded)} excluded.`,
  ];
  if (queue.filters.kind === NO_STOP && queue.tokens.length > 0) {
    const left = queue.tokens.filter((token) => blanks.includes(token));
    title = `${count(left.length, "recording")} with no stop`;
    text = "There is no token to show. You can go through the recordings, and add their stops.";
    if (left.length > 0) actions.push(action("Go through them", () => app.open(left[0])));
    else
      [title, text] = ["Nothing more to show", "Each stop that you added is among the tokens now."];
  } else if (queue.isFiltered && queue.tokens.length === 0) {
    [title, text] = ["No token passes these filters", ""];
  } else if (store.tokens.length === 0) {
    [title, text] = [
      "No stops were found",
      "You can add them yourself, or start again with --remeasure and a lower --threshold.",
    ];
  } else if (counts.unchecked > 0) {
    [title, text] = [
      `${count(counts.unchecked, "token")} to go`,
      "They are left to be checked one at a time.",
    ];
    actions.push(
      action("Check them", () =>
        app.open(queue.tokens.find((token) => token.state === "unchecked")),
      ),
    );
  } else if (queue.isFiltered) {
    title = "These tokens are all checked";
  } else {
    actions.push(action("Download the table", () => byId("download").click()));
    actions.push(action("Look for outliers", () => app.show(app.overview)));
  }
  if (queue.isFiltered) {
    actions.push(action("Clear the filters", () => queue.filterBy({})));
  } else if (blanks.length > 0) {
    actions.push(
      action(`See ${count(blanks.length, "recording")} with no stop`, () => app.showBlanks()),
    );
  }
  actions[0]?.classList.add("primary");
  byId("empty-title").textContent = title;
  byId("empty-text").textContent = text;
  byId("empty-actions").replaceChildren(...actions);
}
