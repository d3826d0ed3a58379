import type { AgentRequest } from "../core/requests.ts";
import type { Signal } from "../ports/signal.ts";

// How the adapters tell that their agent waits for a person.

export const question = (text: string): Signal => ({ type: "waiting", kind: "question", text });

export const asksFor = (request: AgentRequest) => ({ type: "waiting", kind: "permission", text: "", request }) as const;

export const INTERRUPTED = question("It was interrupted, and waits to be told what to do.");

/**
 * Names the dialog on a screen, given the words that mark each and what it asks. Wording changes between releases.
 * A dialog that none matches is still reported, a little later.
 */
export const dialogDescriber =
  (title: string, dialogs: [words: RegExp, topic: string][]) =>
  (screen: string): string | null => {
    const topic = dialogs.find(([words]) => words.test(screen))?.[1];
    return topic ? `${title} asks ${topic}. Answer in its pane.` : null;
  };
