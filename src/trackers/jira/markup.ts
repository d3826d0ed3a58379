import * as z from "zod";
import { fenced } from "../../core/text.ts";

const MAX_DEPTH = 50;

const node = z.object({
  type: z.string().catch(""),
  text: z.string().catch(""),
  content: z.array(z.unknown()).catch([]),
  attrs: z.record(z.string(), z.unknown()).catch({}),
  marks: z.array(z.object({ type: z.string(), attrs: z.object({ href: z.string().optional() }).nullish() })).catch([]),
});

/** A rich text as Markdown: version 3 of the API gives Atlassian's document format, and version 2 wiki markup. */
export const markdownOf = (text: unknown): string =>
  (typeof text === "string" ? fromWiki(text) : fromDocument(text, 0)).trim();

const indented = (text: string, first: string, rest = " ".repeat(first.length)): string =>
  first + text.replaceAll("\n", `\n${rest}`);

const codeBlock = (code: string, language: unknown): string =>
  fenced(code, /^[\w+#-]+$/.exec(String(language ?? ""))?.[0]);

function fromDocument(value: unknown, depth: number): string {
  const { data } = node.safeParse(value);
  if (!data) return "";
  if (depth > MAX_DEPTH) return "[nested too deeply to read]";
  const { type, text, attrs, marks } = data;
  const parts = data.content.map((child) => fromDocument(child, depth + 1));
  const blocks = (gap: string) => parts.filter(Boolean).join(gap);
  const attr = (name: string) => String(attrs[name] ?? "");
  switch (type) {
    case "text": {
      const has = (name: string) => marks.find((mark) => mark.type === name);
      const mark = Object.entries({ code: "`", strike: "~~", strong: "**" }).find(([name]) => has(name))?.[1] ?? "";
      const marked = text.trim() ? text.replace(text.trim(), (words) => mark + words + mark) : text;
      const href = has("link")?.attrs?.href;
      return href && href !== text ? `[${marked}](${href})` : marked;
    }
    case "hardBreak":
      return "\n";
    case "rule":
      return "---";
    case "paragraph":
      return parts.join("");
    case "heading":
      return `${"#".repeat(Math.min(6, Math.max(1, Number(attrs.level) || 2)))} ${parts.join("")}`;
    case "bulletList":
    case "orderedList":
      return parts.map((item, at) => indented(item, type === "bulletList" ? "- " : `${at + 1}. `)).join("\n");
    case "taskItem":
    case "decisionItem":
      return indented(parts.join(""), `- [${attrs.state === "DONE" ? "x" : " "}] `);
    case "listItem":
    case "taskList":
    case "decisionList":
      return blocks("\n");
    case "codeBlock":
      return codeBlock(parts.join(""), attrs.language);
    case "blockquote":
      return indented(blocks("\n\n"), "> ", "> ");
    case "table":
      return parts.toSpliced(1, 0, `|${" --- |".repeat((parts[0] ?? "").split(" | ").length)}`).join("\n");
    case "tableRow":
      return `| ${parts.map((cell) => cell.replaceAll("|", "\\|").replace(/\n+/g, " ")).join(" | ")} |`;
    case "date":
      return new Date(Number(attrs.timestamp)).toJSON()?.slice(0, 10) ?? "";
    case "media":
    case "mediaInline":
      return `[attachment${attrs.alt ? `: ${attr("alt")}` : ""}]`;
    default:
      // Mentions, emoji, cards, panels, and whatever is added to the format.
      return [attr("text") || attr("shortName") || attr("url") || attr("title"), ...parts].filter(Boolean).join("\n\n");
  }
}

function fromWiki(text: string): string {
  // Every second part is one of the tags that open and close code.
  const parts = text.replace(/\r\n?/g, "\n").split(/(\{(?:code|noformat)(?::[^{}\n]{0,200})?\})/);
  let markdown = "";
  for (let at = 0; at < parts.length; at += 2) {
    markdown += (parts[at] ?? "").split("\n").map(fromWikiLine).join("\n");
    const [, name, language] = /^\{(\w+):?(\w*)/.exec(parts[at + 1] ?? "") ?? [];
    if (!name) break;
    const found = parts.indexOf(`{${name}}`, at + 2);
    const end = found < 0 ? parts.length : found;
    markdown += `\n${codeBlock(
      parts
        .slice(at + 2, end)
        .join("")
        .trim(),
      language === "title" ? "" : language,
    )}\n`;
    at = end - 1;
  }
  return markdown;
}

function fromWikiLine(line: string): string {
  const [, level, bullets, quote, rest = line] = /^\s*(?:h([1-6])\.|([*#]{1,9}|-)|(bq\.))[ \t]+(.*)$/.exec(line) ?? [];
  const words = rest
    .replace(/\{\{([^{}]+)\}\}/g, "`$1`")
    .replace(/\{panel:title=([^{}|]+)[^{}]{0,200}\}/g, "*$1*")
    .replace(/\{(?:color|panel|quote)(?::[^{}]*)?\}/g, "")
    .replace(/\[([^[\]|]+)\|(https?:[^[\]|]+)(?:\|[\w-]+)?\]/g, "[$1]($2)")
    .replace(/(?<![\w*`])\*([^\s*](?:[^*`]*[^\s*`])?)\*(?![\w*])/g, "**$1**");
  if (level) return `${"#".repeat(Number(level))} ${words}`;
  if (bullets) return `${"  ".repeat(bullets.length - 1)}${bullets.endsWith("#") ? "1." : "-"} ${words}`;
  return quote ? `> ${words}` : words;
}
