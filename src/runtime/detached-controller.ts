import * as z from "zod";
import { clockTime } from "../core/text.ts";
import { readState } from "../journal/reader.ts";
import { preflight } from "../project/preflight.ts";
import { loadProject } from "../project/project.ts";
import { endingsSince } from "./endings.ts";
import { control } from "./foreground.ts";
import { inTurn } from "./in-turn.ts";

const sessionRequest = z.object({
  paths: z.array(z.string()).min(1),
  /** Where the journal stood when they were asked for. The runs that end after it show how far they have got. */
  sinceSeq: z.int(),
  flags: z.record(z.string(), z.unknown()),
  socket: z.string().optional(),
  /** The person who started the run is about to attach. */
  awaited: z.boolean(),
});
export type SessionRequest = z.output<typeof sessionRequest>;

/** The controller of a detached run. The launcher starts it again if it crashes. */
export async function detachedController(json: string): Promise<void> {
  const { paths, sinceSeq, flags, socket, awaited } = sessionRequest.parse(JSON.parse(json));
  const root = process.cwd();
  const restarted = Boolean(process.env.WHILLY_RESTARTED);
  // The person may have stopped the run, or taken it up themselves, since the crash.
  const ended = restarted ? endingsSince(root, sinceSeq) : [];
  const { run } = readState(root);
  if (restarted && ended.length === 0 && (!run || run.end)) return;
  const project = await loadProject(root, flags);
  if (restarted)
    project.warnings.push(
      `The controller crashed, and was started again at ${clockTime(Date.now(), Date.now())}. It goes on where it was.`,
    );
  await inTurn(project, paths, ended, async ({ path, follows, last, onHeld }) => {
    // Between two backlogs nobody holds the lock, and `whilly stop` would find nothing to stop. So nothing slow is done.
    if (!follows) await preflight(project, path);
    const request = { path, wait: last, restarted: restarted || follows };
    await control(project, request, { insideSocket: socket, keepSession: awaited || !last }, onHeld);
  });
}
