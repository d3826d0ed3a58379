import * as z from "zod";
import type { ProgramAgent, Signal } from "../api/agent.ts";
import type { CommandAgentSettings } from "../config/schema.ts";
import { UserError } from "../core/errors.ts";
import { findProgram } from "../system/exec.ts";
import { announcesCompletion, marker } from "./marker.ts";
import { promptArgument } from "./prompt-argument.ts";
import { RESULT_EXAMPLE, usageSchema } from "./result-file.ts";

const lineSchema = z.looseObject({ type: z.string(), text: z.string().optional(), resets_at: z.string().optional() });

/** Any program, from an `[agents.<name>]` table. It speaks through the result file and the signal file. */
export function commandAgent(name: string, settings: CommandAgentSettings, root: string): ProgramAgent {
  const [program = "", ...args] = settings.command;
  return {
    type: "program",
    interactive: settings.interactive,

    async preflight() {
      if (findProgram(program, root)) return;
      const fix = `Install it, make it executable, or correct command under [agents.${name}] in whilly.toml.`;
      throw new UserError(`The agent "${name}" runs ${program}, which was not found as an executable. ${fix}`);
    },

    howToReport: (_, mailbox) =>
      `When you have finished, write ${RESULT_EXAMPLE} to ${mailbox.result}. ` +
      'If you cannot finish, the status is "failed", "blocked" (an outside obstacle) or "human_loop" (a person must ' +
      `decide), and the message says why. If you cannot write that file, print ${marker("COMPLETE")} and exit instead.`,

    command(briefing) {
      const values = { "{prompt}": promptArgument(briefing), "{prompt_file}": briefing.mailbox.prompt };
      const filled = args.map((arg) => arg.replace(/\{prompt(_file)?\}/g, (found) => values[found as "{prompt}"]));
      // A relative path means the user's copy of the program, not the one that the agent could edit.
      return [findProgram(program, root) ?? program, ...filled];
    },

    readSignal,

    readOutput: (output, prompt) => (announcesCompletion(output, prompt) ? { status: "complete", message: "" } : null),
  };
}

function readSignal(json: unknown): Signal[] {
  const line = lineSchema.safeParse(json).data;
  switch (line?.type) {
    case "working":
      return [{ type: "working" }];
    case "waiting":
      return [{ type: "waiting", need: { kind: "question", text: line.text || "The agent is waiting for you." } }];
    case "limit": {
      const text = `The agent has hit a usage limit${line.resets_at ? `, which resets at ${line.resets_at}` : ""}.`;
      return [{ type: "waiting", need: { kind: "limit", text } }];
    }
    case "usage": {
      const usage = usageSchema.safeParse(line).data;
      return usage ? [{ type: "usage", usage }] : [];
    }
    default:
      return [];
  }
}
