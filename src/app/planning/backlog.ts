import { type Proposal, revisedIn, whyFixed } from "../../controller/planning/revise.ts";
import { preview } from "../../controller/preview.ts";
import { UserError } from "../../core/errors.ts";
import { didYouMean } from "../../core/nearest.ts";
import { planAt } from "../../core/queries.ts";
import { choosePlan } from "../../core/select.ts";
import { wordingOf } from "../../core/task.ts";
import { diffTexts } from "../../git/diff.ts";
import { readState } from "../../journal/reader.ts";
import type { Revision } from "../../ports/format.ts";
import type { Project } from "../../project/project.ts";
import { openSource } from "../../project/sources.ts";
import { targetOf } from "../../project/target.ts";
import type { Client, Target } from "../client.ts";
import { attach, dataOf, post } from "../command.ts";
import { readingOf } from "../join.ts";

export type OpenBacklog = Awaited<ReturnType<typeof openForPlanning>>;

/** A backlog as a run would find it, whether it has run or not. */
export async function openForPlanning(client: Client, project: Project, named: string | undefined, options: Target) {
  const { root, registry, settings, flags } = project;
  const state = readState(root);
  const path = (options.plan && choosePlan(state, options.plan)?.path) || targetOf(project, named, state);
  const source = openSource(registry, path);
  const { tasks } = await preview(root, source, state, settings);
  const plan = planAt(state, path);

  /** Throws unless whilly may put others in this task's place. */
  function loose(id: string) {
    const listed = tasks.find(({ spec }) => spec.id === id);
    const ids = tasks.map(({ spec }) => spec.id);
    if (!listed) throw new UserError(`${path} has no task "${id}".${didYouMean(id, ids)}`);
    const why = whyFixed(id, listed.status, plan?.tasks.get(id));
    if (why) throw new UserError(why);
    return listed;
  }

  /** Changes nothing, and throws if the file cannot hold them. */
  function tryOut(revisions: Revision[]) {
    for (const id of revisions.flatMap((revision) => revision.tasks)) loose(id);
    return revisedIn(source, plan, revisions);
  }

  return {
    ...{ path, plan, tasks, loose, tryOut },
    diff(revisions: Revision[]): Promise<string> {
      const { before, text } = tryOut(revisions);
      return diffTexts(path, before, text);
    },
    /** Returns the ids that each brings in. */
    async revise(revisions: Revision[]): Promise<string[][]> {
      const proposals = revisions.map(
        (it): Proposal => ({ ...it, wordings: it.tasks.map((id) => wordingOf(loose(id).spec)) }),
      );
      const message = attach(root, JSON.stringify(proposals));
      return dataOf(
        await post({ ...client, root }, { type: "revise", path, reading: readingOf(settings), message }, flags),
      );
    },
  };
}
