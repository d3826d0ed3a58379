import * as z from "zod";
import { SETTINGS_FILE } from "../../config/places.ts";
import { type ListKey, saveToList } from "../../config/save-to-list.ts";
import { assertDefined, EXIT, UserError } from "../../core/errors.ts";
import { type EventBody, REPOSITORY, scoped } from "../../core/events.ts";
import { loopbackPorts } from "../../core/hosts.ts";
import { message } from "../../core/messages/index.ts";
import type { Message } from "../../core/messages/message.ts";
import { openRequests, planOf } from "../../core/queries.ts";
import { denialText, describeWanted, type RequestAnswer } from "../../core/requests.ts";
import type { TaskState } from "../../core/state.ts";
import type { Need } from "../../core/task.ts";
import { listed } from "../../core/text.ts";
import { refuseIf, WHY_NOT } from "../../core/why-not.ts";
import { allowEntryFor } from "../../guard/allow-entry.ts";
import { sanitize, withAttachment } from "../attachments.ts";
import { allows, answerByAllow } from "../conversations/requests.ts";
import { attachment, type CommandContext, taskHandler } from "./handler.ts";

/** A need that `permit` and `deny` answer. */
interface Answerable {
  /** Such as "run `npm install`". */
  wanted: string;
  /** What `--always` saves. It throws a `UserError` if there is nothing narrow enough. */
  always(): { key: ListKey; values: string[] };
  /** The events that end the need. They must add `message` to the task's `handledRequests`. */
  events(answer: Pick<RequestAnswer, "verdict" | "note"> & { by: string; message: string }): EventBody[];
  /** Resolves once the answer has got where it goes: to null, or to why it could not. */
  arrival(verdict: RequestAnswer["verdict"]): Promise<Message | null>;
}

type RequestHandler = (context: CommandContext, task: TaskState, source: string, need: Need) => Answerable;

const agentRequest: RequestHandler = ({ terminals, job }, task, source, need) => {
  const terminal = assertDefined(terminals.find(task, source));
  const request = assertDefined(need.request);
  const asked = assertDefined(need.asked);
  return {
    wanted: describeWanted(asked),
    always() {
      if (terminal.agent?.reads) throw new UserError(message("always_for_reader", { task: task.task }).text);
      if (!("command" in asked))
        throw new UserError(message("always_for_tool", { task: task.task, tool: asked.tool }).text);
      return { key: "allow", values: [entryFor(task, asked.command)] };
    },
    events: ({ verdict, note, ...given }) => [
      {
        type: "request_answered",
        terminal: terminal.id,
        request,
        answer: { request: asked, verdict, note },
        ...given,
      },
    ],
    async arrival() {
      const stage = () => terminal.answers.get(request)?.stage;
      await job.until(() => stage() !== "recorded" || terminals.find(task, source) !== terminal);
      return stage() === "missed" ? message("answer_missed", { task: task.task }) : null;
    },
  };
};

/** A check, a set-up or an agent has failed for want of these hosts. Either answer lets its task go on. */
const hostRequest: RequestHandler = ({ terminals, world }, task, source, need) => {
  const { entries: hosts } = z.object({ entries: z.array(z.string()) }).parse(need.params);

  return {
    wanted: `reach ${listed(hosts)}`,
    always: () => ({ key: "sandbox_hosts", values: hosts }),
    events({ verdict, note, by, message: id }) {
      const text =
        verdict === "permit" ? `You may now reach ${listed(hosts)}. Go on with your task.` : denialText({ note });
      return [
        { type: "hosts_answered", hosts, verdict, by, message: id },
        { type: "need_cleared", source },
        ...(need.kind === "blocked" || note
          ? [{ type: "message_queued" as const, message: { id: world.newId(), kind: "steer" as const, text } }]
          : []),
      ];
    },
    async arrival(verdict) {
      const own = terminals.find(task, source);
      if (!own || verdict !== "permit") return null;
      // A port of this machine is relayed from a launch on. The agent's next one continues its conversation.
      if (loopbackPorts(hosts).length > 0) await terminals.close(own);
      else for (const host of hosts) world.sandbox?.permit(own.id, host);
      return null;
    },
  };
};

/** By the kind of the need, which has a `request`. */
const KINDS: Partial<Record<Need["kind"], RequestHandler>> = {
  permission: agentRequest,
  fault: hostRequest,
  blocked: hostRequest,
};

function entryFor({ task }: TaskState, line: string): string {
  const named = allowEntryFor(line);
  if (named && "tooWide" in named) throw new UserError(message("always_too_wide", { task, start: named.tooWide }).text);
  if (named && allows([named.entry], line)) return named.entry;
  throw new UserError(message("always_not_plain", { task }).text);
}

/** `request` is the one that the client has seen, or null if it saw none. Asked again with the same note, it only reports. */
export const answer = taskHandler(
  {
    request: z.string().nullable(),
    verdict: z.enum(["permit", "deny"]),
    always: z.boolean(),
    by: z.string(),
    message: attachment,
  },
  (context, task, { request, verdict, always, by, message: name }) =>
    withAttachment(context, name, async (left) => {
      const { journal } = context;
      if (task.handledRequests.has(name)) return `${task.task} has your answer.`;
      refuseIf(WHY_NOT.answer(task, journal.state, request));
      const [source, need] = assertDefined(openRequests(task).find(([, open]) => open.request === request));
      const { wanted, ...answerable } = assertDefined(KINDS[need.kind])(context, task, source, need);
      const saved = always ? answerable.always() : null;
      if (saved) for (const value of saved.values) save(context, task, { key: saved.key, value });
      journal.append(
        scoped(task, ...answerable.events({ verdict, note: sanitize(context, left ?? ""), by, message: name })),
      );
      if (saved) answerOthers(context);
      const missed = await answerable.arrival(verdict);
      const lines = [
        missed?.text ?? `${task.task} ${verdict === "permit" ? "may" : "may not"} ${wanted}.`,
        saved &&
          `Saved ${saved.values.map((value) => `"${value}"`).join(", ")} to ${saved.key} in ${SETTINGS_FILE}. It holds from now on, for running agents too.`,
      ];
      return {
        exitCode: missed ? EXIT.failed : EXIT.ok,
        text: lines.filter(Boolean).join("\n"),
        data: { task: task.task, request, verdict, wanted, saved: saved && { ...saved, file: SETTINGS_FILE } },
      };
    }),
);

function save(
  { journal, places, settings, terminals, world }: CommandContext,
  task: TaskState,
  saved: { key: ListKey; value: string },
): void {
  saveToList(places.root, planOf(journal.state, task)?.flags ?? {}, saved.key, saved.value);
  // In place, because every part of the run has this very list.
  const list: string[] = settings[saved.key];
  if (list.includes(saved.value)) return;
  list.push(saved.value);
  if (saved.key === "sandbox_hosts") for (const { id } of terminals.all) world.sandbox?.permit(id, saved.value);
  journal.append(scoped(REPOSITORY, { type: "setting_extended", ...saved }));
}

/** Other agents may be waiting for the same. */
function answerOthers({ journal, terminals, mailboxes, services }: CommandContext): void {
  for (const terminal of terminals.all) {
    const conversation = journal.state.conversations.get(terminal.owner);
    const need = conversation && mailboxes.needOf(conversation);
    const events = need && answerByAllow(services, terminal, need, Boolean(mailboxes.programOf(conversation)?.watched));
    if (events) journal.append(scoped(terminal, ...events));
  }
}
