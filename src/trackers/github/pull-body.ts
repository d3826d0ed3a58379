import type { CheckResult, TaskSpec } from "../../core/task.ts";
import { count, duration, oneLine, shorten } from "../../core/text.ts";
import type { PullDescription } from "../../ports/pull-request-host.ts";
import { fullName, issueAt, type Repo, sameRepo } from "./address.ts";
import { inert, literal, marker, quoted } from "./markdown.ts";

/** GitHub takes 65,536. The rest is for the lines that close issues, and for what people add. */
const MAX_CHARS = 48_000;
const MAX_QUOTE_CHARS = 6000;

const opening = (key: string): string => marker(`${key}-begin`);

export const keyIn = (body: string): string | undefined => /^<!-- whilly:(\w+)-begin -->/m.exec(body)?.[1];

export const titleOf = ({ title }: PullDescription): string => inert(shorten(oneLine(title), 120));

/** Puts the new text in the place of whilly's earlier one. If a person has taken the markers out, it is all theirs. */
export function withBody(was: string, text: string, key: string): string {
  const start = was.indexOf(opening(key));
  const end = was.lastIndexOf(marker(key));
  return start < 0 || end < start ? was : was.slice(0, start) + text + was.slice(end + marker(key).length);
}

export function bodyOf(story: PullDescription, repo: Repo, key: string): string {
  const { tasks, checks, concerns, cost, agents } = story;
  const attempts = tasks.reduce((sum, task) => sum + task.attempts, 0);
  const [only] = tasks.length === 1 ? tasks : [];
  const rest = [
    section("Validation", validation(checks)),
    section("Worth a look", bullets(concerns.slice(0, 20).map((phrase) => `It ${phrase}.`))),
    section(
      "Whilly run",
      bullets([`Cost: ${cost}`, `Work: ${count(attempts, "attempt")} by ${agents.join(", ") || "a person"}`]),
    ),
    "An agent wrote this change. It needs a person's review before it is merged.",
  ];
  return [
    opening(key),
    tasks.flatMap(({ spec }) => closing(spec, repo)).join("\n"),
    ...(only ? aboutOne(only) : [section("What", aboutMany(tasks))]),
    ...rest,
    marker(key),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function closing({ issue }: TaskSpec, repo: Repo): string[] {
  const at = issueAt(issue?.url ?? "");
  if (!at || at.repo.host !== repo.host) return [];
  return [`Closes ${sameRepo(at.repo, repo) ? "" : fullName(at.repo)}#${at.number}.`];
}

function aboutOne({ spec, report }: PullDescription["tasks"][number]): string[] {
  const asked = [spec.description, ...(spec.items ?? []).map(({ text }) => `- ${text}`)].join("\n");
  const source = spec.issue ? "" : spec.requirement && `\n\nRequirement: ${literal(shorten(spec.requirement, 300))}`;
  return [
    section("What", report ? quoted(report, MAX_QUOTE_CHARS) : "Its agent gave no account of the change."),
    section("Why", quoted(asked, MAX_QUOTE_CHARS) + source),
    section("Acceptance criteria", bullets(spec.criteria.slice(0, 30))),
  ];
}

function aboutMany(tasks: PullDescription["tasks"]): string {
  let room = MAX_CHARS - 8000;
  const rows = tasks.flatMap(({ spec, report, checks }) => {
    const passed = checks.filter((check) => check.passed).map(({ name }) => name);
    const cells = [spec.id, spec.title, report, passed.join(", ") || "unverified"];
    const row = `| ${cells.map((cell) => literal(shorten(oneLine(cell), 300))).join(" | ")} |`;
    room -= row.length;
    return room > 0 ? [row] : [];
  });
  const more = rows.length < tasks.length ? `\n\nThe commits name ${tasks.length - rows.length} more.` : "";
  return `${["| Task | Why | What its agent did | Checks passed |", "|---|---|---|---|", ...rows].join("\n")}${more}`;
}

function validation(checks: CheckResult[]): string {
  if (checks.length === 0) return "**No checks are configured, so whilly has not verified this change.**";
  const rows = checks.slice(0, 30).map(({ name, passed, optional, source, ending, tookMs }) => {
    const excuse = optional ? "optional, and " : "";
    const result = passed ? "passed" : `${source === "reproduction" ? "as it should, it " : excuse}${ending}`;
    return `| ${literal(shorten(name, 150))} | ${literal(result)} | ${duration(tookMs)} |`;
  });
  return ["whilly ran these itself.", "", "| Check | Result | Time |", "|---|---|---|", ...rows].join("\n");
}

const section = (heading: string, text: string): string => text && `### ${heading}\n\n${text}`;

const bullets = (items: string[]): string => items.map((item) => `- ${literal(shorten(item, 300))}`).join("\n");
