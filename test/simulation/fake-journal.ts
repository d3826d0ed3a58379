import { evolve } from "../../src/core/fold/index.ts";
import { emptyState } from "../../src/core/state.ts";

/**
 * The journal without SQLite, which would be most of a run's time. As with the real one, each opening folds the stored
 * text afresh, so nothing that JSON drops and nothing of a dead controller's memory reaches the next.
 */
export function fakeJournal(time) {
  const [rows, events, inbox] = [[], [], []];

  function open() {
    const [state, listeners] = [emptyState(), []];
    for (const row of rows) evolve(state, JSON.parse(row));
    return {
      state,
      listen: (listener) => void listeners.push(listener),
      append(added) {
        for (const body of added) {
          rows.push(`{"seq":${rows.length + 1},"atMs":${time.now},${JSON.stringify(body).slice(1)}`);
          const event = JSON.parse(rows.at(-1));
          events.push(event);
          evolve(state, event);
          for (const listener of listeners) listener(event);
        }
      },
      post: (holder, command) => inbox.push({ id: inbox.length + 1, holder, command }),
      inbox: (holder, afterId) => inbox.slice(afterId).filter((posted) => posted.holder === holder),
      snapshotIfDue() {},
    };
  }
  return { open, events };
}
