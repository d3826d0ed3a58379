import { existsSync } from "node:fs";
import type { Event, Sha } from "../core/events.ts";
import { landedBranch } from "../core/names.ts";
import { branchTips, type Commit, commitGraph } from "../git/history.ts";
import { privateRepository } from "../git/private.ts";
import { openGit } from "../git/repository.ts";
import { isRepository } from "../system/git-folder.ts";
import type { RunHistory, Trail } from "./past.ts";

type Graph = Map<Sha, Commit>;
type Tips = Record<"own" | "private", Map<string | null, Sha>>;

/** A commit that came onto a landed branch neither from the base nor by whilly. */
interface Stranger extends Commit {
  commit: Sha;
  plan: string;
}

export interface Branches {
  /** Each landed branch, with its commit if it still exists. */
  heads: { branch: string; commit: Sha | null }[];
  /** The journalled commits that git still has, and which branch holds each, if any does. */
  found: Map<Sha, { tree: Sha; on: "base" | "landed" | null }>;
  strangers: Stranger[];
}

export async function readTips(root: string): Promise<Tips> {
  const hidden = privateRepository(root);
  return {
    own: isRepository(root) ? await branchTips(root) : new Map(),
    private: existsSync(hidden) ? await branchTips(hidden) : new Map(),
  };
}

/** Holds each landed branch against the journal, with one git call. `later` came while the tips were being read. */
export async function auditBranches(root: string, past: RunHistory, later: Event[], tips: Tips): Promise<Branches> {
  const journalled = new Set([
    ...past.landings.flatMap(({ landing, copies }) => (landing.commit ? [landing.commit, ...copies] : [])),
    ...later.flatMap((event) => {
      if (event.type === "landing_proposed") return event.landing.commit ?? [];
      if (event.type === "landed_rebased") return event.commits.flat();
      return event.type === "base_synced" ? event.commit : [];
    }),
  ]);
  const branches: Branches = { heads: [], found: new Map(), strangers: [] };
  for (const trail of [...past.trails, ...(await unrecorded(root, past.trails, tips.own))]) {
    const [folder, known] = trail.isPrivate ? [privateRepository(root), tips.private] : [root, tips.own];
    const branch = landedBranch(trail.plan);
    const head = known.get(branch) ?? null;
    branches.heads.push({ branch, commit: head });
    if (known.size === 0) continue;
    const heads = head ? [head] : [];
    const bases = [...trail.bases].flatMap((base) => known.get(base) ?? []);
    const [first] = trail.moves;
    const floor = first ? [first.base ?? []].flat() : bases;
    const points = [...heads, ...bases, ...trail.moves.flatMap(({ commit, base }) => [commit, base ?? commit])];
    const graph = await commitGraph(folder, [...new Set(points)], floor);
    const onBase = reach(graph, bases);
    const onLanded = reach(graph, heads);
    for (const [commit, { tree }] of graph) {
      const unmerged = onLanded.has(commit) ? "landed" : null;
      const on = onBase.has(commit) ? "base" : unmerged;
      if (journalled.has(commit) && (on || !branches.found.has(commit))) branches.found.set(commit, { tree, on });
    }
    const strange = strangersOn(trail, head, graph, journalled, onBase);
    for (const [commit, about] of graph)
      if (strange.has(commit)) branches.strangers.push({ ...about, commit, plan: trail.plan });
  }
  return branches;
}

/** Landed branches of which the journal knows nothing, as after it has been deleted. */
async function unrecorded(root: string, trails: Trail[], tips: Tips["own"]): Promise<Trail[]> {
  const plans = [...tips.keys()].flatMap((branch) => /^whilly\/(.+)(?<!\/task)\/landed$/.exec(branch ?? "")?.[1] ?? []);
  const found: Trail[] = [];
  for (const plan of plans) {
    const isKnown = trails.some((trail) => trail.plan === plan && !trail.isPrivate);
    if (!isKnown && !(await openGit(root).claimedElsewhere(plan)))
      found.push({ plan, isPrivate: false, bases: new Set([null]), moves: [] });
  }
  return found;
}

/**
 * Goes through the journal's moves in order, and asks of each what lies under it that no earlier one accounts for.
 * The base of that time counts and not today's, so that a merge does not clear a commit that was slipped in.
 */
function strangersOn(trail: Trail, head: Sha | null, graph: Graph, journalled: Set<Sha>, onBase: Set<Sha>): Set<Sha> {
  const accounted = new Set<Sha>();
  const strangers = new Set<Sha>();
  const rank = new Map([...graph.keys()].map((commit, index) => [commit, index]));
  let last: Sha | null = null;
  for (const { commit, base } of [...trail.moves, ...(head ? [{ commit: head, base: null }] : [])]) {
    if (base) reach(graph, [base], accounted);
    const parents = graph.get(commit)?.parents ?? [];
    const ownMerge = parents.length === 2 && parents[0] === base ? commit : null;
    const fresh = [...reach(graph, [commit], accounted)].sort((a, b) => (rank.get(a) ?? 0) - (rank.get(b) ?? 0));
    const onTop = new Set([last]);
    for (const one of fresh) {
      if (graph.get(one)?.parents.some((parent) => onTop.has(parent))) onTop.add(one);
      // A rebase or a merge by hand brings the base's own commits along.
      const fromBase = onBase.has(one) && !onTop.has(one);
      if (!fromBase && !journalled.has(one) && one !== ownMerge) strangers.add(one);
    }
    last = commit;
  }
  return strangers;
}

/** The commits under these tips that are not yet in `seen`, to which they are added. */
function reach(graph: Graph, tips: Sha[], seen = new Set<Sha>()): Set<Sha> {
  const found = new Set<Sha>();
  const due = [...tips];
  for (let commit = due.pop(); commit !== undefined; commit = due.pop()) {
    const parents = seen.has(commit) ? undefined : graph.get(commit)?.parents;
    if (!parents) continue;
    seen.add(commit);
    found.add(commit);
    due.push(...parents);
  }
  return found;
}
