import type { Report } from "./task.ts";
import { shorten } from "./text.ts";

const MAX_CHARS = 4000;

/** Takes out of a report the commit message and the new summary that it may hold. Of several, the last counts. */
export function partsOf(text: string): Pick<Report, "message" | "commit" | "summary"> {
  const parts: Pick<Report, "commit" | "summary"> = {};
  // A `summary` after `details` is a heading in Markdown.
  const element = /(?:^```\w*\n)?(?<!<details>\s{0,9})<(commit|summary)>(.{1,8000}?)<\/\1>(?:\n```$)?/gms;
  const rest = text.replace(element, (_, name: "commit" | "summary", inner: string) => {
    if (inner.trim()) parts[name] = shorten(inner.trim(), MAX_CHARS);
    return "";
  });
  return { ...parts, message: rest.replace(/\n{3,}/g, "\n\n").trim() || (parts.summary ?? parts.commit ?? "") };
}

/** The reply to a nudge is often no more than "Yes, it is done", and the account is what came before. */
export function afterNudge(before: string, reply: string): ReturnType<typeof partsOf> {
  const [first, second] = [partsOf(before), partsOf(reply)];
  return { ...first, ...second, message: (first.message.length > second.message.length ? first : second).message };
}
