import { basename, parse } from "node:path";
import type { BacklogFormat } from "../../ports/format.ts";
import type { Markdown } from "../syntax/markdown.ts";
import { headings } from "./headings.ts";

const LEDGERS = ".superpowers/sdd";

/** Task headings. Its subagents tick no box, and keep a ledger with a line for each task that is complete. */
export const superpowers: BacklogFormat<Markdown> = {
  ...headings,
  name: "superpowers",
  recognises: (document) =>
    /superpowers[/:]/.test(`${document.file} ${document.text}`) && headings.recognises(document),

  outline(document, options) {
    const outline = headings.outline(document, options);
    const { read } = options.neighbours;
    // An older ledger serves whichever plan came last.
    const shared = read(`${LEDGERS}/progress.md`) ?? "";
    const ledger =
      read(`${LEDGERS}/${parse(document.file).name}/progress.md`) ??
      (shared.includes(basename(document.file)) ? shared : "");
    const complete = new Set(
      [...ledger.matchAll(/^\W*Task (\w+)\W*: *complete\b/gim)].map(([, number]) => `task-${number}`),
    );
    const finished = outline.items.filter(
      (item) => item.status === "pending" && complete.has((item.parents[0] ?? item).id),
    );
    for (const item of finished) Object.assign(item, { status: "done", staysClosed: true });
    const said = finished.length > 0 ? [`The tasks that its ledger in ${LEDGERS} has as complete are done.`] : [];
    return { ...outline, doubts: [...(outline.doubts ?? []), ...said] };
  },
};
