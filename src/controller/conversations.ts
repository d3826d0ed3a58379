import { join } from "node:path";
import type { AgentLookup } from "../agents/registry.ts";
import type { Agent } from "../api/agent.ts";
import type { Job } from "../api/job.ts";
import type { TurnRequest } from "../api/step.ts";
import type { Workspace } from "../api/workspace.ts";
import type { Mailbox } from "../core/events.ts";
import { shortHash } from "../core/names.ts";
import { ownedBy, planOf, present, taskOf } from "../core/queries.ts";
import type { ConversationState, TaskState } from "../core/state.ts";
import type { Report } from "../core/task.ts";
import { requiredChecks } from "../landing/checks.ts";
import type { Site } from "../workspaces/site.ts";
import type { Terminals } from "../workspaces/terminals.ts";
import { Turnstile } from "../workspaces/turnstile.ts";
import { isDialog, type Mailboxes } from "./mailboxes.ts";
import { ProgramTurn } from "./program-turn.ts";

/** Lends a task's conversation to its steps, one numbered turn at a time. */
export class Conversations {
  readonly #turnstile = new Turnstile();

  constructor(
    private readonly site: Site,
    private readonly terminals: Terminals,
    private readonly mailboxes: Mailboxes,
    private readonly agents: AgentLookup,
  ) {}

  agentName(task: TaskState): string {
    return task.spec.agent ?? this.site.settings.agent_backend;
  }

  /** Opens this step's turn, or takes it up again after a restart, and waits for its result. */
  async turn(job: Job, workspace: Workspace, request: TurnRequest): Promise<Report & { byPerson: boolean }> {
    const task = present(taskOf(this.site.ledger.state, job.scope));
    const conversation = this.#conversationOf(job, task);
    const { id, mailbox } = conversation;
    const agent = this.agents(conversation.agent);
    // A turn left open by a restart belongs to its step, whichever step asks first.
    await job.until(() => !conversation.turn || conversation.turn.step === job.key || this.#isFree(task, conversation));
    return this.#turnstile.pass(id, job, async () => {
      if (conversation.turn?.step !== job.key) {
        await job.until(() => !isDialog(this.mailboxes.needOf(conversation)));
        this.mailboxes.read(conversation);
        this.mailboxes.setResultAside(conversation);
        job.record({ type: "turn_opened", conversation: id, step: job.key, charged: request.charged });
      }
      const turn = present(conversation.turn);
      const ending = `## How to report\n\n${agent.howToReport(task.task, mailbox)}`;
      const briefing = {
        taskId: task.task,
        prompt: `${[request.brief, request.feedback, ending].filter(Boolean).join("\n\n")}\n`,
        mailbox,
        cwd: workspace.path,
        backlogPath: present(planOf(this.site.ledger.state, task)).path,
        model: task.spec.model ?? this.site.settings.model ?? null,
        checks: requiredChecks(this.site.settings, task.spec),
      };
      const { disk, clock } = this.site.world;

      if (agent.type === "program") {
        disk.write(mailbox.prompt, briefing.prompt);
        const followUp = `${request.feedback ?? request.brief}\n\n${ending}`;
        const parts = { site: this.site, terminals: this.terminals, mailboxes: this.mailboxes };
        const report = await new ProgramTurn(parts, job, agent, conversation, workspace).run(briefing, followUp);
        return { ...report, byPerson: false };
      }
      if (!turn.report) {
        const need = { kind: "handoff" as const, text: `Yours to do, in ${workspace.path}` };
        if (!this.mailboxes.needOf(conversation)) job.record({ type: "need_raised", source: id, need });
        const files = Object.entries(agent.files(briefing, clock.nowMs()));
        for (const [name, text] of files) disk.write(join(mailbox.prompt, "..", name), text);
        // Last, because this file is the sign that the handoff is open.
        disk.write(mailbox.prompt, briefing.prompt);
      }
      const report = await job.until(() => turn.report);
      disk.remove(mailbox.prompt);
      return { ...report, byPerson: true };
    });
  }

  /** For a task that has ended. Its agent goes first, so that the last of its spending is counted. */
  async close(job: Job, conversation: ConversationState): Promise<void> {
    const terminal = this.terminals.find(conversation, conversation.id);
    if (terminal) await this.terminals.close(terminal);
    this.mailboxes.read(conversation);
    this.mailboxes.clear(conversation);
    job.record({ type: "conversation_closed", conversation: conversation.id });
  }

  #isFree(task: TaskState, { turn }: ConversationState): boolean {
    return turn !== null && Boolean(task.execution?.steps.get(turn.step)?.result);
  }

  #conversationOf(job: Job, task: TaskState): ConversationState {
    const { conversations } = this.site.ledger.state;
    const [existing] = ownedBy(conversations, task);
    if (existing) return existing;
    const id = this.site.world.newId();
    const agent = this.agentName(task);
    const mailbox = this.#mailboxFor(this.agents(agent), id, task);
    job.record({ type: "conversation_opened", conversation: id, agent, mailbox });
    return present(conversations.get(id));
  }

  #mailboxFor(agent: Agent, id: string, task: TaskState): Mailbox {
    const files = (prefix: string) => ({
      prompt: `${prefix}prompt.md`,
      result: `${prefix}result.json`,
      signals: `${prefix}signals.jsonl`,
    });
    if (agent.type === "program") return files(join(this.site.places.run, `${id}.`));
    const folder = agent.folder(task.task);
    const taken = [...this.site.ledger.state.conversations.values()].some(
      ({ mailbox }) => mailbox.prompt.toLowerCase() === files(`${folder}/`).prompt.toLowerCase(),
    );
    return files(taken ? `${folder}-${shortHash(`${task.plan} ${task.task}`)}/` : `${folder}/`);
  }
}
