import { resolve } from "node:path";
import { isInside } from "../config/places.ts";
import { assertDefined } from "../core/errors.ts";
import type { LocalFile } from "../core/events.ts";
import { planOf } from "../core/queries.ts";
import type { WorkspaceState } from "../core/state.ts";
import type { Flake } from "../core/task.ts";
import type { Job } from "../ports/job.ts";
import { type CommandResult, SetupFailed, type WorkspaceCommand } from "../ports/workspace.ts";
import { placeOf, runCommand } from "./run-command.ts";
import type { Services } from "./services.ts";
import { taskVariables } from "./task-variables.ts";
import type { Terminals } from "./terminals.ts";

const MAX_READ_BYTES = 4 * 2 ** 20;

/** What every kind of workspace does alike: it runs commands, on behalf of one job. */
export abstract class BaseWorkspace {
  readonly path: string;
  readonly branch: string | null;

  /** `prefix` starts the key of each command that runs here. */
  constructor(
    protected readonly services: Services,
    private readonly terminals: Terminals,
    protected readonly job: Job,
    protected readonly state: WorkspaceState,
    protected readonly prefix: string,
    readonly specFiles: string[],
  ) {
    this.path = state.path;
    this.branch = state.branch;
  }

  env(id = this.job.scope.task): Record<string, string> {
    // The checks of a base sync belong to no task. They run as the one that landed last.
    const task = this.plan.tasks.get(id ?? this.plan.lastLanded ?? "");
    return {
      ...this.services.world.ownTree.variables(this.path),
      ...taskVariables(task, this.state.port, this.state.base),
    };
  }

  read(path: string): string | null {
    const file = resolve(this.path, path);
    return isInside(this.path, file) && this.services.world.disk.digest(file)
      ? this.services.world.disk.read(file, MAX_READ_BYTES)
      : null;
  }

  run(command: WorkspaceCommand): Promise<CommandResult> {
    const owner = `${this.prefix} ${command.key}`;
    const withheld = (command.role === "check" && this.services.world.withheld) || [];
    const own = Object.entries(this.env(command.task)).filter(([name]) => !withheld.includes(name));
    const where = { owner, place: placeOf(owner), cwd: this.path, env: { ...Object.fromEntries(own), ...command.env } };
    return runCommand(this.services, this.terminals, this.job, { ...command, ...where });
  }

  noteFlake(flake: Omit<Flake, "place">): void {
    const { journal, world } = this.services;
    if (journal.state.checks.flakes.some(({ log }) => log === flake.log)) return;
    const place = placeOf(this.prefix);
    this.job.record({ type: "check_flaked", flake: { ...flake, name: world.redact(flake.name), place } });
  }

  /** Runs these of the `setup` commands, and has what they left noted, even if one failed. */
  async setUp(from = 0, to = this.services.settings.setup.length): Promise<void> {
    const { settings, world } = this.services;
    const key = `setup ${this.state.seq}`;
    const lines = [...settings.setup.entries()].slice(from, to);
    const before =
      lines.length > 0 ? await this.job.once(`${this.prefix} ${key}${from || ""}`, () => this.changedPaths()) : [];
    const repoint = () => world.ownTree.repoint(this.path, { isForAgent: this.state.task !== null });
    let obstacle = await repoint();
    for (const [index, line] of lines) {
      const timeoutMs = settings.setup_timeout * 1000;
      const result = await this.run({ key: `${key}.${index}`, role: "setup", name: line, line, timeoutMs });
      obstacle = await repoint();
      const failed = result.exitCode !== 0;
      if (failed || index === to - 1) await this.noteNew("setup", before);
      if (failed)
        throw new SetupFailed(`setup \`${world.redact(line)}\` ${result.ending}; see ${result.log}`, result.output);
    }
    if (obstacle && to === settings.setup.length)
      throw new SetupFailed(`set-up will not do: ${obstacle.replace(/\.$/, "")}`, "");
  }

  protected noteFiles(files: LocalFile[]): void {
    if (files.length > 0) this.job.record({ type: "workspace_files_noted", workspace: this.state.id, files });
  }

  protected abstract changedPaths(): Promise<string[]>;

  /** Notes the changed files, apart from these, as no part of the task's work. */
  protected abstract noteNew(origin: "setup" | "check", except: string[]): Promise<void>;

  protected get plan() {
    return assertDefined(planOf(this.services.journal.state, this.job.scope));
  }
}
