import { type AgentLookup, agentRegistry } from "../agents/registry.ts";
import type { Backlog } from "../api/source.ts";
import { FileSource } from "../backlog/file-source.ts";
import { type Layout, loadLayout } from "../config/layout.ts";
import { type Places, placesOf } from "../config/places.ts";
import type { Settings } from "../config/schema.ts";
import { checksOf, loadSettings } from "../config/settings.ts";
import { UserError } from "../core/errors.ts";
import { checkRepository } from "../git/discover.ts";
import { openGit } from "../git/repository.ts";
import { checkTmux } from "../hosts/tmux.ts";

/** A repository with its settings read. */
export interface Project {
  root: string;
  flags: Record<string, unknown>;
  settings: Settings;
  warnings: string[];
  places: Places;
  layout: Layout;
  agents: AgentLookup;
}

export function loadProject(root: string, flags: Record<string, unknown>): Project {
  const { settings, warnings } = loadSettings(root, flags);
  const places = placesOf(root, settings);
  const layout = loadLayout(settings.layout, root);
  if (checksOf(settings).length === 0) warnings.push("No checks are configured, so tasks land unverified.");
  return { root, flags, settings, warnings, places, layout, agents: agentRegistry(settings, places) };
}

/** Finds whatever would stop this backlog from running, before anything is started, written or spent. */
export async function preflight({ root, settings, agents }: Project, path: string): Promise<Backlog> {
  const backlog = new FileSource(root, path).read();
  const [branch] = await inOrder([
    openGit(root)
      .currentBranch()
      .catch(() => null),
    checkRepository(root),
    checkTmux(),
  ]);
  if (branch && /^whilly\/.+\/(landed|task\/[^/]+)$/.test(branch)) {
    throw new UserError(`You are on ${branch}, which is one of whilly's own branches. Switch to yours first.`);
  }
  const open = backlog.tasks.filter(({ status }) => status === "pending" || status === "in_progress");
  const firstUser = new Map(open.toReversed().map(({ spec }) => [spec.agent ?? settings.agent_backend, spec]));
  for (const [name, spec] of firstUser) {
    try {
      await agents(name).preflight();
    } catch (error) {
      throw error instanceof UserError && spec.agent
        ? new UserError(`${path}: task "${spec.id}": ${error.message}`)
        : error;
    }
  }
  return backlog;
}

/** Like `Promise.all`, but of several failures it is always the first in the list that is thrown. */
async function inOrder<T extends unknown[]>(promises: [...T]) {
  for (const result of await Promise.allSettled(promises)) if (result.status === "rejected") throw result.reason;
  return Promise.all(promises);
}
