import { type Line, verbatim } from "../../terminal/spans.ts";
import { newViewport, type Page } from "../model.ts";

/** A page whose text does not change, and so is laid out only once for each width. */
export function stillPage(
  about: Pick<Page, "key" | "title" | "task" | "wide">,
  layOut: (columns: number) => Line[],
): Page {
  let drawn: { columns: number; lines: Line[] } | undefined;
  return {
    ...about,
    viewport: newViewport(),
    lines(_, columns) {
      if (drawn?.columns !== columns) drawn = { columns, lines: layOut(columns) };
      return drawn.lines;
    },
  };
}

/** A command's answer that is too long for the footer. */
export const answerPage = (title: string, text: string): Page =>
  stillPage({ key: "", title }, (columns) => text.split("\n").flatMap((line) => verbatim(line, columns)));
