import { signal } from "@preact/signals";
import type { ActionInput } from "../../app/actions/action.ts";
import type { carryOut } from "../routes/views.ts";
import type { Offered } from "../views/offers.ts";
import { type ApiError, mayAct, request } from "./api.ts";
import { go, type TaskPlace, taskPage } from "./route.ts";
import { stored } from "./stored.ts";

/** An action as one page offers it. */
export interface Intent {
  repository: string;
  offer: Offered;
  /** Runs once it has succeeded. */
  onDone?(): void;
  /** What goes along with the text that it asks for, and how the two make one. */
  enclosed?: string;
  compose?(text: string): string;
}

interface Toast {
  text: string;
  tone: "busy" | "good" | "bad";
}

const TOAST_MS = 6000;

/** What the person is being asked. It stays as it was when they were first shown it, whatever changes meanwhile. */
export const dialog = signal<
  { intent: Intent } | { start: string } | { menu: Intent[]; title: string } | "help" | null
>(null);
export const toasts = signal<Toast[]>([]);
const underWay = signal<string[]>([]);

export function dismiss(toast: Toast): void {
  toasts.value = toasts.value.filter((other) => other !== toast);
}

/** A failure stays until it is dismissed, and so does a long answer. */
export function tell(text: string, tone: Toast["tone"]): Toast {
  const toast = { text, tone };
  toasts.value = [...toasts.value.filter((other) => other.text !== text).slice(-3), toast];
  if (tone === "good" && text.length < 300) setTimeout(() => dismiss(toast), TOAST_MS);
  return toast;
}

const keyOf = ({ repository, offer: { name, input } }: Intent): string =>
  JSON.stringify([repository, input.plan, input.id, name]);

export const isUnderWay = (intent: Intent): boolean => underWay.value.includes(keyOf(intent));

/** What the person has written for it, and not yet sent. */
export const draftOf = (intent: Intent) => stored(`draft ${keyOf(intent)}`, "");

export const whyNotNow = ({ offer }: Intent): string | null => (mayAct() ? offer.whyNot : "This device may only look.");

export const post = (repository: string, name: string, input: ActionInput) =>
  request<Awaited<ReturnType<typeof carryOut>>>("POST", `/api/v1/repositories/${repository}/actions/${name}`, input);

/** Gives the action now. A draft is kept unless it has arrived. */
export async function give(intent: Intent, more: ActionInput = {}): Promise<void> {
  const { repository, offer } = intent;
  if (isUnderWay(intent)) return;
  underWay.value = [...underWay.value, keyOf(intent)];
  const draft = draftOf(intent);
  const written = draft.value;
  const doing = tell(offer.doing, "busy");
  try {
    const { text, advice, data } = await post(repository, offer.name, { ...offer.input, ...more });
    if (draft.value === written) draft.value = "";
    tell(inBrowserWords([text, ...advice].join("\n")) || "Done.", "good");
    if (offer.name === "do") go(taskPage({ ...(data as TaskPlace), repository }));
    intent.onDone?.();
  } catch (error) {
    const { status, message } = error as ApiError;
    tell(status === 0 ? `${message} Look before you try again: it may have been done.` : message, "bad");
  } finally {
    dismiss(doing);
    underWay.value = underWay.value.filter((key) => key !== keyOf(intent));
  }
}

/** Whoever reads this is watching already, and has buttons for what comes next. */
const inBrowserWords = (text: string): string =>
  text.replace(/\s*((Watch|Follow|Go to|Land) it with|When it is done):? whilly .*/g, "").trim();

/** Says why the action does not fit, or asks what it wants asked, or else gives it. */
export async function begin(intent: Intent): Promise<void> {
  const { repository, offer } = intent;
  const whyNot = whyNotNow(intent);
  if (whyNot) tell(whyNot, "bad");
  else if (offer.name === "start") dialog.value = { start: repository };
  else if (offer.ask || offer.confirm) dialog.value = { intent };
  else await give(intent);
}

export const intentsOf = (repository: string, offers: Offered[]): Intent[] =>
  offers.map((offer) => ({ repository, offer }));

export const named = (intents: Intent[], ...names: string[]): Intent[] =>
  names.flatMap((name) => intents.filter(({ offer }) => offer.name === name));

/** These two are given by other means than a button. */
export const isListed = ({ offer }: Intent): boolean => offer.name !== "preview" && offer.name !== "parallel";
