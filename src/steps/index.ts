import type { Step } from "../ports/step.ts";
import { agentStep } from "./agent.ts";
import { approveStep } from "./approve.ts";
import { askStep } from "./ask.ts";
import { decisionStep } from "./decision.ts";
import { endStep } from "./end.ts";
import { FLOW_STEPS } from "./flow.ts";
import { commitStep, diffStep, pushStep, syncStep } from "./git.ts";
import { landStep } from "./land.ts";
import { followStep } from "./pull/follow.ts";
import { publishStep } from "./pull/publish.ts";
import { setupStep } from "./setup.ts";
import { gateStep, shellStep } from "./shell.ts";
import { splitStep } from "./split.ts";
import { stageStep } from "./stage.ts";
import { coveredStep, failingStep, unchangedStep } from "./tests.ts";
import { verifyStep } from "./verify.ts";

/** The kinds of step, by the name that a pipeline gives them. */
export const builtInSteps: ReadonlyMap<string, Step> = new Map(
  Object.entries({
    setup: setupStep,
    agent: agentStep,
    shell: shellStep,
    "gate.shell": gateStep,
    "gate.decision": decisionStep,
    "tests.failing": failingStep,
    "tests.unchanged": unchangedStep,
    "tests.covering": coveredStep,
    ask: askStep,
    split: splitStep,
    stage: stageStep,
    verify: verifyStep,
    "human.approve": approveStep,
    land: landStep,
    end: endStep,
    "git.commit": commitStep,
    "git.diff": diffStep,
    "git.sync": syncStep,
    "git.push": pushStep,
    "github.pr": publishStep,
    "github.follow": followStep,
    ...FLOW_STEPS,
  }),
);
