import { assertDefined } from "../../core/errors.ts";
import { PLANNING } from "../../core/names.ts";
import type { State } from "../../core/state.ts";
import type { Binding } from "../keys.ts";
import { SURFACES } from "../surfaces/index.ts";

const around = <T>(items: T[], from: T | undefined, by: number): T =>
  assertDefined(items.at((items.indexOf(from as T) + by) % items.length));

const shownPlans = ({ plans }: State): string[] =>
  [...plans.values()].flatMap(({ plan, path }) => (path === PLANNING ? [] : plan));

export const MOVE_KEYS: Binding[] = [
  { keys: ["j", "down"], does: "Down", run: ({ ui }) => ui.move(1) },
  { keys: ["k", "up"], does: "Up", run: ({ ui }) => ui.move(-1) },
  {
    keys: ["pageup", "pagedown", "ctrl-u", "ctrl-d"],
    does: "A screen up or down",
    run: ({ ui }, _, key) => ui.move(["pageup", "ctrl-u"].includes(key) ? -1 : 1, "screens"),
  },
  {
    keys: ["g", "G", "home", "end"],
    does: "To the top or the bottom",
    run: ({ ui }, _, key) => ui.move(["g", "home"].includes(key) ? -Infinity : Infinity),
  },
  {
    keys: SURFACES.map((_, index) => String(index + 1)),
    does: SURFACES.map(({ names }) => names[0]).join(", "),
    run: ({ ui }, _, key) => ui.show(assertDefined(SURFACES[Number(key) - 1])),
  },
  {
    keys: ["left", "right", "tab", "shift-tab"],
    does: "The surface before or after",
    run: ({ ui }, { surface }, key) => ui.show(around(SURFACES, surface, ["right", "tab"].includes(key) ? 1 : -1)),
  },

  {
    keys: ["[", "]"],
    does: "Another plan of this repository",
    whyNot: ({ state }) => shownPlans(state).length < 2 && "There is no other plan here.",
    run: ({ go }, { state, plan }, key) => go.turnTo(around(shownPlans(state), plan?.plan, key === "]" ? 1 : -1)),
  },
  { keys: ["/"], does: "Filter the list", hint: ({ page }) => !page && "filter", run: ({ ui }) => ui.askForFilter() },
  { keys: ["escape"], does: "Close the page, or clear the filter, or dismiss the notices", run: ({ ui }) => ui.back() },
];
