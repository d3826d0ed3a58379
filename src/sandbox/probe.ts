import { homedir } from "node:os";
import type { Settings } from "../config/schema.ts";
import { attempt, UserError } from "../core/errors.ts";
import { ISOLATIONS } from "../core/task.ts";
import { oneLine, shorten } from "../core/text.ts";
import { inTemporaryFolder } from "../system/disk.ts";
import { exec } from "../system/exec.ts";
import { builderOf, hiding, requireProgram, within } from "../system/walls.ts";

const TIMEOUT_MS = 120_000;

const FIXES = {
  bubblewrap:
    "It needs user namespaces. On Ubuntu 24.04 and later, give bwrap an AppArmor profile that allows userns. " +
    "Start a container with --security-opt seccomp=unconfined --security-opt systempaths=unconfined",
  seatbelt: "Seatbelt does not nest, so start whilly outside any other sandbox",
  container: "Correct sandbox_command, whose container must have git and /bin/sh",
};

/** Throws a `UserError` with the fix, unless a sandbox can start here with these settings. */
export const probeSandbox = (settings: Settings): Promise<void> =>
  probe(settings, ' Or do without: set sandbox = false, and permissions to "edits".');

/** Why no sandbox could start here, with the fix, for a person who has not turned it on. Null if one could. */
export const whyNoSandbox = async (settings: Settings): Promise<string | null> =>
  (await attempt(() => probe(settings, "")))?.message ?? null;

async function probe(settings: Settings, orElse: string): Promise<undefined> {
  const { isolation, opencode_server_url, sandbox_command: command } = settings;
  const refuse = (why: string) => new UserError(`${why}.${orElse}`);
  if (ISOLATIONS[isolation].inPlace)
    throw refuse(
      `The sandbox keeps tasks out of your folder, in which isolation = "${isolation}" has them work. Use "worktree"`,
    );
  if (opencode_server_url)
    throw refuse("The sandbox cannot confine the server at opencode_server_url. Remove that setting");
  if (command.length > 0 && !command.includes("{mounts}"))
    throw refuse('sandbox_command lacks the word "{mounts}", so its container would have no worktree. Add it');
  const builder = builderOf(command);
  if (builder === "bubblewrap") for (const name of ["bwrap", "socat", "setsid"]) requireProgram(name);

  const { code, err } = await inTemporaryFolder("probe", async (scratch) => {
    const walls = { cwd: scratch, scratch, mounts: hiding("/tmp", homedir()), command };
    const [program = "", ...args] = await within(walls, ["/bin/sh", "-c", "command -v git"]);
    return exec(program, args, { cwd: "/", timeoutMs: TIMEOUT_MS });
  });
  const fix = FIXES[builder];
  if (code !== 0) throw refuse(`The sandbox cannot start: ${shorten(oneLine(err), 300).replace(/\.$/, "")}. ${fix}`);
}
