import type { Adapter } from "../../ports/adapter.ts";
import { FEATURES } from "./features.ts";
import { normalModel } from "./model.ts";
import { reach } from "./reach.ts";

/** OpenCode, driven through its HTTP server. When it is interactive, its own interface is attached to that server. */
export const adapter: Adapter = {
  title: "OpenCode",
  package: "opencode-ai",
  features: FEATURES,
  tested: { oldest: "1.18.30", newest: "1.19.5" },
  loginFix: "Run opencode auth login, and check that opencode models lists the model.",
  tellsCost: true,
  normalModel,
  typing: { by: "adapter" },
  describeDialog: () => null,
  reach,
  drive: async (bridge) => (await import("./drive.ts")).drive(bridge),
};
