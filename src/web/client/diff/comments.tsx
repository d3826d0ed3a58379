import { useLayoutEffect, useRef } from "preact/hooks";
import { shorten } from "../../../core/text.ts";
import type { TaskPlace } from "../route.ts";
import { stored } from "../stored.ts";

/** It is kept as it is typed, and sent with the others as one note. */
export interface LineComment {
  path: string;
  line: number;
  /** It is on a line that the change removes, and `line` is in the old file. */
  isRemoved: boolean;
  code: string;
  text: string;
  commit: string | undefined;
}

/** Whose lines can be commented on. */
export interface Remarks {
  place: TaskPlace;
  commit: string | undefined;
}

export type Spot = Omit<LineComment, "text" | "commit">;

export const commentsOn = ({ repository, plan, id }: TaskPlace) =>
  stored<LineComment[]>(`comments ${JSON.stringify([repository, plan, id])}`, []);

export const isAt = (spot: Spot, commit: string | undefined) => (comment: LineComment) =>
  comment.commit === commit &&
  comment.path === spot.path &&
  comment.line === spot.line &&
  comment.isRemoved === spot.isRemoved;

export function noteOf(comments: LineComment[], shown: string | undefined): string {
  const written = comments.filter(({ text }) => text.trim());
  return written
    .map(({ path, line, isRemoved, code, text, commit }) => {
      const which = `${isRemoved ? " (a removed line)" : ""}${commit === shown ? "" : " (as it was in an earlier round)"}`;
      return `At ${path}:${line}${which}: ${text.trim()}\n> ${shorten(code.trim(), 200)}`;
    })
    .join("\n\n");
}

let justOpened: LineComment | undefined;

export function openComment({ place, commit }: Remarks, spot: Spot): void {
  const comments = commentsOn(place);
  if (comments.value.some(isAt(spot, commit))) return;
  justOpened = { ...spot, text: "", commit };
  comments.value = [...comments.value, justOpened];
}

export function CommentBox({ remarks: { place }, comment }: { remarks: Remarks; comment: LineComment }) {
  const comments = commentsOn(place);
  const field = useRef<HTMLTextAreaElement>(null);
  const isIt = isAt(comment, comment.commit);
  useLayoutEffect(() => {
    if (comment === justOpened) field.current?.focus();
  }, []);
  function remove(): void {
    comments.value = comments.value.filter((other) => !isIt(other));
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Escape" && !(event.key === "Enter" && (event.ctrlKey || event.metaKey))) return;
    field.current?.closest(".comment")?.previousElementSibling?.querySelector("button")?.focus();
    if (!comment.text.trim()) remove();
  }
  return (
    <div class="comment">
      <textarea
        ref={field}
        rows={2}
        aria-label={`Comment on ${comment.path}:${comment.line}`}
        placeholder="What should change here?"
        value={comment.text}
        onKeyDown={onKeyDown}
        onInput={({ currentTarget: { value: text } }) => {
          comments.value = comments.value.map((other) => (isIt(other) ? { ...other, text } : other));
        }}
      />
      <div class="meta">
        <span class="quiet cut">
          {comment.path}:{comment.line} · goes with your decision
        </span>
        <button type="button" class="bare push" onClick={remove}>
          Remove
        </button>
      </div>
    </div>
  );
}
