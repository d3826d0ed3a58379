import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";

/** The id under which Git LFS stores this content. */
export async function largeFileId(file: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  return hash.digest("hex");
}
