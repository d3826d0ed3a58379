import { oneLine } from "../core/text.ts";
import { keysOf, textOf } from "../pipeline/source-node.ts";
import type { Step } from "../ports/step.ts";

/** Names the part of the pipeline that follows, for the panel, the history and the board. */
export const stageStep: Step = {
  params: { name: { type: "string", description: "Such as Plan. A board's column of that name gets the card." } },
  shorthand: true,
  edits: false,

  prepare(given) {
    const isShort = typeof given.value === "string";
    if (!isShort) keysOf(given, "stage", ["name"]);
    const name = oneLine(textOf(isShort ? given : given.at("name"), "a stage's name"));
    return { params: { name }, label: name };
  },

  async run({ planner, params }) {
    planner.enter(String(params.name));
    return { outcome: "ok" };
  },
};
