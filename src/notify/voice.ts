import type { Notifier } from "../ports/notifier.ts";
import { exec, findProgram } from "../system/exec.ts";

const TIMEOUT_MS = 10_000;

/** Says the title aloud, on macOS only. */
export function voice(platform: NodeJS.Platform): Notifier | null {
  if (platform !== "darwin") return null;
  return async ({ title, repository }) => {
    const program = findProgram("say", repository);
    // `say` obeys commands in double square brackets.
    if (program) await exec(program, [], { input: `whilly: ${title.replace(/[[\]]/g, " ")}`, timeoutMs: TIMEOUT_MS });
  };
}
