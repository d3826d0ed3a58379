import { mailboxIn } from "../agents/mailbox.ts";
import { parseResult } from "../agents/result-file.ts";
import { ownFiles } from "../config/places.ts";
import { UserError } from "../core/errors.ts";
import { taskOf } from "../core/queries.ts";
import { choosePlan } from "../core/select.ts";
import type { State } from "../core/state.ts";
import { REPORT_STATUSES } from "../core/task.ts";
import { listed } from "../core/text.ts";
import { isRunning } from "../journal/reader.ts";
import { disk, touch } from "../system/disk.ts";
import { normalKey } from "../system/json.ts";
import { say, sayJson } from "../terminal/output.ts";
import { table } from "../terminal/table.ts";
import { taskView } from "../views/view.ts";
import { requirePerson } from "./ask.ts";
import { here } from "./here.ts";
import { textOf } from "./input.ts";
import { NoSuch } from "./no-such.ts";

type Handoff = ReturnType<typeof openHandoffs>[number];

export function list(options: { json?: boolean }): void {
  const handoffs = openHandoffs(here().state);
  if (options.json) sayJson({ handoffs });
  else if (handoffs.length === 0) say("No handoff is open.");
  else {
    const note = ({ problem, answered, worktree }: Handoff) => problem ?? (answered ? "answered" : (worktree ?? ""));
    const rows = handoffs.map((handoff) => [handoff.id, handoff.status, handoff.title, note(handoff)]);
    say(table([["ID", "STATUS", "TITLE", "WORKTREE"], ...rows]));
  }
}

export function show(id: string, options: { json?: boolean; plan?: string }): void {
  const handoff = find(here().state, id, options.plan);
  const prompt = disk.read(handoff.prompt_file) ?? "The prompt file is missing. The next run writes it again.";
  if (options.json) sayJson({ ...handoff, prompt });
  else say([prompt.trimEnd(), handoff.problem].filter(Boolean).join("\n\n"));
}

interface CompleteOptions {
  status: string;
  message?: string;
  costUsd?: string;
  inputTokens?: string;
  outputTokens?: string;
  numTurns?: string;
  durationS?: string;
  plan?: string;
}

/** Writes the result file, just as the person could by hand. The controller takes it from there. */
export async function complete(id: string, options: CompleteOptions): Promise<void> {
  requirePerson("A handoff");
  const status = REPORT_STATUSES.find((known) => known === normalKey(options.status));
  if (!status) throw new NoSuch(`--status is "${options.status}". Choose from: ${REPORT_STATUSES.join(", ")}.`);
  const usage = {
    cost_usd: amount("--cost-usd", options.costUsd),
    input_tokens: amount("--input-tokens", options.inputTokens, { whole: true }),
    output_tokens: amount("--output-tokens", options.outputTokens, { whole: true }),
    num_turns: amount("--num-turns", options.numTurns, { whole: true }),
  };
  const duration_s = amount("--duration-s", options.durationS);
  const { root, state } = here();
  const { result_file } = find(state, id, options.plan);
  const message = options.message === "-" ? await textOf(["-"], "message") : (options.message ?? "");
  const used = Object.values(usage).some((value) => value !== undefined);
  const result = { status, message, duration_s, usage: used ? usage : undefined };
  disk.write(result_file, `${JSON.stringify(result, null, 2)}\n`);
  touch(ownFiles(root).wake);
  say(`${id} is reported as ${status}.${isRunning(root, state) ? "" : " No run is going; whilly resume takes it up."}`);
}

function amount(flag: string, text: string | undefined, { whole = false } = {}): number | undefined {
  if (text === undefined) return undefined;
  const value = text.trim() ? Number(text) : Number.NaN;
  if (value >= 0 && (whole ? Number.isSafeInteger(value) : Number.isFinite(value))) return value;
  throw new UserError(`${flag} is "${text}". It should be ${whole ? "a whole number" : "a number, such as 0.25"}.`);
}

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
  const open = openHandoffs(state).filter((handoff) => planName === undefined || handoff.plan === plan);
  const named = open.filter((handoff) => handoff.id === id);
  const found = named.find((handoff) => handoff.plan === plan) ?? named[0];
  if (found) return found;
  const others = open.length > 0 ? `These are open: ${listed(open.map((handoff) => handoff.id))}.` : "None is open.";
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
