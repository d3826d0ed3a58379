import type { lock } from "../../app/lock.ts";
import { clockTime, duration } from "../../core/text.ts";
import type { CliCommand } from "../entry.ts";

export const lockCommand: CliCommand = {
  usage: "lock",
  summary: "show who holds this repository's lock",
  examples: ["whilly lock", "whilly lock --json"],
  trust: "needless",
  async action(client) {
    const found = (await import("../../app/lock.ts")).lock(client);
    return { data: found.data, text: describe(found).filter(Boolean).join("\n") };
  },
};

function describe({ data, paused, crashedPid }: ReturnType<typeof lock>) {
  const { holder, pid, backlog, session } = data;
  const sinceMs = data.since && Date.parse(data.since);
  const since = sinceMs ? `, since ${clockTime(sinceMs, Date.now())} (${duration(Date.now() - sinceMs)})` : "";
  if (holder === "run")
    return [
      `The lock is held by pid ${pid}: a run of ${backlog}${since}${paused ? ", now paused" : ""}.`,
      session && `Its tmux session is ${session}.`,
      `To watch it: whilly ${session ? "attach" : "panel"}\nTo stop it:  whilly stop`,
    ];
  if (holder === "command")
    return [
      `The lock is held by ${pid === null ? "" : `pid ${pid}: `}a one-off command such as whilly merge, or a run that is starting${since}.`,
      "It lets go when it is done. To stop it: whilly stop",
    ];
  if (!data.last_holder_died) return ["The lock is free."];
  return [
    `The lock is free. The last holder${crashedPid ? `, the run with pid ${crashedPid},` : ""} died without releasing it.`,
    "There is nothing to clear, since the lock dies with its process.",
    crashedPid && "To go on with that run: whilly resume",
  ];
}
