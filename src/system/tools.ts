import { delimiter, dirname } from "node:path";
import { execNow, findProgram } from "./exec.ts";

/** The last is NixOS's, which has only `sh` and `env` in the others. */
const SYSTEM_FOLDERS = ["/usr/bin", "/bin", "/usr/sbin", "/sbin", "/run/current-system/sw/bin"];

/**
 * A PATH for the system's own small programs, such as `cat` and `ps`. The user's comes last, and only for where it has
 * those: it may also hold others of the same names, and an agent's may hold anything.
 */
export function toolsPath(): string {
  const cat = findProgram("cat", "/");
  return [...SYSTEM_FOLDERS, ...(cat ? [dirname(cat)] : [])].join(delimiter);
}

/** The variables with which to run one of them, and read what it prints. */
export const toolVariables = (): Record<string, string> => ({ PATH: toolsPath(), LC_ALL: "C", TZ: "UTC" });

/** What one of them prints. Throws if it fails. */
export function askTool(name: string, args: string[]): string {
  const { code, out, err } = execNow(name, args, { env: toolVariables() });
  if (code !== 0) throw new Error(`${name} failed: ${err}`);
  return out;
}
