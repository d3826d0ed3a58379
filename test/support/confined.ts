import { needs } from "./needs.ts";
import { project } from "./project.ts";

/** Turns the sandbox on, with the folder that the test shares writable. */
export function confine(p) {
  if (process.platform === "linux") needs("bwrap", "socat");
  Object.assign(p.env, { WHILLY_SANDBOX: "1", WHILLY_SANDBOX_WRITE: p.out, WHILLY_TEST_ROOT: p.root });
  return p;
}

export const confined = (given) => confine(project(given));
