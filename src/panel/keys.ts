import type { Controls } from "./controls.ts";
import { LOOK_KEYS } from "./keys/look.ts";
import { MOVE_KEYS } from "./keys/move.ts";
import { PLANNING_KEYS } from "./keys/planning.ts";
import { REVIEW_KEYS, SUMMARY } from "./keys/review.ts";
import { RUN_KEYS } from "./keys/run.ts";
import { TASK_KEYS } from "./keys/task.ts";
import type { Model } from "./model.ts";
import { helpPage, type KeySheet } from "./pages/help.ts";

export interface Binding {
  /** As `Input` names them. The help shows the first two. */
  keys: string[];
  /** A sentence for the help and the docs. */
  does: string;
  /** Its word in the footer, when it is worth a place there. */
  hint?(model: Model, columns: number): string | false;
  /** It keeps its place in the footer however little room there is. */
  always?: boolean;
  /** Why the key does nothing now, if that is so. */
  whyNot?(model: Model): string | false;
  run(controls: Controls, model: Model, key: string): void;
}

const HELP: Binding = {
  keys: ["?", "h"],
  does: "Show these keys",
  hint: () => "help",
  always: true,
  run: ({ ui }) => ui.open(helpPage(keySheet())),
};

const LEAVE: Binding = {
  keys: ["q", "ctrl-c"],
  does: "Close the page, or leave the panel. The run goes on.",
  hint({ page, running }, columns) {
    if (page) return "close";
    if (!running) return "leave";
    return columns < 36 ? "leave, run goes on" : "leave (the run goes on)";
  },
  always: true,
  run: ({ ui, go }, { page }) => (page ? ui.back() : go.leave()),
};

/** The one table of keys. It feeds the handling, the footer, the help and the docs. */
const GROUPS: Record<string, Binding[]> = {
  "Review the selected task": REVIEW_KEYS,
  "Act on the selected task": TASK_KEYS,
  "Steer the run": RUN_KEYS,
  "Think first": PLANNING_KEYS,
  Look: [SUMMARY, ...LOOK_KEYS, HELP, LEAVE],
  Move: MOVE_KEYS,
};

export const BINDINGS: Binding[] = Object.values(GROUPS).flat();

const LABELS: Record<string, string> = {
  up: "↑",
  down: "↓",
  left: "←",
  right: "→",
  pageup: "PgUp",
  pagedown: "PgDn",
  escape: "Esc",
  "shift-tab": "Shift-Tab",
};

export const labelOf = (key: string): string =>
  LABELS[key] ?? (key.length > 1 ? key.replace(/\b[a-z]/g, (letter) => letter.toUpperCase()) : key);

export const keySheet = (): KeySheet =>
  Object.entries(GROUPS).map(([group, bindings]) => ({
    group,
    keys: bindings.map(({ keys, does }) => ({
      label: keys
        .slice(0, keys.every((key) => key.length === 1) ? 5 : 2)
        .map(labelOf)
        .join(" "),
      does,
    })),
  }));
