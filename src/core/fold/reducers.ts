import type { Event, Scope } from "../events.ts";

/** How each type of event changes one part of the state. */
export type Reducers<Part, Around extends unknown[] = []> = {
  [Type in Event["type"]]?: (part: Part, event: Extract<Event, { type: Type }>, ...around: Around) => void;
};

export function apply<Part, Around extends unknown[]>(
  reducers: Reducers<Part, Around>,
  event: Event,
  part: Part,
  ...around: Around
): void {
  const reducer = reducers[event.type] as ((part: Part, event: Event, ...around: Around) => void) | undefined;
  reducer?.(part, event, ...around);
}

export const scopeIn = ({ plan, generation, task }: Scope): Scope => ({ plan, generation, task });
