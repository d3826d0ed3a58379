import { exited } from "./stage.ts";

// Who plays in a run of the default loop. Each task's `kind` says how its agent or person behaves.

/** How an agent of these kinds ends its first try, after which whilly must get it going again, once. */
export const STUMBLES = {
  mumbles: { type: "finished", text: "Hm." },
  errs: { type: "error", kind: "transient", text: "529" },
  limited: { type: "limit", resets_at: new Date(1_005_000).toISOString() },
};

export function backlogCast(stage, { tasks }) {
  const { time, random, files } = stage;
  const kinds = Object.fromEntries(tasks.map(({ id, kind }) => [id, kind]));
  const counts = { launches: {}, prompts: {}, turns: {}, checks: {} };
  const tally = (table, id) => {
    table[id] = (table[id] ?? 0) + 1;
    return table[id];
  };

  function doTurn(folder, id) {
    const [kind, turn] = [kinds[id], tally(counts.turns, id)];
    const bad = { hopeless: "BROKEN", mends: turn === 1 && "BROKEN", clashes: turn === 1 && "CLASH" }[kind];
    files.set(`${folder}/${id}.txt`, bad || `work of ${id}`);
    if (kind !== "conflicts") return;
    const names = (files.get(`${folder}/list`) ?? "").split("\n").filter((line) => /^T\d+$/.test(line));
    files.set(`${folder}/list`, `${[...new Set([...names, id])].sort().join("\n")}\n`);
  }

  return {
    counts,

    async agent(terminal) {
      const id = terminal.env.WHILLY_TASK_ID;
      if (terminal.mark === null) tally(counts.launches, id);
      await time.sleep(5 + random.below(300));
      if (terminal.end) return;
      if (kinds[id] === "vanishes" && counts.launches[id] === 1) return terminal.finish({ type: "lost" });
      const stumble = STUMBLES[kinds[id]];
      if (stumble && tally(counts.prompts, id) === 1) {
        stage.tell(terminal, stumble);
        return terminal.argv[0] === "/one-shot" ? terminal.finish(exited(0)) : stage.fileEvent();
      }
      doTurn(terminal.cwd, id);
      await stage.report(terminal, "complete");
    },

    async command(terminal) {
      const { role, env } = terminal;
      if (role === "check" && !stage.isQueues(terminal) && !stage.isOnBase(terminal)) {
        // The checks of one place in the queue are known by the event that started them.
        const { run } = stage.state.plans.get("tasks").queue.get(env.WHILLY_TASK_ID) ?? {};
        if (run && tally(counts.checks, run) > 1) stage.breaches.push(`a check of ${env.WHILLY_TASK_ID} ran twice`);
      }
      await time.sleep(5 + random.below(100));
      if (role === "setup") terminal.finish(exited(0));
      else stage.check(terminal);
    },

    /** People answer each handoff once. */
    people() {
      for (const { task: id, person, turn } of stage.state.conversations.values()) {
        const { attempts } = stage.state.plans.get("tasks").tasks.get(id);
        if (!person || !turn || !files.has(`/handoff/${id}/prompt.md`) || (counts.turns[id] ?? 0) >= attempts) continue;
        doTurn(`/trees/tasks/task/${id}`, id);
        files.set(`/handoff/${id}/result.json`, '{"status":"complete"}');
        stage.fileEvent();
      }
    },
  };
}
