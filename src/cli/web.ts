import { renderUnicodeCompact } from "uqr";
import type { Client, Reply } from "../app/client.ts";
import { pairing, pairWithRunning } from "../app/devices.ts";
import { messageOf } from "../core/errors.ts";
import { isLoopback } from "../core/hosts.ts";
import { untilInterrupted } from "../system/interrupts.ts";
import { onTerminal, say, sayJson, warn } from "../terminal/output.ts";
import type { Address } from "../web/address.ts";
import type { Json } from "./entry.ts";

export async function serveUntilStopped(client: Client, options: Address & Json & { open?: boolean }): Promise<void> {
  const server = await (await import("../web/server.ts")).startServer(client.folder, options);
  const { url, tokenFile } = server;
  // With a token of the person's own and no terminal, this output may well be a service's log.
  const link = tokenFile || onTerminal() ? pairing(url, "full") : null;
  if (options.json) sayJson({ url: link?.url ?? url, token_file: tokenFile });
  else
    say(
      [
        link ? `whilly is at ${link.url}` : `whilly is at ${url}`,
        link
          ? `That link signs one browser in, within ${link.minutes} minutes. For another: whilly web pair`
          : "To sign a browser in: whilly web pair",
        tokenFile && `The token for scripts is in ${tokenFile}`,
        "Ctrl-C ends it. Runs go on without it.",
      ]
        .filter(Boolean)
        .join("\n"),
    );
  if (options.open) await server.open().catch((error) => warn(`No browser could be opened: ${messageOf(error)}`));
  await untilInterrupted();
  await server.close();
  // An action that is under way has a process of its own, and finishes without this one.
  process.exit();
}

export function pair({ readOnly }: { readOnly?: boolean }): Reply {
  const data = pairWithRunning(readOnly ? "read" : "full");
  const { url, code, minutes } = data;
  const isLocal = isLoopback(new URL(url).hostname);
  return {
    data,
    text: [
      ...(isLocal ? [] : [renderUnicodeCompact(url, { border: 2 })]),
      url,
      `It signs one browser in, within ${minutes} minutes. Or type the code ${code} there.`,
      ...(isLocal ? ["A phone cannot reach that address. docs/guides/web.md shows how to give it one."] : []),
    ].join("\n"),
  };
}
