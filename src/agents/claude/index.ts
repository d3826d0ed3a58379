import type { Adapter } from "../../ports/adapter.ts";
import { FEATURES } from "./features.ts";
import { reach } from "./reach.ts";
import { asLiteral, describeDialog } from "./screen.ts";

export const adapter: Adapter = {
  title: "Claude Code",
  package: "@anthropic-ai/claude-code",
  features: FEATURES,
  tested: { oldest: "2.1.270", newest: "2.1.358" },
  loginFix:
    "Run claude and sign in with /login, or check ANTHROPIC_API_KEY, the account's credit and the model's name.",
  tellsCost: true,
  normalModel: (id) => id.replace(/^anthropic\//, ""),
  // Ctrl-S puts a half-typed draft aside. Claude Code brings it back once the message is sent.
  typing: { by: "paste", keysFirst: "\x13", asLiteral },
  describeDialog,
  reach,

  async drive(bridge) {
    const run = bridge.interactive
      ? (await import("./interactive.ts")).runInteractive
      : (await import("./headless.ts")).runHeadless;
    if (bridge.session) {
      const { code, began } = await run(bridge, { resume: bridge.session, prompt: bridge.followUp });
      // This is how it answers an id that it no longer has.
      if (began || code !== 1) return code;
    }
    return (await run(bridge, { resume: null, prompt: bridge.prompt })).code;
  },
};
