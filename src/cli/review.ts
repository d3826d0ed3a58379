import { randomUUID } from "node:crypto";
import { userInfo } from "node:os";
import { ownFiles } from "../config/places.ts";
import { messageFile } from "../controller/courier.ts";
import { EXIT, UserError } from "../core/errors.ts";
import type { Decision } from "../core/task.ts";
import { probeGit } from "../git/discover.ts";
import { isRunning } from "../journal/reader.ts";
import { disk } from "../system/disk.ts";
import { type PlanOption, requireTask } from "./arguments.ts";
import { ask, here } from "./ask.ts";
import { textOf } from "./input.ts";
import { say } from "./output.ts";

/** `words` are the note or the comment. A lone dash reads it from stdin. */
export async function decide(
  verdict: Decision["verdict"],
  id: string,
  words: string[],
  options: PlanOption,
): Promise<void> {
  if (process.env.WHILLY_TASK_ID !== undefined) {
    throw new UserError("A review is a person's to decide, and this is the environment of a task's agent or command.");
  }
  const at = here();
  const { plan, task } = requireTask(at.state, id, options.plan);
  const text = words.length > 0 ? await textOf(words, verdict === "commented" ? "comment" : "note") : "";
  const by = (await probeGit(at.root)).identity ?? userInfo().username;
  const message = randomUUID().slice(0, 8);
  disk.write(messageFile(ownFiles(at.root).run, message), text);
  const { exitCode } = await ask(at, { type: "decide", plan, task, verdict, by, message });
  if (exitCode === EXIT.ok && !isRunning(at.root, at.state)) say("No run is going; whilly resume takes it up.");
}
