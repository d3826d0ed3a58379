import { join } from "node:path";
import { plain, shorten } from "../core/text.ts";
import type { Services } from "../workspaces/services.ts";

// A client's text travels in a file, so that a secret in it is never stored in the journal's inbox.

export const MAX_KEPT_CHARS = 20_000;

/** It also holds a steer whose whole text is not in the journal, because that is long or has a secret in it. */
export const messageFile = (run: string, id: string): string => join(run, `${id}.message`);

/** Anyone's text, as the journal may hold it. */
export const sanitize = ({ world }: Pick<Services, "world">, text: string, most = MAX_KEPT_CHARS): string =>
  shorten(world.redact(plain(text)).trim(), most);

/** For a file that has been read, and whose secrets nobody needs any longer. */
export function blankFile({ world }: Pick<Services, "world">, path: string): void {
  const text = world.disk.read(path) ?? "";
  const blanked = world.redact(text);
  if (blanked !== text) world.disk.write(path, blanked);
}

/**
 * Acts on what a client has left, and only then removes it: a client whose controller dies first asks again. It is
 * null if the command has been carried out or refused already.
 */
export async function withAttachment<T>(
  { world, places }: Pick<Services, "world" | "places">,
  message: string,
  act: (text: string | null) => T | Promise<T>,
): Promise<T> {
  const file = messageFile(places.run, message);
  try {
    return await act(world.disk.read(file));
  } finally {
    world.disk.remove(file);
  }
}
