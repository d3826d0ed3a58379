import type { State } from "../state.ts";
import type { Need } from "../task.ts";
import { shellWord } from "../text.ts";
import { CAUSES } from "./causes.ts";
import { ENDINGS } from "./endings.ts";
import { HOLDS } from "./holds.ts";
import type { Action, Message, Offer, Reason, StoredMessage } from "./message.ts";
import { NEEDS } from "./needs.ts";
import { NOTICES } from "./notices.ts";
import { REFUSALS } from "./refusals.ts";

const WORDINGS = { ...NEEDS, ...CAUSES, ...HOLDS, ...ENDINGS, ...NOTICES, ...REFUSALS };

export type Code = keyof typeof WORDINGS;

/** A code whose wording takes no values needs no argument. */
export type ParamsOf<C extends Code> =
  Parameters<(typeof WORDINGS)[C]> extends [infer Params, ...unknown[]]
    ? unknown extends Params
      ? []
      : [params: Params]
    : [];

type Wording = (params: unknown, whilly: Offer, quote: (inner: Message) => string) => string;

export const asCommandLine = (action: Action): string => `whilly ${action.map(shellWord).join(" ")}`;

export function message<C extends Code>(code: C, ...given: ParamsOf<C>): Message {
  const params = (given.at(0) ?? {}) as Message["params"];
  const actions: Action[] = [];
  const text = reword({ code, params, text: "" }, (action) => {
    actions.push(action);
    return asCommandLine(action);
  });
  return { code, params, actions, text };
}

/** Its text for a client that has other ways to act than a command line. */
export function reword({ code, params, text }: StoredMessage, spell: (action: Action) => string): string {
  const wording = WORDINGS[code as Code] as Wording | undefined;
  return (
    wording?.(
      params,
      (...action) => spell(action),
      (inner) => reword(inner, spell),
    ) ?? text
  );
}

/** These act on one plan, which is the latest unless they name another. */
const PER_PLAN = ["resume", "merge", "review", "rerun", "cancel", "diff", "gate", "handoff", "permit", "deny", "pick"];

/** The message's text, with commands that mean this plan. */
export function forPlan({ latestPlan }: Pick<State, "latestPlan">, plan: string | null, said: StoredMessage): string {
  if (plan === null || plan === latestPlan || !said.actions?.length) return said.text;
  return reword(said, (action) =>
    asCommandLine(PER_PLAN.includes(action[0] ?? "") ? [...action, "--plan", plan] : action),
  );
}

export const notice = <C extends Code>(code: C, ...params: ParamsOf<C>) => ({
  type: "notice" as const,
  ...message(code, ...params),
});

export const needFor = <C extends Code>(kind: Need["kind"], code: C, ...params: ParamsOf<C>): Need => ({
  kind,
  ...message(code, ...params),
});

export const because = ({ text, ...coded }: Message) => ({ reason: text, ...coded });

export const reasonOf = ({ reason, code, params, actions }: Reason): StoredMessage | null =>
  reason === null ? null : { text: reason, code, params, actions };

export const hasCode = (said: { code?: string } | null | undefined, code: Code): boolean => said?.code === code;
