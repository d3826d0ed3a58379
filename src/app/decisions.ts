import { assertDefined, EXIT, UserError } from "../core/errors.ts";
import { awaitsMerge } from "../core/pull.ts";
import { openReview } from "../core/queries.ts";
import { requirePlan, requireTask } from "../core/select.ts";
import type { Decision } from "../core/task.ts";
import { oneLine } from "../core/text.ts";
import { WHY_NOT } from "../core/why-not.ts";
import { checkRepository } from "../git/probe.ts";
import { readState } from "../journal/reader.ts";
import { aboutUndelivered, trackersHaveAnswered } from "../trackers/undelivered-text.ts";
import { aboutUnmerged, planFlag } from "../views/view.ts";
import { lastIsolationMode } from "../workspaces/isolation.ts";
import type { Reply, Target } from "./client.ts";
import { attach, command, howToGoOn, post, taskCommand, thenGoOn, whoAmI } from "./command.ts";

interface GivenVerdict {
  verdict: Decision["verdict"];
  /** The note or the comment. */
  text?: string;
  /** The one that the person has read. Any other is refused. */
  commit?: string;
  /** The file and line that the text is about. */
  at?: string;
  /** Who decides, if that is not the person whom git names. */
  by?: string;
}

export const decide = taskCommand({ decision: "A review" }, async (at, found, input: GivenVerdict) => {
  const { plan, task, execution } = found;
  const { verdict, commit, text: said = "" } = input;
  if (input.at && !said) throw new UserError("--at needs a --note that says what should change there.");
  const text = input.at ? `At ${input.at}: ${said}` : said;
  const by = oneLine(input.by ?? "") || (await whoAmI(at.root));
  const reply = await post(at, { type: "decide", plan, task, verdict, by, message: attach(at.root, text), commit });
  const isOver = verdict === "approved" ? !execution : !text && execution && !openReview(found);
  return isOver ? reply : thenGoOn(at, found, reply);
});

/** With no `name`, the one after that which is shown. */
export const pick = taskCommand(
  { decision: "A review", whyNot: WHY_NOT.pick },
  (at, found, { name }: { name?: string }) => {
    const [, { commit, among = [] }] = assertDefined(openReview(found));
    const next = among[(among.findIndex((it) => it.commit === commit) + 1) % among.length];
    return post(at, { type: "pick", plan: found.plan, task: found.task, name: name ?? assertDefined(next).name });
  },
);

export const revert = taskCommand(
  { decision: "A revert", whyNot: WHY_NOT.revert },
  async (at, { plan, task }, { byAgent = false, commit }: { byAgent?: boolean; commit?: string }) => {
    const reply = await post(at, { type: "revert", plan, task, by: await whoAmI(at.root), byAgent, commit });
    return byAgent ? thenGoOn(at, { plan }, reply) : reply;
  },
);

interface MergeInput extends Target {
  through?: string;
  byAgent?: boolean;
  squash?: boolean;
  message?: string;
  /** Where the person has seen the landed branch. If it has moved since, nothing is merged. */
  commit?: string;
  /** Every plan with unmerged work, in the order of their first runs. */
  all?: boolean;
}

export const merge = command({ decision: "A merge" }, async (at, input: MergeInput): Promise<Reply> => {
  const { root, state } = at;
  const { through, byAgent, squash, message } = input;
  if (message !== undefined && !squash) throw new UserError("--message is for the one commit that --squash makes.");
  const chosen = through === undefined ? requirePlan(state, input.plan) : requireTask(state, through, input.plan);
  const waiting = input.all ? [...state.plans.values()].filter(awaitsMerge) : [];
  if (!lastIsolationMode(state).isPrivate) await checkRepository(root);

  const replies: (Reply & { exitCode: number })[] = [];
  const advice: string[] = [];
  for (const { plan } of waiting.length > 0 ? waiting : [chosen]) {
    const order = {
      through: through && (chosen.task ?? through),
      byAgent,
      squash,
      message: message && attach(root, message),
      commit: input.commit,
    };
    const reply = await post(at, { type: "merge", plan, ...order });
    replies.push(waiting.length > 1 ? { ...reply, text: `${plan}: ${reply.text}` } : reply);
    if (byAgent && reply.exitCode === EXIT.waiting)
      advice.push(...howToGoOn(at, plan), `Once it has landed: whilly merge${planFlag(state, plan)}`);
  }
  await trackersHaveAnswered(root);
  const gravest = replies.find(({ exitCode }) => exitCode === EXIT.failed) ?? replies.find(({ refused }) => refused);
  return {
    ...(gravest ?? assertDefined(replies[0])),
    text: replies.map(({ text }) => text).join("\n"),
    advice: [...advice, ...(input.all ? [] : aboutUnmerged(readState(root), chosen.plan)), ...aboutUndelivered(root)],
  };
});
