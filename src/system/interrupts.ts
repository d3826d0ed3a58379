import { once } from "node:events";

/** The signals by which a person or a closing terminal asks a process to end. */
export const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
export type Interrupt = (typeof INTERRUPTS)[number];

export const untilInterrupted = () => Promise.race(INTERRUPTS.map((name) => once(process, name)));

/** Runs `body` with the signals that would end this process going to `hear` instead, so that it can tidy up. */
export async function hearingInterrupts<T>(hear: (name: Interrupt) => void, body: () => Promise<T>): Promise<T> {
  for (const name of INTERRUPTS) process.on(name, hear);
  try {
    return await body();
  } finally {
    for (const name of INTERRUPTS) process.off(name, hear);
  }
}
