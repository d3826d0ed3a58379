import type { Program } from "./programs.ts";

let leftOut: Program[] = [];
let listener: ((programs: Program[]) => void) | undefined;

/** The programs that this process left out when it last loaded the settings. */
export const lastLeftOut = (): Program[] => leftOut;

/** `hear` is told the first time that this process leaves programs out. */
export function whenLeftOut(hear: (programs: Program[]) => void): void {
  listener = hear;
}

export function setLeftOut(programs: Program[]): void {
  if (programs.length > 0 && leftOut.length === 0) listener?.(programs);
  leftOut = programs;
}
