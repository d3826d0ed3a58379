import { relative } from "node:path";
import type { Inquiry, Outcome } from "../../controller/planning/inquiries.ts";
import { allowRunning } from "../../controller/trust/index.ts";
import { EXIT, UserError } from "../../core/errors.ts";
import { dollars } from "../../core/text.ts";
import { checkRepository, notInGit, rootOrHere } from "../../git/discover.ts";
import { isRunning, readState } from "../../journal/reader.ts";
import type { AnswerTo, QuestionName } from "../../planning/questions/index.ts";
import type { Options } from "../../project/arguments.ts";
import { loadProject, type Project } from "../../project/project.ts";
import { send } from "../../runtime/client.ts";
import { isRepository } from "../../system/git-folder.ts";
import { note, warn } from "../../terminal/output.ts";
import { leaveText } from "../ask.ts";
import { READING_KEYS, refuseNewSettings } from "../run/join.ts";
import { flagsOf } from "../target.ts";
import { Progress } from "./progress.ts";

export interface AskingOptions extends Options {
  fresh?: boolean;
  /** A run follows. */
  go?: boolean;
  json?: boolean;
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
export async function projectToAsk(options: AskingOptions, named?: string): Promise<Project> {
  const root = rootOrHere(process.cwd());
  allowRunning();
  const project = await loadProject(root, flagsOf(root, [named], options));
  if (project.settings.isolation === "worktree" && !isRepository(root)) throw notInGit(root);
  if (options.go && project.settings.isolation === "worktree") await checkRepository(root);
  if (isRunning(root, readState(root))) refuseNewSettings(options, ["agent_backend", "model", ...READING_KEYS]);
  const notice = await project.agents(project.settings.agent_backend).preflight();
  if (notice) note(notice);
  return project;
}

/** Has the controller put the question, and shows how that goes. A `visitor` goes to its pane instead. */
export async function inquire<Name extends QuestionName>(
  { root, flags, settings }: Project,
  inquiry: Inquiry<Name>,
  visitor?: { goTo(terminal: string): void; comeBack(): Promise<void> },
): Promise<{ value: AnswerTo<Name>; costUsd: number | null }> {
  const terms = { runner: settings.agent_backend, model: settings.model };
  const progress = new Progress(root, inquiry, visitor?.goTo);
  const answer = await send(
    root,
    { type: "ask", message: leaveText(root, JSON.stringify({ ...terms, ...inquiry })) },
    flags,
  ).finally(() => progress.end().then(visitor?.comeBack));
  if (answer.exitCode !== EXIT.ok) throw new NoAnswer(answer.text, answer.exitCode);
  const outcome = answer.data as Outcome<AnswerTo<Name>>;
  const cost = `Cost: ${outcome.costUsd === null ? "unknown" : dollars(outcome.costUsd)}.`;
  if ("failure" in outcome) {
    const { failure, exitCode, kept } = outcome;
    const lead = exitCode ? "" : `${terms.runner} gave no usable answer: `;
    const where = kept ? ` It is kept in ${relative(".", kept)}.` : "";
    throw new NoAnswer(`${lead}${failure.replace(/\.?$/, ".")}${where}\n${cost}`, exitCode ?? EXIT.failed, kept);
  }
  warn(outcome.cached ? "This was answered before, so it cost nothing. --fresh asks again." : cost);
  return outcome;
}
