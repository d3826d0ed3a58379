import { fenced } from "../../core/text.ts";
import type { AnswerVerdict } from "../../ports/question.ts";
import { requirementsIn } from "../requirements.ts";

const SECTIONS = [
  "Context",
  "Audience",
  "User stories",
  "Requirements",
  "Non-goals",
  "Architecture",
  "Phases",
  "Metrics",
  "Testing",
  "Dependencies",
  "Risks",
];

const FORMAT = `## Your answer

Give the whole document in Markdown, between a line \`<prd>\` and a line \`</prd>\`. whilly saves it, so write no file.

- It starts with a \`# Title\`.
- It has these \`##\` headings, in English whatever language the rest is in: ${SECTIONS.join(", ")}.
- Each requirement starts a line of its own with a number that no other has: \`- F1.1 …\`, \`- F1.2 …\`, \`- F2.1 …\`.`;

function read(message: string): AnswerVerdict<string> {
  const start = [...message.matchAll(/^[ \t`]*<prd>/gim)].at(-1);
  const rest = start ? message.slice(start.index + start[0].length) : message;
  const end = rest.toLowerCase().lastIndexOf("</prd>");
  if (start && end < 0) return { fault: "it is cut off before </prd>. Write it more briefly" };
  const inside = (end < 0 ? rest : rest.slice(0, end)).trim();
  const text = (/^(`{3,})\w*\n(.*)\n\1$/s.exec(inside)?.[2] ?? inside).trim();
  const squeezed = (words: string) => words.toLowerCase().replace(/[^a-z]/g, "");
  const headings = (text.match(/^#{2,3} .*/gm) ?? []).map(squeezed);
  const lacking = SECTIONS.filter((name) => !headings.some((heading) => heading.includes(squeezed(name))));
  const faults = [
    !/^# \S/.test(text) && `it does not start with a "# Title"${start ? "" : " after a line <prd>"}`,
    lacking.length > 0 && `it lacks these headings: ${lacking.join(", ")}`,
    requirementsIn(text).length === 0 && "no line starts with a requirement's number, such as F1.1",
  ].filter(Boolean);
  return faults.length > 0 ? { fault: faults.join("; ") } : { value: `${text}\n` };
}

/** `idea` may be a whole ticket. */
export const prd = ({ idea, isQuoted }: { idea: string; isQuoted?: boolean }) => ({
  name: "prd",
  doing: "writing the PRD",
  values: { idea: isQuoted ? idea : fenced(idea) },
  format: FORMAT,
  read,
});

/** The same document, from a talk with the person. */
export const interview = ({ topic }: { topic: string }) => ({
  name: "interview",
  doing: "interviewing you",
  attended: true as const,
  values: { topic: topic ? `They have named it: ${JSON.stringify(topic)}` : "They have not said yet what it is." },
  format: FORMAT,
  read,
});
