import { entryFor, isHostEntry } from "./hosts.ts";
import type { Message } from "./messages/message.ts";
import { shortHash } from "./names.ts";
import type { Need } from "./task.ts";
import { listed } from "./text.ts";

/** What a sandbox has kept from a program that then failed. */
export interface Denial {
  setting: "sandbox_hosts" | "sandbox_write";
  /** What that setting would need to list; empty if the output does not say. */
  entries: string[];
  /** Otherwise the same words could come of a fault in the work. */
  isCertain: boolean;
}

const MOST_NAMED = 5;
const BLAMES_PROXY = /\b403\b|proxy|tunnel/i;
const READ_ONLY = /^.*(Read-only file system|EROFS).*$/gim;
const UNRESOLVED = /\b(?:EAI_AGAIN|ENOTFOUND|resolve host(?:name)?:?) ([\w-]+(?:\.[\w-]+)+)/g;
const NO_LISTENER =
  /\bECONNREFUSED (?:127\.0\.0\.1|::1):(\d+)|"?(?:localhost|127\.0\.0\.1)\b.{0,20} port (\d+).{0,40}(?:refused|n't connect)/g;

/**
 * Reads a failure's output. `refused` are the hosts that the proxy has turned away, which count only if the output
 * points to that: many tools try to send telemetry, and go on without.
 */
export function denialIn(output: string, refused: string[]): Denial | undefined {
  const denial = (setting: Denial["setting"], entries: string[], isCertain: boolean) => ({
    setting,
    entries: [...new Set(entries)].slice(0, MOST_NAMED),
    isCertain,
  });
  const named = refused.filter((entry) => output.includes(entry.replace(/:\d+$/, "")));
  if (named.length > 0) return denial("sandbox_hosts", named, true);
  const lines = output.match(READ_ONLY);
  const paths = lines?.flatMap((line) => line.match(/(?<![\w.:/])\/[^\s'"‘’`:,]+/g)?.at(-1) ?? []);
  if (paths) return denial("sandbox_write", paths, true);
  if (refused.length > 0 && BLAMES_PROXY.test(output)) return denial("sandbox_hosts", refused, false);
  const hosts = [
    ...[...output.matchAll(UNRESOLVED)].map(([, host = ""]) => host),
    ...[...output.matchAll(NO_LISTENER)].map(([, port, other]) => entryFor("127.0.0.1", Number(port ?? other))),
  ].filter(isHostEntry);
  return hosts.length > 0 ? denial("sandbox_hosts", hosts, false) : undefined;
}

/** What makes the need for a denial one that `permit` and `deny` answer; nothing for any other message. */
export function requestIn({ code, params }: Message): Pick<Need, "request" | "params"> {
  if (code !== "sandbox_denied" || params.setting !== "sandbox_hosts") return {};
  const hosts = listed(params.entries as string[]);
  return { request: `host-${shortHash(hosts)}`, params: { ...params, wanted: `reach ${hosts}` } };
}
