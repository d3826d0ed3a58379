import { oneLine } from "../core/text.ts";
import type { Model } from "./model.ts";

export interface Actions {
  move(by: number): void;
  goTo(terminal: "agent" | "command"): void;
  merge(): void;
  stop(): void;
  leave(): void;
}

export interface Binding {
  keys: string[];
  /** Shown in the footer. */
  hint?: string;
  run(actions: Actions): void;
  /** Why the key does nothing now, if that is so. */
  whyNot?(model: Model): string | false;
}

const PAGE = 10;

/** The one table of keys: it feeds both the handling and the footer. */
export const BINDINGS: Binding[] = [
  { keys: ["j", "down"], hint: "j/k select", run: ({ move }) => move(1) },
  { keys: ["k", "up"], run: ({ move }) => move(-1) },
  { keys: ["pagedown"], run: ({ move }) => move(PAGE) },
  { keys: ["pageup"], run: ({ move }) => move(-PAGE) },
  { keys: ["g", "home"], run: ({ move }) => move(-Infinity) },
  { keys: ["S-g", "end"], run: ({ move }) => move(Infinity) },
  {
    keys: ["enter"],
    hint: "Enter go to agent",
    run: ({ goTo }) => goTo("agent"),
    whyNot: ({ selected: task }) => !task?.agent && !task?.command && oneLine(`${task?.id ?? "It"} has no pane now.`),
  },
  {
    keys: ["w"],
    hint: "w watch check",
    run: ({ goTo }) => goTo("command"),
    whyNot: ({ selected }) => !selected?.command && "No check or set-up is running for this task.",
  },
  {
    keys: ["m"],
    hint: "m merge",
    run: ({ merge }) => merge(),
    whyNot: ({ plan }) => !plan?.ahead && "Nothing waits to be merged.",
  },
  { keys: ["s"], hint: "s stop", run: ({ stop }) => stop(), whyNot: ({ running }) => !running && "No run is going." },
  { keys: ["q", "C-c"], hint: "q leave", run: ({ leave }) => leave() },
];
