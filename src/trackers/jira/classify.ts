import { proseOf, wordingOf } from "../issue-text.ts";
import type { Comment, Ticket } from "./ticket.ts";
import { isWhillys } from "./tracker.ts";

/** For each kind: the issue types that name it, the words that suggest it, and how such work usually goes. */
const KINDS = {
  bug: {
    types: /bug|defect|incident|problem|ошибка/i,
    words: /\b(bug|crash|regression|broken|exception|error|fail|wrong|reproduc|fix)|ошибк|пада[её]т/gi,
    flow: "reproduce, fix, verify",
  },
  devops: {
    types: /devops|infra|deploy|operations/i,
    words: /\b(deploy|pipeline|docker|kubernetes|k8s|helm|terraform|ansible|monitoring|ci\b)|депло[йи]/gi,
    flow: "plan, dry run, apply, with a way back",
  },
  documentation: {
    types: /doc/i,
    words: /\b(documentation|docs?\b|readme|changelog|guide|tutorial|runbook)|документаци/gi,
    flow: "write, review",
  },
  feature: {
    types: /story|feature|epic|improvement|история/i,
    words: /\b(feature|implement|introduce|add\b|support\b|as an? \w+,? i want)|добави|реализ/gi,
    flow: "prd, plan, run",
  },
  task: {
    types: /task|chore|задача/i,
    words: /\b(refactor|clean ?up|rename|upgrade|bump|migrate)/gi,
    flow: "plan, run",
  },
};
type TicketKind = keyof typeof KINDS;
const KIND_NAMES = Object.keys(KINDS) as TicketKind[];

const URGENCIES = ["normal", "hotfix"];
const ACTIONS = ["prd", "plan", "run", "continue", "replan", "cancel"];
const HOTFIX = /\b(hot-?fix|outage|production (?:is )?down|sev-?1|p0)\b|хотфикс/i;

export const SUPPORTED = ["classify <kind>", "urgency <normal|hotfix>", ...ACTIONS].map((words) => `/whilly ${words}`);

interface CommentCommand {
  action: string;
  value: string | null;
  comment_id: string;
  author: string | null;
}

/** Each stands at the start of a line, outside code and quotations. None holds any free text. */
export const commandsIn = (comments: Comment[]): CommentCommand[] =>
  comments.flatMap(({ id, author, body }) =>
    (isWhillys(body) ? [] : proseOf(body.toLowerCase().split("\n"))).flatMap((line) => {
      const [, action = "", word = ""] = /^`?\/whilly[ \t]+(\w+)(?:[ \t]+(\w+))?/.exec(line.trim()) ?? [];
      const values: string[] | null = { classify: KIND_NAMES, urgency: URGENCIES }[action] ?? null;
      const isKnown = values ? values.includes(word) : ACTIONS.includes(action);
      return isKnown ? { action, value: values && word, comment_id: id, author } : [];
    }),
  );

/** What the comments last asked to be done. */
export const lastAsked = (commands: CommentCommand[]): CommentCommand | undefined =>
  commands.findLast(({ action }) => ACTIONS.includes(action));

/** By rules, at no cost. A comment's word beats them. */
export function classify(ticket: Ticket, commands: CommentCommand[]) {
  const { summary, description, type, labels, priority } = ticket;
  const text = [summary, ...labels, description].join("\n");
  const [best, second] = KIND_NAMES.map((kind) => {
    const words = [...new Set(text.toLowerCase().match(KINDS[kind].words))].slice(0, 3);
    const isNamed = KINDS[kind].types.test(type);
    // Anything may be filed as a task, so that type says little.
    const bonus = kind === "task" ? 1.5 : 4;
    const score = words.length + (isNamed ? bonus : 0);
    return {
      kind,
      score,
      signals: [...(isNamed ? [`issue_type:${type}`] : []), ...words.map((word) => `keyword:${word}`)],
    };
  }).sort((a, b) => b.score - a.score);
  const told = (action: string) => commands.findLast((command) => command.action === action)?.value;
  const toldKind = told("classify") as TicketKind | undefined;
  const toldUrgency = told("urgency");
  const kind = toldKind ?? (best?.score ? best.kind : "task");
  const alarm =
    /^(highest|blocker)$/i.test(priority) && kind === "bug"
      ? priority
      : HOTFIX.exec([summary, ...labels].join(" "))?.[0];
  const urgency = toldUrgency ?? (alarm ? "hotfix" : "normal");
  const lead = (best?.score ?? 0) - (second?.score ?? 0);
  const { acceptance_criteria, test_steps } = wordingOf(summary, description);
  const lacks = {
    description: description.length < 20,
    acceptance_criteria: acceptance_criteria.length === 0,
    reproduction_steps: kind === "bug" && test_steps.length === 0 && !/repro|steps|expected|шаги/i.test(description),
  };
  return {
    kind,
    urgency,
    confidence: toldKind ? "high" : confidenceAt(lead),
    signals: [
      ...(toldKind ? [`comment:classify ${toldKind}`] : (best?.signals ?? [])),
      ...(toldUrgency ? [`comment:urgency ${toldUrgency}`] : []),
      ...(alarm && !toldUrgency ? [`urgency:${alarm}`] : []),
    ],
    missing_context: Object.entries(lacks).flatMap(([name, isMissing]) => (isMissing ? name : [])),
    recommended_flow: urgency === "hotfix" ? "smallest fix, verify, review at once" : KINDS[kind].flow,
  };
}

function confidenceAt(lead: number) {
  if (lead >= 3) return "high";
  return lead >= 1 ? "medium" : "low";
}
