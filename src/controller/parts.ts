import type { Places } from "../config/places.ts";
import { policyOf } from "../config/policy.ts";
import type { Settings } from "../config/schema.ts";
import { Agenda } from "../core/agenda.ts";
import { planOf, plansOfRun, present } from "../core/queries.ts";
import type { PlanState } from "../core/state.ts";
import type { Policy, TaskSpec } from "../core/task.ts";
import type { Journal } from "../journal/journal.ts";
import type { Pipeline } from "../pipeline/index.ts";
import type { AgentLookup } from "../ports/agent.ts";
import type { Source } from "../ports/source.ts";
import type { Step } from "../ports/step.ts";
import type { World } from "../ports/world.ts";
import { Terminals } from "../workspaces/terminals.ts";
import type { BacklogSync } from "./backlog-sync.ts";
import { Bell } from "./bell.ts";
import { Conversations } from "./conversations/index.ts";
import { Mailboxes } from "./conversations/mailboxes.ts";
import { Governor } from "./governor.ts";
import { isolate } from "./isolate.ts";
import { Jobs } from "./jobs.ts";
import { RedBase } from "./red-base.ts";
import { Vigil } from "./vigil.ts";

/** All that a controller is given. It reaches nothing else, so a simulation can stand in for any of it. */
export interface Setup {
  journal: Journal;
  world: World;
  settings: Settings;
  places: Places;
  agents: AgentLookup;
  steps: ReadonlyMap<string, Step>;
  pipeline(task: TaskSpec): Pipeline;
  /** The default is that of the settings alone. */
  policy?(): Policy;
  template(name: string): string;
  openSource(path: string): Source;
}

export type Parts = ReturnType<typeof assemble>;

export function assemble(setup: Setup) {
  const { journal, world, settings, places, agents, policy = () => policyOf(settings) } = setup;
  const site = { ledger: journal, world, settings, places, policy };
  const bell = new Bell(world.clock);
  journal.listen(bell.ring);
  /** The plans that this controller serves, by name. */
  const backlogs = new Map<string, BacklogSync>();
  const agendas = new WeakMap<PlanState, Agenda>();
  const agendaOf = (plan: PlanState): Agenda =>
    agendas.get(plan) ?? present(agendas.set(plan, new Agenda(plan)).get(plan));
  journal.listen((event) => {
    const plan = planOf(journal.state, event);
    if (plan) agendas.get(plan)?.hear(event);
  });
  const terminals = new Terminals(site);
  const mailboxes = new Mailboxes(site, terminals, agents);
  const governor = new Governor(site, () => (journal.state.run?.end ? [] : plansOfRun(journal.state)));
  const isolated = isolate(site, terminals, (plan) => backlogs.get(plan)?.specFiles ?? []);
  const jobs = new Jobs(journal, bell.ring);
  return {
    ...setup,
    governor,
    site,
    bell,
    backlogs,
    agendaOf,
    terminals,
    ...isolated,
    mailboxes,
    conversations: new Conversations({ site, terminals, mailboxes, governor }, agents),
    jobs,
    redBase: new RedBase(site, jobs, isolated),
    vigil: new Vigil(site, governor, agendaOf),
  };
}
