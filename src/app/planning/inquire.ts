import { relative } from "node:path";
import { READING_KEYS } from "../../config/keys/index.ts";
import type { Inquiry, InquiryResult } from "../../controller/planning/inquiries.ts";
import { allowRunning } from "../../controller/trust/index.ts";
import { EXIT, UserError } from "../../core/errors.ts";
import { ISOLATIONS } from "../../core/task.ts";
import { dollars } from "../../core/text.ts";
import { notInGit, rootOrHere } from "../../git/discover.ts";
import { checkRepository } from "../../git/probe.ts";
import { isRunning, readState } from "../../journal/reader.ts";
import type { AnswerTo, QuestionName } from "../../planning/questions/index.ts";
import { loadProject, type Project } from "../../project/project.ts";
import { flagsOf } from "../../project/target.ts";
import { isRepository } from "../../system/git-folder.ts";
import type { Client, WithFlags } from "../client.ts";
import { tellNote } from "../client.ts";
import { attach, post } from "../command.ts";
import { refuseNewSettings } from "../join.ts";
import { Progress } from "./progress.ts";

export interface AskingOptions extends WithFlags {
  fresh?: boolean;
  /** A run follows. */
  go?: boolean;
}

/** The agent gave no answer that can be used. */
export class NoAnswer extends UserError {
  constructor(
    message: string,
    override exitCode: number,
    /** The file that holds its last one. */
    readonly kept?: string,
  ) {
    super(message);
  }
}

/** The project, once it is plain that its agent can be asked. To ask it is to run the repository. */
export async function projectToAsk(client: Client, options: AskingOptions, named?: string): Promise<Project> {
  const root = rootOrHere(client.folder);
  allowRunning();
  const project = await loadProject(root, flagsOf(root, [named], options));
  const { hasBaseBranch } = ISOLATIONS[project.settings.isolation];
  if (hasBaseBranch && !isRepository(root)) throw notInGit(root);
  if (hasBaseBranch && options.go) await checkRepository(root);
  if (isRunning(root, readState(root))) refuseNewSettings(options, ["agent_backend", "model", ...READING_KEYS]);
  const remark = await project.agents(project.settings.agent_backend).preflight();
  if (remark) tellNote(client, remark);
  return project;
}

/** Has the controller put the question, and shows how that goes. A `visitor` goes to its pane instead. */
export async function putQuestion<Name extends QuestionName>(
  client: Client,
  { root, flags, settings }: Project,
  inquiry: Inquiry<Name>,
  visitor?: { goTo(terminal: string): void; comeBack(): Promise<void> },
): Promise<{ value: AnswerTo<Name>; costUsd: number | null }> {
  const terms = { runner: settings.agent_backend, model: settings.model };
  const progress = new Progress(client, root, inquiry, visitor?.goTo);
  const answer = await post(
    { ...client, root },
    { type: "ask", message: attach(root, JSON.stringify({ ...terms, ...inquiry })) },
    flags,
  ).finally(() => progress.end().then(visitor?.comeBack));
  if (answer.exitCode !== EXIT.ok) throw new NoAnswer(answer.text, answer.exitCode);
  const outcome = answer.data as InquiryResult<AnswerTo<Name>>;
  const cost = `Cost: ${outcome.costUsd === null ? "unknown" : dollars(outcome.costUsd)}.`;
  if ("failure" in outcome) {
    const { failure, exitCode, kept } = outcome;
    const lead = exitCode ? "" : `${terms.runner} gave no usable answer: `;
    const where = kept ? ` It is kept in ${relative(".", kept)}.` : "";
    throw new NoAnswer(`${lead}${failure.replace(/\.?$/, ".")}${where}\n${cost}`, exitCode ?? EXIT.failed, kept);
  }
  client.tell(outcome.cached ? "This was answered before, so it cost nothing. --fresh asks again." : cost);
  return outcome;
}
