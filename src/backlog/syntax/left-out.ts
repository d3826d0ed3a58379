import { type Remark, remarksOn } from "./boxes.ts";
import type { Box } from "./markdown.ts";
import type { Structure } from "./sections.ts";

const WHY = {
  criteria: "Criteria are no tasks",
  legend: "A legend's boxes are no tasks",
  standing: "A checklist for every change has no tasks of its own",
};

/** Why each outermost box that a format has not taken is no task. `otherwise` is said of one that could be work. */
export function remarksOnNoWork(
  structure: Structure,
  isTaken: (box: Box) => boolean,
  otherwise = "A box outside the tasks is no task",
): Remark[] {
  return structure.document.boxes.flatMap((box) => {
    if (box.above || isTaken(box)) return [];
    if (structure.repeats.has(box)) return remarksOn([box], "A box that sums up a section is no task beside it");
    const role = structure.roleOf(box);
    return remarksOn([box], role ? WHY[role] : otherwise);
  });
}
