import type { Controls } from "./controls.ts";
import { MERGE } from "./keys/run.ts";
import type { Prompt } from "./model.ts";
import { SUMMARY_KEY } from "./pages/summary.ts";
import type { Ui } from "./ui.ts";

/** Asks once, when a run ends with work to merge, and takes the question back if another run starts first. */
export class MergeOffer {
  #made: { endedAtMs: number; prompt: Prompt | null } | null = null;

  constructor(private readonly controls: Controls & { ui: Ui }) {}

  /** For someone who has come to read the work first. */
  withhold(): void {
    const end = this.controls.ui.model.state.run?.end;
    if (end) this.#made = { endedAtMs: end.atMs, prompt: null };
  }

  follow(): void {
    const { ui } = this.controls;
    const { model } = ui;
    const end = model.state.run?.end;
    if (this.#made && this.#made.endedAtMs === end?.atMs) return;
    if (ui.prompt === this.#made?.prompt) ui.prompt = null;
    if (!end?.offerMerge || model.run !== model.state.run || ui.prompt || MERGE.whyNot?.(model)) return;
    MERGE.run(this.controls, model, "m");
    ui.prompt &&= Object.assign(ui.prompt, { unasked: true, instead: { key: SUMMARY_KEY, word: "review it first" } });
    this.#made = { endedAtMs: end.atMs, prompt: ui.prompt };
  }
}
