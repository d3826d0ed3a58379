import { listed } from "../../core/text.ts";
import type { BacklogFormat } from "../../ports/format.ts";
import type { Markdown } from "../syntax/markdown.ts";
import { headings } from "./headings.ts";

const validationIn = ({ sections }: Markdown) => sections.find(({ title }) => /^validation commands$/i.test(title));

/** Task headings, with the `Validation Commands` that must pass after each. */
export const ralphex: BacklogFormat<Markdown> = {
  ...headings,
  name: "ralphex",
  recognises: (document) => validationIn(document) !== undefined && headings.recognises(document),

  outline(document, options) {
    const outline = headings.outline(document, options);
    const { lines = [], prose = [] } = validationIn(document) ?? {};
    const commands = lines.flatMap(({ text }) => /^\s*[-*+] +`([^`]+)`\s*(?:$|[-–—#(:])/.exec(text)?.[1] ?? []);
    for (const item of outline.items) {
      const task = item.parents[0] ?? item;
      task.checks = [...new Set([...commands, ...(task.checks ?? [])])];
    }
    const said =
      commands.length > 0 ? [`Its Validation Commands are checks of each task: ${listed(commands, 5)}.`] : [];
    const rest =
      prose.length > commands.length ? ["Under Validation Commands, only a bullet that is one `command` is run."] : [];
    return { ...outline, doubts: [...(outline.doubts ?? []), ...said, ...rest] };
  },
};
