import { CommanderError } from "commander";
import { type Refusals, refusalIn, translate } from "../compat/command-line.ts";
import { EXIT, messageOf, UserError } from "../core/errors.ts";
import { blamingTrust } from "../project/untrusted.ts";
import { warn } from "../terminal/output.ts";
import { buildProgram, commandNames, ENTRIES, isCommand } from "./program.ts";
import { clientFor } from "./reply.ts";

// A reader that has gone, such as `head` or a closed terminal, must not take a run down with it.
process.stdout.on("error", () => {});

process.stderr.on("error", () => {});

let refusals: Refusals | undefined;
main().catch(fail);

async function main(): Promise<void> {
  const line = translate(process.argv.slice(2), ENTRIES);
  refusals = line.refusals;
  const [first, second] = line.args;
  const program = buildProgram();
  if (first === undefined) await (await import("./welcome.ts")).welcome(clientFor({}), () => program.outputHelp());
  else {
    if (!first.startsWith("-") && !isCommand(first)) (await import("./typo.ts")).requireBacklog(first, commandNames());
    if (first === "help" && second && !second.startsWith("-") && !isCommand(second)) {
      throw (await import("./typo.ts")).noSuchCommand(second, commandNames());
    }
    await program.parseAsync(line.args, { from: "user" });
  }
}

function fail(error: unknown): void {
  const refused = refusals?.[refusalIn(error)] ?? EXIT.badInput;
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.ok : refused;
  else if (error instanceof UserError) {
    warn(`whilly: ${blamingTrust(error).message}`);
    process.exitCode = error.exitCode ?? refused;
  } else {
    warn(`whilly stopped: ${process.env.WHILLY_DEBUG && error instanceof Error ? error.stack : messageOf(error)}`);
    warn("Worktrees and branches are kept, and `whilly resume` continues a run. WHILLY_DEBUG=1 shows the stack.");
    // Work in the background may still be waiting on the controller that has just failed.
    process.exit(EXIT.bug);
  }
}
