import { filesIn } from "./fake-disk.ts";

/** The one check of the simulated project: no broken file, no conflict left in, and not both halves of a clash. */
export const isGreen = (content) =>
  !Object.values(content).some((text) => text.includes("BROKEN") || text.includes("<<<<<<<")) &&
  Object.values(content).filter((text) => text === "CLASH").length < 2;

/** What an agent or a person of each kind does to the worktree on their nth turn. */
export function doTurn(files, folder, id, kind, turn) {
  const own = `${folder}/${id}.txt`;
  const bad = { hopeless: "BROKEN", mends: turn === 1 && "BROKEN", clashes: turn === 1 && "CLASH" }[kind];
  files.set(own, bad || `work of ${id}`);
  if (kind !== "conflicts") return;
  const names = (files.get(`${folder}/list`) ?? "").split("\n").filter((line) => /^T\d+$/.test(line));
  files.set(`${folder}/list`, `${[...new Set([...names, id])].sort().join("\n")}\n`);
}

/** How an agent of these kinds ends its first try, after which whilly must get it going again, once. */
export const STUMBLES = {
  mumbles: { type: "finished", text: "Hm." },
  errs: { type: "error", kind: "transient", text: "529" },
  limited: { type: "limit", resets_at: new Date(1_005_000).toISOString() },
};

/** Terminals whose programs are scripts on the simulated clock. They go on whether or not a controller lives. */
export function fakeHost({ time, random, files, kinds, fileEvent }) {
  const terminals = new Map();
  const counts = { launches: {}, prompts: {}, turns: {}, checks: {}, costUsd: 0 };
  const tally = (table, id) => {
    table[id] = (table[id] ?? 0) + 1;
    return table[id];
  };

  function end(terminal, how) {
    terminal.end ??= how;
    fileEvent();
  }

  async function agentTurn(terminal) {
    const { env, cwd, argv } = terminal;
    const id = env.WHILLY_TASK_ID;
    await time.sleep(5 + random.below(300));
    if (terminal.end) return;
    if (kinds[id] === "vanishes" && counts.launches[id] === 1) return end(terminal, { type: "lost" });
    const tell = (signal) =>
      files.set(env.WHILLY_SIGNAL_FILE, `${files.get(env.WHILLY_SIGNAL_FILE) ?? ""}${JSON.stringify(signal)}\n`);
    const stumble = STUMBLES[kinds[id]];
    if (stumble && tally(counts.prompts, id) === 1) {
      tell(stumble);
      return argv[0] === "/one-shot" ? end(terminal, { type: "exited", code: 0 }) : fileEvent();
    }
    doTurn(files, cwd, id, kinds[id], tally(counts.turns, id));
    counts.costUsd += 0.25;
    tell({ type: "usage", cost_usd: 0.25 });
    files.set(env.WHILLY_RESULT_FILE, '{"status":"complete"}');
    fileEvent();
    await time.sleep(random.below(20));
    if (argv[0] === "/one-shot") end(terminal, { type: "exited", code: 0 });
  }

  async function command(terminal) {
    if (terminal.role === "check" && terminal.cwd.includes("/task/")) tally(counts.checks, terminal.env.WHILLY_TASK_ID);
    await time.sleep(5 + random.below(100));
    end(terminal, { type: "exited", code: terminal.role === "setup" || isGreen(filesIn(files, terminal.cwd)) ? 0 : 1 });
  }

  const host = {
    launch(launch) {
      const terminal = { ...launch, end: null, mark: null };
      terminals.set(launch.id, terminal);
      if (launch.role === "agent") tally(counts.launches, launch.env.WHILLY_TASK_ID);
      void (launch.role === "agent" ? agentTurn(terminal) : command(terminal));
      return `%${launch.id}`;
    },
    survey: (ids) => new Map(ids.filter((id) => terminals.get(id)?.end === null).map((id) => [id, `%${id}`])),
    endOf: (id) => (terminals.has(id) ? terminals.get(id).end : { type: "lost" }),
    paste(id, { mark }) {
      const terminal = terminals.get(id);
      if (terminal.mark === mark) return;
      terminal.mark = mark;
      void agentTurn(terminal);
    },
    close(id) {
      if (terminals.has(id)) terminals.get(id).end ??= { type: "lost" };
      terminals.delete(id);
    },
  };
  return { host, terminals, counts };
}
