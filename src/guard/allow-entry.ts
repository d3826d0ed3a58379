import { basename } from "node:path";
import { effectsOf } from "./shell-effects.ts";

const names = (list: string) => new Set(list.split(/\s+/));

/** With further arguments, each of these runs any program, or reaches any file or host. */
const TOO_WIDE = names(`sudo doas su env command builtin exec eval source . nohup nice time timeout xargs stdbuf setsid
  watch busybox chroot strace tmux screen open cd find awk gawk sed tar rsync ssh scp nc curl wget rm rmdir mv cp ln dd
  tee cat chmod chown kill pkill killall config`);
/** These run a script. Their options would run any code. */
const INTERPRETER =
  /^(([bdk]?a?|z|fi|t?c|pw)sh|node(js)?|tsx|ts-node|(python|pypy|ruby|perl|php|lua)[\d.]*|Rscript|osascript)$/;
/** These run the program that is named next, and so do these verbs of other programs. */
const LAUNCHERS = names("npx pnpx bunx uvx");
const LAUNCHING_VERBS = names("run run-script exec x dlx");
/** These do too many things to be allowed without a verb. Those of the second kind have their verbs in groups. */
const WITH_VERBS = names(`git npm pnpm yarn bun deno pip pip3 pipx uv poetry conda cargo go dotnet gem bundle composer
  docker podman kubectl helm terraform apt apt-get brew systemctl gh aws gcloud az`);
const WITH_GROUPS = /^(gh|aws|gcloud|az|(docker|podman) (compose|container|image)|uv (pip|tool))\b/;

const VERB = /^[a-z][\w:-]*$/;
/** It reads the same in a rule of any agent as it does in a shell. */
const PLAIN_WORD = /^(?!-)[\w@+:,./-]+$/;

/**
 * The entry of `allow` for a shell line: its program, and the words that say which job that is to do, such as `npx tsc`
 * for `npx tsc --noEmit`. `tooWide` is the part of the line that cannot be allowed with any arguments. Null if the line
 * is not one command.
 */
export function allowEntryFor(line: string): { entry: string } | { tooWide: string } | null {
  const [command, ...others] = effectsOf(line)?.commands ?? [];
  if (!command || others.length > 0) return null;
  const { words } = command;
  const { length, isNarrow } = naming(words, 0);
  const start = words.slice(0, length).join(" ");
  return isNarrow ? { entry: start } : { tooWide: start };
}

/** How many of the words it takes to name the job of the program at `at`. */
function naming(words: string[], at: number): { length: number; isNarrow: boolean } {
  const word = words[at] ?? "";
  const program = basename(word);
  const next = words[at + 1] ?? "";
  if (!PLAIN_WORD.test(word)) return { length: Math.max(at, 1), isNarrow: false };
  if (TOO_WIDE.has(program.toLowerCase())) return { length: at + 1, isNarrow: false };
  if (LAUNCHERS.has(program)) return naming(words, at + (["-y", "--yes"].includes(next) ? 2 : 1));
  if (INTERPRETER.test(program)) {
    if (next === "-m" && /^py/.test(program)) return naming(words, at + 2);
    const isScript = PLAIN_WORD.test(next) && !next.startsWith("/dev/");
    return { length: at + (isScript ? 2 : 1), isNarrow: isScript };
  }
  const verbAt = at + (VERB.test(next) && WITH_GROUPS.test(`${program} ${next}`) ? 2 : 1);
  const verb = words[verbAt] ?? "";
  if (!VERB.test(verb)) return { length: verbAt, isNarrow: !WITH_VERBS.has(program) };
  if (LAUNCHING_VERBS.has(verb)) return naming(words, verbAt + 1);
  // As in `yarn node`.
  if (TOO_WIDE.has(verb) || INTERPRETER.test(verb)) return naming(words, verbAt);
  return { length: verbAt + 1, isNarrow: true };
}
