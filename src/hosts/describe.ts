import { shellWord } from "../core/text.ts";
import { exec } from "../system/exec.ts";
import type { Session } from "./session.ts";

/** Such as "tmux 3.3a". */
export const tmuxVersion = async (): Promise<string> => (await exec("tmux", ["-V"])).out.trim();

/** What a person types to do this to the session. The target is quoted, because zsh expands a leading `=`. */
export const byHand = ({ tmux, name }: Session, verb: "attach" | "kill-session"): string =>
  `${["tmux", ...tmux.serverArgs, verb].map(shellWord).join(" ")} -t '=${name}'`;
