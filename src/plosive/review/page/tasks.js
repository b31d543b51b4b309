// Work that the server does in the background: learning, measuring again, and making the table.

import { clearAlert, showAlert } from "./notices.js";
import { post } from "./server.js";

const started = new Set();

/**
 * Start a task, and resolve to its result once it is done. If it fails, the user is told under
 * the title `failure`, and the result is null, as it is if the task is under way. What it left out
 * is told under the title `partial`. Meanwhile `store.tasks[name]` has its progress.
 */
export async function runTask(store, name, { failure, partial }) {
  if (started.has(name)) return null;
  started.add(name);
  clearAlert("task");
  try {
    await store.saved();
    const { run } = await post(`tasks/${name}`);
    store.sync();
    for (;;) {
      await store.nextStatus();
      if (store.failure) throw store.failure;
      const task = store.tasks[name];
      if (task.run < run || task.running) continue;
      if (task.error) throw new Error(task.error);
      const { problems } = task.result;
      if (problems.length > 0) showAlert("task", partial, problems.join(" "));
      return task.result;
    }
  } catch (error) {
    showAlert("task", failure, error.message);
    return null;
  } finally {
    started.delete(name);
  }
}
