import * as z from "zod";
import type { Settings } from "../../config/schema.ts";
import { ServiceError } from "../../core/errors.ts";
import type { Status } from "../../core/task.ts";
import { listed, oneLine, plain, shorten } from "../../core/text.ts";
import type { Note, Tracker } from "../../ports/tracker.ts";
import { Jira, Rejection } from "./client.ts";
import { adviceOn, filledIn, givenFor, isSame, screenShape } from "./screen.ts";
import { commentsOn, statusShape } from "./ticket.ts";

const MAX_REPORT_CHARS = 4000;

/** `merged` is `jira_transition_to`. */
const USUAL: Record<Exclude<Status, "merged">, string> = {
  pending: "To Do",
  in_progress: "In Progress",
  done: "In Review",
  failed: "Failed",
  skipped: "Cancelled",
  blocked: "Blocked",
  human_loop: "Waiting for Customer",
};

/** On a service desk their usual names would cancel the customer's request, or say that it waits for the customer. */
const FOR_THE_TEAM: Status[] = ["skipped", "human_loop"];
const WITHOUT_CUSTOMERS = ["software", "business", "product_discovery"];

/** Only a service desk heeds it, so every comment has it, and nothing depends on telling what a project is. */
const INTERNAL = { key: "sd.public.comment", value: { internal: true } };

const current = z.object({
  fields: z.object({ status: statusShape, project: z.object({ projectTypeKey: z.string().nullish() }).nullish() }),
});
const offered = z.object({
  transitions: z.array(z.object({ id: z.string(), name: z.string(), to: statusShape.nullish(), fields: screenShape })),
});

/** Moves a task's ticket, comments on it, and closes it. A ref is the ticket's key. */
export function jiraTracker(root: string, settings: Settings): Tracker {
  const { jira_enabled, jira_enable_board_sync = jira_enabled, jira_status_mapping, jira_transition_to } = settings;
  const closes = jira_enabled && settings.jira_auto_close && settings.close_external_tasks;
  let opened: Jira | undefined;
  const open = async () => (opened ??= await Jira.open(root, settings));
  const read = async (key: string) => (await (await open()).get(`issue/${key}?fields=status,project`, current)).fields;

  /** `wanted` names a status, or the transition to one. `from` is the ticket's status, and `goal` the task's. */
  async function transition(key: string, from: string, wanted: string, goal: Status, setting: string): Promise<void> {
    if (isSame(from, wanted)) return;
    const jira = await open();
    const { transitions } = await jira.get(`issue/${key}/transitions?expand=transitions.fields`, offered);
    const found =
      transitions.find(({ to }) => isSame(to?.name, wanted)) ?? transitions.find(({ name }) => isSame(name, wanted));
    if (!found) {
      const others = listed(transitions.map(({ name, to }) => to?.name ?? name)) || "nowhere";
      throw new ServiceError(
        "refused",
        `${key} cannot go from ${from} to ${wanted}, but to ${others}. Name one in ${setting}.`,
      );
    }
    if (found.to?.name === from) return;
    const filled = filledIn(found.fields, givenFor(goal, settings.jira_transition_fields), jira.version);
    await jira.post(`issue/${key}/transitions`, { transition: { id: found.id }, ...filled }).catch((error: unknown) => {
      if (!(error instanceof Rejection)) throw error;
      const advice = adviceOn(found.fields, error.fields, filled);
      throw new ServiceError("refused", `Jira refused the transition "${found.name}" (${error.said}). ${advice}`);
    });
  }

  async function move(key: string, goal: Status): Promise<void> {
    const mapped = jira_status_mapping[goal];
    // Unless it is mapped, the last move is the closing, which has its own switch.
    const wanted = mapped ?? (goal === "merged" ? "" : USUAL[goal]);
    if (!wanted) return;
    const { status, project } = await read(key);
    if (!mapped && FOR_THE_TEAM.includes(goal) && !WITHOUT_CUSTOMERS.includes(project?.projectTypeKey ?? "")) return;
    await transition(key, status.name, wanted, goal, `jira.status_mapping.${goal}`);
  }

  async function close(key: string): Promise<void> {
    const { status } = await read(key);
    if (status.statusCategory?.key === "done") return;
    await transition(key, status.name, jira_transition_to, "merged", "jira.transition_to");
  }

  async function comment(key: string, note: Note): Promise<void> {
    const jira = await open();
    if ((await commentsOn(jira, key)).some(({ body }) => body.endsWith(signatureOf(note)))) return;
    const body = jira.version === "3" ? asDocument(note) : asWiki(note);
    await jira.post(`issue/${key}/comment`, { body, properties: [INTERNAL] });
  }

  return {
    name: "Jira",
    refOf: ({ ticket }) => ticket ?? null,
    ...(jira_enable_board_sync && { move, placeOf: async (key) => (await read(key)).status.name }),
    ...(jira_enabled && settings.jira_add_comments && { comment }),
    ...(closes && { close }),
  };
}

const signatureOf = ({ key }: Note): string => `(whilly ${key})`;

export const isWhillys = (body: string): boolean => /\(whilly \w+\)$/.test(body);

const reportOf = ({ report }: Note): string => shorten(plain(report).trim(), MAX_REPORT_CHARS);

function asDocument(note: Note): object {
  const text = (words: string, more?: object) => ({ type: "text", text: words, ...more });
  const block = (type: string, ...content: object[]) => ({ type, content });
  const link = note.url ? [text(note.url, { marks: [{ type: "link", attrs: { href: note.url } }] })] : [];
  const content = [
    block("paragraph", text(`${note.headline} `), ...link),
    ...(reportOf(note) ? [block("codeBlock", text(reportOf(note)))] : []),
    block("bulletList", ...note.facts.map((fact) => block("listItem", block("paragraph", text(oneLine(fact)))))),
    block("paragraph", text(signatureOf(note))),
  ];
  return { type: "doc", version: 1, content };
}

function asWiki(note: Note): string {
  const literal = (text: string) => oneLine(text).replace(/[\\{}[\]*_|!^~+]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return [
    [note.headline, note.url].filter(Boolean).join(" "),
    reportOf(note) && `{noformat}\n${reportOf(note).replace(/\{(?=noformat)/gi, "{\u2060")}\n{noformat}`,
    note.facts.map((fact) => `* ${literal(fact)}`).join("\n"),
    signatureOf(note),
  ]
    .filter(Boolean)
    .join("\n\n");
}
