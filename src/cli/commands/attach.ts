import type { CliCommand } from "../entry.ts";
import { planOption } from "../flags.ts";

export const attachCommand: CliCommand = {
  usage: "attach [id]",
  forTasks: "underWay",
  summary: "go to the run's tmux session, or to one task's pane",
  examples: ["whilly attach", "whilly attach T-1"],
  options: [planOption()],
  trust: "inspects",
  plain: true,
  action: async (client, id, options) => (await import("../session.ts")).attachTo(client, { ...options, id }),
};
