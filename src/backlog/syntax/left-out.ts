import { shorten } from "../../core/text.ts";
import { type BoxRemark, remarksOn } from "./boxes.ts";
import type { Box } from "./markdown.ts";
import { bareTitle } from "./roles.ts";
import type { Structure } from "./sections.ts";

const WHAT = { criteria: "criteria", legend: "a legend", standing: "a checklist for every change" };

/** Why each outermost box that a format has not taken is no task. `otherwise` is said of one that could be work. */
export function remarksOnNoWork(
  structure: Structure,
  isTaken: (box: Box) => boolean,
  otherwise = "A box outside the tasks is no task",
): BoxRemark[] {
  return structure.document.boxes.flatMap((box) => {
    if (box.above || isTaken(box)) return [];
    if (structure.repeats.has(box)) return remarksOn([box], "A box that sums up a section is no task beside it");
    const role = structure.roleOf(box);
    const place = shorten(bareTitle(box.caption?.text ?? box.section.title), 30);
    const under = place && ` under "${place}"`;
    return remarksOn(
      [box],
      role ? `The boxes${under} are ${WHAT[role]}, and run only with --read-as boxes` : otherwise,
    );
  });
}
