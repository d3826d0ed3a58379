import { constants } from "node:os";
import { INTERRUPTS } from "../system/interrupts.ts";

/** A driver ends at the first call of `exit`, or at a signal. Later endings follow from the first, and are not told. */
export function firstExit() {
  let isOver = false;
  let settle: (code: number) => void;
  const exited = new Promise<number>((resolve) => {
    settle = resolve;
  });
  const exit = (code: number, tell?: () => void) => {
    if (isOver) return;
    isOver = true;
    tell?.();
    settle(code);
  };
  for (const name of INTERRUPTS) process.once(name, () => exit(128 + constants.signals[name]));
  return { exit, exited, isOver: () => isOver };
}
