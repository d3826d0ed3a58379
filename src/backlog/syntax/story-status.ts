import * as z from "zod";
import { isLanded, type Status } from "../../core/task.ts";
import type { Entry } from "../../ports/format.ts";
import { doneOrPending } from "../marks.ts";
import { statusNamed } from "../status-words.ts";
import { anyHas, type Data, itemsOf, type Located, topOf, under } from "./data.ts";
import { flag, flagMark, status, wordIn, wordMark } from "./fields.ts";
import { markOfAll } from "./written-status.ts";

/** For a loop that goes by `passes`, to fail is to be still open. */
const isFailing = (word: unknown): boolean => /^fail(ing|ed|s)?$/.test(wordIn(word));

/** The keys under which loops keep a true or a false. */
const FLAG_KEYS = ["passes", "passed", "passing", "complete", "completed", "done", "implemented"];

/** Under any key but `passes`, only a boolean counts: `completed` may be a date. */
export const flagKeyOf = (at: Located): string | undefined =>
  FLAG_KEYS.find((key) => (key === "passes" ? anyHas([at], key) : typeof under(at, key)?.value === "boolean"));

export const STORY_STATUS = {
  passes: flag,
  status: z.preprocess((word) => (isFailing(word) ? "pending" : word), status),
  skip: flag.catch("pending"),
  skipped: flag.catch("pending"),
};

const isSet = (at: Located): boolean => flag.parse(under(at, flagKeyOf(at) ?? "passes")?.value ?? undefined) === "done";

/** The statuses of a file of stories, which may have `passes`, `status` in words of its own, or both. */
export class StoryStatuses {
  readonly #words = new Map<Status, string>();
  readonly #hasWords: boolean;
  /** Undefined in a file with no true or false for its stories. */
  readonly #flagKey: string | undefined;

  constructor(
    private readonly data: Data,
    stories: Located[],
    /** The key for a file whose stories have no status yet. Without one, the journal keeps them. */
    usualKey: string | undefined,
  ) {
    const rules = under(topOf(data), "rules");
    const allowed = itemsOf(rules && under(rules, "valid_status", "valid_statuses"));
    for (const { value } of [...allowed, ...stories.flatMap((story) => under(story, "status") ?? [])]) {
      const meant = isFailing(value) ? "pending" : typeof value === "string" && statusNamed(value);
      if (meant && !this.#words.has(meant)) this.#words.set(meant, String(value));
    }
    this.#hasWords = anyHas(stories, "status");
    this.#flagKey = stories.map(flagKeyOf).find(Boolean) ?? (this.#hasWords ? undefined : usualKey);
  }

  /** A file is given no word that it does not use, but those for done and open. */
  readonly shown = (wanted: Status): Status =>
    ["in_progress", "blocked"].includes(wanted) && this.#words.has(wanted) ? wanted : doneOrPending(wanted);

  /** The keys of a story that is yet to be done. */
  get fresh(): object {
    return {
      ...(this.#hasWords && { status: this.#spell("pending") }),
      ...(this.#flagKey && { [this.#flagKey]: false }),
    };
  }

  of(at: Located, story: Record<keyof typeof STORY_STATUS, Status>): Pick<Entry, "status" | "mark"> {
    const hasWord = anyHas([at], "status");
    const key = flagKeyOf(at) ?? (hasWord ? undefined : this.#flagKey);
    const marks = [
      hasWord || (!key && this.#hasWords) ? wordMark(this.data, at, (wanted) => this.#spell(wanted)) : null,
      key ? flagMark(this.data, at, key) : null,
    ];
    const open = [story.skip, story.skipped].includes("done") ? "skipped" : story.status;
    return { status: isLanded(story.status) || isSet(at) ? "done" : open, mark: markOfAll(marks) };
  }

  disagree(at: Located): boolean {
    const word = under(at, "status")?.value;
    return Boolean(word && flagKeyOf(at)) && isLanded(STORY_STATUS.status.parse(word)) !== isSet(at);
  }

  #spell(wanted: Status): string {
    const open = this.#words.get("pending") ?? "";
    const usual = {
      done: /^fail/i.test(open) ? "passing" : "done",
      pending: this.#words.get("done") === "passing" ? "failing" : "pending",
    };
    return this.#words.get(wanted) ?? (isLanded(wanted) ? usual.done : usual.pending);
  }
}
