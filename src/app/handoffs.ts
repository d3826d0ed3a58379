import { mailboxIn } from "../agents/mailbox.ts";
import { parseResult } from "../agents/result-file.ts";
import { ownFiles } from "../config/places.ts";
import { NoSuch, UserError } from "../core/errors.ts";
import { taskOf } from "../core/queries.ts";
import { choosePlan, idsStartingWith } from "../core/select.ts";
import type { State } from "../core/state.ts";
import type { Report } from "../core/task.ts";
import { listed } from "../core/text.ts";
import { isRunning } from "../journal/reader.ts";
import { disk, touch } from "../system/disk.ts";
import { taskView } from "../views/view.ts";
import type { Client, TaskTarget } from "./client.ts";
import { open } from "./client.ts";
import { command } from "./command.ts";

export type Handoff = ReturnType<typeof openHandoffs>[number];

export const handoffs = (client: Client): Handoff[] => openHandoffs(open(client).state);

export function handoffWithPrompt(client: Client, { id, plan }: TaskTarget) {
  const handoff = find(open(client).state, id, plan);
  return {
    ...handoff,
    prompt: disk.read(handoff.prompt_file) ?? "The prompt file is missing. The next run writes it again.",
  };
}

/** As in a result file. */
export type HandoffResult = Pick<Report, "status" | "message"> & {
  duration_s?: number;
  usage?: Record<string, number | undefined>;
};

/** Writes the result file, just as the person could by hand. The controller takes it from there. */
export const completeHandoff = command(
  { decision: "A handoff" },
  async ({ root, state }, { id, plan, result }: TaskTarget & { result: HandoffResult }) => {
    disk.write(find(state, id, plan).result_file, `${JSON.stringify(result, null, 2)}\n`);
    touch(ownFiles(root).wake);
    const next = isRunning(root, state) ? "" : " No run is going; whilly resume takes it up.";
    return { text: `${id} is reported as ${result.status}.${next}` };
  },
);

function openHandoffs(state: State) {
  return [...state.conversations.values()].flatMap(({ folder, turn, ...conversation }) => {
    const mailbox = mailboxIn(folder);
    const task = taskOf(state, conversation);
    if (!task?.execution || !(task.execution.byPerson || conversation.person) || !turn || turn.report) return [];
    const { id, title, status, worktree } = taskView(state, task);
    const result = disk.read(mailbox.result);
    const problem = result === null ? null : faultIn(result, mailbox.result);
    const files = { prompt_file: mailbox.prompt, result_file: mailbox.result };
    return { id, plan: task.plan, title, status, worktree, ...files, answered: result !== null && !problem, problem };
  });
}

function find(state: State, id: string, planName: string | undefined): Handoff {
  const plan = choosePlan(state, planName)?.plan;
  const all = openHandoffs(state).filter((handoff) => planName === undefined || handoff.plan === plan);
  const isWhole = [...state.plans.values()].some(({ tasks }) => tasks.has(id));
  const [whole = id, other] = isWhole
    ? []
    : idsStartingWith(
        id,
        all.map((handoff) => handoff.id),
      );
  const named = all.filter((handoff) => handoff.id === (other ? id : whole));
  const found = named.find((handoff) => handoff.plan === plan) ?? named[0];
  if (found) return found;
  const others = all.length > 0 ? `These are open: ${listed(all.map((handoff) => handoff.id))}.` : "None is open.";
  throw new NoSuch(`There is no open handoff for "${id}". ${others}`);
}

function faultIn(result: string, file: string): string | null {
  try {
    parseResult(result, file);
    return null;
  } catch (error) {
    if (error instanceof UserError) return error.message;
    throw error;
  }
}
