import * as z from "zod";
import { EXIT, messageOf } from "../../core/errors.ts";
import { blamingTrust } from "../../project/untrusted.ts";
import { answerCall, call } from "../../system/exec.ts";
import { whillyArgv } from "../../system/package.ts";
import type { Reply } from "../client.ts";
import type { ActionInput, RunOffering, TaskOffering } from "./action.ts";
import { actionInput } from "./action.ts";
import { REVIEWING } from "./on-review.ts";
import { RUNNING } from "./on-run.ts";
import { STEERING } from "./on-task.ts";

export const TASK_ACTIONS: Record<keyof typeof REVIEWING | keyof typeof STEERING, TaskOffering> = {
  ...REVIEWING,
  ...STEERING,
};
export const RUN_ACTIONS: Record<keyof typeof RUNNING, RunOffering> = RUNNING;
export const ACTIONS = { ...TASK_ACTIONS, ...RUN_ACTIONS };
export type ActionName = keyof typeof ACTIONS;

const actionName = z.enum(Object.keys(ACTIONS) as ActionName[]);

const order = z.object({ name: actionName, input: actionInput });

/**
 * Has a process of its own carry the action out, in the repository's folder. A client that serves many repositories
 * so keeps one's trust and settings from another, and may end before the action does.
 */
export async function actApart(root: string, name: ActionName, input: ActionInput): Promise<Reply> {
  const [node = "", ...args] = whillyArgv("act");
  const { value, err } = await call(node, args, root, JSON.parse(JSON.stringify({ name, input })));
  return (value as Reply | undefined) ?? { text: err, exitCode: EXIT.bug, refused: true };
}

/** `whilly act`: the process that `actApart` starts. */
export const act = (folder: string): Promise<void> =>
  answerCall(async (request): Promise<Reply> => {
    const { name, input } = order.parse(request);
    const told: string[] = [];
    const reply = await ACTIONS[name]
      .give({ folder, tell: (line) => told.push(line) }, input)
      .catch((error): Reply => ({ text: messageOf(blamingTrust(error)), exitCode: EXIT.failed, refused: true }));
    return JSON.parse(JSON.stringify({ ...reply, notes: [...told, ...(reply.notes ?? [])] }));
  });
