import * as z from "zod";
import { ServiceError } from "../../core/errors.ts";
import type { ImportedTask } from "../../ports/tracker.ts";
import { secretDoubt, wordingOf } from "../issue-text.ts";
import type { Jira } from "./client.ts";
import { markdownOf } from "./markup.ts";

const named = z.object({ name: z.string() }).nullish();
const id = z.union([z.string(), z.number()]).transform(String);
export const statusShape = z.object({ name: z.string(), statusCategory: z.object({ key: z.string() }).nullish() });
const linked = z.object({ key: z.string(), fields: z.object({ status: statusShape.nullish() }).nullish() }).nullish();

const issue = z.object({
  key: z.string().regex(/^\w+-\d+$/),
  names: z.record(z.string(), z.string().nullable()).nullish(),
  fields: z.looseObject({
    summary: z.string().nullish(),
    ...{ priority: named, issuetype: named, status: named },
    labels: z.array(z.string()).nullish(),
    issuelinks: z
      .array(
        z.object({
          type: z.object({ inward: z.string(), outward: z.string() }).partial(),
          inwardIssue: linked,
          outwardIssue: linked,
        }),
      )
      .nullish(),
  }),
});
const comment = z.object({
  id,
  body: z.unknown().transform(markdownOf),
  created: z.string().nullish(),
  author: z.object({ displayName: z.string().nullish(), name: z.string().nullish() }).nullish(),
});
const remoteLinks = z.array(z.object({ object: z.object({ url: z.string().nullish(), title: z.string().nullish() }) }));
const histories = z.object({ changelog: z.object({ histories: z.array(z.object({ id })) }).nullish() });

export interface Ticket {
  key: string;
  url: string;
  summary: string;
  /** As Markdown. */
  description: string;
  type: string;
  priority: string;
  status: string;
  labels: string[];
  links: TicketLink[];
  /** The keys of the unresolved tickets that block it. */
  blockers: string[];
}

export interface TicketLink {
  url: string;
  title: string;
}

export interface Comment {
  id: string;
  author: string | null;
  created: string | null;
  body: string;
}

/** From a key in any letter case, or from a ticket's URL. */
export function ticketAt(text: string): { key: string; origin: string | null } | null {
  const url = /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : null;
  const key = url
    ? (url.searchParams.get("selectedIssue") ?? /\/(?:browse|issues)\/([^/]+)\/?$/.exec(url.pathname)?.[1])
    : text;
  return key && /^[A-Z][A-Z\d_]+-\d+$/i.test(key) ? { key: key.toUpperCase(), origin: url?.origin ?? null } : null;
}

/** A ticket that has moved to another project answers under its new key. */
export async function readTicket(jira: Jira, asked: string): Promise<Ticket> {
  const { key, fields, names } = await jira.get(`issue/${asked}?expand=names`, issue);
  // Many projects keep these in a field of their own.
  const more = Object.entries(names ?? {}).flatMap(([field, name]) => {
    const text = /^(acceptance criteria|test steps)$/i.test(name ?? "") && markdownOf(fields[field]);
    return text ? `## ${name}\n${/^\s*([-*]|\d+\.) /m.test(text) ? text : text.replace(/^(?=\S)/gm, "- ")}` : [];
  });
  const links = fields.issuelinks ?? [];
  const site = await jira.site();
  return {
    ...{ key, url: `${site}/browse/${key}`, summary: fields.summary ?? key },
    description: [markdownOf(fields.description), ...more].filter(Boolean).join("\n\n"),
    ...{ type: fields.issuetype?.name ?? "", priority: fields.priority?.name ?? "", status: fields.status?.name ?? "" },
    labels: fields.labels ?? [],
    links: links.flatMap(({ type, inwardIssue, outwardIssue }) => {
      const other = (inwardIssue ?? outwardIssue)?.key;
      return other
        ? {
            url: `${site}/browse/${other}`,
            title: `${(inwardIssue ? type.inward : type.outward) ?? "relates to"} ${other}`,
          }
        : [];
    }),
    blockers: links.flatMap(({ type, inwardIssue: other }) =>
      other && /blocked by/i.test(type.inward ?? "") && other.fields?.status?.statusCategory?.key !== "done"
        ? other.key
        : [],
    ),
  };
}

/** The oldest first. */
export const commentsOn = async (jira: Jira, key: string): Promise<Comment[]> =>
  (await jira.all(`issue/${key}/comment`, "comments", comment)).map(({ id, body, created = null, author }) => ({
    ...{ id, author: author?.displayName ?? author?.name ?? null, created, body },
  }));

/** A site may have turned linking off. */
export async function remoteLinksOf(jira: Jira, key: string): Promise<TicketLink[]> {
  const links = await jira.get(`issue/${key}/remotelink`, remoteLinks).catch(unlessOutage([]));
  return links.flatMap(({ object: { url, title } }) => (url ? { url, title: title ?? "" } : []));
}

/** Cloud pages them. Data Center has them whole, and only inside the ticket. */
export async function changelogIds(jira: Jira, key: string): Promise<string[]> {
  const paged = await jira.all(`issue/${key}/changelog`, "values", z.object({ id })).catch(unlessOutage(null));
  const all = paged ?? (await jira.get(`issue/${key}?fields=summary&expand=changelog`, histories)).changelog?.histories;
  return (all ?? []).map((change) => change.id);
}

const unlessOutage =
  <T>(fallback: T) =>
  (error: unknown): T => {
    if (error instanceof ServiceError && error.kind !== "outage") return fallback;
    throw error;
  };

const PRIORITIES: [RegExp, string][] = [
  [/^(highest|critical|blocker)$/i, "critical"],
  [/^high$/i, "high"],
  [/^(low|lowest|trivial)$/i, "low"],
];

export function taskFor({ key, url, summary, description, priority }: Ticket): {
  task: ImportedTask;
  doubts: string[];
} {
  const { depends, bullets: _, heldSecret, ...wording } = wordingOf(summary, description);
  const task = {
    ...{ id: `JIRA-${key}`, phase: "Jira", category: "jira-issue" },
    priority: PRIORITIES.find(([name]) => name.test(priority))?.[1] ?? "medium",
    ...wording,
    dependencies: depends.map((word) => (ticketAt(word) ? `JIRA-${ticketAt(word)?.key}` : word)),
    ...{ prd_requirement: url, jira_key: key, jira_url: url },
  };
  return {
    task,
    doubts: heldSecret ? [secretDoubt(key)] : [],
  };
}
