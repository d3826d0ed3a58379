import type { SettingsEdits } from "../config/keys/index.ts";
import type { Places } from "../config/places.ts";
import type { Settings } from "../config/schema.ts";
import { assertDefined } from "../core/errors.ts";
import { planOf, plansOfRun } from "../core/queries.ts";
import { ReadyIndex } from "../core/ready-index.ts";
import type { PlanState } from "../core/state.ts";
import type { Journal } from "../journal/journal.ts";
import { Blame } from "../landing/blame.ts";
import type { AgentLookup } from "../ports/agent.ts";
import type { Source } from "../ports/source.ts";
import type { Step } from "../ports/step.ts";
import type { World } from "../ports/world.ts";
import type { PlanSettings, Services } from "../workspaces/services.ts";
import { Terminals } from "../workspaces/terminals.ts";
import type { BacklogSync } from "./backlog-sync.ts";
import { Conversations } from "./conversations/index.ts";
import { Mailboxes } from "./conversations/mailboxes.ts";
import { isolate } from "./isolate.ts";
import { Jobs } from "./jobs.ts";
import { KeepAwake } from "./keep-awake.ts";
import { Limiter } from "./limiter.ts";
import { SettingsWatch } from "./settings-watch.ts";
import { Wakeup } from "./wakeup.ts";

/** A tick looks at every agent, and a crowd always has news. So each agent beyond these puts off the hearing of it. */
const CROWD = { agents: 32, msForEach: 1 };

/** What a controller is given. A simulation can stand in for any of it. */
export interface Setup {
  journal: Journal;
  world: World;
  settings: Settings;
  places: Places;
  agents: AgentLookup;
  steps: ReadonlyMap<string, Step>;
  /** The run's own, which hold for a plan that brings none. */
  usual: PlanSettings;
  /** The settings of a plan with these flags. */
  planSettings(flags: Record<string, unknown>): Promise<PlanSettings>;
  /** Null while no settings file has changed. Otherwise it gives the way to take their edits in. */
  editedSettings?(): ((how: { applies: boolean }) => SettingsEdits) | null;
  template(name: string): string;
  openSource(path: string): Source;
}

export type Context = ReturnType<typeof assemble>;

/** The members of the context that a function needs. */
export type Uses<Member extends keyof Context> = Pick<Context, Member>;

export function assemble(setup: Setup) {
  const { journal, world, settings, places, agents } = setup;
  /** Of the plans that this controller has opened or serves, by name. */
  const settingsByPlan = new Map<string | null, PlanSettings>();
  const forPlan: Services["forPlan"] = ({ plan }) => ({ ...services, ...(settingsByPlan.get(plan) ?? setup.usual) });
  const withTick: Services["withTick"] = async (task, tree, how) =>
    backlogs.get(task.plan)?.withTick(task, tree, how) ?? tree;
  const services: Services = { journal, world, settings, places, forPlan, withTick };
  const wakeup = new Wakeup(world.clock);
  const hearNews = () => wakeup.ringWithin((journal.state.conversations.size - CROWD.agents) * CROWD.msForEach);
  journal.listen(({ type }) => (type === "usage_reported" || type === "signals_read" ? hearNews() : wakeup.ring()));
  /** The plans that this controller serves, by name. */
  const backlogs = new Map<string, BacklogSync>();
  const readyIndexes = new WeakMap<PlanState, ReadyIndex>();
  const readyIndexOf = (plan: PlanState): ReadyIndex =>
    readyIndexes.get(plan) ?? assertDefined(readyIndexes.set(plan, new ReadyIndex(plan)).get(plan));
  journal.listen((event) => {
    const plan = planOf(journal.state, event);
    if (plan) readyIndexes.get(plan)?.hear(event);
  });
  const terminals = new Terminals(services);
  const mailboxes = new Mailboxes(services, terminals, agents);
  const limiter = new Limiter(services, () => (journal.state.run?.end ? [] : plansOfRun(journal.state)));
  const isolated = isolate(services, terminals, (plan) => backlogs.get(plan)?.specFiles ?? []);
  const jobs = new Jobs(journal, wakeup.ring);
  return {
    ...setup,
    limiter,
    services,
    wakeup,
    hearNews,
    backlogs,
    settingsByPlan,
    readyIndexOf,
    terminals,
    ...isolated,
    mailboxes,
    conversations: new Conversations(
      { services, terminals, mailboxes, limiter, workspaces: isolated.workspaces },
      agents,
    ),
    jobs,
    settingsWatch: new SettingsWatch(services, setup.editedSettings),
    blame: new Blame(services, isolated.workspaces),
    keepAwake: new KeepAwake(services, limiter, readyIndexOf),
  };
}
