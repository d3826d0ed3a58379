import type { Isolation } from "../core/events.ts";
import type { TaskState } from "../core/state.ts";
import type { Base } from "../landing/base.ts";
import { FolderBase } from "../landing/folder-base.ts";
import { TaskPull } from "../landing/pull-request.ts";
import { LandingQueue } from "../landing/queue.ts";
import { RemoteBase } from "../landing/remote-base.ts";
import type { Folder } from "../ports/folder.ts";
import type { Job } from "../ports/job.ts";
import { Copy } from "../workspaces/copy.ts";
import { InPlace } from "../workspaces/in-place.ts";
import type { Services } from "../workspaces/services.ts";
import type { Terminals } from "../workspaces/terminals.ts";
import type { WorkspaceHooks, Workspaces } from "../workspaces/workspaces.ts";
import { Worktree } from "../workspaces/worktree.ts";
import { Worktrees } from "../workspaces/worktrees.ts";

interface IsolationParts {
  workspaces(services: Services, terminals: Terminals, around: WorkspaceHooks): Workspaces;
  /** How landed work gets into the folder, where that is the base. */
  write(folder: Folder): Folder["write"];
}

const KINDS: Record<Isolation, IsolationParts> = {
  worktree: { workspaces: (...given) => new Worktrees(Worktree, ...given), write: ({ write }) => write },
  copy: { workspaces: (...given) => new Worktrees(Copy, ...given), write: ({ write }) => write },
  // The work was done there.
  none: { workspaces: (...given) => new InPlace(...given), write: () => async () => [] },
};

/** The parts that differ with `isolation`. Nothing else in the controller asks which it is. */
export function isolate(services: Services, terminals: Terminals, namedSpecs: WorkspaceHooks["namedSpecs"]) {
  const kind = KINDS[services.settings.isolation];
  const { folder } = services.world;
  const workspaces = kind.workspaces(services, terminals, { namedSpecs, beforeStart: (job) => base.beforeStart(job) });
  const queue = new LandingQueue(services, workspaces, (job: Job) => base.afterLanding(job));
  const branch = new RemoteBase(services, queue);
  const base: Base = folder ? new FolderBase(services, queue, folder, kind.write(folder)) : branch;
  const pullOf = (job: Job, task: TaskState) => new TaskPull(services, { queue, base: branch }, job, task);
  return { workspaces, queue, base, pullOf };
}
