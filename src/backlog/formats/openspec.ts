import { dirname } from "node:path";
import type { BacklogFormat } from "../../ports/format.ts";
import { doneOrPending } from "../marks.ts";
import type { Markdown } from "../syntax/markdown.ts";
import { kiro } from "./kiro.ts";

/** A change's `tasks.md`. It is numbered as Kiro's are, but OpenSpec counts only `[ ]` and `[x]`. */
export const openSpec: BacklogFormat<Markdown> = {
  ...kiro,
  name: "openspec",
  recognises: (document) => /(^|\/)openspec\/changes\//.test(document.file) && kiro.recognises(document),
  shown: doneOrPending,

  outline(document, options) {
    const specs = `${dirname(document.file)}/specs`;
    const specFiles = options.neighbours.list(specs).map((capability) => `${specs}/${capability}/spec.md`);
    return { ...kiro.outline(document, options), specFiles };
  },
};
