import { rig } from "./codex-rig.ts";
import { agentContract } from "./contract.ts";

agentContract("codex", rig);
