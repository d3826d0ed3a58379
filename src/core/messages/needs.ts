import type { Message, Offer, Wordings } from "./message.ts";

type Words = { text: string };
type PullParams = { url: string };
type Login = { agent: string; said: string; fix: string };
type LimitParams = { agent: string; until: string; reserve: boolean };

export type OpenRequest = { task: string; wanted: string; request: string };

export const howToAnswer = ({ task, request }: Omit<OpenRequest, "wanted">, whilly: Offer): string =>
  `To permit it: ${whilly("permit", task, "--request", request)}, or to deny it: ${whilly("deny", task, "--request", request)}`;

const loginRefused = ({ agent, said, fix }: Login) => `${agent} was turned away: ${said}\n${fix}`;

export const agentLimited = ({ agent, until, reserve }: LimitParams): string =>
  `${agent} ${reserve ? "has used its share of the quota (max_usage_percent)" : "is at its usage limit"} until ${until}`;

export type ChoiceParams = { shown: string; others: string[]; text: string };

export const choiceInWords = ({ shown, others, text }: ChoiceParams, howToSee = () => ""): string =>
  [
    `The work of ${shown} waits for your review.`,
    others.length > 0 && `That of ${others.join(" and ")} is ready too.${howToSee()}`,
    text,
  ]
    .filter(Boolean)
    .join("\n");

/** What a task wants from a person, or waits for. */
export const NEEDS = {
  /** With a `cause`, it is not the worker that has gone. */
  worker_unreachable: ({ worker, grace, cause }: { worker: string; grace: string; cause?: Message }, _, quote) =>
    `Its worker, ${worker}, is unreachable${cause ? `, because ${quote(cause)}` : ""}. Its work goes on there. After ${grace} the task moves, if another machine can take it.`,
  /** These four pass on the words of an agent, its adapter, a step or a service. */
  agent_says: ({ text }: Words) => text,
  agent_shows_dialog: ({ text }: Words) => text,
  step_asks: ({ text }: Words) => text,
  pull_waits: ({ text }: Words) => text,

  choose_candidate: (choice: ChoiceParams & { task: string }, whilly) =>
    choiceInWords(choice, () => ` To see the next: ${whilly("pick", choice.task)}`),

  asks_permission: ({ wanted, ...open }: OpenRequest, whilly) => `May it ${wanted}?\n${howToAnswer(open, whilly)}`,
  asks_in_pane: ({ wanted }: { wanted: string }) => `May it ${wanted}?\nThis one can be answered only in its pane.`,
  reported_blocked: () => "Reported as blocked.",
  reported_decision: () => "A person must decide.",
  marked_blocked: () => "Marked blocked in the backlog.",
  marked_decision: () => "Waits for a decision.",
  awaits_first_message: () => "It waits for your first message.",
  awaits_answer: () => "It waits for your answer.",
  no_result: () => "It stopped without a result.",
  not_at_work: () => "The agent has not started work. Look at its pane.",
  behind_dialog: () => "It starts once the start-up dialog in another task's pane is answered.",
  draft_in_pane: () => "A message waits until you send or clear what you have typed in its pane.",
  stalled: ({ span }: { span: string }) => `It has shown no sign of life for ${span}.`,
  handoff: ({ folder }: { folder: string }) => `Yours to do, in ${folder}`,
  bad_result: ({ fault }: { fault: string }) => `${fault} whilly waits for a corrected file.`,
  step_threw: ({ error }: { error: string }, whilly) => `${error}\nMend that, then run: ${whilly("resume")}`,
  login_refused: loginRefused,
  awaits_login: (login: Login, whilly) => `${loginRefused(login)} Then run: ${whilly("resume")}`,
  limit_reached: (limit: LimitParams) => `${agentLimited(limit)}.`,
  awaits_reset: (limit: LimitParams) => `${agentLimited(limit)}. whilly carries on then.`,
  gate_refused: ({ reason, question }: { reason: string; question: string }) =>
    `The Decision Gate refused it: ${reason.replace(/(?<![.?!])$/, ".")} ${question}`,
  merge_review: ({ answer, concerns }: { answer: string | null; concerns: string[] }) =>
    [
      `It has landed, and the merge waits for your review.${answer === null ? "" : ` Its agent answers: ${answer}`}`,
      ...concerns.map((phrase) => `It ${phrase}.`),
    ].join("\n"),
  service_down: ({ fact }: { fact: string }) => `${fact} whilly keeps trying.`,
  pull_in_ci: ({ url }: PullParams) => `Its pull request waits for CI: ${url}`,
  pull_merged_unseen: () => "Its pull request is merged, which GitHub has yet to show.",
  pull_conflict_unseen: ({ url }: PullParams) => `GitHub finds a conflict that git does not: ${url}`,
  pull_queued: ({ url }: PullParams) => `Its pull request is in the merge queue: ${url}`,
  pull_queued_unready: ({ url }: PullParams) =>
    `It is in the merge queue, over failing CI or a request for changes: ${url}`,
  pull_dequeued: ({ url, why }: PullParams & { why: string }) =>
    `It was taken out of the merge queue${why}. Add it again, or comment: ${url}`,
  pull_merging: ({ url }: PullParams) => `It is approved, and about to be merged: ${url}`,
  pull_blocked: ({ url }: PullParams) =>
    `It is approved, but the repository's rules ask for more before a merge: ${url}`,
} satisfies Wordings;
