import type { Reply } from "../../app/client.ts";
import { UserError } from "../../core/errors.ts";
import { blamingTrust } from "../../project/untrusted.ts";
import { sayJson } from "../../terminal/output.ts";
import type { CliCommand, Json } from "../entry.ts";
import { settingOptions } from "../flags.ts";

export const validateCommand: CliCommand = {
  usage: "validate [backlog]",
  summary: "find whatever would stop a run",
  examples: ["whilly validate tasks.json"],
  options: [...settingOptions()],
  trust: "reads",
  action: (client, backlog, options) =>
    sayingIfInvalid(options, async () => (await import("../../app/plan.ts")).validate(client, backlog, options)),
};

/** A refusal is an answer too, for a program. */
export const sayingIfInvalid = ({ json }: Json, validate: () => Promise<Reply>): Promise<Reply> =>
  validate().catch((error: unknown) => {
    if (json && error instanceof UserError) sayJson({ valid: false, error: blamingTrust(error).message });
    throw error;
  });
