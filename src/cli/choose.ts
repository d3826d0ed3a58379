import { createInterface } from "node:readline";
import { EXIT } from "../core/errors.ts";
import { oneLine } from "../core/text.ts";
import type { Offer } from "./offers.ts";
import { say } from "./output.ts";

/** Asks which of the numbered offers to run, until the answer makes sense. None if the person leaves. */
export async function choose(offers: Offer[], obvious: Offer | undefined): Promise<Offer[]> {
  const open = offers.filter((offer) => offer.open > 0);
  const ways = [
    obvious && `Enter for ${oneLine(obvious.path)}`,
    offers.length > 1 && `1-${offers.length}`,
    open.length > 1 && "a for all with open tasks",
    "q to leave",
  ];
  const prompt = `Run which? (${ways.filter(Boolean).join(", ")}) `;
  const lines = createInterface({ input: process.stdin, output: process.stdout, prompt });
  lines.on("SIGINT", () => {
    process.exitCode = EXIT.interrupted;
    lines.close();
  });
  try {
    lines.prompt();
    for await (const line of lines) {
      const answer = line.trim().toLowerCase();
      if (["q", "quit", "n", "no"].includes(answer)) return [];
      if (answer === "a" || answer === "all") return open;
      const chosen = answer === "" ? obvious : offers.find((_, index) => answer === `${index + 1}`);
      if (chosen?.readable) return [chosen];
      say(chosen ? `${chosen.path} cannot run until it is mended.` : "Type one of the numbers above, or q.");
      lines.prompt();
    }
    say("");
    return [];
  } finally {
    lines.close();
  }
}
