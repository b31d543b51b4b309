// Starts the page, and joins its parts: the store, the queue, the views and the keys.
//
// A view has a `name`, a `section`, `keys` and `isEmpty`. `render` brings it up to date, `redraw`
// paints its canvases afresh, and `restart` follows a change of the filters. A view may also
// `prepare`, which chooses what it will show before anything asks whether it is empty, and
// `enter` tells it that the user has just come to it.

import { readAddress, writeAddress } from "./address.js";
import { Check } from "./check.js";
import { readTheme } from "./drawing.js";
import { isSingle } from "./dwell.js";
import { button, byId, element, markCurrent } from "./elements.js";
import { explainEmpty } from "./empty.js";
import { useKeys } from "./keys.js";
import { Learn } from "./learn.js";
import { clearAlert, hint, showAlert } from "./notices.js";
import { Overview } from "./overview.js";
import { Progress } from "./progress.js";
import { NO_STOP, Queue } from "./queue.js";
import { get } from "./server.js";
import { Sheet } from "./sheet.js";
import { Store } from "./store.js";
import { runTask } from "./tasks.js";
import { watchUndone } from "./undone.js";
import { nameOf, percent } from "./wording.js";

class App {
  #view;
  #previousView;
  #isRenderDue = false;
  // As of the last status.
  #hadProblems = false;
  #stuck = null;

  constructor(store) {
    this.store = store;
    this.queue = new Queue(store, () => {
      for (const view of this.views) view.restart();
      this.render();
    });
    this.progress = new Progress(store, this.queue);
    this.check = new Check(this);
    this.sheet = new Sheet(this);
    this.overview = new Overview(this);
    this.views = [this.check, this.sheet, this.overview, new Learn(this)];
    byId("tabs").append(...this.views.map((view) => button({}, () => this.show(view), view.name)));
    byId("download").addEventListener("click", (event) => isSingle(event) && this.#download());
    byId("blanks").addEventListener("click", () => this.showBlanks());
    byId("alert-close").addEventListener("click", () => clearAlert());

    store.on("edit", () => this.render());
    store.on("status", (status) => this.#renderStatus(status));
    store.on("edition", () => this.#repaint());
    store.on("refused", (refused) => this.#reportRefused(refused));
    store.on("outside", () => {
      this.queue.refresh();
      if (this.check.isEmpty) this.check.restart();
      this.render();
    });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#repaint());
    addEventListener("resize", readTheme);
    addEventListener("popstate", () => this.#followAddress());
    watchUndone(store);
    this.#followAddress();
    this.#renderStatus();
  }

  show(view) {
    if (view !== this.#view) {
      this.#previousView = this.#view;
      view.enter?.();
      hint();
    }
    this.#view = view;
    // Tokens that were added since the last view take their place in the queue.
    if (view !== this.check) this.queue.refresh();
    markCurrent(byId("tabs"), this.views.indexOf(view));
    useKeys({ ...view.keys, Everywhere: this.#commonKeys() });
    this.render();
  }

  open(token) {
    this.check.open(token);
    this.show(this.check);
  }

  /** Bring the page up to date, once, after whatever else the present event changes. */
  render() {
    if (this.#isRenderDue) return;
    this.#isRenderDue = true;
    queueMicrotask(() => {
      const view = this.#view;
      view.prepare?.();
      for (const other of this.views) other.section.hidden = other !== view || view.isEmpty;
      byId("preview").hidden = this.overview.section.hidden;
      byId("empty").hidden = !view.isEmpty;
      if (view.isEmpty) explainEmpty(this);
      else view.render();
      this.progress.render();
      this.#keepAddress();
      this.#isRenderDue = false;
    });
  }

  #keepAddress() {
    const token = this.#view === this.check && this.check.token;
    const place = { view: this.#view.name.toLowerCase(), ...this.queue.filters };
    writeAddress(place, token?.state && `${token.recording.index}.${token.number}`);
  }

  #followAddress() {
    const { view, token = "", ...filters } = readAddress();
    const differs = ([name, value]) => value !== (filters[name] ?? "");
    if (Object.entries(this.queue.filters).some(differs)) this.queue.filterBy(filters);
    const [recording, number] = token.split(".").map(Number);
    const named = this.store.recordings[recording]?.tokens.get(number);
    if (named?.state) this.check.open(named);
    this.show(this.views.find(({ name }) => name.toLowerCase() === view) ?? this.check);
    // An address that names what is not there is mended in place, so that Back can pass it.
    history.replaceState(null, "", "#");
  }

  #commonKeys() {
    const views = this.views.map((view, index) => [index + 1, () => this.show(view)]);
    return [
      [
        "Undo, redo",
        { z: () => this.#revisit(this.store.undo()), y: () => this.#revisit(this.store.redo()) },
      ],
      ["View", { ...Object.fromEntries(views), Escape: () => this.#escape() }],
      ["Filter", { "/": () => byId("filters").querySelector(":enabled").focus() }],
      ["Download the table", { t: (event) => isSingle(event) && byId("download").click() }],
      ["Light or dark", { i: () => this.#invert() }],
    ];
  }

  showBlanks() {
    this.queue.filterBy({ kind: NO_STOP });
    this.show(this.check);
  }

  #escape() {
    if (!clearAlert()) this.show(this.#previousView ?? this.#view);
  }

  /** Show where the step was made that has just been undone or redone. */
  #revisit(step) {
    if (step?.changes.length === 0) {
      hint("That change was refused or overwritten, so there is nothing of it to undo.");
    } else if (step?.sheet) {
      this.sheet.deal(step.sheet);
      this.show(this.sheet);
    } else if (step?.token.state) {
      this.open(step.token);
    }
  }

  #reportRefused(refused) {
    const [{ token, message }] = refused;
    const what =
      refused.length > 1
        ? `${refused.length} changes were`
        : `Your change to “${nameOf(token)}” was`;
    showAlert("save", `${what} not saved:`, message);
    if (this.#view === this.check && token.state) {
      this.check.open(token);
      this.check.enter();
    }
    this.render();
  }

  #renderStatus({ wasSaved } = {}) {
    const { stuck, problems, isBusy } = this.store;
    if (wasSaved) clearAlert("save");
    if (problems.length === 0 && this.#hadProblems) clearAlert("task");
    this.#hadProblems = problems.length > 0;
    if (!stuck) clearAlert("stuck");
    else if (stuck !== this.#stuck) {
      showAlert("stuck", "Your changes are kept, but not yet in their TextGrid:", stuck);
    }
    this.#stuck = stuck;
    this.progress.renderStatus();
    const { running, done, total } = this.store.tasks.table;
    byId("download").disabled = isBusy;
    byId("download").textContent = running
      ? `Measuring… ${percent(done / (total || 1))}`
      : "Download the table";
  }

  async #download() {
    const titles = { failure: "There is no table:", partial: "The table lacks some recordings:" };
    if (await runTask(this.store, "table", titles)) {
      element("a", { href: "api/table", download: "stops.csv" }).click();
    }
  }

  #invert() {
    const { style } = document.documentElement;
    const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
    style.colorScheme = style.colorScheme ? "" : other;
    this.#repaint();
  }

  #repaint() {
    readTheme();
    for (const view of this.views) view.redraw();
    this.render();
  }
}

try {
  readTheme();
  new App(new Store(await get("corpus")));
} catch (error) {
  byId("empty-title").textContent = "The tokens cannot be loaded";
  byId("empty-text").textContent = error.message;
}
