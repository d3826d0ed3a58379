import { join } from "node:path";
import { mailboxIn } from "../agents/mailbox.ts";
import type { AgentLookup } from "../agents/registry.ts";
import type { Agent, Briefing, PersonAgent } from "../api/agent.ts";
import type { Job } from "../api/job.ts";
import type { TurnRequest } from "../api/step.ts";
import type { Workspace } from "../api/workspace.ts";
import { modelFor } from "../config/settings.ts";
import { shortHash } from "../core/names.ts";
import { ownedBy, planOf, present, taskOf, undelivered } from "../core/queries.ts";
import type { ConversationState, TaskState } from "../core/state.ts";
import type { Report } from "../core/task.ts";
import { requiredChecks } from "../landing/checks.ts";
import { Turnstile } from "../workspaces/turnstile.ts";
import { messageFile, wholeText } from "./courier.ts";
import { ProgramTurn, type TurnParts } from "./program-turn.ts";

/** Lends a task's conversation to its steps, one numbered turn at a time. */
export class Conversations {
  readonly #turnstile = new Turnstile();

  constructor(
    private readonly parts: TurnParts,
    private readonly agents: AgentLookup,
  ) {}

  /** Opens this step's turn, or takes it up again after a restart, and waits for its result. */
  async turn(job: Job, workspace: Workspace, request: TurnRequest): Promise<Report> {
    const task = present(taskOf(this.#state, job.scope));
    // A turn left open by a restart belongs to its step, whichever step asks first.
    await job.until(() => {
      const step = this.#of(task)?.turn?.step;
      return step === undefined || step === job.key || task.execution?.steps.get(step)?.result;
    });
    return this.#turnstile.pass(`${task.plan} ${task.task}`, job, async () => {
      for (;;) {
        const overspent = this.#of(task)?.turn?.step === job.key ? null : this.parts.governor.overOwnBudget(task);
        if (overspent) return overspent;
        const conversation = await this.#openTurn(job, task, request);
        const agent = this.agents(conversation.agent);
        const briefing = () => this.#briefing(task, conversation, agent, workspace, request);
        if (agent.type === "person") return this.#handOff(job, conversation, agent, briefing());
        this.parts.site.world.disk.write(mailboxIn(conversation.folder).prompt, briefing().prompt);
        const report = await new ProgramTurn(this.parts, job, agent, conversation, workspace, {
          briefing,
          ...request,
        }).run();
        if (report) return report;
        await this.close(job, conversation);
      }
    });
  }

  /** Its agent goes first, so that the last of its spending is counted. */
  async close(job: Job, conversation: ConversationState): Promise<void> {
    const { site, terminals, mailboxes } = this.parts;
    const terminal = terminals.find(conversation, conversation.id);
    if (terminal) await terminals.close(terminal);
    mailboxes.read(conversation);
    mailboxes.clear(conversation);
    const task = present(taskOf(this.#state, conversation));
    if (task.landing) {
      for (const id of task.messages.keys()) site.world.disk.remove(messageFile(site.places.run, id));
      const text = `${task.task} landed before its agent got your last message. To have it done again: whilly rerun`;
      if (undelivered(task).some(({ kind }) => kind === "steer")) job.record({ type: "notice", text });
    }
    job.record({ type: "conversation_closed", conversation: conversation.id });
  }

  get #state() {
    return this.parts.site.ledger.state;
  }

  #of(task: TaskState): ConversationState | undefined {
    return ownedBy(this.#state.conversations, task)[0];
  }

  async #openTurn(job: Job, task: TaskState, request: TurnRequest): Promise<ConversationState> {
    const { site, mailboxes, governor } = this.parts;
    const old = this.#of(task);
    if (old?.turn?.step === job.key) return old;
    if (old?.turn && request.fresh) await this.close(job, old);

    const free = !request.charged || task.execution?.charged.has(job.key);
    const allowed = () => (task.execution?.byPerson || !governor.outOfBudget) && (free || !governor.outOfTurns);
    // Another task may take the last turn between the wait and the record.
    do await job.until(allowed);
    while (!allowed());

    const conversation = this.#of(task) ?? this.#open(job, task);
    const { id, turn: earlier, folder } = conversation;
    mailboxes.read(conversation);
    mailboxes.setResultAside(conversation);
    const agent = this.agents(conversation.agent);
    const text = `${request.feedback ?? request.brief}\n\n${howToReport(agent, task, folder)}`;
    const message = { id: site.world.newId(), kind: "feedback" as const, text };
    job.record(
      { type: "turn_opened", conversation: id, step: job.key, charged: request.charged },
      ...(earlier && agent.type === "program" ? [{ type: "message_queued" as const, message }] : []),
    );
    return conversation;
  }

  #open(job: Job, task: TaskState): ConversationState {
    const { site, governor } = this.parts;
    const id = site.world.newId();
    const name = governor.agentFor(task);
    const agent = this.agents(name);
    let folder = agent.type === "program" ? join(site.places.run, id) : agent.folder(task.task);
    if ([...this.#state.conversations.values()].some((other) => other.folder.toLowerCase() === folder.toLowerCase())) {
      folder += `-${shortHash(`${task.plan} ${task.task}`)}`;
    }
    const model = agent.type === "program" ? modelFor(site.settings, task.spec, name) : null;
    job.record({ type: "conversation_opened", conversation: id, agent: name, folder, model });
    return present(this.#state.conversations.get(id));
  }

  #briefing(
    task: TaskState,
    conversation: ConversationState,
    agent: Agent,
    workspace: Workspace,
    request: TurnRequest,
  ): Briefing {
    const { site } = this.parts;
    const steers = [...task.messages.values()]
      .filter(({ kind }) => kind === "steer")
      .map((steer) => wholeText(site, steer));
    const said = steers.length > 0 && `## What the person has told you since\n\n${steers.join("\n\n")}`;
    const parts = [request.brief, request.feedback, said, howToReport(agent, task, conversation.folder)];
    return {
      taskId: task.task,
      prompt: `${parts.filter(Boolean).join("\n\n")}\n`,
      mailbox: mailboxIn(conversation.folder),
      cwd: workspace.path,
      backlogPath: present(planOf(this.#state, task)).path,
      model: modelFor(site.settings, task.spec, conversation.agent),
      session: conversation.session,
      checks: requiredChecks(site.settings, task.spec),
    };
  }

  async #handOff(job: Job, conversation: ConversationState, agent: PersonAgent, briefing: Briefing): Promise<Report> {
    const { disk, clock } = this.parts.site.world;
    const { folder, prompt } = briefing.mailbox;
    const turn = present(conversation.turn);
    if (!turn.report) {
      const need = { kind: "handoff" as const, text: `Yours to do, in ${briefing.cwd}` };
      if (!this.parts.mailboxes.needOf(conversation))
        job.record({ type: "need_raised", source: conversation.id, need });
      for (const [name, text] of Object.entries(agent.files(briefing, clock.nowMs())))
        disk.write(join(folder, name), text);
      // Last, because this file is the sign that the handoff is open.
      disk.write(prompt, briefing.prompt);
    }
    const report = await job.until(() => turn.report);
    disk.remove(prompt);
    return report;
  }
}

const howToReport = (agent: Agent, task: TaskState, folder: string) =>
  `## How to report\n\n${agent.howToReport(task.task, mailboxIn(folder))}`;
