import { SETTINGS_FILE } from "../config/places.ts";
import { attempt } from "../core/errors.ts";
import type { EventBody } from "../core/events.ts";
import { REPOSITORY, scoped } from "../core/events.ts";
import { notice } from "../core/messages/index.ts";
import { ISOLATIONS } from "../core/task.ts";
import type { Services } from "../workspaces/services.ts";
import type { Setup } from "./context.ts";

/** An editor may empty a file before it fills it. */
const SETTLE_MS = 300;

/** Has a person's edits to the settings hold in the run that is going, and says which cannot. */
export class SettingsWatch {
  #pending: { take: NonNullable<ReturnType<NonNullable<Setup["editedSettings"]>>>; sinceMs: number } | null = null;
  #lastSaid = "";

  constructor(
    private readonly services: Services,
    private readonly edited: Setup["editedSettings"],
  ) {}

  async look(): Promise<void> {
    const { journal, world, settings } = this.services;
    const take = this.edited?.();
    if (take) this.#pending = { take, sinceMs: world.clock.nowMs() };
    if (!this.#pending || world.clock.nowMs() - this.#pending.sinceMs < SETTLE_MS) return;
    const pending = this.#pending;
    this.#pending = null;

    // What git has put back, or an agent may have written, must not lift a limit.
    const applies = !ISOLATIONS[settings.isolation].inPlace && !(await world.git.gitVersion(SETTINGS_FILE));
    const edits = await attempt(() => pending.take({ applies }));
    const { applied = [], waiting = [] } = edits instanceof Error ? {} : edits;
    const remark =
      edits instanceof Error
        ? notice("settings_unreadable", { error: world.redact(edits.message) })
        : waiting.length > 0 && notice("settings_need_restart", { keys: waiting });
    const events: (EventBody | false)[] = [
      applied.includes("max_parallel") && { type: "parallelism_set", maxParallel: settings.max_parallel },
      applied.includes("budget_usd") && { type: "budget_set", budgetUsd: settings.budget_usd },
      applied.length > 0 && notice("settings_applied", { keys: applied }),
      remark && remark.text !== this.#lastSaid && remark,
    ];
    this.#lastSaid = remark ? remark.text : "";
    journal.append(scoped(REPOSITORY, ...events.filter((event) => event !== false)));
  }
}
