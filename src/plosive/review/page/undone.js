// The notice of decisions that another program has overwritten, and the offer to restore them.

import { isSingle } from "./dwell.js";
import { byId, joined } from "./elements.js";
import { ask, clearAlert, showAlert } from "./notices.js";
import { count, nameOf } from "./wording.js";

const MOST_NAMED = 12;

export function watchUndone(store) {
  async function settle(restore) {
    clearAlert("undone");
    await store.settleUndone(restore).catch((error) => {
      showAlert("undone", "That was not saved:", error.message);
    });
  }

  function render() {
    const { undone } = store;
    byId("undone").hidden = undone.length === 0;
    const names = undone.slice(0, MOST_NAMED).map(nameOf);
    if (undone.length > MOST_NAMED) names.push("…");
    byId("undone-title").textContent =
      `Your decisions on ${count(undone.length, "token")} were undone:`;
    byId("undone-names").replaceChildren(...joined(names, ", "));
  }

  byId("undone-restore").addEventListener("click", (event) => isSingle(event) && settle(true));
  byId("undone-discard").addEventListener("click", async () => {
    if (await ask(byId("discarding"))) settle(false);
  });
  store.on("status", render);
  render();
}
