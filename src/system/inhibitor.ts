import { oneLine, shorten } from "../core/text.ts";
import type { Awake } from "../ports/world.ts";
import { start } from "./exec.ts";

// Each keeps the machine awake for as long as the program that it is given runs.
const INHIBITORS: Partial<Record<NodeJS.Platform, [program: string, ...args: string[]]>> = {
  darwin: ["caffeinate", "-i", "-s"],
  linux: ["systemd-inhibit", "--what=idle:sleep", "--mode=block", "--who=whilly", "--why=Agents are at work"],
};

/** That program is `cat`, reading a pipe from this process. However this process ends, the pipe closes. */
export function inhibitor(platform = process.platform): Awake {
  let letGo: (() => void) | null = null;
  return {
    hold(onLost) {
      if (letGo) return;
      const [program, ...args] = INHIBITORS[platform] ?? [];
      if (!program) return onLost(`whilly has no way to on ${platform}`);
      // In a session of its own it gets no Ctrl-C, and has no terminal on which to ask for a password.
      const child = start(program, [...args, "cat"], { cwd: "/", detached: true, stdio: ["pipe", "ignore", "pipe"] });
      const own = () => {
        child.stdin?.destroy();
        child.stderr?.destroy();
        child.unref();
      };
      const lost = (why: string) => {
        if (letGo !== own) return;
        letGo = null;
        onLost(why);
      };
      letGo = own;
      let said = "";
      child.stderr?.on("data", (chunk) => {
        said = shorten(said + chunk, 200);
      });
      // If it is killed, `cat` lives on and keeps its output open.
      child.on("exit", () => child.stdin?.destroy());
      void child.then(({ code }) => {
        if (code === "ENOENT") return lost(`${program} was not found`);
        lost(said ? `${program} said: ${oneLine(said).replace(/\.$/, "")}` : `${program} ended`);
      });
    },
    release() {
      letGo?.();
      letGo = null;
    },
  };
}
