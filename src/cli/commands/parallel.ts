import { UserError } from "../../core/errors.ts";
import type { CliCommand } from "../entry.ts";

export const parallelCommand: CliCommand = {
  usage: "parallel <n>",
  summary: "change how many tasks work at once, for this run",
  examples: ["whilly parallel 5"],
  async action(client, n: string) {
    if (!/^[1-9]\d{0,5}$/.test(n.trim())) throw new UserError(`"${n}" should be a whole number, 1 or more.`);
    return (await import("../../app/steering.ts")).parallel(client, { max: Number(n) });
  },
};
