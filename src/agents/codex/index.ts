import type { Adapter } from "../../ports/adapter.ts";
import { FEATURES } from "./features.ts";
import { reach } from "./reach.ts";
import { answerKeys, asLiteral, describeDialog, draftIn } from "./screen.ts";

export const adapter: Adapter = {
  title: "Codex",
  package: "@openai/codex",
  features: FEATURES,
  tested: { oldest: "0.154.0", newest: "0.177.3" },
  loginFix: "Run codex login, or check the key, the credit and the model that Codex is set to use.",
  tellsCost: false,
  normalModel: (id) => id.replace(/^openai\//, ""),
  typing: { by: "paste", asLiteral, draftIn },
  describeDialog,
  reach,
  answerKeys,
  drive: async (bridge) => (await import("./drive.ts")).drive(bridge),
};
